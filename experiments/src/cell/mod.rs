//! Takes one shader from its file to its rows, sharing each stage among the cells that can share it.

mod bench;
mod difference;
mod dumps;
mod entry;
mod execution;
mod guard;
mod ir_text;
mod memo;
pub(crate) mod metrics;
mod records;
mod station;
mod subject;

pub use self::bench::Bench;
pub use self::difference::Difference;
pub(crate) use self::dumps::Wanted;
pub(crate) use self::entry::{Entry, load};
pub use self::execution::{Execution, ForeignRun, run_foreign};
pub(crate) use self::guard::guarded;
pub use self::records::output_table;
pub(crate) use self::station::{Cell, Setups, Station};
pub use self::subject::{Built, Subject};
