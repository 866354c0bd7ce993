"""The velocity nearest to a wanted one that a list of half-planes and a top speed allow."""

import math

from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.geometry import Point, along, dot, left_of, scale
from fieldcraft.primitives.tables import Table


@kernel
def add_limit(limits: Table, count: int, normal: Point, bound: float) -> int:
    limits[count].nx, limits[count].ny, limits[count].bound = normal[0], normal[1], bound
    return count + 1


@kernel
def nearest_allowed(limits: Table, count: int, want: Point, top_speed: float) -> Point:
    """Limits come most important first; one that contradicts those before it is eased until it does not."""
    best = want
    for k in range(count):
        normal, reached = (limits[k].nx, limits[k].ny), dot((limits[k].nx, limits[k].ny), best)
        for _ in range(3):
            if reached <= limits[k].bound:
                break
            low, high = _free_stretch(limits, k, top_speed)
            if low <= high:
                sideways = left_of(normal)
                best = along(scale(normal, limits[k].bound), sideways, min(high, max(low, dot(want, sideways))))
                break
            limits[k].bound = 0.5 * (limits[k].bound + reached)
        limits[k].bound = max(limits[k].bound, dot(normal, best))
    return best


@kernel
def _free_stretch(limits: Table, k: int, top_speed: float) -> tuple[float, float]:
    """The part of limit k's border that the top speed and the earlier limits leave; low > high if there is none."""
    normal, bound = (limits[k].nx, limits[k].ny), limits[k].bound
    if abs(bound) > top_speed:
        return 1.0, -1.0
    high = math.sqrt(top_speed * top_speed - bound * bound)
    low = -high
    for j in range(k):
        earlier = (limits[j].nx, limits[j].ny)
        slope, slack = dot(earlier, left_of(normal)), limits[j].bound - bound * dot(earlier, normal)
        if slope > 1e-9:
            high = min(high, slack / slope)
        elif slope < -1e-9:
            low = max(low, slack / slope)
        elif slack < 0.0:
            return 1.0, -1.0
    return low, high
