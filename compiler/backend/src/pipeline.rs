//! The pass list. Each line is one pass, whose code is `passes/NAME.rs` or `passes/NAME/`.
//!
//! `x = pass(..)` makes a new form of the code, and `x.pass(..)` changes one in place. After each, the [`Observer`] may
//! print the code, and in debug builds verifies it. The list is cut into stages only because they run a different number
//! of times: `compile.rs` and `attempts.rs` call them in this order.

use genlab_ir::Shader;
use genlab_isa::{Device, Simd};

use crate::clock::Clock;
use crate::code::Binary;
use crate::mir::Function;
use crate::observer::Observer;
use crate::passes::pre_schedule::BlockOrders;
use crate::passes::reserve_staging::Staging;
use crate::placed::{Allocated, Placed};
use crate::register_file::RegisterFile;
use crate::strategy::Motion;
use crate::{Config, Error, Thresholds, passes};

/// Makes a function of each stage, which also takes the observer and gives the named result, and the list of names.
macro_rules! stages {
    ($($(#[$doc:meta])* fn $stage:ident($($argument:ident: $type:ty),*) -> $result:ident: $output:ty {
        $($code:ident $form:tt $pass:ident $arguments:tt $(if $condition:expr)?;)*
    })*) => {
        pub(crate) const PASSES: &[&str] = &[$($(stringify!($pass),)*)*];

        $($(#[$doc])*
        #[allow(unused_mut)]
        pub(crate) fn $stage($(mut $argument: $type,)* observer: &Observer) -> Result<$output, Error> {
            $(stages!(@ $code $form $pass $arguments $($condition)?);
            observer.after(stringify!($pass), &$code)?;)*
            Ok($result)
        })*
    };
    (@ $code:ident = $pass:ident($($argument:expr),*)) => { let mut $code = passes::$pass::run($($argument),*)?; };
    (@ $code:ident . $pass:ident($($argument:expr),*) $($condition:expr)?) => {
        $(if $condition)? { passes::$pass::run(&mut $code, $($argument),*) }
    };
}

stages! {
    /// Once for each shader, device and width.
    fn selection(shader: &Shader, device: &Device, simd: Simd) -> function: Function {
        function = select(shader, device, simd);
        function.remove_dead_code();
        function.share_headers() if device.target.features.fetch_header_hazard;
        function.choose_classes();
    }

    /// Once for each configuration. `grfs` is the register budget.
    fn code_motion(function: Function, motion: Motion, grfs: u32, thresholds: &Thresholds) -> function: Function {
        function.sink() if matches!(motion, Motion::Sink | Motion::All);
        function.remat(grfs) if matches!(motion, Motion::Remat | Motion::All);
        function.hoist(grfs, thresholds) if matches!(motion, Motion::Hoist | Motion::All);
    }

    /// Once for each of the scheduler's attempts.
    fn scheduling(orders: &mut BlockOrders, attempt: u32, slots: Option<u32>) -> function: Function {
        function = pre_schedule(orders, attempt, slots);
    }

    /// For each order that may fit. It settles all that is not a lane value, the same way for every allocator.
    fn lowering(
        function: Function, file: RegisterFile, device: &Device, thresholds: &Thresholds, staging: Staging
    ) -> placed: Placed {
        function.load_constants();
        function.pull_pushed_data(staging.leaves(&file), thresholds);
        function.copy_attributes(file.grfs());
        function.remat_thread_values(file.grfs(), thresholds);
        function.demote_scalars(file.grfs(), thresholds);
        function.pack_qwords(file.grfs());
        function.join_payloads() if !device.split_sends;
        function.assign_flags();
        function.lower_scalar_params();
        function.isolate_tuples(device, thresholds);
        function.reserve_staging(file.grfs(), staging);
        file = choose_slots(&function, file);
        function.fold_payload(&file);
        threads = place_thread_values(function, file);
        placed = state_problem(threads, device);
    }

    /// For each order that is worth the allocator's time.
    fn allocation(placed: Placed, config: &Config, attempt: u32, clock: &Clock) -> allocated: Allocated {
        allocated = allocate(placed, config, attempt, clock);
        allocated = rename(allocated, config, clock);
    }

    /// Once, for the allocation that is kept.
    fn emission(allocated: &Allocated, config: &Config, clock: &Clock) -> binary: Binary {
        code = emit(allocated, config.device);
        code = post_schedule(code, config, clock);
        program = resolve_branches(code, config.device.target);
        program.resolve_hazards(config.device.target);
        program.set_scoreboard(config.device, config.thresholds.tokens);
        binary = encode(program, config.device.target);
    }
}
