#version 450
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_shuffle : require
// Many kinds of instruction. It is compiled, never run.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Words { uint words[]; };
layout(binding = 1) buffer Floats { vec4 floats[]; };
layout(binding = 2) uniform sampler2D picture;
shared uint table[64];

void main() {
    uint i = gl_LocalInvocationIndex, a = words[i], b = words[i + 64], c = words[i + 128], high, low;
    table[i] = (a & b) | (~a & c);
    barrier();
    umulExtended(a, b, high, low);
    uint sum = table[63 - i] + high + c;
    while (sum > 1 && subgroupAny(sum != low)) {
        sum = (sum & 1) == 0 ? sum / b : bitfieldExtract(sum, int(a), 5) + subgroupShuffle(c, sum);
        if (sum == a) break;
    }
    atomicAdd(words[0], sum + bitCount(a) + findMSB(b) + packHalf2x16(floats[i].xy));
    vec4 x = textureLod(picture, floats[i].zw, float(a));
    floats[i] = clamp(fma(x, -x.yzwx, abs(floats[i + 1])), 0.0, 1.0) + pow(x.x, x.y) + sqrt(x.z);
}
