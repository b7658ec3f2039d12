layout(binding = 0) uniform sampler2DShadow shadow_map;

struct Surface {
    vec3 albedo;
    float roughness;
    float metal;
    vec3 glow;
};

float sun_visibility(vec3 position, vec3 normal) {
    vec3 p = sun_clip(position + 0.004 * normal);
    p = vec3(p.xy * 0.5 + 0.5, p.z - 0.0005);
    vec3 d = vec3(0.9, 0.4, 0.0) / float(textureSize(shadow_map, 0).x);
    vec3 e = vec3(-d.y, d.x, 0.0);
    return 0.25 * (textureLod(shadow_map, p + d, 0.0) + textureLod(shadow_map, p - d, 0.0) +
                   textureLod(shadow_map, p + e, 0.0) + textureLod(shadow_map, p - e, 0.0));
}

// Lambert and GGX under the sun, plus the sky's reflection.
precise vec3 lit(Surface surface, vec3 position, vec3 n) {
    const float pi = 3.14159265;
    vec3 v = normalize(eye - position), h = normalize(v + to_sun);
    float nl = max(dot(n, to_sun), 0.0), nv = clamp(dot(n, v), 0.001, 1.0), nh = max(dot(n, h), 0.0);

    float a = surface.roughness * surface.roughness;
    float lobe = a / (nh * nh * (a * a - 1.0) + 1.0);
    float highlight = min(lobe * lobe / pi * 0.5 / mix(2.0 * nl * nv, nl + nv, a), 40.0);
    vec3 f0 = mix(vec3(0.04), surface.albedo, surface.metal);
    vec3 fresnel = f0 + (1.0 - f0) * pow(1.0 - nv, 5.0) * (1.0 - surface.roughness);
    vec3 diffuse = surface.albedo * (1.0 - surface.metal);

    vec3 sun = (diffuse / pi + f0 * highlight) * sunlight * nl * sun_visibility(position, n);
    vec3 ambient = 0.6 * diffuse * sky(n, 1.0) + 1.5 * fresnel * sky(reflect(-v, n), a);
    return sun + ambient + surface.glow;
}
