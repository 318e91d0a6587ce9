// Must give lavapipe's bytes with no private memory: after the forced unrolling every index is constant.
// @buffer 0 floats 4224
// @buffer 1 zero 64
// @sha 1 9a9087f67012fd6c
// @at-most private_bytes 0
#version 450
#extension GL_EXT_control_flow_attributes : require
#ifndef N
#define N 64
#endif
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { float a[]; };
layout(binding = 1) writeonly buffer Out { float o[]; };
struct Strip { vec3 cell[N]; };
vec3 cell(Strip s, uint i) { return s.cell[i]; }
void put(inout Strip s, uint i, vec3 v) { s.cell[i] = v; }
void main() {
    uint id = gl_GlobalInvocationID.x;
    Strip s, t;
    [[unroll]] for (uint i = 0u; i < N; i++) put(s, i, vec3(a[id + 64u * i], a[id + 64u * i + 1u], a[id + 64u * i + 2u]));
    [[unroll]] for (uint i = 0u; i < N; i++) put(t, i, cell(s, i) * 0.5 + cell(s, (i + 1u) % N) * 0.25);
    vec3 sum = vec3(0.0);
    [[unroll]] for (uint i = 0u; i < N; i++) sum += cell(t, i);
    o[id] = sum.x + sum.y + sum.z;
}
