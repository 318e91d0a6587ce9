// Must give lavapipe's bytes with the weights in registers: both loops have a small bound.
// @buffer 0 hash 8192
// @buffer 1 zero 256
// @sha 1 0177a38f940082a1
// @at-most private_bytes 0
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint o[]; };
void main() {
    uint id = gl_GlobalInvocationID.x, sum = 0u;
    uvec2 weight[12];
    int count = clamp(int(a[id] & 31u) - 4, 1, 12);
    for (int k = 0; k < count; k++) weight[k] = uvec2(a[64 * k + id], k);
    int last = int(a[id + 1u]) >> 27;
    if (last < 12) for (int k = 0; k <= last; k++) sum += k < count ? weight[k].x * weight[k].y : 1u;
    o[id] = sum;
}
