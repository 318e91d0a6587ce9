//! The library gives what the program gives.

use std::sync::atomic::Ordering;

use genlab::decision::{CompiledWidth, FreeSlot, ReadyInstruction, Victim, hook};
use genlab::lab::{Cell, Column, Error, Event, Experiment, Group, Import, Job, Matrix, Plan, Row, Shader};
use genlab::parts::{Base, with_eviction, with_scheduling, with_slot_choice, with_width};
use genlab::{Registry, Strategy};

use crate::{Desk, crowded};

fn registry() -> Registry {
    let builtin = Registry::builtin();
    let adaptive = Strategy::find(builtin.schedulers(), "adaptive").unwrap().clone();
    builtin
        .with_allocator(with_eviction(Base::Ssa, &hook("evict", "", Vec::new(), |_| |_: &[Victim]| 0).opaque()))
        .with_allocator(with_slot_choice(Base::Timed, &hook("slot", "", Vec::new(), |_| |_: &[FreeSlot]| 0)))
        .with_register_policy(with_width(&hook("first", "", Vec::new(), |_| |_: &[CompiledWidth]| 0)))
        .with_register_policy(with_width(&hook("second", "", Vec::new(), |_| |_: &[CompiledWidth]| 1)))
        .with_scheduler(with_scheduling(&adaptive, &hook("pick", "", Vec::new(), |_| |_: &[ReadyInstruction]| 0)))
}

fn results(row: &Row) -> Vec<String> {
    Column::all().iter().filter(|column| column.group != Group::Timing).map(|column| column.text(row)).collect()
}

#[test]
fn a_shader_gives_the_program_s_code_and_row_with_or_without_hooks() {
    let (desk, registry) = (Desk::new(), registry());
    desk.write("s/a.wgsl", crowded());
    let shader = Shader::load(desk.path("s/a.wgsl"), &Import::default()).unwrap();
    let cell = |spec: &str| Cell::parse(&format!("grf=40,{spec}"), &registry).unwrap();
    for (builtin, hooked) in [("ssa", "evict"), ("timed", "slot"), ("timed", "scheduler=pick")] {
        let assembly = desk.genlab(&format!("compile s/a.wgsl --grf 40 --allocator {builtin}")).exits(0).stdout;
        assert_eq!([builtin, hooked].map(|spec| shader.compile(&cell(spec)).unwrap().assembly), [&*assembly; 2]);
    }
    let chosen =
        |policy: &str| shader.compile(&Cell::parse(&format!("simd=auto,grf={policy}"), &registry).unwrap()).unwrap();
    let [auto, first, second] = ["auto", "first", "second"].map(chosen);
    assert!(auto.bytes == first.bytes && auto.simd != second.simd);
    desk.genlab("run s --allocator ssa --scheduler adaptive --grf 40 --shard 0/1").exits(0);
    assert_eq!(results(&shader.run(&cell("ssa")).unwrap()), results(&desk.rows("results")[0]));
    assert!(!shader.evictions(&cell("coloring")).unwrap().is_empty());
    assert!(shader.picks(&cell("ssa")).unwrap().iter().all(|pick| pick.chosen == 0));
    assert!(shader.picks(&cell("scheduler=lifo")).unwrap().iter().any(|pick| pick.chosen > 0));
}

#[test]
fn a_stopped_job_resumes_but_never_from_the_rows_of_an_opaque_strategy() {
    let (desk, mut experiment) = (Desk::new(), Experiment::default());
    desk.write("s/a.wgsl", crowded());
    (experiment.paths, experiment.matrix) = (vec![desk.path("s")], Matrix::single());
    experiment.matrix.allocator = ["ssa", "evict", "timed"].map(String::from).into();
    let plan = Plan::new(&experiment, &registry()).unwrap();
    let mut job = Job::new(desk.path("out"));
    job.threads = 1.try_into().ok();
    let stop_after_two =
        |event: Event| job.stop.store(matches!(event, Event::Progress { done: 2, .. }), Ordering::Relaxed);
    assert!(matches!(job.run(&plan, &stop_after_two), Err(Error::Stopped)) && !desk.path("out/results.csv").exists());
    job.stop.store(false, Ordering::Relaxed);
    assert_eq!([(); 2].map(|()| job.run(&plan, &|_| {}).unwrap().resumed), [1, 2]);
}
