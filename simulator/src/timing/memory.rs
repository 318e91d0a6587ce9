//! The units that a subslice's EUs share: the data port, shared memory, the sampler, the caches
//! behind them, the URB, the render targets and the gateway, which keeps the barriers.
//!
//! Each is a channel that serves requests in turn at a fixed rate. With nothing else in flight, a
//! message that needs one cycle of its channel takes exactly the device's latency.

use genlab_isa::{Device, Occupancy};

use super::cache::{Cache, Lookup};
use crate::trace::{Access, Service, Transfer};

/// Scratch lines lie above all others, this far apart for neighbouring thread slots.
const SCRATCH_STRIDE: u64 = (1 << 32) + (1 << 20);

/// The gateway's rate is kept to this fraction of a message.
const GATEWAY_PARTS: u64 = 256;

/// Serves `rate` units a cycle, first come first served.
struct Channel {
    rate: u64,
    /// The time when it is next free, multiplied by the rate.
    busy: u64,
    /// That time in whole cycles.
    free: u64,
}

impl Channel {
    fn new(rate: u32) -> Self {
        Channel { rate: rate.into(), busy: 0, free: 0 }
    }

    /// Queues a request, and gives the cycle in which its last unit is served.
    fn serve(&mut self, now: u64, units: u64) -> u64 {
        self.busy = self.busy.max(now * self.rate) + units.max(1);
        self.free = self.busy / self.rate;
        self.free - u64::from(self.busy.is_multiple_of(self.rate))
    }
}

/// The LLC and DRAM.
struct Uncore {
    llc: Cache,
    llc_link: Channel,
    /// If write-backs have a link of their own.
    llc_write_link: Option<Channel>,
    dram: Channel,
}

impl Uncore {
    /// When the answer is back, for a line that L3 asks for or writes back at `now`.
    #[inline(never)]
    fn access(&mut self, line: u64, writes: bool, now: u64, device: &Device) -> u64 {
        let bytes = u64::from(device.cache.line_bytes);
        let sent = self.llc_write_link.as_mut().filter(|_| writes).unwrap_or(&mut self.llc_link).serve(now, bytes);
        let (lookup, ready) = self.llc.access(line, writes);
        if let Lookup::Miss { evicted } = lookup {
            if !writes {
                *ready = self.dram.serve(now, bytes).max(sent) + u64::from(device.latency.dram);
            }
            if evicted.is_some() {
                self.dram.serve(now, bytes);
            }
        }
        (*ready).max(sent + u64::from(device.latency.llc))
    }
}

/// L3 and everything beyond it.
struct Hierarchy<'a> {
    device: &'a Device,
    /// From the subslice, if that can be a limit.
    link: Option<Channel>,
    l3: Cache,
    beyond: Uncore,
}

impl Hierarchy<'_> {
    /// When the answer is back, for an access that reaches L3 at `now`. A write fetches nothing.
    #[inline(always)]
    fn access(&mut self, line: u64, transfer: Transfer, now: u64) -> u64 {
        let now = self.link.as_mut().map_or(now, |link| link.serve(now, self.device.cache.line_bytes.into()));
        let (lookup, ready) = self.l3.access(line, transfer != Transfer::Read);
        if let Lookup::Miss { evicted } = lookup {
            if transfer != Transfer::Write {
                *ready = self.beyond.access(line, false, now, self.device);
            }
            if let Some(evicted) = evicted {
                self.beyond.access(evicted, true, now, self.device);
            }
        }
        (*ready).max(now + u64::from(self.device.latency.l3))
    }

    /// When there is room for more traffic: at most one trip to DRAM's worth may be queued.
    fn has_room(&self) -> u64 {
        let Uncore { llc_link, llc_write_link, dram, .. } = &self.beyond;
        let free = |link: &Option<Channel>| link.as_ref().map_or(0, |link| link.free);
        let last = llc_link.free.max(free(llc_write_link)).max(free(&self.link)).max(dram.free);
        last.saturating_sub(self.device.latency.dram.into())
    }
}

/// The subslice's own cache, between the data port and L3. Atomics pass it by.
struct L1 {
    lines: Cache,
    latency: u64,
    writes_through: bool,
}

