#version 460
#extension GL_GOOGLE_include_directive : require
#include "world.glsl"

layout(location = 0) out vec3 position;

void main() {
    position = vec3((gl_VertexIndex & 1) == 0 ? -2.4 : 2.4, 0.0, gl_VertexIndex < 2 ? -1.8 : 1.4);
    gl_Position = camera_clip(position);
}
