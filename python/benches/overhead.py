"""What Python costs: a hook for each decision, and an episode against the same cell in Rust. It prints JSON.

All times are CPU time of the whole process.
"""

import json
import math
import time
from collections.abc import Callable
from typing import Any

import gymnasium

import genlab

PATHS, GRF, ROUNDS = ["builtin:kernels"], 48, 3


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


def play(env: Any) -> None:
    env.reset()
    while not env.step(0)[2]:
        pass


def episode_cost(names: list[str], name: str, reward: str) -> dict[str, float]:
    """Equal kernels share a simulation. So each side has a shader of its own, and runs each seed once."""
    ratios = []
    for shader in names:
        ours, theirs = (genlab.load(f"builtin:{shader}") for _ in range(2))
        cell, rust, python = theirs.run if reward == "cycles" else theirs.compile, [], []
        for seed in range(1 + ROUNDS):
            flags: Any = {"allocator": "ssa", "grf": GRF, "seed": seed}
            env: Any = gymnasium.make(name, paths=f"builtin:{shader}", reward=reward, **flags)
            # An environment runs the built-in strategy once for each shader, and here that would spare the simulation.
            env.unwrapped.shaders, env.unwrapped._baselines = [ours], {0: 1.0}
            rust.append(seconds(cell, **flags))
            python.append(seconds(play, env))
        # The first round finds the workload and runs the reference.
        ratios.append(sum(python[1:]) / sum(rust[1:]))
    return {"shaders": len(ratios), "ratio": math.prod(ratios) ** (1 / len(ratios)), "worst": max(ratios)}


def main() -> None:
    shaders = [it for it in genlab.shaders(PATHS) if it.run(allocator="ssa", grf=GRF, waves=1)["fills"]]
    kinds = [(genlab.with_eviction, "ssa"), (genlab.with_slot_choice, "ssa"), (genlab.with_scheduling, "adaptive")]
    hooks = {declare.__name__: hook_cost(shaders, declare, base) for declare, base in kinds}
    cases = [(name, reward) for name in ("Evict-v0", "Schedule-v0") for reward in ("cycles", "estimated_cycles")]
    episodes = {
        f"{name} {reward}": episode_cost([it.name for it in shaders], f"genlab/{name}", reward)
        for name, reward in cases
    }
    print(json.dumps({"hooks": hooks, "episodes": episodes}, indent=2))


if __name__ == "__main__":
    main()
