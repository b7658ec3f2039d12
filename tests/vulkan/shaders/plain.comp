#version 450
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint value = 1;
layout(binding = 0) buffer Out { uint result; };

void main() {
#ifdef DOUBLES
    result = uint(double(result) * 0.1lf);
#else
    result = value;
#endif
}
