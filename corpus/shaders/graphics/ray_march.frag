#version 450
// Sphere tracing of a distance field, with soft shadows and a depth output. Lanes leave each loop at their own times.

layout(location = 0) in vec2 screen;

layout(binding = 0) uniform Scene {
    // The centre and radius of each.
    vec4 balls[3];
    vec3 eye;
    float blend;
    vec3 to_sun;
};

layout(location = 0) out vec4 colour;

const float NEAR = 0.1, FAR = 20.0;

float smooth_union(float a, float b) {
    float width = 0.1 + abs(blend), overlap = max(width - abs(a - b), 0.0) / width;
    return min(a, b) - 0.25 * width * overlap * overlap;
}

float field(vec3 p) {
    float ring = length(vec2(length(p.xz) - 1.5, p.y + 0.5)) - 0.25;
    float nearest = min(p.y + 1.0, ring);
    for (int i = 0; i < 3; i++) nearest = smooth_union(nearest, distance(p, balls[i].xyz) - balls[i].w);
    return nearest;
}

// The gradient, from the four corners of a tetrahedron.
vec3 normal_at(vec3 p) {
    const vec2 side = vec2(1.0, -1.0);
    return normalize(side.xyy * field(p + 0.01 * side.xyy) + side.yyx * field(p + 0.01 * side.yyx)
                   + side.yxy * field(p + 0.01 * side.yxy) + side.xxx * field(p + 0.01 * side.xxx));
}

float sunlit(vec3 p, vec3 sun) {
    float light = 1.0;
    for (float along = 0.1; along < 3.0 && light > 0.01;) {
        float gap = field(p + along * sun);
        light = min(light, 8.0 * gap / along);
        along += max(gap, 0.25);
    }
    return max(light, 0.0);
}

void main() {
    vec3 origin = eye + vec3(0.0, 1.0, -4.0), ray = normalize(vec3(screen - vec2(0.0, 0.75), 2.0));
    float travelled = NEAR;
    for (int steps = 0; steps < 40; steps++) {
        float gap = field(origin + travelled * ray);
        if (gap < 0.005 * travelled || travelled > FAR) break;
        travelled += gap;
    }
    if (travelled > FAR) discard;

    vec3 p = origin + travelled * ray, n = normal_at(p), sun = normalize(to_sun + vec3(0.0, 0.5, 0.0));
    vec3 albedo = mix(vec3(0.8, 0.5, 0.3), vec3(0.3, 0.4, 0.6), mod(floor(p.x) + floor(p.z), 2.0));
    vec3 radiance = albedo * (0.15 + 0.1 * n.y);
    if (dot(n, sun) > 0.0) {
        radiance += sunlit(p, sun) * (albedo * dot(n, sun) + pow(max(dot(reflect(ray, n), sun), 0.0), 32.0));
    }
    colour = vec4(sqrt(mix(vec3(0.6, 0.7, 0.9), radiance, exp2(-0.05 * travelled))), 1.0);
    gl_FragDepth = FAR / (FAR - NEAR) * (1.0 - NEAR / (travelled * ray.z));
}
