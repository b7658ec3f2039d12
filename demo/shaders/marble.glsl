// What a ray brings back from a marble. One unit is one pixel.
struct Surface {
    vec3 color;
    float distance; // Negative for a miss.
    vec3 normal;
    float gloss;
};
