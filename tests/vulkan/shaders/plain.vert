#version 450
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 color;
layout(location = 0) out vec4 shade;
layout(location = 1) flat out vec4 facet;

void main() {
    gl_Position = position;
    gl_PointSize = 1;
    shade = color;
    facet = color;
}
