// Must make every access below, 14 in all, and then end the thread.
// @flags --simd 8
// @at-least sends 15
#version 450
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Mixed { uint plain; volatile uint watched; };
layout(binding = 1) volatile readonly buffer Host { uint ticks; };
layout(binding = 2, r32ui) volatile uniform uimage2D picture;
shared uint flag;
uint peek() { return atomicLoad(flag, gl_ScopeWorkgroup, 0, 0); }
void main() {
    uint sum = watched - watched + (ticks - ticks) + (peek() - peek());
    sum += imageLoad(picture, ivec2(0)).x - imageLoad(picture, ivec2(0)).x;
    uint unused = watched;
    watched = 1u;
    watched = 2u;
    atomicStore(flag, 1u, gl_ScopeWorkgroup, 0, 0);
    atomicStore(flag, 2u, gl_ScopeWorkgroup, 0, 0);
    plain = sum;
}
