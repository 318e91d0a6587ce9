//! The list of a kernel's surfaces, which its binding table starts and its payload adds to.

use genlab_isa::{Resource, Surface};

/// Memory whose bytes depend on the workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Filled {
    Set(u32),
    Heap,
    Constants,
}

/// A kernel's surfaces, while they are being listed.
pub(super) struct Surfaces {
    pub list: Vec<Surface>,
    /// Each with the index of its surface.
    pub filled: Vec<(usize, Filled)>,
}

impl Surfaces {
    /// The index of a resource, which is added if it is new.
    pub fn of_resource(&mut self, resource: Resource) -> usize {
        self.list.iter().position(|surface| surface.resource == resource).unwrap_or_else(|| {
            self.list.push(resource.into());
            self.list.len() - 1
        })
    }

    pub fn of_filled(&mut self, filled: Filled) -> usize {
        self.filled.iter().find(|known| known.1 == filled).map(|known| known.0).unwrap_or_else(|| {
            self.filled.push((self.list.len(), filled));
            self.list.push(Resource::Unused.into());
            self.list.len() - 1
        })
    }

    pub fn put(&mut self, index: usize, resource: Resource) {
        self.list.resize(self.list.len().max(index + 1), Resource::Unused.into());
        self.list[index] = resource.into();
    }
}
