// Each kernel reads 4096 words and writes up to as many, in 2 workgroups of 64. WIDTH is given to the compiler.
#define KERNEL(name) \
    __attribute__((intel_reqd_sub_group_size(WIDTH))) __attribute__((reqd_work_group_size(64, 1, 1))) \
    kernel void name(global const uint *in, global uint *out)
#define ID ((uint)get_global_id(0))

KERNEL(collatz) {
    uint n = in[ID] % 1000 + 1, steps = 0;
    for (; n != 1; steps++) n = n & 1 ? 3 * n + 1 : n / 2;
    out[ID] = steps;
}

KERNEL(nested_exits) {
    uint sum = 0;
    for (uint i = 0; i < in[ID] % 13; i++) {
        uint x = in[128 + ID + i];
        if (x % 4 == 0) continue;
        for (uint j = 0; j < x % 7; j++) {
            uint y = in[(x >> 8) % 4000 + j];
            if (y % 32 == 0) {
                out[128 + ID] = sum;
                return;
            }
            if (y % 4 == 1) break;
            sum = sum * 3 + y;
        }
    }
    out[ID] = sum;
}

KERNEL(scan) {
    local uint sums[64];
    uint lane = get_local_id(0), sum = in[ID];
    for (uint step = 1; step < 64; step *= 2) {
        sums[lane] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane >= step) sum += sums[lane - step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[ID] = sum;
}

KERNEL(atomics) {
    local uint bins[64];
    uint lane = get_local_id(0), x = in[ID];
    bins[lane] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[x % 64]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&out[lane], bins[lane]);
    atomic_max(&out[64], x);
    atomic_min((global int *)&out[65], (int)x);
    atomic_xor(&out[66 + x % 4], x);
    atomic_cmpxchg(&out[128 + ID], x & 1, x);
}

KERNEL(spilling) {
    uint state[140];
#pragma unroll
    for (uint i = 0; i < 140; i++) state[i] = in[ID + 16 * i];
    for (uint round = 0; round <= in[ID] % 3; round++) {
#pragma unroll
        for (uint i = 0; i < 140; i++) state[i] += state[(i + 37) % 140] >> 3;
    }
    uint hash = 0;
#pragma unroll
    for (uint i = 0; i < 140; i++) hash = hash * 31 + state[i];
    out[ID] = hash;
}

#define PRIVATE_ARRAY(length) { \
    uint array[length]; \
    for (uint i = 0; i < length; i++) array[i] = i; \
    for (uint i = 0; i < in[ID] % 32; i++) { \
        uint x = in[ID + 128 * i]; \
        array[x % length] += array[(x >> 8) % length] ^ x; \
    } \
    for (uint i = 0; i < 8; i++) out[8 * ID + i] = array[in[ID + i] % length]; \
}

KERNEL(array_in_registers) PRIVATE_ARRAY(8)

KERNEL(array_in_memory) PRIVATE_ARRAY(200)

KERNEL(longs) {
    ulong a = upsample(in[ID], in[128 + ID]), b = upsample(in[256 + ID], in[384 + ID]);
    global ulong *results = (global ulong *)out + 6 * ID;
    results[0] = a + b;
    results[1] = a * b;
    results[2] = mul_hi(a, b);
    results[3] = (long)a >> (b & 63);
    results[4] = (long)a < (long)b ? a - b : a << (b & 63);
    results[5] = a / (b >> 20 | 1);
}

KERNEL(integers) {
    uint a = in[ID], b = in[128 + ID];
    global uint *results = out + 8 * ID;
    results[0] = a / (b >> 12 | 1);
    results[1] = (int)a % ((int)b >> 20 | 2);
    results[2] = mul_hi((int)a, (int)b);
    results[3] = rotate(a, b);
    results[4] = clz(a >> b) + 64 * popcount(b);
    results[5] = add_sat(a, b);
    results[6] = sub_sat((int)a, (int)b);
    results[7] = hadd(a, b);
}

KERNEL(narrow) {
    uchar a = ((global const uchar *)in)[3 * ID];
    short b = ((global const short *)in)[500 + ID];
    ((global uchar *)out)[ID] = add_sat(a, (uchar)b);
    ((global short *)out)[64 + ID] = b * (char)a;
    ((global char *)out)[384 + ID] = convert_char_sat(b >> 7);
}

KERNEL(floats) {
    float a = (int)in[ID] * 0x1p-24f, b = in[128 + ID] * 0x1p-30f;
    global uint *results = out + 4 * ID;
    results[0] = as_uint(fma(a, b, a));
    results[1] = as_uint(fmax(floor(a), b));
    results[2] = (int)(a * b);
    results[3] = as_uint(rint(a));
}

#ifdef cl_khr_fp64
KERNEL(doubles) {
    float a = (int)in[ID] * 0x1p-24f, b = in[128 + ID] * 0x1p-30f;
    vstore2(as_uint2(fma((double)a, (double)b, 0.1)), ID, out);
}
#endif
