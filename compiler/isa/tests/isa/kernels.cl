// Kernels that make IGC use many kinds of instruction. They are compiled, never run.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void reduce(global int *sum, global const int *x, local int *t) {
    int l = get_local_id(0);
    t[l] = x[get_global_id(0)];
    for (int s = get_local_size(0) / 2; s; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (l < s) t[l] += t[l + s];
    }
    if (!l) atomic_add(sum, t[0]);
}

kernel void private_array(global float *o, global const uint *x) {
    float a[12];
    uint i = get_global_id(0), v = x[i];
    for (int k = 0; k < 12; k++) a[k] = o[i + k];
    while (v > 1) {
        v = v & 1 ? 3 * v + 1 : v / 2;
        a[v % 12] += 1;
        if (v == 77) break;
    }
    o[i] = a[x[i + 1] % 12] + mul_hi(v, i) + i / x[3] + popcount(i) + clz(i);
}

#ifdef cl_khr_fp64
kernel void wide(global double *o, global long *l, global uchar *b, double s) {
    int i = get_global_id(0);
    o[i] = sqrt(o[i]) / s + fma(o[i + 1], s, s);
    l[i] = l[i] * l[i + 1] + b[i];
    b[i] = b[i + 7] * 3 + l[i];
}
#endif

kernel void narrow(global float *o, global half *h, global short *q) {
    int i = get_global_id(0);
    float v = o[i];
    o[i] = native_powr(v, o[i + 1]) + native_divide(v, o[i + 2]) + exp(v) + h[i];
    h[i] = h[i + 1] * h[i + 2] + h[i + 3] + (half)q[i];
    q[i] = h[i + 9];
}

kernel void image(read_only image2d_t a, write_only image2d_t b, sampler_t s) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(b, p, read_imagef(a, s, convert_float2(p)) + read_imagef(a, p) + sub_group_reduce_add((float)p.x));
}

kernel void search(global int *o, global const int *x) {
    int i = get_global_id(0);
    for (int j = 0; j < x[i]; j++) {
        for (int k = 0; k < x[j + i]; k++) {
            if (x[k + i] == j) return;
            if (x[k + i] < 0) break;
            o[k + i] += j;
        }
    }
    o[i] = -1;
}

__attribute__((noinline)) int turn(int a, int b) { return a * b + rotate(a, b); }

kernel void bytes(global char4 *c, global int *o) {
    int i = get_global_id(0);
    c[i] = c[i].wzyx + c[i + 1];
    o[i] = turn(o[i], o[i + 1]);
}
