#!/usr/bin/env python3
"""Trains an eviction policy on some suites, and compares it with built-in allocators on the others.

    python3 examples/train_eviction.py --out trained

The policy corrects the logarithm of `ssa`'s score by a weighted sum of features, so with zero weights it is `ssa`.
CMA-ES searches the weights for the fewest simulated cycles. The held-out suites are first run when those are fixed.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cma
import numpy as np
from numpy.typing import NDArray

import genlab

FEATURES = "stored", "remat", "in_tuple", "idle", "uses_left", "frequency", "use_frequency", "def_frequency"
POPULATION = 10


def policy(weights: NDArray[np.float64]) -> genlab.Policy:
    coefficients = np.append(1, weights)

    def victim(candidates: genlab.Candidates) -> np.intp:
        fields = np.asarray(candidates)
        features = np.array([fields[name] for name in ("score", *FEATURES)], np.float64)
        index: np.intp = (coefficients @ np.log1p(features)).argmax()
        return index

    return genlab.with_eviction("learned", victim)


def is_cheap(shader: genlab.Shader, grf: int) -> bool:
    """Whether it spills, and is quick to compile and to simulate."""
    row = shader.run(allocator="ssa", grf=grf, waves=1, max_instructions=2500)
    return bool(row["status"] == "ok" and row["fills"] and row["executed_instructions"] < 600_000)


def train(shaders: list[genlab.Shader], grf: int, generations: int) -> NDArray[np.float64]:
    def cycles(allocator: str | genlab.Policy, seed: int, batch: list[genlab.Shader]) -> float:
        """The mean logarithm. A refusal is worse than any count."""
        with ThreadPoolExecutor(2) as threads:
            rows = threads.map(lambda it: it.run(allocator=allocator, grf=grf, seed=seed, waves=1), batch)
            return float(np.mean([np.log(row["cycles"] or np.inf) for row in rows]))

    search = cma.CMAEvolutionStrategy(np.zeros(len(FEATURES)), 0.3, {"popsize": POPULATION, "seed": 1, "verbose": -9})
    for generation in range(generations):
        # Each generation has other tie-breaks, so that luck with one of them is not learnt.
        trials, baseline = search.ask(), cycles("ssa", generation, shaders)
        losses = [cycles(policy(weights), generation, shaders) - baseline for weights in trials]
        search.tell(trials, losses)
        print(f"Generation {generation}: the median has {np.exp(np.median(losses)):.3f} of ssa's cycles", flush=True)
    return np.asarray(search.result.xfavorite)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", default=["pressure:"])
    parser.add_argument("--grf", type=int, default=64)
    parser.add_argument("--generations", type=int, default=12)
    parser.add_argument("--against", default="timed,search", help="allocators to compare with, besides ssa")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the held-out results and their report")
    options = parser.parse_args()

    training, held_out = genlab.split(options.paths)
    cheap = [shader for shader in training if is_cheap(shader, options.grf)]
    if not cheap or not held_out:
        parser.error("the paths need several suites, with small shaders that spill")
    print(f"Training on {len(cheap)} small shaders of {', '.join(sorted({it.suite for it in cheap}))}")
    weights = train(cheap, options.grf, options.generations)
    print("Weights:", ", ".join(f"{name} {weight:.2f}" for name, weight in zip(FEATURES, weights, strict=True)))

    allocators: list[str | genlab.Policy] = ["ssa", policy(weights), *options.against.split(",")]
    names = [it.name.partition(":")[0] for it in held_out]
    results = genlab.run(
        options.paths, shader=names, allocator=allocators, scheduler="adaptive", grf=options.grf, out=options.out
    )
    print(results.summary)


if __name__ == "__main__":
    main()
