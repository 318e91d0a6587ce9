// A 5 x 5 convolution layer with bias and ReLU, from four channels to four, clamped at the edges.
// Each invocation makes four neighbouring pixels, so a row of eight input pixels serves twenty taps.

struct Layer { width: u32, height: u32, bias: vec4f }

@group(0) @binding(0) var<uniform> layer: Layer;
@group(0) @binding(1) var<storage, read> weights: array<array<mat4x4f, 5>, 5>;
@group(0) @binding(2) var<storage, read> source: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> result: array<vec4f>;

fn pixel(x: i32, y: i32) -> vec4f {
    let inside = vec2u(clamp(vec2i(x, y), vec2i(0), vec2i(vec2u(layer.width, layer.height)) - 1));
    return source[inside.y * layer.width + inside.x];
}

fn four_pixels(x: i32, y: i32) -> mat4x4f {
    return mat4x4f(pixel(x, y), pixel(x + 1, y), pixel(x + 2, y), pixel(x + 3, y));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let x = 4u * id.x;
    if x >= layer.width || id.y >= layer.height {
        return;
    }
    var sum = mat4x4f(layer.bias, layer.bias, layer.bias, layer.bias);
    for (var row = 0; row < 5; row++) {
        let y = i32(id.y) + row - 2;
        let west = four_pixels(i32(x) - 2, y);
        let east = four_pixels(i32(x) + 2, y);
        sum += weights[row][0] * west;
        sum += weights[row][1] * mat4x4f(west[1], west[2], west[3], east[0]);
        sum += weights[row][2] * mat4x4f(west[2], west[3], east[0], east[1]);
        sum += weights[row][3] * mat4x4f(west[3], east[0], east[1], east[2]);
        sum += weights[row][4] * east;
    }
    for (var i = 0u; i < 4u; i++) {
        if x + i < layer.width {
            result[id.y * layer.width + x + i] = max(sum[i], vec4f(0.0));
        }
    }
}
