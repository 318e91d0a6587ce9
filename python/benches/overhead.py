"""What Python costs: a hook for each decision, and an episode against the same cell in Rust. It prints JSON.

All times are CPU time of the whole process, and the least of some rounds.
"""

import json
import math
import time
from collections.abc import Callable
from itertools import count
from typing import Any

import gymnasium

import genlab

PATHS, GRF, ROUNDS = ["builtin:kernels"], 48, 3
# Equal kernels share a simulation, so each timed cell must have code of its own. An agent deviates this seldom.
STRIDE = 32


def seconds(work: Callable[..., object], *arguments: object, **flags: object) -> float:
    start = time.process_time()
    work(*arguments, **flags)
    return time.process_time() - start


def hook_cost(shaders: list[genlab.Shader], declare: Callable[..., genlab.Policy], base: str) -> dict[str, float]:
    """A policy that only counts, against its base, which gives the same code."""
    sizes: list[int] = []

    def first(candidates: genlab.Candidates) -> int:
        sizes.append(len(candidates))
        return 0

    policy, extra = declare("first", first), 0.0
    for shader in shaders:
        for sign, strategy in (1, policy), (-1, base):
            flags = {"allocator": "ssa", policy.axis: strategy, "grf": GRF}
            extra += sign * min(seconds(shader.compile, **flags) for _ in range(ROUNDS))
    decisions = len(sizes) / ROUNDS
    return {"decisions": decisions, "candidates": sum(sizes) / len(sizes), "microseconds": 1e6 * extra / decisions}


def play(env: Any, name: str, offset: int) -> None:
    env.reset(options={"shader": name})
    for step in count():
        if env.step(int(step % STRIDE == offset))[2]:
            break


def episode_cost(shaders: list[genlab.Shader], name: str, reward: str) -> dict[str, float]:
    env = gymnasium.make(name, paths=PATHS, allocator="ssa", grf=GRF, reward=reward)
    ratios, fresh = [], genlab.shaders(PATHS)
    for shader in (it for it in fresh if it.name in {wanted.name for wanted in shaders}):
        cell = shader.run if reward == "cycles" else shader.compile
        # The first of each finds the workload and runs the reference.
        cell(allocator="ssa", grf=GRF)
        env.reset(options={"shader": shader.name})
        rust = min(seconds(cell, allocator="ssa", grf=GRF, seed=1 + seed) for seed in range(ROUNDS))
        # The slowest would be unfair and the fastest may have met an old kernel.
        episodes = sorted(seconds(play, env, shader.name, offset) for offset in range(ROUNDS))
        ratios.append(episodes[ROUNDS // 2] / rust)
    return {"shaders": len(ratios), "ratio": math.prod(ratios) ** (1 / len(ratios)), "worst": max(ratios)}


def main() -> None:
    shaders = [it for it in genlab.shaders(PATHS) if it.run(allocator="ssa", grf=GRF, waves=1)["fills"]]
    kinds = [(genlab.with_eviction, "ssa"), (genlab.with_slot_choice, "ssa"), (genlab.with_scheduling, "adaptive")]
    hooks = {declare.__name__: hook_cost(shaders, declare, base) for declare, base in kinds}
    cases = [(name, reward) for name in ("Evict-v0", "Schedule-v0") for reward in ("cycles", "estimated_cycles")]
    episodes = {f"{name} {reward}": episode_cost(shaders, f"genlab/{name}", reward) for name, reward in cases}
    print(json.dumps({"hooks": hooks, "episodes": episodes}, indent=2))


if __name__ == "__main__":
    main()
