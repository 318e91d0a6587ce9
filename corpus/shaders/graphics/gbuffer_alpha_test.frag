#version 450
// The geometry pass of a deferred renderer: an alpha test, then four render targets that are all live at the end.

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec4 clip_now;
layout(location = 4) in vec4 clip_before;
layout(location = 5) flat in uint object;

layout(binding = 0) uniform Material {
    vec4 tint;
    vec3 emission;
    float alpha_cutoff;
    float detail_scale;
};
// Base colour, normal, properties and detail.
layout(binding = 1) uniform sampler2DArray maps;

layout(location = 0) out vec4 albedo_and_occlusion;
layout(location = 1) out vec4 normal_and_properties;
layout(location = 2) out vec4 emitted;
layout(location = 3) out uvec2 motion_and_object;

// The tangent frame comes from derivatives, so the mesh needs none.
vec3 bumped(vec3 n, vec3 bump) {
    vec3 across = cross(dFdy(position), n), down = cross(n, dFdx(position));
    vec2 du = dFdx(uv), dv = dFdy(uv);
    vec3 t = across * du.x + down * dv.x, b = across * du.y + down * dv.y;
    float scale = inversesqrt(max(max(dot(t, t), dot(b, b)), 1e-12));
    return normalize(scale * (t * bump.x + b * bump.y) + n * bump.z);
}

vec2 octahedral(vec3 n) {
    vec2 p = n.xy / (abs(n.x) + abs(n.y) + abs(n.z));
    vec2 folded = (1.0 - abs(p.yx)) * mix(vec2(-1.0), vec2(1.0), greaterThanEqual(p, vec2(0.0)));
    return (n.z < 0.0 ? folded : p) * 0.5 + 0.5;
}

void main() {
    vec4 base = tint * texture(maps, vec3(uv, 0.0));
    if (base.a < alpha_cutoff) discard;

    vec4 properties = texture(maps, vec3(uv, 2.0));
    vec3 detail = texture(maps, vec3(uv * detail_scale, 3.0), -0.5).xyz;
    vec3 bump = texture(maps, vec3(uv, 1.0)).xyz * 2.0 - 1.0 + vec3(detail.xy - 0.5, 0.0);
    vec3 n = bumped(normalize(gl_FrontFacing ? normal : -normal), bump);

    albedo_and_occlusion = vec4(base.rgb * 2.0 * detail.z, properties.x);
    normal_and_properties = vec4(octahedral(n), properties.yz);
    emitted = vec4(emission * properties.w, 1.0);
    motion_and_object = uvec2(packHalf2x16(clip_now.xy / clip_now.w - clip_before.xy / clip_before.w), object);
}
