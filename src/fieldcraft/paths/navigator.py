"""This module holds the `Navigator`, which answers path and spatial queries on one level for one type of agent."""

import math
import reprlib
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from shapely import MultiPolygon, Polygon

from fieldcraft.core.checks import as_index, as_point, as_positive
from fieldcraft.core.errors import ArgumentError
from fieldcraft.levels.level import Level
from fieldcraft.levels.shapes import Shapes
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.queries import Hit, cast_ray, closest_wall, connected, snapped
from fieldcraft.navmesh.random_points import Sampler
from fieldcraft.paths.changes import Changes
from fieldcraft.paths.checks import Costs, as_costs, as_flag, as_length, as_pairs, as_points, as_view
from fieldcraft.paths.field_dstar.plan import Plan
from fieldcraft.paths.field_dstar.planner import shared_dynamic_mesh
from fieldcraft.paths.layers import CostModel, planner_under
from fieldcraft.paths.nav_data import AgentType, NavData
from fieldcraft.paths.planners import planner_for
from fieldcraft.paths.requests import as_options, find_route, find_routes, nearest_of
from fieldcraft.paths.route import Route, Routes
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats

Place: TypeAlias = Sequence[float] | Floats

_MOST_POINTS = 10**7


class Navigator:
    """Finds the way across a level for one kind of agent. Any number of threads may share one.

    Points and distances are in the level's units.

    Args:
        level: the ground.
        radius: of the agent's disc, all of which stays off the walls.
        terrain_costs: this agent's own costs, by place in `level.terrain`; `math.inf` keeps it off that ground.
    """

    def __init__(self, level: Level, radius: float = 0.0, *, terrain_costs: Mapping[int, float] | None = None) -> None:
        if not isinstance(level, Level):
            raise ArgumentError(f"level must be a Level, not {reprlib.repr(level)}. Read a file with load_level().")
        self.__setstate__((Changes(level), {}, as_length(radius, "radius"), as_costs(level, terrain_costs)))

    @property
    def level(self) -> Level:
        """The level as it was given, without later changes to doors, obstacles and terrain."""
        return self._changes.level

    @property
    def radius(self) -> float:
        """The agent's, in the level's units."""
        return self._agent_type.radius

    def with_radius(self, radius: float) -> Self:
        """The Navigator for another radius, which shares this one's doors, obstacles and terrain."""
        return self._relative(as_length(radius, "radius"), self._agent_type.costs)

    def with_costs(self, terrain_costs: Mapping[int, float] | None) -> Self:
        """The Navigator for other `terrain_costs`, which shares this one's doors, obstacles and added terrain."""
        return self._relative(self.radius, as_costs(self.level, terrain_costs))

    def path(
        self,
        start: Place,
        goal: Place,
        *,
        planner: str | None = None,
        tactics: CostModel | None = None,
        partial: bool = False,
        snap: bool = False,
        within: float | None = None,
        max_steps: int | None = None,
    ) -> Route:
        """The way from `start` to `goal`.

        Args:
            planner: "shortest" or "field", which is the default on terrain; or one of the baselines "edges",
                "edges-dijkstra", "grid" and "grid-4".
            tactics: a `Tactics`, whose costs multiply the terrain's. The planner is "field", "edges" or "shortest".
            partial: if the goal cannot be reached, go to the nearest point that can.
            snap: move an end where the agent cannot stand to the nearest point where it can.
            within: stop this near the goal, which may then be anywhere, even in a wall.
            max_steps: give up after this many steps of search, with a partial route.
        """
        a, b, nav_data = as_point(start, "start"), as_point(goal, "goal"), self._agent_type.nav_data()
        if tactics is not None:
            tactical = planner_under(tactics, nav_data, planner)
            route = find_route(nav_data, a, b, as_options(tactical, partial, snap, within, max_steps))
            route._find_exposure = tactical.find_exposure
        elif partial is snap is False and within is max_steps is None:
            route = planner_for(nav_data, planner).route(a, b, None)
        else:
            route = find_route(
                nav_data, a, b, as_options(planner_for(nav_data, planner), partial, snap, within, max_steps)
            )
        route._level = nav_data.transient_level
        return route

    def paths(
        self,
        starts: ArrayLike,
        goals: ArrayLike,
        *,
        planner: str | None = None,
        tactics: CostModel | None = None,
        partial: bool = False,
        snap: bool = False,
        within: float | None = None,
        max_steps: int | None = None,
        threads: int | None = None,
    ) -> Routes:
        """A `path` for each start and goal; a single one of either serves for all.

        A large batch uses every processor, unless `threads` says how many.
        """
        nav_data = self._nav_data()
        tactical = None if tactics is None else planner_under(tactics, nav_data, planner)
        options = as_options(tactical or planner_for(nav_data, planner), partial, snap, within, max_steps)
        threads = None if threads is None else as_index(threads, "threads", 1, 256)
        routes = find_routes(nav_data, *as_pairs(starts, goals, "goals"), options, threads)
        routes._find_exposure = tactical.find_exposure if tactical else None
        routes._level = nav_data.transient_level
        return routes

    def path_to_nearest(
        self, start: Place, goals: ArrayLike, *, planner: str | None = None, snap: bool = False
    ) -> tuple[int | None, Route]:
        """The index of the goal that costs least to reach, or None if there is no way to any, and the route."""
        a, points, nav_data = as_point(start, "start"), as_points(goals, "goals"), self._nav_data()
        if as_flag(snap, "snap"):
            a = snapped(nav_data.mesh, a)
            points = as_points([snapped(nav_data.mesh, (x, y)) for x, y in points.tolist()], "goals")
        return nearest_of(nav_data, planner_for(nav_data, planner), a, points)

    def plan(self, goal: Place) -> Plan:
        """A Field D* search towards `goal` that is kept, serves any start, and is repaired when things change."""
        return Plan(self._agent_type, goal)

    def reachable(self, start: Place, goal: Place) -> bool:
        """Whether there is a way, found without a search."""
        return connected(self._mesh(), as_point(start, "start"), as_point(goal, "goal"))

    def bake(self, *, max_megabytes: float = 512.0) -> bool:
        """Index the level as it is now, so that "shortest" gives the same answers sooner.

        If that would take more memory than `max_megabytes`, it warns and returns False, and all goes on as before.
        """
        is_baked = self._agent_type.bake(as_positive(max_megabytes, "max_megabytes") * 1e6)
        if not is_baked:
            warnings.warn(
                f"{self.level.name}: a bake would take more than the budget of {max_megabytes:g} MB, so paths are "
                "still found by search. Raise max_megabytes, or simplify the walls.",
                RuntimeWarning,
                stacklevel=2,
            )
        return is_baked

    def set_door(self, name: str, open: bool = True) -> None:
        """Open or shut one of the level's doors."""
        self._changes.set_door(name, open)

    def door_is_open(self, name: str) -> bool:
        """Whether one of the level's doors is open now."""
        return self._changes.is_open(name)

    def add_obstacle(self, shape: Shapes, *, stops_sight: bool = True) -> int:
        """Put a polygon in the way. Returns a handle for `remove`."""
        return self._changes.add_obstacle(shape, stops_sight)

    def add_terrain(self, shape: Shapes, cost: float) -> int:
        """Lay ground of this cost on top of all other. Returns a handle for `remove`."""
        return self._changes.add_terrain(shape, cost)

    def remove(self, handle: int) -> None:
        """Take away an obstacle, or terrain that was added."""
        self._changes.remove(handle)

    def snap(self, point: Place) -> Point:
        """The nearest point where the agent can stand: `point` itself, if it can."""
        return snapped(self._standing_data().mesh, as_point(point, "point"))

    def raycast(self, start: Place, end: Place, *, sight: bool = False) -> Hit | None:
        """Where the agent's centre stops if it walks straight, or with `sight` where a look does; None if neither."""
        mesh = self._seeing() if as_flag(sight, "sight") else self._mesh()
        return cast_ray(mesh, as_point(start, "start"), as_point(end, "end"))

    def line_of_sight(self, start: Place, end: Place) -> bool:
        """Whether one point sees the other. Sight crosses pits, and ignores the radius."""
        return self.raycast(start, end, sight=True) is None

    def lines_of_sight(self, starts: ArrayLike, ends: ArrayLike) -> NDArray[np.bool_]:
        """A `line_of_sight` for each start and end, as an array; a single one of either serves for all."""
        return self._changes.sight().lines(*as_pairs(starts, ends, "ends"))

    def visibility_polygon(
        self, point: Place, *, within: float | None = None, facing: Place | None = None, angle: float | None = None
    ) -> Polygon | MultiPolygon:
        """All that can be seen from `point`, as a Shapely polygon; empty inside a wall.

        Args:
            within: the furthest that the eye sees.
            facing, angle: a view cone: its direction as a vector, and its whole width in degrees. From a point that
                is on a wall and faces it, a cone may be a MultiPolygon of two parts.
        """
        eye, reach = as_point(point, "point"), math.inf if within is None else as_length(within, "within")
        heading, width = (0.0, math.tau) if facing is None and angle is None else as_view(facing, angle)
        sight = self._changes.sight()
        return sight.cone(eye, reach, heading, width) if width < math.tau else sight.polygon(eye, reach)

    def nearest_wall(self, point: Place) -> Hit:
        """The nearest edge of anything that stops the agent, radius aside. From inside it the distance is negative."""
        return closest_wall(self.with_radius(0.0)._standing_data().mesh, as_point(point, "point"))

    def random_points(
        self, count: int, *, seed: int | None = None, near: Place | None = None, within: float | None = None
    ) -> Floats:
        """A (count, 2) array of uniformly random points where the agent can stand.

        With `near`, only points that can be reached from there; with `within` too, only that far from it.
        """
        count, nav_data = as_index(count, "count", most=_MOST_POINTS), self._standing_data()
        rng = np.random.default_rng(None if seed is None else as_index(seed, "seed", most=2**64 - 1))
        sampler = nav_data.cached("sampler", lambda: Sampler(nav_data.compact))
        if near is not None:
            reach = math.inf if within is None else as_positive(within, "within")
            return sampler.near(rng, count, as_point(near, "near"), reach)
        if within is not None:
            raise ArgumentError("within is a distance from a point. Give that point as near=(x, y).")
        return sampler.anywhere(rng, count)

    def __repr__(self) -> str:
        return f"<Navigator on {self.level.name!r}, radius {self.radius:g}>"

    def __getstate__(self) -> tuple[Any, ...]:
        return self._changes, {}, self.radius, self._agent_type.costs

    def __setstate__(self, state: tuple[Changes, dict[Any, Self], float, Costs]) -> None:
        self._changes, self._family, radius, costs = state
        self._agent_type = AgentType(self._changes, radius, costs)
        self._family.setdefault((radius, costs), self)

    def _relative(self, radius: float, costs: Costs) -> Self:
        if (radius, costs) not in self._family:
            object.__new__(type(self)).__setstate__((self._changes, self._family, radius, costs))
        return self._family[radius, costs]

    @property
    def _revision(self) -> int:
        """Grows with every change to the doors, obstacles or terrain."""
        return self._changes.now.revision

    def _changed_since(self, revision: int) -> Floats | None:
        """Where the ground has changed for this agent: see `LevelState.since`."""
        return self._changes.now.since(revision, self.radius)

    def _expect_changes(self) -> None:
        """Do now the work that the first change would bring."""
        self._agent_type.expect_changes()
        if self._nav_data().weighted:
            shared_dynamic_mesh(self._agent_type)

    def _nav_data(self) -> NavData:
        return self._agent_type.nav_data()

    def _standing_data(self) -> NavData:
        nav_data = self._agent_type.nav_data()
        if nav_data.is_empty:
            raise ArgumentError(f"{self.level.name} has no room anywhere for an agent of radius {self.radius:g}.")
        return nav_data

    def _mesh(self) -> Mesh:
        return self._agent_type.nav_data().mesh

    def _seeing(self) -> Mesh:
        return self._changes.sight().mesh
