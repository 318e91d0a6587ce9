// Must keep the loop that waits on an atomic, and both loads after it.
// @buffer 0 zero 8
// @groups 4
// @expect 0 1 2 3 4
// @at-least loops 1
// @at-least sends 5
@group(0) @binding(0) var<storage, read_write> turn: array<atomic<u32>>;
@compute @workgroup_size(1) fn main(@builtin(workgroup_id) group: vec3u) {
    var before = 0u;
    if (group.x > 0u) {
        while (atomicLoad(&turn[group.x - 1u]) == 0u) {}
        before = max(atomicLoad(&turn[group.x - 1u]), atomicLoad(&turn[group.x - 1u]));
    }
    atomicStore(&turn[group.x], before + 1u);
}
