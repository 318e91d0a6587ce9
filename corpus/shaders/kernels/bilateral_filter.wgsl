// A 5 x 5 blur that keeps edges: a neighbour counts less the further away it is, in the image and
// in colour. The five fetches of a row are independent, so a scheduler can trade registers for their latency.

struct Falloff { space: f32, colour: f32 }
struct Sum { colour: vec4f, weight: f32 }

@group(0) @binding(0) var<uniform> falloff: Falloff;
@group(0) @binding(1) var source: texture_2d<f32>;
@group(0) @binding(2) var result: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(source);
    if any(id.xy >= size) {
        return;
    }
    let centre = textureLoad(source, id.xy, 0);
    var sum = Sum();
    for (var y = -2; y <= 2; y++) {
        for (var x = -2; x <= 2; x++) {
            let colour = textureLoad(source, clamp(vec2i(id.xy) + vec2i(x, y), vec2i(0), vec2i(size) - 1), 0);
            let change = colour.rgb - centre.rgb;
            let weight = exp2(-falloff.space * f32(x * x + y * y) - falloff.colour * dot(change, change));
            sum = Sum(sum.colour + weight * colour, sum.weight + weight);
        }
    }
    textureStore(result, id.xy, sum.colour / sum.weight);
}
