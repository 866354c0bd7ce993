"""This module defines what a path query returns."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self, overload

import numpy as np
from numpy.typing import NDArray

from fieldcraft.primitives.tables import Floats, Table

if TYPE_CHECKING:
    from fieldcraft.core.transient import Transient
    from fieldcraft.levels.data import Link
    from fieldcraft.levels.level import Level
    from fieldcraft.scenes.scene import Scene


class Status(StrEnum):
    """How a query ended."""

    COMPLETE = "complete"
    PARTIAL = "partial"  # the route stops short: the goal is out of reach, or the search ran out of steps
    UNREACHABLE = "unreachable"
    OUTSIDE = "outside"  # the agent cannot stand at the start, or at the goal


STATUSES = tuple(Status)
COMPLETE, PARTIAL, UNREACHABLE, OUTSIDE = range(4)  # a status as kernels and batches hold it


class Stretch(NamedTuple):
    """A part of a route: how far along it starts and ends, in the level's units, and an array of its points."""

    start: float
    end: float
    points: Floats


@dataclass(frozen=True)
class LinkLeg:
    """A leg of a route that is a link, and not a walk.

    Attributes:
        index: it leads from `route.points[index]` to the next point.
        kind, name: the link's.
        start, end: those two points.
        cost: its part of the route's cost.
        link: what `Navigator.set_link` takes: the handle from `add_link`, or the level's own `Link`.
    """

    index: int
    kind: str
    name: str
    start: tuple[float, ...]
    end: tuple[float, ...]
    cost: float
    link: "int | Link"


class ExposureFinder(Protocol):
    def __call__(self, points: Floats, links: Sequence[LinkLeg], /) -> tuple[tuple[Stretch, ...], Floats]:
        """The exposed stretches of a route, and its cover points."""


@dataclass(slots=True, eq=False, repr=False)
class Route:
    """A way across a level. It is true if it has points, that is, if it is complete or partial.

    Attributes:
        status: how the query ended.
        points: an (n, 2) array from the start to the end; empty if there is no way. On a scene it is (n, 3), and has
            points enough to follow the ground.
        length: along the points, in the level's units; infinite if there is no way.
        cost: the length, with each stretch multiplied by the cost of its ground and each link at its own cost. On a
            scene it counts the length as seen from above.
        links: a `LinkLeg` for each link that it takes, in order.
    """

    status: Status
    points: Floats
    length: float
    cost: float
    _find_exposure: ExposureFinder | None = None
    _exposure: tuple[tuple[Stretch, ...], Floats] | None = None
    _level: "Transient[Level | Scene] | None" = None
    _steps: int = 0  # that the search took, in the unit of `max_steps`
    links: tuple[LinkLeg, ...] = ()

    @property
    def exposed(self) -> tuple[Stretch, ...]:
        """The stretches that a threat of the route's tactics has a line of fire to, in order: where to sprint."""
        return self._look()[0]

    @property
    def cover_points(self) -> Floats:
        """The hidden points of the route just before and after each exposed stretch, in order: where to wait."""
        return self._look()[1]

    def _look(self) -> tuple[tuple[Stretch, ...], Floats]:
        if self._exposure is None:
            find = self._find_exposure
            self._exposure = find(self.points, self.links) if find and self else ((), self.points[:0])
        return self._exposure

    def __bool__(self) -> bool:
        return len(self.points) > 0

    def _repr_svg_(self) -> str:
        from fieldcraft.paths.picture import routes_svg

        return routes_svg(self._level, [self], repr(self)[1:-1])

    def __repr__(self) -> str:
        facts = f": {len(self.points)} points, length {self.length:g}, cost {self.cost:g}" if self else ""
        return f"<Route {self.status}{facts}>"


def no_route(status: Status) -> Route:
    return Route(status, np.empty((0, 2)), math.inf, math.inf)


def route_facts(route: Route) -> dict[str, object]:
    """A route as `fieldcraft path --json` and `fieldcraft serve` give it. It has "links" only if it takes any."""
    length, cost = (route.length, route.cost) if route else (None, None)
    links = [{key: getattr(leg, key) for key in ("index", "kind", "name", "cost")} for leg in route.links]
    facts = {"status": route.status, "length": length, "cost": cost, "points": route.points.tolist()}
    return {**facts, "links": links} if links else {**facts}


