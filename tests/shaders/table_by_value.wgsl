// Must give 9, 49, 289 and 81 with no private memory: both arrays are read in place.
// @buffer 0 words 3 7 17 9 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
// @buffer 1 zero 4
// @expect 1 9 49 289 81
// @at-most private_bytes 0
@group(0) @binding(0) var<storage, read> a: array<u32, 20>;
@group(0) @binding(1) var<storage, read_write> o: array<u32>;
const SQUARES = array<u32, 20>(0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144, 169, 196, 225, 256, 289, 324, 361);
fn pick(table: array<u32, 20>, i: u32) -> u32 { return table[i]; }
@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) id: u32) {
    o[id] = pick(SQUARES, pick(a, id));
}
