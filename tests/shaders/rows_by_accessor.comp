// Must give lavapipe's bytes with no private memory, though the accessors take a row that a counter picks.
// @buffer 0 hash 8192
// @buffer 1 zero 256
// @sha 1 352073d083329801
// @at-most private_bytes 0
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint o[]; };
struct Strip { uvec3 cell[48]; };
uvec3 cell(Strip s, int i) { return s.cell[i]; }
void put(inout Strip s, int i, uvec3 v) { s.cell[i] = v; }
void main() {
    uint id = gl_GlobalInvocationID.x;
    Strip rows[2];
    [[unroll]] for (int j = 0; j < 2; j++)
        [[unroll]] for (int i = 0; i < 48; i++) put(rows[j], i, uvec3(a[id + 64 * (i + 48 * j)], i, j));
    uvec3 sum = uvec3(0u);
    [[unroll]] for (int j = 0; j < 2; j++)
        [[unroll]] for (int i = 0; i < 48; i++) sum = sum * 3u + cell(rows[j], i);
    o[id] = sum.x + sum.y + sum.z;
}
