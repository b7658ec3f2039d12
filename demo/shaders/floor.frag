#version 460
#extension GL_GOOGLE_include_directive : require
#include "noise.glsl"
#include "world.glsl"
#include "lighting.glsl"

layout(location = 0) in vec3 position;

layout(location = 0) out vec4 color;

void main() {
    float radius = length(position.xz / vec2(1.2, 1.0));
    float grain = noise(vec3(position.xz * 3.0, radius * 40.0), 1u);
    Surface slate = Surface(vec3(0.15, 0.16, 0.19) * (1.0 + 0.14 * grain), 0.7, 0.0, vec3(0));
    color = vec4(lit(slate, position, vec3(0, 1, 0)) * mix(1.0, 0.1, smoothstep(0.7, 1.6, radius)), 1.0);
}
