"""Measures a client's geometry while it is still JSON, so that too much is refused before any work is done on it."""

from typing import Any

import numpy as np

from fieldcraft.primitives.tables import Floats
from fieldcraft.server.service.limits import ServiceLimits

_SAMPLES = 64
_FEW = 500  # sides, which cannot cross often enough to matter


def check_size(data: Any, limits: ServiceLimits, name: str) -> None:
    """Where outlines cross, uniting them makes a vertex, so a thousand sides may turn into a million."""
    lines = _lines(data)
    limits.check("vertices", count := sum(map(len, lines)), f"vertices in {name}")
    if count > _FEW:
        limits.check("vertices", count + _crossings(lines), f"vertices in {name}, with those where outlines cross")


def _lines(data: Any) -> list[list[Any]]:
    """Every array of points, however deep it lies."""
    found, unseen = [], [data]
    while unseen:
        node = unseen.pop()
        if isinstance(node, dict):
            unseen += node.values()
        elif isinstance(node, list) and node:
            if isinstance(node[0], list) and node[0] and not isinstance(node[0][0], list | dict):
                found.append(node)
            else:
                unseen += node
    return found


def _crossings(lines: list[list[Any]]) -> float:
    """An estimate, from how many sides cross each of a few that are picked at random."""
    rings = [ring for ring in map(_ring, lines) if len(ring) > 2]
    if not rings:
        return 0.0
    a, b = np.concatenate(rings), np.concatenate([np.concatenate([ring[1:], ring[:1]]) for ring in rings])
    picked = np.random.default_rng(0).integers(len(a), size=_SAMPLES)
    with np.errstate(all="ignore"):
        crossed = sum(np.count_nonzero(_straddles(a[k], b[k], a, b) & _straddles(a, b, a[k], b[k])) for k in picked)
    return float(crossed) / _SAMPLES * len(a) / 2


def _ring(line: list[Any]) -> Floats:
    """Nothing, if it is malformed: whoever reads it will say how."""
    try:
        return np.array([point[:2] for point in line], float).reshape(len(line), 2)
    except (TypeError, ValueError, KeyError, OverflowError):
        return np.zeros((0, 2))


def _straddles(a: Floats, b: Floats, p: Floats, q: Floats) -> Any:
    """Whether p and q lie on opposite sides of the line through a and b."""
    (x, y), (px, py), (qx, qy) = (b - a).T, (p - a).T, (q - a).T
    return (x * py - y * px) * (x * qy - y * qx) < 0
