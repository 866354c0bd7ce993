"""This module places landmarks and measures their distances, a slice at a time, once searches have shown a need.

Nothing is done for a mesh that sees few searches. After that, each search pays for half as many steps of measuring as
it took itself, so no query waits for a whole landmark. Each new one is the corner furthest from those before it.
"""

import math
import threading

import numpy as np

from fieldcraft.jit.decorators import Direct
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.polygons import ConvexPolygons
from fieldcraft.paths.batches import QUERY
from fieldcraft.paths.landmarks.bounds import NO_LANDMARKS
from fieldcraft.paths.polyanya import NO_SPACE, search_all
from fieldcraft.paths.polyanya_scratch import PolyanyaScratch, begin_sweep, new_search, swept_distances
from fieldcraft.paths.route import PARTIAL
from fieldcraft.primitives.geometry import Point

MOST_LANDMARKS = 16
_FEWEST_SIDES = 400  # on a smaller mesh a search is over before landmarks could help
_PATIENCE = 2  # steps of search for each side of the mesh, before any measuring: about the cost of one landmark
_SHARE = 0.5
_LEAST_SLICE = 256  # steps, to be worth a call
_SPARE_ROWS = 2000  # of intervals that a sweep starts with, for each thousand sides
_NO_QUERIES, _NO_POINTS = np.zeros(0, QUERY), np.empty((0, 2))

_sweep = Direct(search_all)


class Landmarks:
    """The landmarks of one mesh, in its largest component. It does not hold the mesh, which may then change in place.

    Attributes:
        distances: a row for each landmark so far, and a column for each vertex; NaN where there is no way.
        is_complete: whether there will be no more.
    """

    def __init__(self) -> None:
        self.distances, self.is_complete = NO_LANDMARKS, False
        self._searched = self._spent = 0.0
        self._table, self._work, self._spare = NO_LANDMARKS, list[PolyanyaScratch](), _SPARE_ROWS
        self._lock = threading.Lock()

    def earn(self, mesh: Mesh, convex: ConvexPolygons, steps: float) -> None:
        """Count the steps that searches have just taken, and do the measuring that they pay for."""
        self._searched += steps
        if len(convex.sides) < _FEWEST_SIDES:
            self.is_complete = True
        elif self._credit(convex) >= _LEAST_SLICE and self._lock.acquire(blocking=False):
            try:
                while not self.is_complete and (credit := self._credit(convex)) >= _LEAST_SLICE:
                    self._measure(mesh, convex, credit)
            finally:
                self._lock.release()

    def _credit(self, convex: ConvexPolygons) -> int:
        return int(_SHARE * (self._searched - _PATIENCE * len(convex.sides)) - self._spent)

    def _measure(self, mesh: Mesh, convex: ConvexPolygons, steps: int) -> None:
        if self._work:
            work = self._work.pop()  # so that an interruption leaves no sweep half changed
        else:
            work = new_search(convex, self._spare * len(convex.sides) // 1000)
            self._begin_next(mesh, convex, work)
        status = _sweep.call(mesh, convex, work, _NO_QUERIES, _NO_POINTS, _NO_POINTS, 0.0, steps, NO_LANDMARKS)
        self._spent += int(work.state[0].steps)
        if status == NO_SPACE:
            self._spare *= 2
            return
        if status != PARTIAL:
            count = len(self.distances)
            self._table = self._table if count else np.empty((MOST_LANDMARKS, len(convex.corners)))
            self._table[count] = swept_distances(work)
            self.distances = self._table[: count + 1]
            if count + 1 == MOST_LANDMARKS or not self._begin_next(mesh, convex, work):
                self.is_complete = True
                return
        self._work.append(work)

    def _begin_next(self, mesh: Mesh, convex: ConvexPolygons, work: PolyanyaScratch) -> bool:
        """Returns whether there is a place left for a landmark."""
        if not len(self.distances):
            begin_sweep(work, *_outermost(mesh, convex))
            return True
        gaps = self.distances.min(axis=0)
        gaps = np.where((convex.corners["side"] != NONE) & (gaps > 0.0), gaps, 0.0)
        corner = convex.corners[gaps.argmax()]
        begin_sweep(work, corner.polygon, (corner.x, corner.y))
        return bool(gaps.max() > 0.0)


def _outermost(mesh: Mesh, convex: ConvexPolygons) -> tuple[int, Point]:
    """A vertex at the rim of the largest component, and a polygon that it is on."""
    firsts = mesh.edges[::3]
    components = np.where(mesh.weights < math.inf, firsts["component"], NONE)
    labels, counts = np.unique(components[components != NONE], return_counts=True)
    face = np.where(components == labels[counts.argmax()], firsts["x"] + firsts["y"], math.inf).argmin()
    return int(convex.of_face[face]), (float(firsts["x"][face]), float(firsts["y"][face]))
