// Inclusive prefix sums of blocks of 2048 integers, and the total of each block. An invocation
// scans sixteen items in registers, and the workgroup scans their totals in shared memory.

const INVOCATIONS = 128u;

@group(0) @binding(0) var<storage, read> items: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> sums: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> block_totals: array<u32>;

var<workgroup> totals: array<u32, INVOCATIONS>;

fn scan(four: vec4u) -> vec4u {
    let pairs = four + vec4u(0u, four.xyz);
    return pairs + vec4u(0u, 0u, pairs.xy);
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let first = 4u * (group.x * INVOCATIONS + local);
    let a = scan(items[first]);
    let b = scan(items[first + 1u]) + a.w;
    let c = scan(items[first + 2u]) + b.w;
    let d = scan(items[first + 3u]) + c.w;

    var total = d.w;
    for (var reach = 1u; reach < INVOCATIONS; reach *= 2u) {
        totals[local] = total;
        workgroupBarrier();
        if local >= reach {
            total += totals[local - reach];
        }
        workgroupBarrier();
    }

    let before = total - d.w;
    sums[first] = a + before;
    sums[first + 1u] = b + before;
    sums[first + 2u] = c + before;
    sums[first + 3u] = d + before;
    if local == INVOCATIONS - 1u {
        block_totals[group.x] = total;
    }
}