impl L1 {
    /// When a read or write of these lines that reaches it at `now` is complete.
    #[inline(never)]
    fn access(&mut self, lines: &[u32], base: u64, writes: bool, now: u64, behind: &mut Hierarchy) -> u64 {
        let mut done = now + self.latency;
        for line in lines.iter().map(|&line| base + u64::from(line)) {
            let (lookup, ready) = self.lines.access(line, writes && !self.writes_through);
            if let Lookup::Miss { evicted } = lookup {
                if !writes {
                    *ready = behind.access(line, Transfer::Read, now);
                }
                if let Some(evicted) = evicted {
                    behind.access(evicted, Transfer::Write, now);
                }
            }
            done = done.max(*ready);
            if writes && self.writes_through {
                done = done.max(behind.access(line, Transfer::Write, now));
            }
        }
        done
    }
}

pub(super) struct SharedUnits<'a> {
    device: &'a Device,
    data_port: Channel,
    l1: Option<L1>,
    atomics: Channel,
    /// In passes over the banks.
    shared_memory: Channel,
    bank_loads: Vec<u16>,
    sampler: Channel,
    sampler_cache: Cache,
    urb: Channel,
    pixels: Channel,
    /// In parts of a message.
    gateway: Option<Channel>,
    hierarchy: Hierarchy<'a>,
}

impl<'a> SharedUnits<'a> {
    pub fn new(device: &'a Device, occupancy: &Occupancy) -> Self {
        let (rate, cache) = (&device.rate, &device.cache);
        let lines = |bytes: u32| Cache::new(bytes / cache.line_bytes, cache.ways);
        SharedUnits {
            device,
            data_port: Channel::new(rate.data_port_bytes_per_cycle),
            l1: device.l1_latency().map(|latency| L1 {
                lines: lines(device.l1_bytes(occupancy)),
                latency: latency.into(),
                writes_through: cache.l1_writes_through,
            }),
            atomics: Channel::new(rate.atomics_per_cycle),
            shared_memory: Channel::new(1),
            bank_loads: vec![0; rate.shared_bytes_per_cycle.div_ceil(4) as usize],
            sampler: Channel::new(rate.samples_per_cycle),
            sampler_cache: lines(cache.sampler_bytes),
            urb: Channel::new(rate.urb_bytes_per_cycle),
            pixels: Channel::new(rate.pixels_per_cycle),
            gateway: rate.gateway_messages_per_cycle.map(|rate| Channel::new((rate * GATEWAY_PARTS as f64) as u32)),
            hierarchy: Hierarchy {
                device,
                link: rate.l3_bytes_per_cycle.map(Channel::new),
                l3: lines(cache.l3_bytes / cache.subslices),
                beyond: Uncore {
                    llc: lines(cache.llc_bytes / cache.subslices),
                    llc_link: Channel::new(rate.llc_bytes_per_cycle),
                    llc_write_link: rate.llc_write_bytes_per_cycle.map(Channel::new),
                    dram: Channel::new(rate.dram_bytes_per_cycle),
                },
            },
        }
    }

    /// How many lines L1, L3 and the LLC hold together.
    pub fn cached_lines(&self) -> usize {
        self.l1.as_ref().map_or(0, |l1| l1.lines.capacity())
            + self.hierarchy.l3.capacity()
            + self.hierarchy.beyond.llc.capacity()
    }

    /// Leaves the caches as an access from before the start would have.
    pub fn warm(&mut self, line: u32, writes: bool, sampled: bool) {
        let (line, Hierarchy { l3, beyond, .. }) = (u64::from(line), &mut self.hierarchy);
        if sampled {
            self.sampler_cache.access(line, false);
        } else if let Some(l1) = &mut self.l1 {
            l1.lines.access(line, writes && !l1.writes_through);
        }
        if let (Lookup::Miss { evicted }, _) = l3.access(line, writes) {
            if !writes {
                beyond.llc.access(line, false);
            }
            if let Some(evicted) = evicted {
                beyond.llc.access(evicted, true);
            }
        }
    }

