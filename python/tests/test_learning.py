"""The environments, and the export of decisions."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import genlab

NAMES = "genlab/Evict-v0", "genlab/Schedule-v0"


def make(name: str, **flags: Any) -> Any:
    return gymnasium.make(name, **{"paths": ["s", "t"], "grf": 40, "waves": 1, **flags})


def play(env: Any, agent: Any) -> tuple[float, dict[str, Any]]:
    observation, _ = env.reset(options={"shader": "s/a.wgsl"})
    while True:
        assert observation in env.observation_space
        observation, reward, is_over, _, info = env.step(agent(observation["action_mask"].sum()))
        if is_over:
            return reward, info
        assert reward == 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_gymnasium_s_checker_passes(name: str) -> None:
    check_env(make(name).unwrapped)


@pytest.mark.parametrize("reward", ["cycles", "estimated_cycles"])
@pytest.mark.parametrize("name", NAMES)
def test_the_built_in_choice_earns_nothing_and_so_does_a_masked_one(name: str, reward: str) -> None:
    env = make(name, reward=reward)
    assert play(env, lambda _: 0)[0] == play(env, lambda count: count)[0] == 0
    assert play(env, lambda count: count - 1)[0] != 0


def test_an_episode_is_the_cell_of_the_same_policy(shader: genlab.Shader) -> None:
    reward, info = play(make(NAMES[0]), lambda count: count - 1)
    own, last = (
        shader.run(allocator=it, grf=40, waves=1) for it in ("ssa", genlab.with_eviction("last", lambda _: -1))
    )
    assert info["row"]["cycles"] == last["cycles"] and reward == pytest.approx(np.log(own["cycles"] / last["cycles"]))


def test_splits_keep_suites_apart_and_episodes_have_decisions() -> None:
    for split, suite in ("train", "t"), ("test", "s"):
        env = make(NAMES[0], split=split, hold_out="s", max_candidates=4)
        assert {env.reset(seed=seed)[1]["shader"][0] for seed in range(4)} == {suite}
        assert env.reset()[0]["candidates"].shape == (4, len(genlab.FEATURES["eviction"]))
    with pytest.raises(genlab.Error, match="a lower grf"):
        make(NAMES[0], grf=128).reset()


@pytest.mark.parametrize("teacher", ["ssa:early-fills=false", "ilp", "search:trials=3"])
def test_any_allocator_s_evictions_are_exported(shader: genlab.Shader, teacher: str) -> None:
    made = genlab.decisions([shader, shader], allocator=teacher, grf=40, waves=1)
    chosen = made.candidates[made.candidates.chosen]
    assert list(chosen.decision) == list(range(len(chosen))) and set(chosen.row) == {0, 1}
    assert chosen.agrees.mean() > 0.9 > made.candidates.agrees.mean()
    made.save("made.npz")
    with np.load("made.npz") as saved:
        assert json.loads(str(saved["rows"])) == made.rows and (saved["candidates"] == made.candidates).all()


def test_replaying_exported_picks_gives_the_teacher_s_code(shader: genlab.Shader) -> None:
    picks = genlab.decisions(shader, "scheduling", scheduler="lifo").candidates
    nodes = iter(picks[picks.chosen].node)
    pupil = genlab.with_scheduling("pupil", lambda it: (it.node == next(nodes)).argmax())
    assert shader.compile(scheduler=pupil).binary == shader.compile(scheduler="lifo").binary != shader.compile().binary


def test_the_example_trains_and_reports() -> None:
    example = Path(__file__).parents[2] / "examples/train_eviction.py"
    words = ["s", "t", "--grf", "40", "--generations", "1", "--against", "timed", "--out", "trained"]
    subprocess.run([sys.executable, example, *words], check=True)
    assert "learned" in Path("trained/report.html").read_text(encoding="utf-8")
