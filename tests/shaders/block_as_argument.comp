// Must give lavapipe's bytes with no private memory: the callee only reads the struct, which is in a buffer.
// @buffer 0 hash 8192
// @buffer 1 zero 256
// @sha 1 4c67df544772dca2
// @buffer 2 hash 256
// @at-most private_bytes 0
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint o[]; };
struct Light { uvec3 colour; uint range; };
struct Scene { Light lights[24]; uint count; };
layout(binding = 2) uniform Block { Scene scene; };
uint shade(Scene s, uint n) {
    uint sum = 0u;
    for (uint k = 0u; k < n; k++) sum += s.lights[k].colour.y ^ s.lights[(k + n) % 24u].range;
    return sum;
}
void main() { uint id = gl_GlobalInvocationID.x; o[id] = shade(scene, a[id] % 1000u / 50u + a[0] / ~0u); }
