// SHA-256 (FIPS 180-4) of one message for each invocation. Messages come already padded, as big-endian
// words, and all have the same number of blocks. The digest, the state and the schedule are 32 registers.

struct Batch { messages: u32, blocks: u32 }
struct State { abcd: vec4u, efgh: vec4u }

@group(0) @binding(0) var<uniform> batch: Batch;
@group(0) @binding(1) var<storage, read> blocks: array<array<vec4u, 4>>;
@group(0) @binding(2) var<storage, read_write> digests: array<State>;

const ROUND_CONSTANTS = array(
    vec4u(0x428a2f98u, 0x71374491u, 0xb5c0fbcfu, 0xe9b5dba5u),
    vec4u(0x3956c25bu, 0x59f111f1u, 0x923f82a4u, 0xab1c5ed5u),
    vec4u(0xd807aa98u, 0x12835b01u, 0x243185beu, 0x550c7dc3u),
    vec4u(0x72be5d74u, 0x80deb1feu, 0x9bdc06a7u, 0xc19bf174u),
    vec4u(0xe49b69c1u, 0xefbe4786u, 0x0fc19dc6u, 0x240ca1ccu),
    vec4u(0x2de92c6fu, 0x4a7484aau, 0x5cb0a9dcu, 0x76f988dau),
    vec4u(0x983e5152u, 0xa831c66du, 0xb00327c8u, 0xbf597fc7u),
    vec4u(0xc6e00bf3u, 0xd5a79147u, 0x06ca6351u, 0x14292967u),
    vec4u(0x27b70a85u, 0x2e1b2138u, 0x4d2c6dfcu, 0x53380d13u),
    vec4u(0x650a7354u, 0x766a0abbu, 0x81c2c92eu, 0x92722c85u),
    vec4u(0xa2bfe8a1u, 0xa81a664bu, 0xc24b8b70u, 0xc76c51a3u),
    vec4u(0xd192e819u, 0xd6990624u, 0xf40e3585u, 0x106aa070u),
    vec4u(0x19a4c116u, 0x1e376c08u, 0x2748774cu, 0x34b0bcb5u),
    vec4u(0x391c0cb3u, 0x4ed8aa4au, 0x5b9cca4fu, 0x682e6ff3u),
    vec4u(0x748f82eeu, 0x78a5636fu, 0x84c87814u, 0x8cc70208u),
    vec4u(0x90befffau, 0xa4506cebu, 0xbef9a3f7u, 0xc67178f2u),
);

fn rotate(word: u32, count: u32) -> u32 {
    return (word >> count) | (word << (32u - count));
}

fn one_round(state: State, input: u32) -> State {
    let a = state.abcd.x;
    let e = state.efgh.x;
    let choice = (e & state.efgh.y) ^ (~e & state.efgh.z);
    let majority = (a & state.abcd.y) ^ (state.abcd.z & (a ^ state.abcd.y));
    let first = state.efgh.w + (rotate(e, 6u) ^ rotate(e, 11u) ^ rotate(e, 25u)) + choice + input;
    let second = (rotate(a, 2u) ^ rotate(a, 13u) ^ rotate(a, 22u)) + majority;
    return State(vec4u(first + second, state.abcd.xyz), vec4u(state.abcd.w + first, state.efgh.xyz));
}

fn four_rounds(state: State, input: vec4u) -> State {
    return one_round(one_round(one_round(one_round(state, input.x), input.y), input.z), input.w);
}

fn sigma0(word: u32) -> u32 {
    return rotate(word, 7u) ^ rotate(word, 18u) ^ (word >> 3u);
}

fn sigma1(word: u32) -> u32 {
    return rotate(word, 17u) ^ rotate(word, 19u) ^ (word >> 10u);
}

// The four words of the schedule that follow these sixteen.
fn expand(p: vec4u, q: vec4u, r: vec4u, s: vec4u) -> vec4u {
    let partial = p + vec4u(sigma0(p.y), sigma0(p.z), sigma0(p.w), sigma0(q.x)) + vec4u(r.yzw, s.x);
    let low = partial.xy + vec2u(sigma1(s.z), sigma1(s.w));
    return vec4u(low, partial.zw + vec2u(sigma1(low.x), sigma1(low.y)));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= batch.messages {
        return;
    }
    var digest = State(vec4u(0x6a09e667u, 0xbb67ae85u, 0x3c6ef372u, 0xa54ff53au),
                       vec4u(0x510e527fu, 0x9b05688cu, 0x1f83d9abu, 0x5be0cd19u));
    for (var block = 0u; block < batch.blocks; block++) {
        var w = blocks[id.x * batch.blocks + block];
        var state = digest;
        for (var k = 0u; k < 16u; k += 4u) {
            state = four_rounds(state, w[0] + ROUND_CONSTANTS[k]);
            state = four_rounds(state, w[1] + ROUND_CONSTANTS[k + 1u]);
            state = four_rounds(state, w[2] + ROUND_CONSTANTS[k + 2u]);
            state = four_rounds(state, w[3] + ROUND_CONSTANTS[k + 3u]);
            if k < 12u {
                w[0] = expand(w[0], w[1], w[2], w[3]);
                w[1] = expand(w[1], w[2], w[3], w[0]);
                w[2] = expand(w[2], w[3], w[0], w[1]);
                w[3] = expand(w[3], w[0], w[1], w[2]);
            }
        }
        digest = State(digest.abcd + state.abcd, digest.efgh + state.efgh);
    }
    digests[id.x] = digest;
}
