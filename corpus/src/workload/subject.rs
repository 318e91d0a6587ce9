//! What is known of a shader before it runs.

use std::collections::BTreeSet;

use genlab_ir::{InstKind, Program, Shader, Stage};
use itertools::Itertools;

use super::WorkloadError;
use super::dispatch::Dispatch;
use super::given::Given;
use super::guide::Guide;
use super::layout::Layout;
use super::scene::Items;

pub struct Subject {
    pub stage: Stage,
    pub given: Given,
    pub program: Program,
    pub layout: Layout,
    pub guide: Guide,
    pub dispatch: Dispatch,
}

impl Subject {
    pub fn new(shader: &Shader, given: Given) -> Result<Self, WorkloadError> {
        let given = given.with_initialisers(&shader.interface);
        let (guide, dispatch) = (Guide::new(shader), Dispatch::new(shader, &given));
        let stage = shader.interface.stage.clone();
        let items = given.items.clone().or_else(|| Items::arrange(&stage, dispatch.wanted, false, 0));
        let layout = Layout::new(shader, &guide, &given, items.map_or(0, |items| items.count()), dispatch.scale)?;
        Ok(Subject { stage, given, program: Program::new(shader), layout, guide, dispatch })
    }

    /// Whether a loop may wait for what another workgroup writes.
    pub fn may_wait(&self) -> bool {
        let Subject { guide, layout, .. } = self;
        let writes =
            guide.kinds.iter().positions(|kind| matches!(kind, InstKind::Store { .. } | InstKind::Atomic { .. }));
        let written: BTreeSet<usize> = writes.filter_map(|write| layout.accessed[write]).collect();
        let mut reads = guide.branches.iter().filter(|branch| branch.is_in_loop).flat_map(|it| guide.slice(it).loads);
        let is_image_atomic = |kind: &InstKind| matches!(kind, InstKind::ImageAtomic { .. });
        guide.kinds.iter().any(is_image_atomic)
            || reads.any(|read| layout.accessed[read].is_some_and(|it| written.contains(&it)))
    }
}
