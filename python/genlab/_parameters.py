"""The parameters that a policy declares, so that they can be set, shown in rows and searched."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias


@dataclass(frozen=True)
class Real:
    """A number from `low` to `high`."""

    default: float
    low: float
    high: float
    summary: str = ""


@dataclass(frozen=True)
class Integer:
    """A whole number from `low` to `high`."""

    default: int
    low: int
    high: int
    summary: str = ""


@dataclass(frozen=True)
class Switch:
    """True or false."""

    default: bool
    summary: str = ""


@dataclass(frozen=True)
class Choice:
    """One of some words."""

    default: str
    choices: Sequence[str]
    summary: str = ""


Parameter: TypeAlias = Real | Integer | Switch | Choice


def suggestion(trial: Any, name: str, parameter: Parameter) -> object:
    """The value that a trial of Optuna's suggests."""
    match parameter:
        case Real():
            return trial.suggest_float(name, parameter.low, parameter.high)
        case Integer():
            return trial.suggest_int(name, parameter.low, parameter.high)
        case Switch():
            return trial.suggest_categorical(name, [False, True])
        case Choice():
            return trial.suggest_categorical(name, list(parameter.choices))
