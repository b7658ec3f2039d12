#version 450
layout(constant_id = 0) const float gain = 1;
layout(constant_id = 1) const bool faceted = false;
layout(location = 0) in vec4 shade;
layout(location = 1) flat in vec4 facet;
layout(location = 0) out vec4 color;

void main() {
    color = (faceted ? facet : shade) * gain;
#ifdef EDITED
    color = color.bgra;
#endif
}
