"""This module holds `Plan`, the public face of a Field D* search that is kept, and repaired as the world changes."""

import math
import threading
from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fieldcraft.core.checks import as_index
from fieldcraft.levels.shapes import Shapes
from fieldcraft.navmesh.places import Location
from fieldcraft.navmesh.surfaces import offset
from fieldcraft.paths.changes import Changes, LevelState
from fieldcraft.paths.field_dstar.incremental import IncrementalPlanner
from fieldcraft.paths.field_dstar.planner import FieldPlanner, dynamic_mesh
from fieldcraft.paths.links.graph import Destination, LinkGraph
from fieldcraft.paths.links.state import Kinds
from fieldcraft.paths.nav_data import AgentType
from fieldcraft.paths.route import Route, Routes
from fieldcraft.primitives.tables import Floats

Place: TypeAlias = Sequence[float] | Floats

_NOTHING = LevelState(0, {}, {}, {})
_OWN = 2**60  # the rank from which a plan's own terrain lies, above the navigator's


class Plan:
    """The way to one goal from anywhere, kept between queries. Make one with `Navigator.plan`.

    A query searches only as far as no earlier one has, and a change undoes only the part of the search that it affects.
    The plan follows the navigator's doors, obstacles, terrain and links by itself. Agents and threads may share it.
    A pickled plan keeps its goal and its changes, and starts its search afresh.
    """

    def __init__(self, agent_type: AgentType, goal: Place, kinds: Kinds = None) -> None:
        self._agent_type, self._space, self._kinds = agent_type, agent_type.changes.space, kinds
        self._goal: Location = self._space.point(goal, "goal")
        self._own = Changes(agent_type.level, _NOTHING)
        self._seen = [_NOTHING, _NOTHING]  # the navigator's scene and the plan's own, as the field has them
        self._dynamic = dynamic_mesh(agent_type)
        self._field = IncrementalPlanner(self._dynamic)
        self._links: tuple[LinkGraph, FieldPlanner] | None = None  # and the planner for the walks that lead to them
        self._lock = threading.Lock()

    @property
    def goal(self) -> tuple[float, ...]:
        """Where the routes lead."""
        goal: tuple[float, ...] = self._space.outward(self._goal)
        return goal

    @property
    def steps(self) -> int:
        """The work done so far, in the unit of `max_steps`: vertices expanded."""
        return self._field.steps

    def path(self, start: Place, *, max_steps: int | None = None) -> Route:
        """The cheapest route from `start` to the goal, on the ground as it is now.

        Args:
            start: where the agent stands.
            max_steps: the most vertices to expand. If no way is known by then, the route is partial and holds only
                the start. The next query carries on from there, so a long search can be spread over several frames.
        """
        p, steps = self._space.point(start, "start"), None if max_steps is None else as_index(max_steps, "max_steps", 1)
        with self._lock:
            self._catch_up()
            return self._route(p, steps)

    def paths(self, starts: ArrayLike) -> Routes:
        """The routes from many starts, given as an (n, 2) array, or (n, 3) on a scene."""
        points = self._space.points(starts, "starts")
        with self._lock:
            self._catch_up()
            return Routes._of([self._route(tuple(p), None) for p in points.tolist()], self._space.width)

    def move_goal(self, goal: Place) -> None:
        """Lead to `goal` from now on. The nearer it is to the last one, the more of the search is of use."""
        self._goal = self._space.point(goal, "goal")

    def add_obstacle(self, shape: Shapes) -> int:
        """Block a shape for this plan alone, as when its agents discover a wall. Returns a handle for `remove`."""
        return self._own.add_obstacle(shape, stops_sight=False)

    def add_terrain(self, shape: Shapes, cost: float) -> int:
        """Set the cost of a shape for this plan alone, on top of all other terrain. Returns a handle for `remove`."""
        return self._own.add_terrain(shape, cost)

    def remove(self, handle: int) -> None:
        """Take back an obstacle or terrain that was added to this plan."""
        self._own.remove(handle)

    def _route(self, start: Location, steps: int | None) -> Route:
        goal = self._goal
        if self._links is None:
            route = self._field.route(start, goal, steps)
            return self._space.finished(self._dynamic.mesh, route, start)
        (graph, planner), before = self._links, self.steps

        def walk(p: Location, _: int | None) -> Route:
            return self._field.route(p, goal, None if steps is None else max(steps - (self.steps - before), 1))

        return graph.route(planner, start, Destination(np.array([goal]), 0.0, walk), None)

    def _catch_up(self) -> None:
        is_changed = False
        for source, changes in enumerate((self._agent_type.changes, self._own)):
            seen, now = self._seen[source], changes.now
            if now is seen:
                continue
            gone: list[Hashable] = [*(seen.blockers.keys() - now.blockers), *(seen.patches.keys() - now.patches)]
            for key in sorted(gone, key=str):  # a set's order differs from run to run
                self._field.remove((source, key))
            for key in sorted(now.blockers.keys() - seen.blockers, key=str):
                self._field.add(
                    (source, key), offset(now.blockers[key], self._agent_type.radius), math.inf, 0, now.spans.get(key)
                )
            for handle in sorted(now.patches.keys() - seen.patches):
                self._field.add((source, handle), *now.patches[handle], source * _OWN + handle, now.spans.get(handle))
            self._seen[source], is_changed = now, True
        if is_changed:
            mesh = self._dynamic.mesh
            links = self._agent_type.links.open_on(mesh, self._seen[0].links, self._kinds)
            self._links = None
            if len(links.rows):
                self._links = LinkGraph(self._space, mesh, links), FieldPlanner(mesh, self._dynamic.cheapest)

    def __reduce__(self) -> tuple[Any, ...]:
        return Plan, (self._agent_type, self.goal, self._kinds), {"_own": self._own}

    def __repr__(self) -> str:
        return f"<Plan to ({', '.join(f'{value:g}' for value in self.goal)}) on {self._agent_type.level.name!r}>"
