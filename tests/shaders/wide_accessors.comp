// Must give lavapipe's bytes with no private memory, however long the array that the accessors copy.
// @buffer 0 hash 8192
// @buffer 1 zero 256
// @sha 1 427846da383dd1cd
// @at-most private_bytes 0
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint o[]; };
const uint N = 100u;
uint get(uint r[N], uint i) { return r[i]; }
void set(inout uint r[N], uint i, uint v) { r[i] = v; }
void add(inout uint r[N], uint i, uint v) { set(r, i, get(r, i) + v); }
void main() {
    uint id = gl_GlobalInvocationID.x, r[N], sum = 0u;
    [[unroll]] for (uint i = 0u; i < N; i++) set(r, i, a[id + 64u * i]);
    [[unroll]] for (uint i = 1u; i < N; i++) add(r, i, get(r, i - 1u));
    [[unroll]] for (uint i = 0u; i < N; i++) sum = sum * 3u + get(r, i);
    o[id] = sum;
}
