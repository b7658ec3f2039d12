#version 460
#extension GL_GOOGLE_include_directive : require
#include "object.glsl"
#include "world.glsl"

layout(location = 0) in vec3 position;

void main() {
    gl_Position = vec4(sun_clip(placed(position)), 1.0);
}
