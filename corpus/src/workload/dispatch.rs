//! How many workgroups run, and along which axes.

use genlab_ir::{InstKind, Shader, SystemValue};

use super::dice::Dice;

/// The hardware threads of the subslice that cycles are measured on.
const THREADS: u32 = 56;
/// The width at which the dispatch fills those threads.
const WIDTH: u32 = 16;

pub struct Dispatch {
    /// The invocations of one workgroup.
    pub invocations: u32,
    /// How many workgroups fill the subslice.
    pub wanted: u32,
    /// The axes whose workgroup IDs the shader reads, or x if it reads none.
    axes: Vec<usize>,
}

impl Dispatch {
    pub fn new(shader: &Shader) -> Self {
        let instructions = shader.body.instructions();
        let reads =
            |axis| instructions.iter().any(|inst| inst.kind == InstKind::System(SystemValue::WorkgroupId(axis)));
        let axes: Vec<usize> = (0..3).filter(|&axis| reads(axis)).map(usize::from).collect();
        let invocations = shader.interface.invocations();
        let wanted = THREADS.div_ceil(invocations.div_ceil(WIDTH));
        Dispatch { invocations, wanted, axes: if axes.is_empty() { vec![0] } else { axes } }
    }

    /// A random shape of exactly `count` workgroups.
    pub fn shape(&self, count: u32, dice: &mut Dice) -> [u32; 3] {
        let (mut groups, mut rest) = ([1; 3], count);
        for factor in 2..=count {
            while rest.is_multiple_of(factor) {
                rest /= factor;
                groups[*dice.pick(&self.axes).unwrap_or(&0)] *= factor;
            }
        }
        groups
    }
}

pub fn count(groups: [u32; 3]) -> u32 {
    groups.iter().product()
}
