// C = A B for row-major matrices. A workgroup stages tiles of A and B in shared memory, and each
// invocation accumulates a 4 x 4 block of C in registers. All sizes count groups of four elements.

struct Sizes { rows: u32, columns: u32, depth: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> a: array<vec4f>;
@group(0) @binding(2) var<storage, read> b: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> c: array<vec4f>;

// 32 rows of 8 elements of A, and 8 rows of 32 elements of B.
var<workgroup> a_tile: array<array<vec4f, 2>, 32>;
var<workgroup> b_tile: array<array<vec4f, 8>, 8>;

@compute @workgroup_size(8, 8)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) local: vec3u,
        @builtin(local_invocation_index) index: u32) {
    let block = group.xy * 8u + local.xy;
    let a_row = group.y * 32u + index / 2u;
    var sum = mat4x4f();
    for (var k = 0u; k < sizes.depth; k += 2u) {
        var from_a = vec4f();
        if a_row < 4u * sizes.rows && k + index % 2u < sizes.depth {
            from_a = a[a_row * sizes.depth + k + index % 2u];
        }
        var from_b = vec4f();
        if 4u * k + local.y < 4u * sizes.depth && block.x < sizes.columns {
            from_b = b[(4u * k + local.y) * sizes.columns + block.x];
        }
        a_tile[index / 2u][index % 2u] = from_a;
        b_tile[local.y][local.x] = from_b;
        workgroupBarrier();

        for (var part = 0u; part < 2u; part++) {
            let y = 4u * local.y;
            let z = 4u * part;
            let left = mat4x4f(a_tile[y][part], a_tile[y + 1u][part], a_tile[y + 2u][part], a_tile[y + 3u][part]);
            let right = mat4x4f(b_tile[z][local.x], b_tile[z + 1u][local.x],
                                b_tile[z + 2u][local.x], b_tile[z + 3u][local.x]);
            // The columns of these matrices hold rows, so the factors change places.
            sum += right * left;
        }
        workgroupBarrier();
    }
    if block.x < sizes.columns && block.y < sizes.rows {
        for (var row = 0u; row < 4u; row++) {
            c[(4u * block.y + row) * sizes.columns + block.x] = sum[row];
        }
    }
}
