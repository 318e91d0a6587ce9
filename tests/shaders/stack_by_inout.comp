// Must give lavapipe's bytes with one stack in scratch memory, though each call takes it in and out.
// @buffer 0 hash 8192
// @buffer 1 zero 256
// @sha 1 da15a3304518c9ce
// @at-most private_bytes 2560
// @at-most sends 8
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint o[]; };
struct Stack { uint item[40]; uint top; };
void set(inout uint items[40], uint i, uint v) { items[i] = v; }
void push(inout Stack s, uint v) { set(s.item, s.top++, v); }
uint pop(inout Stack s) { return s.item[--s.top]; }
void main() {
    uint id = gl_GlobalInvocationID.x, sum = 0u;
    Stack s;
    s.top = 0u;
    for (uint k = 0u; k < a[id] % 40u; k++) push(s, a[64u * k + id]);
    while (s.top > 0u) sum = sum * 3u + pop(s);
    o[id] = sum;
}
