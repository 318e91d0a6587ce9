//! Orders the readers and writers of one register or one memory.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::mir::{Access, Memory};
use crate::schedule::{DependenceGraph, Node};

/// What an access needs of the write before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wait {
    /// That it has finished, as for a register.
    ForResult,
    /// That it has been issued, as for a memory, which takes messages in order.
    ForIssue,
}

/// The accesses that a later one must follow.
#[derive(Clone, Default)]
pub(crate) struct History {
    writer: Option<Node>,
    /// Those since the writer, each with the cycles until it has read.
    readers: SmallVec<[(Node, u32); 2]>,
}

impl History {
    /// A later write must wait `hold` cycles for this read.
    pub(crate) fn read(&mut self, graph: &mut DependenceGraph, node: Node, wait: Wait, hold: u32) {
        self.follow_writer(graph, node, wait);
        self.readers.push((node, hold));
    }

    pub(crate) fn write(&mut self, graph: &mut DependenceGraph, node: Node, wait: Wait) {
        self.follow_writer(graph, node, wait);
        for (reader, hold) in self.readers.drain(..).filter(|&(reader, _)| reader != node) {
            graph.add_edge(reader, node, hold);
        }
        self.writer = Some(node);
    }

    fn follow_writer(&self, graph: &mut DependenceGraph, node: Node, wait: Wait) {
        if let Some(writer) = self.writer.filter(|&writer| writer != node) {
            graph.add_edge(writer, node, if wait == Wait::ForResult { graph.nodes[writer].latency } else { 0 });
        }
    }
}

/// Keeps each store in its place among the accesses to the same memory.
///
/// Addresses are not compared. Two that differ in every lane can still meet across lanes, and then
/// a shader's result would depend on its schedule.
#[derive(Default)]
pub(crate) struct MemoryOrder(FxHashMap<Memory, History>);

impl MemoryOrder {
    pub(crate) fn add(&mut self, graph: &mut DependenceGraph, node: Node, access: Access) {
        match access {
            Access::None => {}
            Access::Read(memory) => self.0.entry(memory).or_default().read(graph, node, Wait::ForIssue, 0),
            Access::Write(memory) => self.0.entry(memory).or_default().write(graph, node, Wait::ForIssue),
            Access::Fence => {
                self.add(graph, node, Access::Write(Memory::Global));
                self.add(graph, node, Access::Write(Memory::Shared));
            }
        }
    }
}
