#version 450
// A little of everything that the reader of interfaces looks at.
layout(constant_id = 0) const bool textured = true;
layout(constant_id = 1) const int count = 2;
layout(binding = 0) uniform sampler2D maps[2];
layout(binding = 1) buffer Counters { uint counters[]; };
layout(set = 1, binding = 0, r32ui) uniform uimageBuffer texels;
layout(push_constant) uniform Draw { layout(row_major) mat2x3 turn; float weights[count]; };
layout(location = 0) in Block { vec2 uv; flat dvec3 far; };
layout(location = 0) out vec4 colors[2];

vec4 fetch(bool wanted) {
    return wanted ? texture(maps[1], uv) : vec4(far, 1);
}

void main() {
    switch (count + 1) {
    case 3: colors[0] = fetch(textured); break;
    default: discard;
    }
    for (int i = 0; i < count; ++i) {
        colors[1].xyz += turn * uv * weights[i];
    }
    if (textured) {
        imageAtomicAdd(texels, 0, counters.length());
    }
}
