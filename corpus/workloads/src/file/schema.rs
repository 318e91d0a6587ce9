//! The keys of a workload file, before they are checked against the shader.

use genlab_diagnostics::document::{Integer, Read, Spanned, Table, Text, Value, counted, within};
use serde::Deserialize;

pub type Array<T> = Spanned<Vec<T>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub groups: Option<Array<Integer>>,
    pub repeats: Option<Integer>,
    pub uniforms: Option<Table<Value>>,
    pub push: Option<Spanned<Block>>,
    pub buffers: Option<Table<Block>>,
    pub images: Option<Table<Image>>,
    pub samplers: Option<Table<Sampler>>,
    pub vertices: Option<Array<Vertex>>,
    pub primitives: Option<Array<Primitive>>,
    pub triangles: Option<Array<Triangle>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct Block {
    pub file: Option<Text>,
    pub zeros: Option<Integer>,
    pub size: Option<Integer>,
    pub fields: Option<Spanned<Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct Image {
    pub file: Option<Text>,
    pub format: Option<Text>,
    pub extent: Option<Array<Integer>>,
    pub layers: Option<Integer>,
    pub levels: Option<Integer>,
    pub samples: Option<Integer>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct Sampler {
    pub filter: Option<Text>,
    pub mip_filter: Option<Text>,
    pub wrap: Option<Text>,
    pub comparison: Option<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct Vertex {
    pub index: Option<Integer>,
    pub instance: Option<Integer>,
    pub inputs: Option<Table<Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct Primitive {
    pub id: Option<Integer>,
    pub inputs: Option<Table<Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct Triangle {
    pub corners: Array<Array<f32>>,
    pub front_facing: Option<bool>,
    pub inputs: Option<Table<Value>>,
}

/// One to three sizes of at least 1, and 1 for those that are left off.
pub fn sizes(given: &Array<Integer>) -> Read<[u32; 3]> {
    let mut sizes = [1; 3];
    for (size, number) in sizes.iter_mut().zip(counted(given, given.get_ref(), 1..=3)?) {
        *size = within(number, 1..=u32::MAX)?;
    }
    Ok(sizes)
}
