#version 450
// Metallic-roughness shading from a sun with a filtered shadow map, four point lights and an environment.
// The material stays live across every light.

layout(location = 0) in Surface {
    vec3 position;
    mat3 frame;
    vec2 uv;
    vec4 in_light;
} surface;

struct Light {
    vec3 position;
    float inverse_range;
    vec3 colour;
};

layout(binding = 0) uniform Scene {
    vec3 eye;
    float exposure;
    vec3 to_sun;
    float shadow_bias;
    vec3 sun_colour;
    Light lights[4];
};
layout(binding = 1) uniform sampler2D base_colours;
layout(binding = 2) uniform sampler2D normals;
// Occlusion, roughness and metalness.
layout(binding = 3) uniform sampler2D properties;
layout(binding = 4) uniform sampler2DShadow shadow_map;
layout(binding = 5) uniform samplerCube environment;

layout(location = 0) out vec4 colour;

const float PI = 3.14159265;

struct Material {
    vec3 diffuse;
    vec3 specular;
    float alpha_squared;
};

vec3 fresnel(vec3 specular, float cosine) {
    return mix(specular, vec3(1.0), pow(1.0 - clamp(cosine, 0.0, 1.0), 5.0));
}

// GGX with height-correlated masking, times the cosine.
vec3 reflected(Material material, vec3 n, vec3 v, vec3 l) {
    vec3 h = normalize(v + l);
    float nl = max(dot(n, l), 0.0), nv = max(dot(n, v), 1e-3), nh = max(dot(n, h), 0.0);
    float a2 = material.alpha_squared;
    float spread = nh * nh * (a2 - 1.0) + 1.0;
    float masking = nl * sqrt(mix(nv * nv, 1.0, a2)) + nv * sqrt(mix(nl * nl, 1.0, a2));
    vec3 f = fresnel(material.specular, dot(v, h));
    return nl / PI * ((1.0 - f) * material.diffuse + f * a2 / (2.0 * masking * spread * spread));
}

float sunlit() {
    vec3 at = surface.in_light.xyz / surface.in_light.w;
    at = vec3(at.xy * 0.5 + 0.5, at.z - shadow_bias);
    return 0.25 * (textureOffset(shadow_map, at, ivec2(-1, -1)) + textureOffset(shadow_map, at, ivec2(1, -1))
                 + textureOffset(shadow_map, at, ivec2(-1, 1)) + textureOffset(shadow_map, at, ivec2(1, 1)));
}

void main() {
    vec4 base = texture(base_colours, surface.uv);
    vec3 property = texture(properties, surface.uv).xyz;
    vec3 n = normalize(surface.frame * (texture(normals, surface.uv).xyz * 2.0 - 1.0));
    n = gl_FrontFacing ? n : -n;
    vec3 v = normalize(eye - surface.position);

    // A normal that turns quickly across the pixel widens the highlight.
    vec3 turn = fwidth(n);
    float roughness = clamp(property.y + 0.25 * max(turn.x, max(turn.y, turn.z)), 0.05, 1.0);
    Material material = Material(base.rgb * (1.0 - property.z), mix(vec3(0.04), base.rgb, property.z), pow(roughness, 4.0));

    vec3 radiance = sunlit() * sun_colour * reflected(material, n, v, to_sun);
    for (int i = 0; i < 4; i++) {
        vec3 to_light = lights[i].position - surface.position;
        float reach = length(to_light);
        float window = 1.0 - reach * lights[i].inverse_range;
        if (window > 0.0) {
            radiance += lights[i].colour * window * window / (1.0 + reach * reach) * reflected(material, n, v, to_light / reach);
        }
    }
    vec3 ambient = material.diffuse * textureLod(environment, n, 6.0).rgb
                 + fresnel(material.specular, dot(n, v)) * textureLod(environment, reflect(-v, n), 6.0 * roughness).rgb;
    radiance = exposure * (radiance + property.x * ambient);
    colour = vec4(radiance / (1.0 + abs(radiance)), base.a);
}
