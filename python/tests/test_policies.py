"""Policies: their choices, parameters, state and failures."""

import os
import signal
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
import optuna
import pytest

import genlab

QUICK: Any = {"scheduler": "none", "grf": 40, "waves": 1}


def weighted(candidates: genlab.Candidates, power: float) -> object:
    return (candidates.next_use**power).argmax()


WEIGHTED = genlab.with_eviction("weighted", weighted, power=genlab.Real(-1, -1, 1))


@pytest.mark.parametrize(
    ("declare", "axis", "base", "flags"),
    [
        (genlab.with_eviction, "allocator", "ssa", {"grf": 40}),
        (lambda *it: genlab.with_eviction(*it, base="timed"), "allocator", "timed", {"grf": 40}),
        (genlab.with_slot_choice, "allocator", "ssa", {"grf": 40}),
        (genlab.with_scheduling, "scheduler", "adaptive", {"grf": 40}),
        (genlab.with_scheduling, "post_scheduler", "latency", {"grf": 40}),
        (genlab.with_width, "grf", "auto", {"simd": "auto"}),
    ],
)
def test_the_first_candidate_is_built_in_and_any_is_right(
    shader: Any, declare: Any, axis: str, base: str, flags: Any
) -> None:
    draws = np.random.default_rng(0)
    first, other = declare("first", lambda _: 0), declare("other", lambda it: draws.integers(1, len(it)))
    own, same, different = (shader.compile(**{axis: it}, **flags).binary for it in (base, first, other))
    assert own == same != different
    assert shader.run(**{axis: other}, **flags, waves=1)["status"] == "ok"


def test_candidates_are_typed_records(shader: genlab.Shader) -> None:
    seen: list[genlab.Candidates] = []

    def watch(candidates: genlab.Candidates) -> int:
        seen.append(candidates)
        return 0

    shader.compile(allocator=genlab.with_eviction("watch", watch), grf=40)
    assert isinstance(seen[0], np.recarray) and seen[0].dtype.names == tuple(genlab.FEATURES["eviction"])
    every: Any = np.concatenate(seen)
    assert every["used_in_block"].dtype == bool and 0 < every["used_in_block"].mean() < 1
    assert set(every["loop_depth"]) == {0, 1} and set(every[every["frequency"] > 1]["loop_depth"]) == {1}
    assert genlab.matrix(seen[0], "score", "remat").tolist() == [[it.score, it.remat] for it in seen[0]]


def test_a_class_has_state_for_one_pass(shader: genlab.Shader) -> None:
    made = []

    class Turns:
        def __init__(self, stride: int, way: str, odd: bool) -> None:
            made.append((stride, way, odd))
            self.stride, self.count = stride, 0

        def __call__(self, candidates: genlab.Candidates) -> int:
            self.count += self.stride
            return self.count % len(candidates)

    turns = genlab.with_eviction(
        "turns",
        Turns,
        stride=genlab.Integer(1, 0, 9),
        way=genlab.Choice("up", ["up", "down"]),
        odd=genlab.Switch(False),
    )
    first, second = (shader.run(allocator=turns(stride=3, odd=True, early_fills=False), **QUICK) for _ in range(2))
    assert first == second and made == [(3, "up", True)] * 2
    assert first["allocator"] == "turns:stride=3:odd=true:early-fills=false"
    with pytest.raises(genlab.Error, match="an integer from 0 to 9"):
        shader.run(allocator=turns(stride=10))


def test_bad_declarations_are_refused(shader: genlab.Shader) -> None:
    with pytest.raises(ValueError, match="cannot name"):
        genlab.with_eviction("a,b", len)
    with pytest.raises(TypeError, match="genlab.Real"):
        genlab.with_eviction("a", len, power=2)  # type: ignore[arg-type]
    with pytest.raises(genlab.Error, match="only the allocators ssa and timed"):
        shader.run(allocator=genlab.with_eviction("a", len, base="ilp"))
    for names in ["ssa"], ["a", "a"]:
        with pytest.raises(genlab.Error, match="is taken"):
            genlab.run("s", allocator=[genlab.with_eviction(name, lambda _: 0) for name in names])


