#version 450

layout(constant_id = 0) const float tint = 1.0;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(fract(gl_FragCoord.xy * tint), tint, 0.5);
}
