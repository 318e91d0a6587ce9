//! A testbed for register allocators and instruction schedulers on Intel Gen GPUs.
//!
//! This library is the supported API. A crate that depends on it alone implements [`Allocator`] or
//! [`Scheduler`], registers that as a [`Strategy`], and gets the whole command line from [`main`].
//! The built-in strategies see nothing more than this.
//!
//! ```no_run
//! use genlab::schedule::{DependenceGraph, Node};
//! use genlab::{Context, Registry, Scheduler, Strategy};
//!
//! struct InOrder;
//!
//! impl Scheduler for InOrder {
//!     fn schedule(&self, graph: &DependenceGraph, _: &Context) -> Vec<Node> {
//!         graph.nodes.keys().collect()
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     let in_order = Strategy::<dyn Scheduler>::new("in-order", "Moves nothing", Vec::new(), |_| Box::new(InOrder));
//!     genlab::main(Registry::builtin().with_scheduler(in_order))
//! }
//! ```

mod cli;

pub use cli::main;
/// The maps and sets that are keyed by the indices of [`problem`] and [`schedule`].
pub use cranelift_entity as entity;
pub use genlab_backend::strategy::{AllocationError, Allocator, Context, Parameter, Scheduler, Settings, Strategy};
pub use genlab_backend::{analysis, check, generate, problem, schedule};
pub use genlab_experiments::Registry;
