// Where a vertex of an object goes. Matches `ObjectConstants`.

layout(push_constant) uniform Object {
    vec3 position;
    float scale;
    vec3 color;
    float yaw;
    float least_alpha;
    uint seed;
    // The object's grid of vertices, for mesh shaders.
    uint first_vertex;
    uint columns;
    uint rows;
    // For the generic fragment shader. Matches `MaterialConstants`.
    int pattern;
    int octaves;
    float frequency;
} object;

// The demo overwrites this number in the compiled SPIR-V to make as many different modules as it needs.
const uint variant = 0x5eed5eedu;

vec3 turned(vec3 v) {
    float c = cos(object.yaw), s = sin(object.yaw);
    return vec3(c * v.x + s * v.z, v.y, c * v.z - s * v.x);
}

vec3 placed(vec3 position) {
    return object.position + object.scale * turned(position);
}

// Each object is carved from its own part of the solid texture.
vec3 texture_position(vec3 position) {
    uint bits = (object.seed ^ variant) * 0x9e3779b1u;
    return position + vec3(uvec3(bits >> 8, bits >> 16, bits >> 24) & 15u);
}
