#version 450
#extension GL_EXT_control_flow_attributes : require
// The permutation Keccak-p[1600, 12] of FIPS 202, as TurboSHAKE and KangarooTwelve use it, on one
// state for each invocation. A 64-bit lane is its low and high halves, so the state is 50 registers.

layout(local_size_x = 64) in;
// Lane i of every state comes before lane i + 1 of any.
layout(std430, binding = 0) buffer States { uvec2 states[]; };

const uvec2 ROUND_CONSTANTS[12] = uvec2[](
    uvec2(0x8000808bu, 0u), uvec2(0x0000008bu, 0x80000000u), uvec2(0x00008089u, 0x80000000u),
    uvec2(0x00008003u, 0x80000000u), uvec2(0x00008002u, 0x80000000u), uvec2(0x00000080u, 0x80000000u),
    uvec2(0x0000800au, 0u), uvec2(0x8000000au, 0x80000000u), uvec2(0x80008081u, 0x80000000u),
    uvec2(0x00008080u, 0x80000000u), uvec2(0x80000001u, 0u), uvec2(0x80008008u, 0x80000000u));

// The count is never a multiple of 32.
uvec2 rotate_left(uvec2 lane, uint count) {
    uvec2 halves = count < 32u ? lane : lane.yx;
    return (halves << (count & 31u)) | (halves.yx >> (32u - (count & 31u)));
}

void main() {
    uint id = gl_GlobalInvocationID.x, stride = 64u * gl_NumWorkGroups.x;
    uvec2 lanes[25];
    [[unroll]] for (uint i = 0u; i < 25u; i++) lanes[i] = states[i * stride + id];

    [[dont_unroll]] for (uint turn = 0u; turn < 12u; turn++) {
        // Theta.
        uvec2 row[5];
        [[unroll]] for (uint x = 0u; x < 5u; x++) {
            row[x] = lanes[x] ^ lanes[x + 5u] ^ lanes[x + 10u] ^ lanes[x + 15u] ^ lanes[x + 20u];
        }
        [[unroll]] for (uint x = 0u; x < 5u; x++) {
            uvec2 effect = row[(x + 4u) % 5u] ^ rotate_left(row[(x + 1u) % 5u], 1u);
            [[unroll]] for (uint y = 0u; y < 25u; y += 5u) lanes[y + x] ^= effect;
        }
        // Rho and pi, along the one cycle of pi.
        uvec2 at = uvec2(1u, 0u);
        uvec2 moving = lanes[1];
        [[unroll]] for (uint t = 0u; t < 24u; t++) {
            at = uvec2(at.y, (2u * at.x + 3u * at.y) % 5u);
            uvec2 displaced = lanes[5u * at.y + at.x];
            lanes[5u * at.y + at.x] = rotate_left(moving, (t + 1u) * (t + 2u) / 2u % 64u);
            moving = displaced;
        }
        // Chi and iota.
        [[unroll]] for (uint y = 0u; y < 25u; y += 5u) {
            [[unroll]] for (uint x = 0u; x < 5u; x++) row[x] = lanes[y + x];
            [[unroll]] for (uint x = 0u; x < 5u; x++) lanes[y + x] ^= ~row[(x + 1u) % 5u] & row[(x + 2u) % 5u];
        }
        lanes[0] ^= ROUND_CONSTANTS[turn];
    }

    [[unroll]] for (uint i = 0u; i < 25u; i++) states[i * stride + id] = lanes[i];
}
