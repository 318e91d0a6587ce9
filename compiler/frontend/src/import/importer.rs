//! The state of an import, to which each family of instructions adds its methods.

use std::rc::Rc;

use genlab_ir::Origins;
use rustc_hash::FxHashMap;

use super::calls;
use super::float_controls::FloatControls;
use super::frame::Frame;
use super::geometry::Geometry;
use super::input_slots::InputSlots;
use super::items::Item;
use super::kills::Kills;
use super::outputs::Outputs;
use super::resources::Resources;
use super::tables::Tables;
use super::types::Type;
use crate::binary::{Binary, Entry, Id};
use crate::builder::Builder;
use crate::control::Step;
use crate::error::{Result, within};
use crate::lines::Lines;
use crate::notes::SourceNotes;
use crate::{Stage, limits};

pub struct Importer<'a> {
    pub binary: &'a Binary<'a>,
    pub notes: &'a SourceNotes,
    pub entry: &'a Entry,
    pub stage: Stage,
    pub builder: &'a Builder,
    pub types: FxHashMap<Id, Result<Rc<Type>>>,
    pub globals: FxHashMap<Id, Result<Item>>,
    /// The control flow of each function that the entry point can call.
    pub bodies: FxHashMap<Id, Rc<[Step]>>,
    /// The call that is being inlined.
    pub frame: Frame,
    /// How many loops are around the current instruction.
    pub loops: usize,
    pub resources: Resources,
    pub tables: Tables,
    pub inputs: InputSlots,
    pub outputs: Outputs,
    pub workgroup_size: [u32; 3],
    pub float_controls: FloatControls,
    pub geometry: Option<Geometry>,
    pub kills: Kills,
    /// Scalars handled so far, which bounds the work on large values that emits no code.
    scalars: usize,
    /// Only if origins are kept.
    pub lines: Option<&'a Lines>,
    pub origins: Origins,
}

impl<'a> Importer<'a> {
    pub fn new(
        binary: &'a Binary,
        notes: &'a SourceNotes,
        entry: &'a Entry,
        builder: &'a Builder,
        lines: Option<&'a Lines>,
    ) -> Result<Self> {
        Ok(Importer {
            binary,
            notes,
            entry,
            stage: entry.point.stage,
            builder,
            types: FxHashMap::default(),
            globals: FxHashMap::default(),
            bodies: calls::reachable_bodies(binary, entry.function)?,
            frame: Frame::default(),
            loops: 0,
            resources: Resources::default(),
            tables: Tables::find(binary),
            inputs: InputSlots::default(),
            outputs: Outputs::default(),
            workgroup_size: [1; 3],
            float_controls: FloatControls::default(),
            geometry: None,
            kills: Kills::default(),
            scalars: 0,
            lines,
            origins: lines.map(|lines| lines.origins.clone()).unwrap_or_default(),
        })
    }

    /// Accounts for work on `scalars` values, and checks the limits on size.
    pub fn spend(&mut self, scalars: usize) -> Result<()> {
        self.scalars += scalars;
        within(self.scalars, limits::TOTAL_SCALARS, "scalars in all values after inlining")?;
        self.builder.check_size()
    }
}
