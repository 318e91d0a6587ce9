//! Which workgroups are on the subslice, and in which thread slots.
//!
//! A workgroup starts when there is a slot for each of its threads, its shared memory, and a barrier
//! if it uses one. A slot is free again when its thread ends, and the rest when the last one does.
//!
//! Where EUs are fused, an EU here is a pair of them and a thread a pair of threads. Workgroups of
//! one thread then come and go in twos.

use genlab_isa::{Device, Occupancy};

#[derive(Clone, Copy, Default)]
struct Group {
    /// Threads that have not ended.
    threads: usize,
    /// Threads that have signalled the barrier since it last filled, and when the latest did.
    arrived: usize,
    last_arrival: u64,
}

pub(super) struct Residency {
    threads_per_eu: usize,
    threads_per_group: usize,
    /// The real workgroups that each group here stands for.
    together: usize,
    capacity: usize,
    /// As many as shared memory and barriers allow.
    groups: Vec<Group>,
    /// The group of each slot's thread. An EU's slots are consecutive.
    owners: Vec<Option<usize>>,
    /// Occupied slots, by EU.
    loads: Vec<usize>,
}

impl Residency {
    /// For workgroups of so many threads.
    pub fn new(device: &Device, occupancy: &Occupancy, threads: usize) -> Self {
        let fusion = 1 + usize::from(device.execution.fused);
        let together = if threads == 1 && occupancy.workgroups > 1 { fusion } else { 1 };
        let (eus, threads_per_eu) = (device.eus_per_subslice as usize / fusion, occupancy.step.threads as usize);
        Residency {
            threads_per_eu,
            threads_per_group: threads.div_ceil(fusion),
            together,
            capacity: occupancy.workgroups as usize / together,
            groups: vec![Group::default(); occupancy.workgroup_limit as usize / together],
            owners: vec![None; eus * threads_per_eu],
            loads: vec![0; eus],
        }
    }

    pub fn slots(&self) -> usize {
        self.owners.len()
    }

    pub fn together(&self) -> usize {
        self.together
    }

    /// How many groups an empty subslice takes.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn eu(&self, slot: usize) -> usize {
        slot / self.threads_per_eu
    }

    /// A place for one more workgroup, if it fits.
    pub fn vacancy(&self) -> Option<usize> {
        let fits = self.loads.iter().sum::<usize>() + self.threads_per_group <= self.slots();
        self.groups.iter().position(|group| fits && group.threads == 0)
    }

    /// Gives a thread of a group that has a [`vacancy`](Self::vacancy) a slot on the emptiest EU.
    pub fn occupy(&mut self, group: usize) -> usize {
        let eu = (0..self.loads.len()).min_by_key(|&eu| self.loads[eu]).expect("a device has an EU");
        let first = eu * self.threads_per_eu;
        let slot = first + self.owners[first..].iter().position(Option::is_none).expect("there was a vacancy");
        self.owners[slot] = Some(group);
        self.loads[eu] += 1;
        self.groups[group] = Group { threads: self.groups[group].threads + 1, ..Group::default() };
        slot
    }

    pub fn vacate(&mut self, slot: usize) {
        if let Some(group) = self.owners[slot].take() {
            self.groups[group].threads -= 1;
            self.loads[slot / self.threads_per_eu] -= 1;
        }
    }

    pub fn share_a_group(&self, slot: usize, other: usize) -> bool {
        self.owners[slot] == self.owners[other]
    }

    /// Notes a thread's barrier message. If it is the group's last, gives the time when the barrier filled.
    pub fn arrive(&mut self, slot: usize, now: u64) -> Option<u64> {
        let group = &mut self.groups[self.owners[slot]?];
        group.arrived = (group.arrived + 1) % self.threads_per_group;
        group.last_arrival = group.last_arrival.max(now);
        (group.arrived == 0).then_some(group.last_arrival)
    }
}
