#version 450

// Reaches every term, so that each value compiles to other code.
layout(constant_id = 0) const uint seed = 0;

layout(location = 0) in vec2 position;
layout(location = 0) out vec4 color;

float lattice(ivec2 cell) {
    uint bits = (uint(cell.x) * 0x9e3779b1u ^ uint(cell.y) ^ seed) * 0x85ebca6bu;
    return float((bits ^ bits >> 15) & 0xffffu) / 65535.0;
}

float value_noise(vec2 at) {
    ivec2 cell = ivec2(floor(at));
    vec2 weight = smoothstep(0.0, 1.0, fract(at));
    return mix(mix(lattice(cell), lattice(cell + ivec2(1, 0)), weight.x),
               mix(lattice(cell + ivec2(0, 1)), lattice(cell + ivec2(1, 1)), weight.x), weight.y);
}

// About as much work for a compiler as a simple lit material.
void main() {
    float height = 0.0;
    for (int octave = 1; octave <= 8; octave *= 2) {
        height += value_noise(position * float(octave)) / float(octave);
    }
    vec3 normal = normalize(vec3(dFdx(height), dFdy(height), 0.1));
    vec3 lit = vec3(0.0);
    for (int light = 0; light < 4; ++light) {
        vec3 direction = normalize(vec3(vec2(light & 1, light >> 1) - position, 1.0));
        lit += height * max(dot(normal, direction), 0.0) + pow(max(reflect(-direction, normal).z, 0.0), 32.0);
    }
    color = vec4(lit / (lit + 1.0), 1.0);
}