    /// The earliest time at which a message finds room in its unit's queue.
    #[inline(always)]
    pub fn admission(&self, access: &Access) -> u64 {
        let room = |channel: &Channel| channel.free.saturating_sub(self.device.latency.message_queue.into());
        match access.service {
            Service::Shared => room(&self.shared_memory),
            Service::Sampler => room(&self.sampler).max(self.hierarchy.has_room()),
            Service::Urb => room(&self.urb),
            Service::RenderTarget => room(&self.pixels),
            Service::Global | Service::Private | Service::Spill => {
                let atomics = if access.transfer == Transfer::Atomic { room(&self.atomics) } else { 0 };
                room(&self.data_port).max(self.hierarchy.has_room()).max(atomics)
            }
            Service::Fence | Service::Barrier | Service::Spawner => 0,
        }
    }

    /// Serves a message that the thread in `slot` has sent by `now`. Gives the
    /// time when it is complete.
    #[inline(always)]
    pub fn serve(&mut self, access: &Access, lines: &[u32], slot: usize, uses_l1: bool, now: u64) -> u64 {
        let latency = &self.device.latency;
        match access.service {
            Service::Urb => self.urb.serve(now, 4 * u64::from(access.dwords)) + u64::from(latency.urb),
            Service::RenderTarget => self.pixels.serve(now, access.work.into()) + u64::from(latency.render_target),
            Service::Shared => self.serve_shared(access, lines, now),
            Service::Sampler => self.serve_sampler(access, lines, now),
            service => {
                let in_scratch = matches!(service, Service::Private | Service::Spill);
                self.serve_data(access, lines, u64::from(in_scratch) * (slot as u64 + 1) * SCRATCH_STRIDE, uses_l1, now)
            }
        }
    }

    /// When the gateway has dealt with one thread's signal to a barrier, or with the reply to one thread.
    pub fn pass_gateway(&mut self, now: u64) -> u64 {
        self.gateway.as_mut().map_or(now, |gateway| gateway.serve(now, GATEWAY_PARTS))
    }

    /// The port is held for the lines that its passes ask for or the bytes moved, whichever take longer.
    #[inline(always)]
    fn serve_data(&mut self, access: &Access, lines: &[u32], base: u64, uses_l1: bool, now: u64) -> u64 {
        let latency = &self.device.latency;
        let bytes = (u64::from(access.requests.max(1)) * u64::from(self.device.cache.line_bytes))
            .max(4 * u64::from(access.dwords));
        let sent = self.data_port.serve(now, bytes);
        if let Some(l1) = self.l1.as_mut().filter(|_| uses_l1 && access.transfer != Transfer::Atomic) {
            return l1.access(lines, base, access.transfer == Transfer::Write, sent, &mut self.hierarchy);
        }
        let mut done = sent + u64::from(latency.l3);
        for &line in lines {
            done = done.max(self.hierarchy.access(base + u64::from(line), access.transfer, sent));
        }
        if access.transfer == Transfer::Atomic {
            return done.max(self.atomics.serve(sent, access.work.into()) + u64::from(latency.atomic));
        }
        done
    }

    /// Each pass serves one dword of each bank. Lanes share a dword freely, except in an atomic.
    #[inline(never)]
    fn serve_shared(&mut self, access: &Access, dwords: &[u32], now: u64) -> u64 {
        let banks = self.bank_loads.len() as u32;
        self.bank_loads.fill(0);
        let mut passes = access.dwords.div_ceil(banks as u16);
        for dword in dwords {
            let load = &mut self.bank_loads[(dword % banks) as usize];
            *load += 1;
            passes = passes.max(*load);
        }
        if access.transfer == Transfer::Atomic {
            passes += access.work.saturating_sub(access.lines);
        }
        self.shared_memory.serve(now, passes.into()) + u64::from(self.device.latency.shared)
    }

    #[inline(never)]
    fn serve_sampler(&mut self, access: &Access, lines: &[u32], now: u64) -> u64 {
        let latency = &self.device.latency;
        let sent = self.sampler.serve(now, access.work.into());
        // `sampler_miss` is a miss all the way to DRAM. A nearer answer is that much sooner.
        let own_share = u64::from(latency.sampler_miss.saturating_sub(latency.dram));
        let answers = lines.iter().map(|&line| {
            let (lookup, ready) = self.sampler_cache.access(line.into(), false);
            if let Lookup::Miss { .. } = lookup {
                *ready = self.hierarchy.access(line.into(), Transfer::Read, sent) + own_share;
            }
            *ready
        });
        answers.fold(sent + u64::from(latency.sampler), u64::max)
    }
}
