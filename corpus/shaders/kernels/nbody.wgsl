// One step of an all-pairs gravity simulation. Each invocation moves four bodies, held as one
// vector for each coordinate, and the attracting bodies pass through shared memory in tiles.

struct Step { movers: u32, attractors: u32, time: f32, softening: f32 }
struct Four { x: vec4f, y: vec4f, z: vec4f }
struct Bodies { position: Four, velocity: Four }

const TILE = 32u;

@group(0) @binding(0) var<uniform> settings: Step;
// Position and mass.
@group(0) @binding(1) var<storage, read> attractors: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> movers: array<Bodies>;

var<workgroup> tile: array<vec4f, TILE>;

fn advance(start: Four, rate: Four, by: vec4f) -> Four {
    return Four(start.x + rate.x * by, start.y + rate.y * by, start.z + rate.z * by);
}

@compute @workgroup_size(TILE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let bodies = movers[min(id.x, settings.movers - 1u)];
    var pull = Four();
    for (var first = 0u; first < settings.attractors; first += TILE) {
        tile[local] = attractors[min(first + local, settings.attractors - 1u)];
        workgroupBarrier();
        for (var i = 0u; i < min(TILE, settings.attractors - first); i++) {
            let other = tile[i];
            let to = Four(other.x - bodies.position.x, other.y - bodies.position.y, other.z - bodies.position.z);
            let nearness = inverseSqrt(to.x * to.x + to.y * to.y + to.z * to.z + settings.softening);
            pull = advance(pull, to, other.w * nearness * nearness * nearness);
        }
        workgroupBarrier();
    }
    if id.x < settings.movers {
        let velocity = advance(bodies.velocity, pull, vec4f(settings.time));
        movers[id.x] = Bodies(advance(bodies.position, velocity, vec4f(settings.time)), velocity);
    }
}
