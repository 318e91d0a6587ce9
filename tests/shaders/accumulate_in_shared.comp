// Must give lavapipe's bytes with each sum stored once, then read by a neighbour.
// @buffer 0 hash 8192
// @buffer 1 zero 256
// @sha 1 4613c75722cde8c6
// @at-most sends 16
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint o[]; };
shared uvec2 sums[64];
shared uint largest[64];
void main() {
    uint id = gl_LocalInvocationIndex;
    sums[id] = uvec2(0u);
    largest[id] = 0u;
    for (uint k = 0u; k < 8u; k++) {
        uint x = a[64u * k + id];
        sums[id].x += x;
        sums[id].y ^= x;
        largest[id] = max(largest[id], x);
    }
    barrier();
    o[id] = sums[63u - id].x + sums[63u - id].y + largest[63u - id];
}
