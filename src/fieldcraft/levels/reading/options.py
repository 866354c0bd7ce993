"""What a user may say about how to read a file."""

import math
import numbers
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import ArgumentError

Names: TypeAlias = str | Iterable[str]


@dataclass(frozen=True)
class Options:
    """The keywords of `load_level`, checked."""

    scale: float | None = None
    walls: tuple[str, ...] = ()
    floor: tuple[str, ...] = ()
    pits: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    terrain: dict[str, float] = field(default_factory=dict)
    smooth: bool = False
    up: str | None = None
    heights: tuple[float, float] | None = None
    project: bool = False

    def given(self) -> set[str]:
        return {name for name, value in vars(self).items() if value}


def as_names(value: Any, keyword: str) -> tuple[str, ...]:
    names = [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)
    if not all(isinstance(name, str) and name.strip() for name in names):
        raise ArgumentError(f"{keyword} must be a layer's name or a list of names, not {reprlib.repr(value)}.")
    return tuple(names)


def as_costs(value: Any) -> dict[str, float]:
    if not isinstance(value, Mapping):
        raise ArgumentError(f"terrain must be a dict such as {{'mud': 3}}, not {reprlib.repr(value)}.")
    return {name: as_positive(value[name], f"the cost of '{name}'") for name in as_names(list(value), "terrain")}


def as_axis(value: Any) -> str:
    if not isinstance(value, str) or value.lower() not in ("y", "z"):
        raise ArgumentError(f"up must be 'y' or 'z', not {reprlib.repr(value)}.")
    return value.lower()


def as_range(value: Any) -> tuple[float, float]:
    ends = list(value) if isinstance(value, Iterable) else []
    if len(ends) != 2 or not all(isinstance(end, numbers.Real) for end in ends) or not -math.inf <= ends[0] <= ends[1]:
        raise ArgumentError(f"heights must be two numbers, the lower one first, not {reprlib.repr(value)}.")
    return float(ends[0]), float(ends[1])
