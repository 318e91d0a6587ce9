#version 450
// Screen-space ambient occlusion from twelve independent taps, which a scheduler may overlap at a cost in registers.

layout(location = 0) in vec2 uv;

layout(binding = 0) uniform Camera {
    // Scale and offset from a texture coordinate to the view's x and y at distance 1.
    vec4 unproject;
    float radius;
    float bias;
    float strength;
};
// Distances along the view axis.
layout(binding = 1) uniform sampler2D depths;
layout(binding = 2) uniform sampler2D normals;

layout(location = 0) out vec2 visibility_and_depth;

const int TAPS = 12;
const float GOLDEN_ANGLE = 2.39996323;

vec3 view_position(vec2 at, float depth) {
    return vec3(at * unproject.xy + unproject.zw, 1.0) * depth;
}

void main() {
    // The nearest of four texels, as the result has half the resolution.
    vec4 four = textureGather(depths, uv);
    float depth = min(min(four.x, four.y), min(four.z, four.w));
    vec3 centre = view_position(uv, depth), n = normalize(texture(normals, uv).xyz * 2.0 - 1.0);

    uvec2 pixel = uvec2(gl_FragCoord.xy);
    float angle = float((pixel.x * 5u + pixel.y * 11u) & 15u) * 0.39269908;
    mat2 turn = mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * (radius / (1.0 + abs(depth)));

    float occlusion = 0.0;
    for (int tap = 0; tap < TAPS; tap++) {
        float spiral = GOLDEN_ANGLE * float(tap), reach = sqrt((float(tap) + 0.5) / float(TAPS));
        vec2 at = uv + turn * (reach * vec2(cos(spiral), sin(spiral)));
        vec3 towards = view_position(at, textureLod(depths, at, 2.0 * reach).x) - centre;
        occlusion += max(dot(towards, n) - bias * depth, 0.0) / (dot(towards, towards) + 0.01);
    }
    visibility_and_depth = vec2(clamp(1.0 - strength * occlusion / float(TAPS), 0.0, 1.0), depth);
}
