#version 450
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in vec4 shade_in[];
layout(location = 0) out vec4 shade;
layout(location = 1) flat out vec4 facet;

void main() {
    for (int i = 0; i < 3; ++i) {
        gl_Position = gl_in[i].gl_Position * vec4(-1, 1, 1, 1);
        shade = shade_in[i];
        facet = shade_in[i];
        EmitVertex();
    }
}
