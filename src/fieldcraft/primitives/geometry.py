"""This module does plane geometry on (x, y) tuples. "Left" and "anticlockwise" are meant with y up."""

import math
from typing import TypeAlias

from fieldcraft.jit.decorators import kernel

Point: TypeAlias = tuple[float, float]
Point3: TypeAlias = tuple[float, float, float]  # z is up


@kernel
def add(a: Point, b: Point) -> Point:
    return a[0] + b[0], a[1] + b[1]


@kernel
def sub(a: Point, b: Point) -> Point:
    return a[0] - b[0], a[1] - b[1]


@kernel
def scale(a: Point, k: float) -> Point:
    return a[0] * k, a[1] * k


@kernel
def along(a: Point, direction: Point, t: float) -> Point:
    """a + t × direction."""
    return a[0] + direction[0] * t, a[1] + direction[1] * t


@kernel
def lerp(a: Point, b: Point, t: float) -> Point:
    return a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * t


@kernel
def dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1]


@kernel
def cross(a: Point, b: Point) -> float:
    return a[0] * b[1] - a[1] * b[0]


@kernel
def orient(a: Point, b: Point, c: Point) -> float:
    """Twice the signed area of abc: positive when c lies to the left of the line from a to b."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


@kernel
def norm(a: Point) -> float:
    return math.sqrt(a[0] * a[0] + a[1] * a[1])


@kernel
def distance_squared(a: Point, b: Point) -> float:
    dx, dy = a[0] - b[0], a[1] - b[1]
    return dx * dx + dy * dy


@kernel
def distance(a: Point, b: Point) -> float:
    return math.sqrt(distance_squared(a, b))


@kernel
def unit(a: Point) -> Point:
    """The direction of a, or (0, 0) if it has none."""
    length = norm(a)
    return scale(a, 1.0 / length) if length > 1e-150 else (0.0, 0.0)


@kernel
def capped(a: Point, limit: float) -> Point:
    """a, shortened to `limit` if it is longer."""
    squared = dot(a, a)
    return scale(a, limit / math.sqrt(squared)) if squared > limit * limit else a


@kernel
def left_of(a: Point) -> Point:
    """a turned a quarter turn anticlockwise."""
    return -a[1], a[0]


@kernel
def rotate(a: Point, cosine: float, sine: float) -> Point:
    return a[0] * cosine - a[1] * sine, a[0] * sine + a[1] * cosine


@kernel
def nearest_on_segment(p: Point, a: Point, b: Point) -> Point:
    span = distance_squared(a, b)
    if span == 0.0:
        return a
    return lerp(a, b, min(1.0, max(0.0, dot(sub(p, a), sub(b, a)) / span)))


@kernel
def ray_crossing(a: Point, ab: Point, ray: Point) -> float:
    """How far from a, as a share of ab, a ray from the origin meets it."""
    share = cross(a, ray) / cross(ray, ab)
    return min(share, 1.0) if share > 0.0 else 0.0
