"""A testbed for register allocators and instruction schedulers on Intel GPUs.

Keyword arguments are the flags of the `genlab` command, with `_` for `-`.
"""

from . import _native, envs
from ._candidates import FEATURES, Candidates, matrix
from ._commands import Results, Tuned, compare, main, run, tune
from ._decisions import Decisions, decisions
from ._native import Error
from ._parameters import Choice, Integer, Real, Switch
from ._policies import Policy, with_eviction, with_scheduling, with_slot_choice, with_width
from ._rows import Row
from ._shaders import Code, Explanation, Shader, load, shaders, split

__version__ = _native.VERSION
__all__ = [
    "FEATURES",
    "Candidates",
    "Choice",
    "Code",
    "Decisions",
    "Error",
    "Explanation",
    "Integer",
    "Policy",
    "Real",
    "Results",
    "Row",
    "Shader",
    "Switch",
    "Tuned",
    "compare",
    "decisions",
    "envs",
    "load",
    "main",
    "matrix",
    "run",
    "shaders",
    "split",
    "tune",
    "with_eviction",
    "with_scheduling",
    "with_slot_choice",
    "with_width",
]
