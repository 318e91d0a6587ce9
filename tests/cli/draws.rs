//! `exec` on the graphics stages.

use crate::Desk;

/// The table of outputs of a shader with this workload file beside it.
fn outputs(name: &str, shader: &str, workload: &str) -> String {
    let desk = Desk::new();
    desk.write(name, shader);
    desk.write(&format!("{name}.workload.toml"), format!("format_version = 1\n{workload}"));
    desk.genlab(&format!("exec {name} --out o")).exits(0);
    desk.read("o/outputs.csv")
}

const VERTEX: &str = "
    struct Out { @builtin(position) p: vec4f, @location(3) @interpolate(flat) id: i32 }
    @group(0) @binding(0) var<uniform> scale: f32;
    @vertex fn main(@location(1) at: vec2f, @builtin(vertex_index) index: u32) -> Out {
        return Out(vec4f(at * scale, 0.0, 1.0), -i32(index));
    }";

const VERTICES: &str = "buffers.scale.fields = 2.0
    vertices = [{ inputs.at = [1.0, 0.25] }, { index = 7, instance = 2, inputs.at = [-3.0, 0.5] }]";

#[test]
fn a_vertex_has_a_row() {
    assert_eq!(
        outputs("a.wgsl", VERTEX, VERTICES),
        "index,instance,Position.x,Position.y,Position.z,Position.w,id\n0,0,2.0,0.5,0.0,1.0,0\n7,2,-6.0,1.0,0.0,1.0,-7\n"
    );
}

#[test]
fn flags_replace_resources_of_the_file() {
    let desk = Desk::new();
    desk.write("a.wgsl", VERTEX);
    desk.write("other.toml", format!("format_version = 1\n{VERTICES}"));
    desk.write("ten.bin", 10f32.to_le_bytes());
    desk.genlab("exec a.wgsl --workload other.toml --buffer 0.0=ten.bin --out o").exits(0);
    assert!(desk.read("o/outputs.csv").contains("\n7,2,-30.0,5.0,"));
    desk.genlab("exec a.wgsl --workload other.toml --groups 2 --out o").exits(2).says("--groups is for compute");
    desk.genlab("exec a.wgsl --workload nowhere.toml --out o").exits(2).says("cannot read nowhere.toml");
}

#[test]
fn a_pixel_has_a_row_unless_it_is_a_helper_or_discarded() {
    let shader = "
        struct Out { @location(2) slope: vec2f, @builtin(frag_depth) depth: f32 }
        @fragment fn main(@builtin(position) at: vec4f, @location(0) u: f32) -> Out {
            let slope = dpdx(u);
            if at.x == 1.5 && at.y == 0.5 { discard; }
            return Out(vec2f(u, slope), at.y / 4.0);
        }";
    let triangle = "triangles = [{ corners = [[0, 0], [4, 0], [0, 4]], inputs.u = [0.0, 8.0, 0.0] }]";
    assert_eq!(
        outputs("a.wgsl", shader, triangle),
        "triangle,x,y,FragDepth,slope.x,slope.y\n0,0,0,0.125,1.0,2.0\n0,2,0,0.125,5.0,2.0\n\
         0,0,1,0.375,1.0,2.0\n0,1,1,0.375,3.0,2.0\n0,0,2,0.625,1.0,2.0\n"
    );
}

#[test]
#[cfg(feature = "glsl")]
fn an_emitted_vertex_has_a_row() {
    let shader = "#version 450
        layout(points, invocations = 2) in;
        layout(line_strip, max_vertices = 4) out;
        layout(location = 0) in uint count[];
        layout(location = 0) out uint value;
        void main() {
            for (uint i = 0; i < count[0] + gl_InvocationID; i++) {
                value = 10 * gl_PrimitiveIDIn + i;
                EmitVertex();
                if (i == 1) EndPrimitive();
            }
        }";
    assert_eq!(
        outputs("a.geom", shader, "primitives = [{ inputs.count = [0] }, { id = 5, inputs.count = [2] }]"),
        "primitive,invocation,strip,vertex,value\n0,1,0,0,0\n5,0,0,0,50\n5,0,0,1,51\n5,1,0,0,50\n5,1,0,1,51\n5,1,1,2,52\n"
    );
}
