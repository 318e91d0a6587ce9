// Must give lavapipe's bytes with one array in scratch memory: the callee only reads a row of it.
// @buffer 0 hash 8192
// @buffer 1 zero 256
// @sha 1 8ee63a4e7275f14d
// @at-most private_bytes 5120
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint o[]; };
uint pick(uvec2 row[10], uint i) { return row[i % 10u].y; }
void main() {
    uint id = gl_GlobalInvocationID.x, sum = id;
    uvec2 grid[4][10];
    for (uint k = 0u; k < 40u; k++) grid[k / 10u][k % 10u] = uvec2(k, a[64u * k + id]);
    for (uint k = 0u; k < 40u; k++) sum += pick(grid[sum & 3u], sum >> 2);
    o[id] = sum;
}
