#version 450
layout(vertices = 3) out;
layout(location = 0) in vec4 shade_in[];
layout(location = 0) out vec4 shade[];

void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    shade[gl_InvocationID] = shade_in[gl_InvocationID];
    gl_TessLevelInner[0] = 1;
    gl_TessLevelOuter[gl_InvocationID] = 1;
}
