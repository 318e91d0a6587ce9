#version 450
// Instanced plants that stand on a height map and bend in the wind, with a clip plane for reflections.

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;

struct Plant {
    vec4 rotation;
    vec2 place;
    float scale;
    uint tint;
};

layout(binding = 0) uniform Scene {
    mat4 view_projection;
    vec4 clip_plane;
    // Direction, frequency and amplitude.
    vec4 gusts[3];
    float time;
    float terrain_scale;
    float fog_density;
};
layout(binding = 1) readonly buffer Plants { Plant plants[]; };
layout(binding = 2) uniform sampler2D heights;

layout(location = 0) out vec3 world_normal;
layout(location = 1) out vec3 uv_and_fog;
layout(location = 2) flat out vec4 tint;

vec3 rotate(vec4 quaternion, vec3 v) {
    return v + 2.0 * cross(quaternion.xyz, cross(quaternion.xyz, v) + quaternion.w * v);
}

void main() {
    Plant plant = plants[gl_InstanceIndex];
    vec3 local = rotate(plant.rotation, position * plant.scale);

    vec2 sway = vec2(0.0);
    for (int i = 0; i < 3; i++) {
        vec4 gust = gusts[i];
        sway += gust.xy * gust.w * sin(dot(gust.xy, plant.place) + gust.z * time);
    }
    // A stem keeps its length as it bends.
    vec3 bent = local + vec3(sway.x, 0.0, sway.y) * local.y * local.y;
    bent *= sqrt(dot(local, local) / max(dot(bent, bent), 1e-6));

    float ground = textureLod(heights, plant.place * terrain_scale, 0.0).x;
    vec4 world = vec4(bent + vec3(plant.place.x, ground, plant.place.y), 1.0);
    gl_Position = view_projection * world;
    gl_ClipDistance[0] = dot(clip_plane, world);
    world_normal = normalize(rotate(plant.rotation, normal) + vec3(sway.x, 0.0, sway.y) * local.y);
    uv_and_fog = vec3(uv, exp2(-fog_density * abs(gl_Position.w)));
    tint = unpackUnorm4x8(plant.tint);
}
