#version 450
layout(triangles) in;
layout(location = 0) in vec4 shade_in[];
layout(location = 0) out vec4 shade;
layout(location = 1) flat out vec4 facet;

void main() {
    vec3 at = gl_TessCoord;
    gl_Position = at.x * gl_in[0].gl_Position + at.y * gl_in[1].gl_Position + at.z * gl_in[2].gl_Position;
    shade = shade_in[0].gbra;
    facet = shade_in[0];
}
