"""This module finds routes that may take links, by a search over their ends above any planner for the walks between."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fieldcraft.jit.decorators import Direct
from fieldcraft.levels.data import Link
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.places import Location, component_of
from fieldcraft.paths.links.search import LEAST_WALK, LINK_NODE, advance
from fieldcraft.paths.links.state import OpenLinks
from fieldcraft.paths.route import LinkLeg, Route, Status, no_route
from fieldcraft.paths.shortest import ExactPlanner
from fieldcraft.paths.spaces.flat import FlatSpace
from fieldcraft.paths.spaces.layered import SceneSpace
from fieldcraft.primitives.tables import Floats, Table

if TYPE_CHECKING:
    from fieldcraft.paths.planners import Planner

_ADVANCE = Direct(advance)


class Destination(NamedTuple):
    """Where a route may end: within `reach` of any of `points`. `walk(place, steps)` gives the last leg."""

    points: Floats
    reach: float
    walk: Callable[[Location, int | None], Route]


class LinkGraph:
    """One agent's open links on one mesh, for any number of threads. The walks between links are kept once known."""

    def __init__(self, space: FlatSpace | SceneSpace, mesh: Mesh, links: OpenLinks) -> None:
        self.links, self._space, self._mesh = links, space, mesh
        rows, axes = links.rows, "xyz"[: space.width]
        self._starts, self._ends = (
            list(zip(*(rows[end + a].tolist() for a in axes), strict=True)) for end in ("", "end_")
        )
        self._nodes = nodes = np.zeros(len(rows) + 2, LINK_NODE)
        for name in ("x", "y", "end_x", "end_y"):
            nodes[name][:-2] = rows[name]
        components = mesh.edges["component"][::3]
        nodes["part"][:-2], nodes["end_part"][:-2] = components[rows["face"]], components[rows["end_face"]]
        nodes["toll"][:-2], nodes["cost"][:-1] = rows["cost"], math.inf
        self._onward: dict[int, set[int]] = defaultdict(set)
        self._back: dict[int, set[int]] = defaultdict(set)
        for part, end_part in nodes[["part", "end_part"]][:-2].tolist():
            self._onward[part].add(end_part)
            self._back[end_part].add(part)
        self._reached: dict[int, frozenset[int]] = {}
        self._templates: dict[int, Table] = {}
        self._walks: dict[Planner, Floats] = {}
        self._cheapest = float(mesh.weights.min(initial=1.0))

    def reached(self, part: int) -> frozenset[int]:
        """The components that can be reached from one, itself included."""
        if part not in self._reached:
            self._reached[part] = _closure(self._onward, [part])
        return self._reached[part]

    def landings(self, part: int) -> Floats:
        """A place in each component that links lead to from this one."""
        places = dict(zip(self._nodes["end_part"][:-2].tolist(), self._ends, strict=True))
        return np.array([place for end_part, place in places.items() if end_part in self.reached(part)])

    def route(self, planner: "Planner", start: Location, to: Destination, steps: int | None) -> Route:
        """The cheapest route, as users get it. `steps` caps the work of all the walks that are tried."""
        part, is_exact = component_of(self._mesh, start), isinstance(planner, ExactPlanner)
        if part not in self._onward:
            return self._space.finished(self._mesh, to.walk(start, steps), start)
        rate, walks = 1.0 if is_exact else self._cheapest, self._walks_of(planner)
        nodes = self._aimed(start, part, to, rate)
        goal, first = len(nodes) - 2, len(nodes) - 1
        parents, exact, from_start, to_goal = (nodes[name] for name in ("parent", "is_exact", "from_start", "to_goal"))
        legs: dict[tuple[int, int], Route] = {}
        j, spent = NONE, 0
        while (j := _ADVANCE.call(nodes, walks, rate, j)) != NONE and not exact[j]:
            i, left = int(parents[j]), None if steps is None else max(steps - spent, 1)
            here = start if i == first else self._ends[i]
            leg = legs[i, j] = to.walk(here, left) if j == goal else planner.route(here, self._starts[j], left)
            spent += leg._steps
            if leg.status is Status.PARTIAL:
                break
            cost = max(leg.length if is_exact else leg.cost, LEAST_WALK)
            if j == goal:
                to_goal[i] = cost
            elif i == first:
                from_start[j] = cost
            else:
                walks[i, j] = cost
        if j == NONE:
            direct = legs[first, goal] if (first, goal) in legs else to.walk(start, 1)
            is_outside = direct.status is Status.OUTSIDE
            route = self._space.finished(
                self._mesh, no_route(Status.OUTSIDE if is_outside else Status.UNREACHABLE), start
            )
        else:
            chain = [j]
            while chain[-1] != first:
                chain.append(int(parents[chain[-1]]))
            route = self._joined(planner, start, chain[::-1], legs)
        route._steps = spent
        return route

    def _walks_of(self, planner: "Planner") -> Floats:
        walks = self._walks.get(planner)
        if walks is None:
            walks = np.zeros((len(self._starts),) * 2)
            if not hasattr(planner, "find_exposure"):  # a tactical planner lasts for one query
                self._walks[planner] = walks
        return walks

    def _aimed(self, start: Location, part: int, to: Destination, rate: float) -> Table:
        """The nodes of a new search."""
        parts = None if to.reach else {component_of(self._mesh, tuple(p)) for p in to.points.tolist()}
        nodes: Table = self._template(parts).view(np.uint8).copy().view(LINK_NODE)
        x, y = nodes["end_x"], nodes["end_y"]
        x[-1], y[-1] = start[:2]
        nodes["end_part"][-1], nodes["may_finish"][-1] = part, parts is None or part in parts
        gaps = np.hypot(x - to.points[:, :1], y - to.points[:, 1:2]).min(axis=0)
        nodes["gap"] = rate * np.maximum(gaps - to.reach, 0.0)
        nodes["estimate"][:-2] += nodes["gap"][:-2]
        return nodes

    def _template(self, parts: Collection[int] | None) -> Table:
        """The nodes for a goal in any of these components, or anywhere. Links that do not lead there are ruled out."""
        key = next(iter(parts)) if parts is not None and len(parts) == 1 else None
        if key in self._templates:
            return self._templates[key]
        nodes = self._nodes.copy()
        ends = nodes["end_part"][:-2]
        nodes["may_finish"][:-2] = parts is None or np.isin(ends, list(parts))
        if parts is not None:
            nodes["estimate"][:-2][~np.isin(ends, list(_closure(self._back, parts)))] = math.inf
        if key is not None:
            self._templates[key] = nodes
        return nodes

    def _joined(
        self, planner: "Planner", start: Location, chain: list[int], legs: dict[tuple[int, int], Route]
    ) -> Route:
        """The route through a chain of nodes, which ends at the goal or with a walk that ran out of steps."""
        pieces, taken, count, cost, here = [], [], 0, 0.0, start
        for i, j in itertools.pairwise(chain):
            leg = legs[i, j] if (i, j) in legs else planner.route(here, self._starts[j], None)
            leg = self._space.finished(self._mesh, leg, here)
            if len(chain) == 2:
                return leg
            pieces.append(leg.points if leg.length else leg.points[:1])
            count, cost = count + len(pieces[-1]), cost + leg.cost
            if j != chain[-1]:
                taken.append(self._leg_of(j, count - 1))
                cost, here = cost + taken[-1].cost, self._ends[j]
        points = np.concatenate(pieces)
        length = float(np.linalg.norm(points[1:] - points[:-1], axis=1).sum())
        return Route(leg.status, points, length, cost, links=tuple(taken))

    def _leg_of(self, row: int, index: int) -> LinkLeg:
        outward, source = self._space.outward, int(self.links.rows["source"][row])
        key, link, cost = self.links.keys[source], self.links.links[source], float(self._nodes["toll"][row])
        handle = key if isinstance(key, int) else turned(link, outward)
        return LinkLeg(index, link.kind, link.name, outward(self._starts[row]), outward(self._ends[row]), cost, handle)


def turned(link: Link, turn: Callable[[Location], Location]) -> Link:
    """The link in another frame."""
    return Link(turn(link.start), turn(link.end), link.cost, link.two_way, link.kind, link.name)


def _closure(neighbours: dict[int, set[int]], parts: Iterable[int]) -> frozenset[int]:
    found = set(waiting := list(parts))
    while waiting:
        new = neighbours.get(waiting.pop(), set()) - found
        found |= new
        waiting += new
    return frozenset(found)
