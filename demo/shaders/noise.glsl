vec3 random3(vec3 cell, uint seed) {
    uvec3 v = uvec3(ivec3(cell)) * 0x2c1b3c6du + seed;
    v += v.yzx * v.zxy;
    v ^= v >> 15;
    v += v.yzx * v.zxy;
    return vec3(v >> 8) / float(1 << 24);
}

float slope(vec3 cell, vec3 within, vec3 corner, uint seed) {
    return dot(random3(cell + corner, seed) * 2.0 - 1.0, within - corner);
}

// Gradient noise, from about -1 to 1.
float noise(vec3 p, uint seed) {
    vec3 cell = floor(p), f = p - cell, w = f * f * (3.0 - 2.0 * f);
    vec4 low = vec4(slope(cell, f, vec3(0, 0, 0), seed), slope(cell, f, vec3(1, 0, 0), seed),
                    slope(cell, f, vec3(0, 1, 0), seed), slope(cell, f, vec3(1, 1, 0), seed));
    vec4 high = vec4(slope(cell, f, vec3(0, 0, 1), seed), slope(cell, f, vec3(1, 0, 1), seed),
                     slope(cell, f, vec3(0, 1, 1), seed), slope(cell, f, vec3(1, 1, 1), seed));
    vec4 face = mix(low, high, w.z);
    vec2 edge = mix(face.xy, face.zw, w.y);
    return 1.6 * mix(edge.x, edge.y, w.x);
}

float fractal_noise(vec3 p, int octaves, uint seed) {
    precise float sum = 0.0;
    float weight = 0.6;
    for (int i = 0; i < octaves; ++i) {
        sum += weight * noise(p, seed);
        p = p.yzx * 2.03 + 1.7;
        weight *= 0.5;
    }
    return sum;
}
