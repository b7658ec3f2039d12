#version 460
#extension GL_GOOGLE_include_directive : require
#include "noise.glsl"
#include "object.glsl"
#include "world.glsl"
#include "lighting.glsl"

layout(constant_id = 0) const int fixed_pattern = 0;
layout(constant_id = 1) const int fixed_octaves = 3;
layout(constant_id = 2) const float fixed_frequency = 1.0;
// The generic form reads those three from the push constants instead. A compiler that knows the values reorders and
// fuses the arithmetic around them, so all that follows from them is `precise`, and both forms give the same pixels.
layout(constant_id = 3) const bool generic = false;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 solid;

layout(location = 0) precise out vec4 color;

// `coarse` and `fine` are noise; the second is warped by the first.
precise Surface surface_of(vec3 p, float coarse, float fine) {
    const vec3 gold = vec3(1.0, 0.72, 0.3), ivory = vec3(0.85, 0.82, 0.75), none = vec3(0);
    vec3 tint = object.color;
    int pattern = generic ? object.pattern : fixed_pattern;
    if (pattern == 0) { // Glaze mended with gold.
        float seam = 1.0 - smoothstep(0.03, 0.05, abs(coarse + 0.1 * fine));
        return Surface(mix(tint * (0.75 + 1.2 * fine), gold, seam), mix(0.2, 0.4, seam), 0.8 * seam, none);
    }
    if (pattern == 1) { // Marble.
        float vein = pow(0.5 + 0.5 * sin(3.0 * p.x + 9.0 * coarse + 2.0 * fine), 3.0);
        return Surface(mix(tint, ivory, vein), 0.22, 0.0, none);
    }
    if (pattern == 2) { // Embers.
        float crack = 1.0 - smoothstep(0.0, 0.14, abs(coarse + 0.25 * fine));
        return Surface(0.12 * tint + 0.015, 0.5, 0.0, crack * crack * (4.0 * tint + 0.25));
    }
    if (pattern == 3) { // Tarnished metal.
        float tarnish = smoothstep(0.0, 0.25, coarse + 0.5 * fine);
        return Surface(mix(mix(tint, ivory, 0.35), 0.6 * tint, tarnish), mix(0.32, 0.8, tarnish), 1.0 - tarnish, none);
    }
    // Agate.
    float band = 0.5 + 0.5 * sin(22.0 * coarse + 1.5 * fine);
    return Surface(mix(0.3 * tint, mix(tint, ivory, 0.25), band), 0.28, 0.0, none);
}

// Tilts the normal by the slope of `height` across the screen.
precise vec3 bumped(vec3 n, float height) {
    vec3 dx = dFdx(position), dy = dFdy(position), across_x = cross(dy, n), across_y = cross(n, dx);
    float area = dot(dx, across_x);
    vec3 gradient = (dFdx(height) * across_x + dFdy(height) * across_y) * sign(area);
    return normalize(max(abs(area), 1e-12) * n - gradient);
}

void main() {
    precise vec3 p = solid * (generic ? object.frequency : fixed_frequency);
    float coarse = fractal_noise(p, generic ? object.octaves : fixed_octaves, variant);
    float fine = fractal_noise(3.0 * p + 2.0 * coarse, 2, variant);
    vec3 n = bumped(normalize(gl_FrontFacing ? normal : -normal), 0.004 * object.scale * fine);

    vec3 light = lit(surface_of(p, coarse, fine), position, n);
    // Blended materials are denser at the rim, like glass.
    float rim = 1.0 - abs(dot(n, normalize(eye - position)));
    color = vec4(light, clamp(0.4 + 0.7 * rim * rim + 0.5 * coarse, object.least_alpha, 1.0));
}
