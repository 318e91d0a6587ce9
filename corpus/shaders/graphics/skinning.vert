#version 450
// Four-bone skinning after two morph targets. The blended matrix stays live across the whole tangent frame.

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec2 uv;
layout(location = 4) in uvec4 joints;
layout(location = 5) in vec4 weights;
layout(location = 6) in vec3 morph_offsets[2];

layout(binding = 0) uniform Scene {
    mat4 view_projection;
    mat4 light_projection;
    vec3 eye;
    vec2 morph_weights;
};
layout(binding = 1) readonly buffer Skeleton { mat4 bones[64]; };

layout(location = 0) out Surface {
    vec3 to_eye;
    mat3 frame;
    vec2 uv;
    vec4 in_light;
} surface;

void main() {
    uvec4 bone = joints & 63u;
    mat4 skin = weights.x * bones[bone.x] + weights.y * bones[bone.y]
              + weights.z * bones[bone.z] + weights.w * bones[bone.w];
    vec3 morphed = position + morph_weights.x * morph_offsets[0] + morph_weights.y * morph_offsets[1];
    vec4 world = skin * vec4(morphed, 1.0);

    vec3 n = normalize(transpose(inverse(mat3(skin))) * normal);
    vec3 t = mat3(skin) * tangent.xyz;
    t = normalize(t - dot(t, n) * n);

    surface.to_eye = eye - world.xyz;
    surface.frame = mat3(t, cross(n, t) * tangent.w, n);
    surface.uv = uv;
    surface.in_light = light_projection * world;
    gl_Position = view_projection * world;
}
