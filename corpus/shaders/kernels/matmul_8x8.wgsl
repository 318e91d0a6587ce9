// C = transpose(A) B for row-major matrices, as a sum of outer products. Each invocation keeps an
// 8 x 8 block of C in registers: 64 accumulators, and 16 factors at each step. Rows and columns count blocks.

struct Sizes { rows: u32, columns: u32, depth: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> a: array<mat2x4f>;
@group(0) @binding(2) var<storage, read> b: array<mat2x4f>;
@group(0) @binding(3) var<storage, read_write> c: array<mat2x4f>;

fn accumulate(sum: mat4x4f, left: vec4f, right: vec4f) -> mat4x4f {
    return mat4x4f(sum[0] + left.x * right, sum[1] + left.y * right, sum[2] + left.z * right, sum[3] + left.w * right);
}

fn write_rows(first: u32, west: mat4x4f, east: mat4x4f) {
    c[first] = mat2x4f(west[0], east[0]);
    c[first + sizes.columns] = mat2x4f(west[1], east[1]);
    c[first + 2u * sizes.columns] = mat2x4f(west[2], east[2]);
    c[first + 3u * sizes.columns] = mat2x4f(west[3], east[3]);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) block: vec3u) {
    if block.x >= sizes.columns || block.y >= sizes.rows {
        return;
    }
    var north_west = mat4x4f();
    var north_east = mat4x4f();
    var south_west = mat4x4f();
    var south_east = mat4x4f();
    for (var k = 0u; k < sizes.depth; k++) {
        let left = a[k * sizes.rows + block.y];
        let right = b[k * sizes.columns + block.x];
        north_west = accumulate(north_west, left[0], right[0]);
        north_east = accumulate(north_east, left[0], right[1]);
        south_west = accumulate(south_west, left[1], right[0]);
        south_east = accumulate(south_east, left[1], right[1]);
    }
    write_rows(8u * block.y * sizes.columns + block.x, north_west, north_east);
    write_rows((8u * block.y + 4u) * sizes.columns + block.x, south_west, south_east);
}
