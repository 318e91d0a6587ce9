// Must give lavapipe's bytes with the element loaded once and stored once.
// @buffer 0 hash 8192
// @sha 2 1bd80c37d52eb301
// @buffer 2 hash 256
// @at-most sends 12
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint a[]; };
layout(binding = 2) buffer State { uvec4 state[]; };
void main() {
    uint id = gl_GlobalInvocationID.x;
    for (uint k = 0u; k < 8u; k++) state[id] = state[id].yzwx * 3u + a[64u * k + id];
}
