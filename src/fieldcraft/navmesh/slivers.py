"""This module rids a triangulation of its faces of no width, as mesh repair does (Botsch and Kobbelt, 2001).

Rounding leaves them where a gap is exactly as wide as the agent, and where terrain was drawn up to a slanting wall or
to other terrain. They would be lanes that one mesh of a level has and another lacks, and cuts across them would leave
edges of no length. A needle loses its short edge. A cap is flipped into its neighbour, or dropped if it lies on a wall.
"""

import math
from collections import deque

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import distance_squared, orient
from fieldcraft.primitives.tables import Floats, Ints, point

_NEEDLE = 1.5  # in tolerances: the longest edge that counts as a point
_TRIES = 50  # for each sliver; a few are enough unless the level has detail as fine as the tolerance


def without_slivers(points: Floats, corners: Ints, across: Ints, tolerance: float) -> tuple[Floats, Ints, Ints]:
    """Takes and returns what `triangulate` returns, and may write to the arrays."""
    thin = np.empty(len(corners), np.int32)
    waiting = deque(thin[: _find_slivers(points, corners, tolerance, thin)].tolist())
    if not waiting:
        return points, corners, across
    repair = _Triangles(points, corners, across, tolerance)
    for _ in range(_TRIES * len(waiting)):
        if not waiting:
            break
        waiting += repair.mend(waiting.popleft())
    kept = np.flatnonzero(corners[:, 0] != NONE)
    renumbered = np.full(len(corners) + 1, NONE, np.int32)
    renumbered[kept] = np.arange(len(kept))
    return points, corners[kept], renumbered[across[kept]]


@entry
def _find_slivers(points: Floats, corners: Ints, tolerance: float, found: Ints) -> int:
    count = 0
    for face in range(len(corners)):
        if _is_sliver(points, corners, face, tolerance):
            found[count], count = face, count + 1
    return count


@kernel
def _is_sliver(points: Floats, corners: Ints, face: int, tolerance: float) -> bool:
    a, b, c = point(points, corners[face, 0]), point(points, corners[face, 1]), point(points, corners[face, 2])
    longest = max(distance_squared(a, b), distance_squared(b, c), distance_squared(c, a))
    return orient(a, b, c) <= tolerance * math.sqrt(longest)


class _Triangles:
    """Edge k of a face runs from its corner k to the next. A face that has been dropped has NONE for its corners."""

    def __init__(self, points: Floats, corners: Ints, across: Ints, tolerance: float) -> None:
        self._points, self._corners, self._across, self._tolerance = points, corners, across, tolerance

    def mend(self, face: int) -> list[int]:
        """Take one step, if the face is a sliver. Returns the faces to look at again."""
        if self._corners[face, 0] == NONE or not self._is_thin(face):
            return []
        lengths = self._lengths(face)
        if min(lengths) <= _NEEDLE * self._tolerance:
            return self._collapse(face, lengths.index(min(lengths)))
        k = lengths.index(max(lengths))
        other = int(self._across[face, k])
        if other == NONE:
            for side in range(3):
                self._join(face, side, NONE)
            self._corners[face] = NONE
        elif self._is_thin(other) and max(self._lengths(other)) > lengths[k]:
            return [other, face]
        else:
            self._flip(face, k, other)
            return [face, other]
        return []

    def _is_thin(self, face: int) -> bool:
        return bool(_find_slivers(self._points, self._corners[face : face + 1], self._tolerance, np.empty(1, np.int32)))

    def _lengths(self, face: int) -> list[float]:
        a, b, c = self._points[self._corners[face]].tolist()
        return [math.dist(a, b), math.dist(b, c), math.dist(c, a)]

    def _twin(self, face: int, k: int) -> int:
        """Which edge of the face across edge k is the same."""
        return int(self._corners[self._across[face, k]].tolist().index(self._corners[face, (k + 1) % 3]))

    def _join(self, face: int, k: int, heir: int) -> None:
        """Let `heir` take the face's place for its neighbour across edge k."""
        if self._across[face, k] != NONE:
            self._across[self._across[face, k], self._twin(face, k)] = heir

    def _flip(self, face: int, k: int, other: int) -> None:
        corners, across, j = self._corners, self._across, self._twin(face, k)
        ahead, other_ahead = (k + 1) % 3, (j + 1) % 3
        self._join(face, ahead, other)
        self._join(other, other_ahead, face)
        across[face, k], across[other, j] = across[other, other_ahead], across[face, ahead]
        across[face, ahead], across[other, other_ahead] = other, face
        corners[face, ahead], corners[other, other_ahead] = corners[other, j - 1], corners[face, k - 1]

    def _collapse(self, face: int, k: int) -> list[int]:
        corners, across = self._corners, self._across
        gone, kept = corners[face, k], corners[face, (k + 1) % 3]
        fan = [face]
        for member in fan:
            at = corners[member].tolist().index(gone)
            fan += {int(across[member, at]), int(across[member, at - 1])} - {NONE, *fan}
        sides = [(face, k)] if across[face, k] == NONE else [(face, k), (across[face, k], self._twin(face, k))]
        for dropped, j in sides:
            self._join(dropped, (j + 1) % 3, across[dropped, j - 1])
            self._join(dropped, (j + 2) % 3, across[dropped, (j + 1) % 3])
        for dropped, _ in sides:
            corners[dropped] = NONE
        corners[fan] = np.where(corners[fan] == gone, kept, corners[fan])
        return fan