def test_no_row_outlives_a_change_in_a_policy() -> None:
    hidden, constant = [0], 0
    policy = genlab.with_eviction("mine", lambda _: hidden[0] + constant)

    def run(**flags: Any) -> genlab.Row:
        return genlab.run("s", allocator=policy, shard="0/1", out="study", **QUICK, **flags)[0]

    first, hidden[0] = run(), -1
    second, hidden[0] = run(), 0
    assert first["fills"] < second["fills"] and run(resume_external=True) == second
    constant = 1
    third = run(resume_external=True)
    assert third["config_hash"] != second["config_hash"] and third["fills"] < second["fills"]


def test_an_exception_costs_one_cell_and_shows_its_traceback(capsys: pytest.CaptureFixture[str]) -> None:
    def faulty(_: genlab.Candidates) -> float:
        return 1 / 0

    policies = [
        genlab.with_eviction(name, it) for name, it in [("faulty", faulty), ("long", len), ("none", lambda _: None)]
    ]
    rows = genlab.run(["s", "t"], allocator=["ssa", *policies], **QUICK)
    assert [row["status"] for row in rows] == ["ok", "crash", "crash", "crash"] * 2
    assert "ZeroDivisionError: division by zero, at faulty line" in rows[1]["detail"]
    assert "which is no index" in rows[2]["detail"] and "it returned None" in rows[3]["detail"]
    assert capsys.readouterr().err.count("return 1 / 0") == 1


def test_ctrl_c_ends_a_policy_that_hangs_and_the_run_resumes() -> None:
    hangs = [True]

    def stuck(_: genlab.Candidates) -> int:
        if hangs[0]:
            os.kill(os.getpid(), signal.SIGINT)
        while hangs[0]:
            time.sleep(0.001)
        return 0

    flags: Any = {
        "allocator": ["ssa", genlab.with_eviction("stuck", stuck)],
        "out": "study",
        "shard": "0/1",
        "jobs": 1,
        **QUICK,
    }
    with pytest.raises(KeyboardInterrupt):
        genlab.run("s", **flags)
    assert not Path("study/results.csv").exists()
    hangs[0] = False
    assert [row["status"] for row in genlab.run("s", resume_external=True, **flags)] == ["ok", "ok"]


def test_the_interpreter_lock_is_free_while_rust_runs(shader: genlab.Shader) -> None:
    started, ticks = threading.Event(), 0

    def work() -> None:
        started.set()
        shader.run(allocator="search:trials=8", grf=40)

    worker = threading.Thread(target=work)
    worker.start()
    started.wait()
    while worker.is_alive():
        time.sleep(0.0001)
        ticks += 1
    assert ticks > 20


def test_tune_searches_what_a_policy_declares(shader: genlab.Shader) -> None:
    tuned = genlab.tune(
        ["s", "t"], allocator=WEIGHTED, trials=6, metric="fills", noise_seeds=0, no_control=True, **QUICK
    )
    assert [name for name in tuned.trials[0] if "." in name] == ["allocator.power"] and "weighted" in str(tuned)
    assert shader.run(**tuned.best)["fills"] < shader.run(allocator=WEIGHTED, **QUICK)["fills"]


def test_the_winner_keeps_its_device_its_width_and_the_spelling_of_a_choice(shader: genlab.Shader) -> None:
    policy = genlab.with_eviction("end", lambda _, at: -(at == "0.50"), at=genlab.Choice("0.50", ["0.50", "0.10"]))
    flags: Any = {"device": "gen11", "simd": 8, "grf": 24, "waves": 1, "noise_seeds": 0, "no_control": True}
    tuned = genlab.tune("s", allocator=[policy], trials=3, **flags)
    assert [name for name in tuned.trials[0] if "." in name] == ["allocator.at"]
    row = shader.run(**tuned.best, waves=1)
    assert (row["allocator"], row["device"], row["simd"]) == ("end:at=0.10", "gen11", 8)


def test_tune_searches_a_width_policy() -> None:
    policy = genlab.with_width("nth", lambda it, n: n % len(it), n=genlab.Integer(2, 0, 2))
    tuned = genlab.tune("s", grf=policy, simd="auto", waves=1, trials=6, noise_seeds=0, no_control=True)
    assert tuned.best["grf"].settings["n"] < 2 and tuned.trials[-1]["best_ratio"] < 1


def test_optuna_drives_a_policy(shader: genlab.Shader) -> None:
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    study.optimize(lambda trial: shader.compile(allocator=WEIGHTED.suggest(trial), grf=40).metrics["fills"], n_trials=6)
    assert study.best_params["power"] > 0
