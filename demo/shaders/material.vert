#version 460
#extension GL_GOOGLE_include_directive : require
#include "object.glsl"
#include "world.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;

layout(location = 0) out vec3 out_position;
layout(location = 1) out vec3 out_normal;
layout(location = 2) out vec3 out_texture_position;

void main() {
    vec3 world = placed(position);
    gl_Position = camera_clip(world);
    out_position = world;
    out_normal = turned(normal);
    out_texture_position = texture_position(position);
}