class Routes(Sequence[Route]):
    """The routes of a batch, in the order asked.

    Attributes:
        lengths: an array with each route's length.
        costs: an array with each route's cost.
    """

    _find_exposure: ExposureFinder | None = None
    _level: "Transient[Level | Scene] | None" = None
    _links: Sequence[tuple[LinkLeg, ...]] = ()  # of each route; empty if none has any

    def __init__(
        self, codes: NDArray[np.int8], lengths: Floats, costs: Floats, points: Floats, counts: Table, steps: Table
    ) -> None:
        self.lengths, self.costs = lengths, costs
        self._codes, self._points, self._steps = codes, points, steps.astype(np.int64)
        self._offsets = np.zeros(len(codes) + 1, np.int64)  # route i is _points[_offsets[i]:_offsets[i + 1]]
        self._offsets[1:] = counts.cumsum()

    @classmethod
    def _of(cls, routes: Iterable[Route], width: int = 2) -> Self:
        """Single routes, whose points have `width` coordinates, as a batch."""
        routes = list(routes)
        rows = [(STATUSES.index(r.status), r.length, r.cost, len(r.points), r._steps) for r in routes]
        codes, lengths, costs, counts, steps = np.array(rows, float).reshape(-1, 5).T.copy()
        points = np.concatenate([np.empty((0, width)), *(route.points for route in routes)])
        batch = cls(codes.astype(np.int8), lengths, costs, points, counts, steps)
        if any(route.links for route in routes):
            batch._links = [route.links for route in routes]
        return batch

    @classmethod
    def _joined(cls, batches: Sequence[Self]) -> Self:
        parts = [(b._codes, b.lengths, b.costs, b._points, np.diff(b._offsets), b._steps) for b in batches]
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        if any(batch._links for batch in batches):
            whole._links = [links for batch in batches for links in batch._links or [()] * len(batch)]
        return whole

    def _chosen(self, indices: NDArray[np.intp]) -> Self:
        counts = np.diff(self._offsets)[indices]
        rows = np.arange(counts.sum()) + np.repeat(self._offsets[indices] - (counts.cumsum() - counts), counts)
        codes, lengths, costs = self._codes[indices], self.lengths[indices], self.costs[indices]
        some = type(self)(codes, lengths, costs, self._points[rows], counts, self._steps[indices])
        some._find_exposure, some._level = self._find_exposure, self._level
        some._links = [self._links[i] for i in indices] if self._links else ()
        return some

    def _mended(self, indices: NDArray[np.intp], others: Self) -> Self:
        """This batch with `others` in place of the routes at `indices`."""
        order = np.arange(len(self))
        order[indices] = len(self) + np.arange(len(others))
        return self._joined([self, others])._chosen(order)

    @property
    def statuses(self) -> NDArray[np.str_]:
        """An array with each route's status, so that `routes.statuses == "complete"` is a mask."""
        return np.array([status.value for status in STATUSES])[self._codes]

    def __len__(self) -> int:
        return len(self._codes)

    @overload
    def __getitem__(self, index: int) -> Route: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Route | Self:
        if isinstance(index, slice):
            return self._chosen(np.arange(len(self))[index])
        i = range(len(self))[index]
        points = self._points[self._offsets[i] : self._offsets[i + 1]]
        length, cost, steps = float(self.lengths[i]), float(self.costs[i]), int(self._steps[i])
        status, links = STATUSES[self._codes[i]], self._links[i] if self._links else ()
        return Route(status, points, length, cost, self._find_exposure, None, self._level, steps, links)

    def _repr_svg_(self) -> str:
        from fieldcraft.paths.picture import routes_svg

        return routes_svg(self._level, self, repr(self)[1:-1])

    def __repr__(self) -> str:
        return f"<Routes: {len(self)}, of which {np.count_nonzero(self._codes == COMPLETE)} complete>"
