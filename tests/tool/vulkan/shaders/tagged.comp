#version 450

layout(constant_id = 0) const uint tag = 0;
layout(binding = 0) buffer Output { uint value; };

void main() {
    value = value * tag + 1;
}
