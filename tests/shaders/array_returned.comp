// Must give lavapipe's bytes with one array in scratch memory, though it is returned and passed on by value.
// @buffer 0 hash 8192
// @buffer 1 zero 256
// @sha 1 7bb6788e46a4ddb5
// @at-most private_bytes 3072
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint o[]; };
uint[48] gather(uint id) { uint r[48]; for (uint k = 0u; k < 48u; k++) r[k] = a[64u * k + id]; return r; }
uint[48] bumped(uint r[48], uint i) { r[i % 48u] += 1u; return r; }
uint inner(uint r[48], uint i) { return r[i % 48u]; }
uint outer(uint r[48], uint i) { return inner(r, inner(r, i)); }
void main() {
    uint id = gl_GlobalInvocationID.x, links[48] = gather(id);
    for (uint k = 0u; k < 50u; k++) links = bumped(links, a[k] + id);
    o[id] = outer(links, id) + outer(links, id + 9u);
}
