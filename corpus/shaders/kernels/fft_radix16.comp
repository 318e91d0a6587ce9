#version 450
#extension GL_EXT_control_flow_attributes : require
// Forward FFTs of 256 complex points, as two radix-16 passes with a transpose through shared
// memory between them. Sixteen invocations share a transform, and each holds 16 points in registers.

layout(local_size_x = 16, local_size_y = 4) in;
layout(std430, binding = 0) readonly buffer Signal { vec2 signal[]; };
layout(std430, binding = 1) writeonly buffer Spectrum { vec2 spectrum[]; };

const float TAU = 6.283185307179586;

// Rows are padded against bank conflicts.
shared vec2 transposed[4][16][17];

vec2 points[16];

vec2 rotate(vec2 point, float turns) {
    vec2 unit = vec2(cos(TAU * turns), -sin(TAU * turns));
    return vec2(point.x * unit.x - point.y * unit.y, point.x * unit.y + point.y * unit.x);
}

void butterfly(inout vec2 a, inout vec2 b, inout vec2 c, inout vec2 d) {
    vec2 even_sum = a + c, even_difference = a - c;
    vec2 odd_sum = b + d, odd_difference = vec2(b.y - d.y, d.x - b.x);
    a = even_sum + odd_sum;
    b = even_difference + odd_difference;
    c = even_sum - odd_sum;
    d = even_difference - odd_difference;
}

// Leaves frequency k in points[place(k)].
void transform16() {
    [[unroll]] for (int i = 0; i < 4; i++) {
        butterfly(points[i], points[i + 4], points[i + 8], points[i + 12]);
    }
    [[unroll]] for (int k = 0; k < 4; k++) {
        [[unroll]] for (int i = 1; i < 4; i++) {
            if (k > 0) points[4 * k + i] = rotate(points[4 * k + i], float(k * i) / 16.0);
        }
        butterfly(points[4 * k], points[4 * k + 1], points[4 * k + 2], points[4 * k + 3]);
    }
}

uint place(uint k) {
    return 4u * (k & 3u) + (k >> 2);
}

void main() {
    uint column = gl_LocalInvocationID.x, slot = gl_LocalInvocationID.y;
    uint base = 256u * (4u * gl_WorkGroupID.x + slot);

    [[unroll]] for (uint i = 0u; i < 16u; i++) points[i] = signal[base + 16u * i + column];
    transform16();
    [[unroll]] for (uint k = 0u; k < 16u; k++) {
        transposed[slot][k][column] = rotate(points[place(k)], float(k * column) / 256.0);
    }
    barrier();
    [[unroll]] for (uint i = 0u; i < 16u; i++) points[i] = transposed[slot][column][i];
    transform16();
    [[unroll]] for (uint k = 0u; k < 16u; k++) spectrum[base + 16u * k + column] = points[place(k)];
}
