"""Gymnasium environments: `genlab/Evict-v0` and `genlab/Schedule-v0`. An episode is one cell, and a step one decision."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from . import _native, _shaders
from ._candidates import FEATURES
from ._flags import CellFlags, Line, Path, SelectionFlags, Several
from ._rows import row_of

Observation: TypeAlias = dict[str, NDArray[Any]]

FAILURE_REWARD = -10.0
"""For choices that end in a refusal, such as more spills than scratch memory holds."""
_REFUSALS = ("no-allocation", "limit", "unsupported", "invalid-input")
# Few shaders spill with all 128 registers.
_DEFAULT_GRF = 64


class DecisionEnv(gymnasium.Env[Observation, np.integer[Any] | int]):
    """An observation has `candidates`, with a row of `features` for each and then zeros, and their `action_mask`.

    An action is the index of a candidate, and 0 is the built-in choice, as is any action that the mask rules out. The
    last step's reward is the logarithm of the built-in strategy's cycles over the episode's, and all others are 0.
    """

    kind: ClassVar[str]
    _axis: ClassVar[str]
    _default_base: ClassVar[str]

    def __init__(
        self,
        paths: Several[Path] | None = None,
        *,
        split: Literal["all", "train", "test"] = "all",
        hold_out: Several[str] | None = None,
        reward: Literal["cycles", "estimated_cycles"] = "cycles",
        max_candidates: int = 128,
        render_mode: None = None,
        **flags: Any,
    ) -> None:
        """`flags` are those of `shaders` and `Shader.run`. Only the first `max_candidates` of a decision are offered."""
        if split not in ("all", "train", "test") or (split == "all" and hold_out is not None):
            raise ValueError("split is all, train or test, and hold_out needs one of the last two")
        if reward not in ("cycles", "estimated_cycles") or max_candidates < 2 or render_mode is not None:
            raise ValueError(
                "reward is cycles or estimated_cycles, max_candidates is at least 2, and nothing is rendered"
            )
        selection: Any = {name: flags.pop(name) for name in SelectionFlags.__annotations__ if name in flags}
        self._flags: Any = {self._axis: self._default_base, "grf": _DEFAULT_GRF, **flags}
        base, colon, settings = str(self._flags[self._axis]).partition(":")
        self._line = Line({**self._flags, self._axis: _native.Episode.NAME + colon + settings}, CellFlags)
        self._hook, self._reward = (self.kind, base, max_candidates), reward
        if split == "all":
            self.shaders = _shaders.shaders(paths, **selection)
        else:
            self.shaders = _shaders.split(paths, hold_out=hold_out, **selection)[split == "test"]
        if not self.shaders:
            raise _native.Error(f"the split `{split}` has no shader; splitting takes paths with several suites")

        self.features = list(FEATURES[self.kind])
        self._shape = max_candidates, len(self.features)
        bound = _native.Episode.BOUND
        self.action_space = spaces.Discrete(max_candidates)
        observations: Any = spaces.Dict(
            candidates=spaces.Box(-bound, bound, self._shape, np.float32),
            action_mask=spaces.MultiBinary(max_candidates),
        )
        self.observation_space = observations
        # The built-in strategy's cycles for each shader, or None where there is nothing to decide or to measure.
        self._baselines: dict[int, float | None] = {}
        self._episode: _native.Episode | None = None
        self._index, self._count = 0, 1

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Draws a shader that has something to decide, or takes the one that `options={"shader": NAME}` names."""
        super().reset(seed=seed)
        self._episode, wanted = None, (options or {}).get("shader")
        for index in map(int, self.np_random.permutation(len(self.shaders))):
            shader = self.shaders[index]
            if self._baselines.get(index, 1) is None or (wanted is not None and wanted not in (shader.name, shader)):
                continue
            simulates = self._reward == "cycles"
            episode = _native.Episode(shader._native, self._line.words, self._line.declared(), self._hook, simulates)
            decision = episode.advance(None)
            if index not in self._baselines:
                self._baselines[index] = self._baseline(shader) if decision else None
            if decision and self._baselines[index]:
                self._episode, self._index = episode, index
                return self._observe(*decision), {"shader": shader.name}
        which = "no shader" if wanted is None else f"no shader `{wanted}`"
        raise _native.Error(f"there is {which} that runs and has a decision to make; a lower grf gives more")

    def step(self, action: np.integer[Any] | int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """After the last, `info` has the cell's `row`, or without simulation the columns that need none."""
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset")
        # An interrupted step ends the episode.
        episode, self._episode = self._episode, None
        is_valid = 0 <= action < self._count
        decision = episode.advance(int(action) if is_valid else 0)
        info: dict[str, Any] = {} if is_valid else {"masked_action": True}
        if decision:
            self._episode = episode
            return self._observe(*decision), 0.0, False, False, info
        row, baseline = _row(episode.outcome()), self._baselines[self._index] or math.nan
        status = row.get("status", "ok")
        if status != "ok" and status not in _REFUSALS:
            raise _native.Error(f"{status}: {row['detail']}")
        reward = math.log(baseline / row[self._reward]) if status == "ok" else FAILURE_REWARD
        nothing = bytearray(4 * math.prod(self._shape))
        return self._observe(1, nothing), reward, True, False, {**info, "row": row, "baseline": baseline}

    def action_masks(self) -> NDArray[np.bool_]:
        """The mask of the latest observation, under the name that maskable learners look for."""
        return np.arange(self._shape[0]) < self._count

    def close(self) -> None:
        self._episode = None

    def _observe(self, count: int, matrix: bytearray) -> Observation:
        self._count = count
        mask = np.zeros(self._shape[0], np.int8)
        mask[:count] = 1
        return {"candidates": np.ndarray(self._shape, np.float32, matrix), "action_mask": mask}

    def _baseline(self, shader: _shaders.Shader) -> float | None:
        if self._reward == "cycles":
            row = shader.run(**self._flags)
            return row["cycles"] if row["status"] == "ok" else None
        try:
            return shader.compile(**self._flags).metrics[self._reward]
        except _native.Error:
            return None


def _row(outcome: list[str] | list[tuple[str, float]] | str | None) -> Mapping[str, Any]:
    if not isinstance(outcome, list):
        status, _, detail = str(outcome).partition(": ")
        return {"status": status, "detail": detail}
    if isinstance(outcome[0], str):
        return dict(row_of(outcome))
    # Times do not repeat, and an episode must.
    return {name: value for name, value in outcome if not name.endswith("_ms")}


class EvictEnv(DecisionEnv):
    """Each step picks a value that leaves its register. `allocator` is `ssa` or `timed`."""

    kind, _axis, _default_base = "eviction", "allocator", "ssa"


class ScheduleEnv(DecisionEnv):
    """Each step picks the next instruction of a block, in each of the orders that `scheduler` tries."""

    kind, _axis, _default_base = "scheduling", "scheduler", "adaptive"


gymnasium.register("genlab/Evict-v0", "genlab.envs:EvictEnv")
gymnasium.register("genlab/Schedule-v0", "genlab.envs:ScheduleEnv")
