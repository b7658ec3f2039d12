#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_GOOGLE_include_directive : require
#include "marble.glsl"

layout(location = 0) rayPayloadInEXT Surface surface;

void main() {
    float up = smoothstep(0.1, -0.4, gl_WorldRayDirectionEXT.y);
    surface = Surface(mix(vec3(0.05, 0.04, 0.03), vec3(0.7, 0.8, 1.0), up), -1.0, vec3(0.0), 0.0);
}
