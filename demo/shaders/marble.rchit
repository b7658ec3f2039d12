// One material of marble. The Source gives each its own code, by patching `variant`.
#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_GOOGLE_include_directive : require
#include "marble.glsl"

hitAttributeEXT vec3 point;
layout(location = 0) rayPayloadInEXT Surface surface;

vec3 scatter(uint seed) {
    uvec3 bits = uvec3(seed, seed ^ 0x68e31da4u, seed ^ 0xb5297a4du) * 0x9e3779b1u;
    bits = (bits ^ (bits >> 15)) * 0x85ebca6bu;
    return vec3((bits ^ (bits >> 13)) >> 8) / 16777216.0;
}

void main() {
    uint variant = 0x5eed5eedu;
    vec3 swirl = point * 2.0;
    for (uint octave = 1; octave <= 6; ++octave) {
        swirl += sin(swirl.yzx * float(octave) + 6.3 * scatter(variant * 8u + octave)) / float(octave);
    }
    vec3 tint = scatter(variant * 8u);
    vec3 color = mix(tint * tint, vec3(0.9), smoothstep(0.6, 1.0, sin(2.0 * swirl.x)));
    vec3 normal = normalize(point);
    float light = 0.15 + max(dot(normal, normalize(vec3(-0.4, -0.7, -0.6))), 0.0);
    surface = Surface(color * light, gl_HitTEXT, normal, 0.15 + 0.5 * pow(1.0 + dot(normal, gl_WorldRayDirectionEXT), 3.0));
}
