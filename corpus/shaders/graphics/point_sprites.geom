#version 450
// Each particle becomes a spinning quad that is stretched along its motion: always four vertices.

layout(points) in;
layout(triangle_strip, max_vertices = 4) out;

layout(location = 0) in Particle {
    vec4 colour;
    vec3 velocity;
    // Size, angle, and age from 0 to 1.
    vec3 state;
} particle[];

layout(binding = 0) uniform Camera {
    mat4 view;
    mat4 projection;
    float shutter;
};

layout(location = 0) out vec4 colour;
// Two frames of an animation in a 4 x 4 atlas.
layout(location = 1) out vec4 frames;
layout(location = 2) out vec2 blend_and_depth;

vec2 frame_origin(float frame) {
    return vec2(mod(frame, 4.0), floor(frame / 4.0)) / 4.0;
}

void main() {
    vec3 state = particle[0].state;
    vec4 centre = view * gl_in[0].gl_Position;
    vec2 smear = shutter * (mat3(view) * particle[0].velocity).xy;
    mat2 spin = state.x * mat2(cos(state.y), sin(state.y), -sin(state.y), cos(state.y));
    float age = clamp(state.z, 0.0, 1.0), frame = floor(15.0 * age);
    vec4 faded = particle[0].colour * vec4(1.0, 1.0, 1.0, smoothstep(0.0, 0.1, age) * (1.0 - age));

    for (int corner = 0; corner < 4; corner++) {
        vec2 unit = vec2(corner & 1, corner >> 1), offset = spin * (unit - 0.5);
        offset += smear * sign(dot(offset, smear));
        gl_Position = projection * (centre + vec4(offset, 0.0, 0.0));
        colour = faded;
        frames = vec4(frame_origin(frame), frame_origin(frame + 1.0)) + unit.xyxy / 4.0;
        blend_and_depth = vec2(fract(15.0 * age), centre.z);
        EmitVertex();
    }
    EndPrimitive();
}
