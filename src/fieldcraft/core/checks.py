"""Validates arguments. Kernels check nothing, so every value from a user passes through here first."""

import math
import numbers
import reprlib
from typing import TYPE_CHECKING, Any

from fieldcraft.core.errors import ArgumentError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MAX_COORDINATE = 1e12
_MAX_SQUARE = MAX_COORDINATE**2


def as_point(value: Any, name: str) -> tuple[float, float]:
    """`value` as an (x, y) pair of finite floats."""
    if type(value) is tuple and len(value) == 2:  # the usual case, in half the time
        x, y = value
        if type(x) is float and type(y) is float and x * x + y * y <= _MAX_SQUARE:
            return value
    try:
        x, y = value.tolist() if hasattr(value, "tolist") else value  # NumPy's scalars are slow to compare
        if abs(x) <= MAX_COORDINATE and abs(y) <= MAX_COORDINATE and not isinstance(value, bytes):
            return float(x), float(y)
    except (TypeError, ValueError):
        pass
    raise ArgumentError(
        f"{name} must be a point (x, y) of finite numbers within ±{MAX_COORDINATE:g}, not {reprlib.repr(value)}."
    )


def as_place(value: Any, name: str) -> tuple[float, float, float]:
    """`value` as a point of a scene: (x, y, z) of finite floats."""
    try:
        x, y, z = value.tolist() if hasattr(value, "tolist") else value
        is_sound = abs(x) <= MAX_COORDINATE and abs(y) <= MAX_COORDINATE and abs(z) <= MAX_COORDINATE
        if is_sound and not isinstance(value, bytes):
            return float(x), float(y), float(z)
    except (TypeError, ValueError):
        pass
    raise ArgumentError(f"{name} must be a point (x, y, z) of finite numbers on a scene, not {reprlib.repr(value)}.")


def as_points(value: Any, name: str, width: int = 2) -> "NDArray[np.float64]":
    """One point or many as a new (n, `width`) array of finite floats."""
    import numpy as np  # the command line starts without it

    try:
        given = np.asarray(value)
    except (TypeError, ValueError):
        given = np.asarray(None)
    if given.dtype.kind not in "iuf" or (given.shape not in ((0,), (width,)) and given.shape[1:] != (width,)):
        form = "(x, y)" if width == 2 else "(x, y, z) on a scene"
        raise ArgumentError(
            f"{name} must be points {form}, as a list or an (n, {width}) array, not {reprlib.repr(value)}."
        )
    points = np.array(given, float, order="C").reshape(-1, width)
    is_sound = np.abs(points) <= MAX_COORDINATE
    if not is_sound.all():
        i = int(is_sound.all(axis=1).argmin())
        raise ArgumentError(f"{name}[{i}] must be finite and within ±{MAX_COORDINATE:g}, not {points[i].tolist()}.")
    return points


def as_positive(value: Any, name: str, *, or_zero: bool = False) -> float:
    """`value` as a finite float above zero."""
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if is_number and abs(value) < 1e300 and math.isfinite(value) and (value > 0 or (or_zero and value == 0)):
        return float(value)
    bound = "zero or more" if or_zero else "above zero"
    raise ArgumentError(f"{name} must be a finite number, {bound}, not {reprlib.repr(value)}.")


def as_index(value: Any, name: str, least: int = 0, most: int = 2**63 - 1) -> int:
    """`value` as a whole number from `least` to `most`."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool) and least <= int(value) <= most:
        return int(value)
    raise ArgumentError(f"{name} must be a whole number from {least} to {most}, not {reprlib.repr(value)}.")
