// The camera, the sun and the sky. None of them moves, so every frame of a scene is the same picture.

const vec3 eye = vec3(0.0, 2.75, 3.1);
const vec3 to_sun = normalize(vec3(-0.62, 0.72, 0.3));
const vec3 sunlight = vec3(3.4, 3.0, 2.5);

// The rows are right, down and forward.
mat3 looking_along(vec3 forward) {
    vec3 right = normalize(cross(forward, vec3(0, 1, 0)));
    return transpose(mat3(right, cross(forward, right), forward));
}

vec4 camera_clip(vec3 position) {
    const float zoom = 5.8, aspect = 16.0 / 9.0, near = 1.0, far = 16.0;
    vec3 view = looking_along(normalize(vec3(0.0, 0.0, 0.1) - eye)) * (position - eye);
    return vec4(view.x * zoom / aspect, view.y * zoom, (view.z - near) * far / (far - near), view.z);
}

vec3 sun_clip(vec3 position) {
    return looking_along(-to_sun) * position / vec3(1.3, 1.1, 4.0) + vec3(0.0, 0.0, 0.5);
}

// Blurrier for rougher surfaces.
precise vec3 sky(vec3 direction, float roughness) {
    float blur = 0.04 + roughness;
    vec3 dome = mix(vec3(0.62, 0.5, 0.42), vec3(0.16, 0.24, 0.42), smoothstep(0.0, 0.7, direction.y));
    float window = smoothstep(0.9 - blur, 0.9 + blur, dot(direction, normalize(vec3(0.7, 0.6, 0.4))));
    return mix(vec3(0.06, 0.06, 0.07), dome, smoothstep(-blur, blur, direction.y)) + window * vec3(0.7, 0.85, 1.1);
}
