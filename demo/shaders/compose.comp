// Lays the centrepiece over the gallery, smooths edges and maps the result to the display.
#version 460

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 1) uniform sampler2D gallery;
layout(binding = 2) uniform sampler2D centrepiece;
layout(binding = 3, rgba8) uniform writeonly image2D picture;

vec3 display_color(ivec2 pixel) {
    pixel = clamp(pixel, ivec2(0), imageSize(picture) - 1);
    vec4 over = texelFetch(centrepiece, pixel, 0);
    vec3 light = max(texelFetch(gallery, pixel, 0).rgb * (1.0 - over.a) + over.rgb, 0.0);
    // An S-shaped tone curve, then a gamma of 2.
    return sqrt(light * (light + 0.06) / (light * (light + 0.3) + 0.16));
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec3 centre = display_color(pixel);
    vec3 around = display_color(pixel + ivec2(1, 0)) + display_color(pixel - ivec2(1, 0)) +
                  display_color(pixel + ivec2(0, 1)) + display_color(pixel - ivec2(0, 1));
    float edge = smoothstep(0.02, 0.12, distance(centre, around / 4.0));
    vec3 color = mix(centre, around / 4.0, 0.5 * edge);

    vec2 from_middle = vec2(pixel) / vec2(imageSize(picture)) - 0.5;
    float vignette = 1.0 - 0.6 * dot(from_middle, from_middle);
    imageStore(picture, pixel, vec4(color * vignette, 1.0));
}
