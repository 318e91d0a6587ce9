//! What is known of a shader before it runs.

use genlab_ir::{Program, Shader, Stage};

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
        let layout = Layout::new(shader, &guide, &given, items.map_or(0, |items| items.count()), dispatch.waves)?;
        Ok(Subject { stage, given, program: Program::new(shader), layout, guide, dispatch })
    }
}
