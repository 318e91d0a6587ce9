// Counts the bytes of a buffer. Each workgroup counts its share with atomics in shared memory,
// then adds the bins that it used to the global ones.

const BINS = 256u;
const INVOCATIONS = 128u;

@group(0) @binding(0) var<storage, read> words: array<u32>;
@group(0) @binding(1) var<storage, read_write> bins: array<atomic<u32>, BINS>;

var<workgroup> local_bins: array<atomic<u32>, BINS>;

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) local: u32,
        @builtin(num_workgroups) groups: vec3u) {
    for (var bin = local; bin < BINS; bin += INVOCATIONS) {
        atomicStore(&local_bins[bin], 0u);
    }
    workgroupBarrier();
    for (var i = id.x; i < arrayLength(&words); i += groups.x * INVOCATIONS) {
        let word = words[i];
        for (var shift = 0u; shift < 32u; shift += 8u) {
            atomicAdd(&local_bins[(word >> shift) & 0xffu], 1u);
        }
    }
    workgroupBarrier();
    for (var bin = local; bin < BINS; bin += INVOCATIONS) {
        let count = atomicLoad(&local_bins[bin]);
        if count > 0u {
            atomicAdd(&bins[bin], count);
        }
    }
}
