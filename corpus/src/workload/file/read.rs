//! Reads a workload file's dispatch, blocks and samplers, and hands out the rest.

use std::num::NonZeroU32;
use std::path::Path;

use genlab_ir::{BufferKind, DataType, Interface, Member, Shader};
use genlab_semantics::Sampler;

use super::data::{MAX_GIVEN_BYTES, file};
use super::{names, read_draw, read_image, values};
use crate::node::{Node, Read, or};
use crate::workload::block::Home;
use crate::workload::given::{Given, GivenBlock};
use crate::workload::{SAMPLER, Waves};

const MAX_GROUPS: u64 = 1 << 24;

/// `folder` is what the paths in the file start from.
pub fn given(shader: &Shader, root: Node, folder: &Path) -> Read<Given> {
    let interface = &shader.interface;
    let [_, groups, repeats, uniforms, push, buffers, images, samplers, vertices, primitives, triangles] =
        root.table([
            "format_version",
            "groups",
            "repeats",
            "uniforms",
            "push",
            "buffers",
            "images",
            "samplers",
            "vertices",
            "primitives",
            "triangles",
        ])?;

    let repeats = or(repeats, None, |node| node.unsigned(1..=Waves::MAX * Waves::MAX_THREADS).map(NonZeroU32::new))?;
    let mut given = Given { repeats, ..Given::default() };
    let work = [("compute", groups), ("vertex", vertices), ("geometry", primitives), ("fragment", triangles)];
    for (stage, node) in work.into_iter().filter_map(|(stage, node)| Some((stage, node?))) {
        if stage != interface.stage.name() {
            return Err(node.problem(format!("this is for {stage} shaders, not {} shaders", interface.stage.name())));
        }
        match interface.stage.draw() {
            Some(_) => read_draw::items(node, &interface.stage, &mut given)?,
            None => given.groups = Some(read_groups(node)?),
        }
    }
    if let Some(node) = push {
        let layout = interface.push.as_ref().ok_or_else(|| node.problem("the shader uses no push constants"))?;
        given.blocks.insert(Home::Push, block(node, layout, folder)?);
    }
    for (info, node) in names::buffers(interface).entries("buffer", buffers)? {
        given.blocks.insert(Home::Buffer(info.binding), block(node, &info.layout, folder)?);
    }
    uniforms.map_or(Ok(()), |node| read_uniforms(node, interface, &mut given))?;
    for (id, node) in names::images(interface).entries("image", images)? {
        given.images.insert(interface.images[id].binding, read_image::image(node, shader, id, folder)?);
    }
    for (binding, node) in names::samplers(interface).entries("sampler", samplers)? {
        given.samplers.insert(binding, sampler(node)?);
    }
    Ok(given)
}

fn read_groups(node: Node) -> Read<[u32; 3]> {
    let groups = node.sizes()?;
    let count = groups.map(u64::from).into_iter().fold(1, u64::saturating_mul);
    if count <= MAX_GROUPS {
        Ok(groups)
    } else {
        Err(node.problem(format!("there may be at most {MAX_GROUPS} workgroups")))
    }
}

fn block(node: Node, layout: &DataType, folder: &Path) -> Read<GivenBlock> {
    let [contents, zeros, size, fields] = node.table(["file", "zeros", "size", "fields"])?;
    let bytes = |node: Node| node.unsigned(0..=MAX_GIVEN_BYTES);
    let filled = |bytes: Vec<u8>| GivenBlock { size: Some(bytes.len() as u32), patches: vec![(0, bytes)] };
    let mut block = match (contents, zeros, size) {
        (None, None, None) => GivenBlock::default(),
        (Some(contents), None, None) => filled(file(contents, folder)?),
        (None, Some(zeros), None) => filled(vec![0; bytes(zeros)? as usize]),
        (None, None, Some(size)) => GivenBlock { size: Some(bytes(size)?), patches: Vec::new() },
        _ => return Err(node.problem("give only one of `file`, `zeros` and `size`")),
    };
    fields.map_or(Ok(()), |fields| set(&mut block, fields, layout, 0))?;
    Ok(block)
}

/// Lays a value over a block, within its size.
fn set(block: &mut GivenBlock, node: Node, layout: &DataType, address: u32) -> Read<()> {
    let first = block.patches.len();
    values::read(node, layout, address, &mut block.patches)?;
    let size = block.size.unwrap_or(MAX_GIVEN_BYTES);
    match block.patches[first..].iter().map(|(at, bytes)| u64::from(*at) + bytes.len() as u64).max() {
        Some(end) if end > size.into() => {
            Err(node.problem(format!("this needs {end} bytes, but there are only {size}")))
        }
        _ => Ok(()),
    }
}

/// Sets members of uniform buffers and push constants by their names alone.
fn read_uniforms(table: Node, interface: &Interface, given: &mut Given) -> Read<()> {
    let buffers = interface.buffers.values().filter(|info| info.kind == BufferKind::Uniform);
    let buffers = buffers.map(|info| (Home::Buffer(info.binding), &info.layout));
    let mut uniforms: Vec<(Home, u32, &Member)> = Vec::new();
    for (home, layout) in buffers.chain(interface.push.iter().map(|layout| (Home::Push, layout))) {
        let (start, layout) = values::wrapped(layout).map_or((0, layout), |only| (only.offset, &only.layout));
        if let DataType::Struct(members) = layout {
            uniforms.extend(members.iter().filter(|it| !it.name.is_empty()).map(|it| (home, start + it.offset, it)));
        }
    }
    for (name, node) in table.entries()? {
        match uniforms.iter().filter(|(.., member)| member.name == name).collect::<Vec<_>>()[..] {
            [] => return Err(node.unknown("uniform", name, uniforms.iter().map(|(.., member)| member.name.as_str()))),
            [&(home, address, member)] => set(given.blocks.entry(home).or_default(), node, &member.layout, address)?,
            _ => return Err(node.problem(format!("several blocks have `{name}`: give it in the `fields` of one"))),
        }
    }
    Ok(())
}

fn sampler(node: Node) -> Read<Sampler> {
    let [filter, mip_filter, wrap, comparison] = node.table(["filter", "mip_filter", "wrap", "comparison"])?;
    Ok(Sampler {
        filter: or(filter, SAMPLER.filter, |node| node.word("filter", names::FILTERS))?,
        mip_filter: or(mip_filter, SAMPLER.mip_filter, |node| node.word("filter", names::FILTERS))?,
        wrap: or(wrap, SAMPLER.wrap, |node| node.word("wrap", names::WRAPS))?,
        comparison: or(comparison, SAMPLER.comparison, |node| node.word("comparison", names::COMPARISONS))?,
    })
}
