// Must keep two copies apart that one load of an array fills.
// @buffer 0 ramp 64
// @buffer 1 zero 4
// @expect 1 100 3 5 200
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer In { uint a[]; };
layout(binding = 1) writeonly buffer Out { uint o[]; };
void main() {
    uint source[40], p[40], q[40];
    for (uint i = 0u; i < a[40]; i++) source[i] = a[i];
    p = q = source;
    p[a[3]] = 100u;
    q[a[5]] = 200u;
    o[0] = p[a[4] - 1u];
    o[1] = q[a[4] - 1u];
    o[2] = p[a[6] - 1u];
    o[3] = q[a[6] - 1u];
}
