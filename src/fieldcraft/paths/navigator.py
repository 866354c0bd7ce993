"""This module holds the `Navigator`, which answers path and spatial queries on one level for one type of agent."""

import math
import reprlib
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from shapely import MultiPolygon, Polygon

from fieldcraft.core.checks import as_index, as_positive
from fieldcraft.core.errors import ArgumentError
from fieldcraft.levels.data import Link
from fieldcraft.levels.level import Level
from fieldcraft.levels.shapes import Shapes
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.places import Location, component_of
from fieldcraft.navmesh.queries import Hit, cast_ray, snapped
from fieldcraft.navmesh.random_points import Sampler
from fieldcraft.paths.changes import Changes
from fieldcraft.paths.checks import Costs, as_costs, as_flag, as_kinds, as_length, as_pairs, as_view
from fieldcraft.paths.field_dstar.plan import Plan
from fieldcraft.paths.field_dstar.planner import shared_dynamic_mesh
from fieldcraft.paths.layers import CostModel, planner_under
from fieldcraft.paths.links.graph import LinkGraph
from fieldcraft.paths.links.handles import links_meant, new_link, open_links
from fieldcraft.paths.links.state import Kinds
from fieldcraft.paths.nav_data import AgentType, NavData
from fieldcraft.paths.planners import planner_for
from fieldcraft.paths.requests import as_options, find_nearest, find_route, find_routes
from fieldcraft.paths.route import Route, Routes
from fieldcraft.paths.spaces.flat import FlatSpace
from fieldcraft.paths.spaces.layered import SceneSpace
from fieldcraft.primitives.tables import Floats, Table
from fieldcraft.scenes.scene import Scene

Place: TypeAlias = Sequence[float] | Floats

_MOST_POINTS = 10**7


class Navigator:
    """Finds the way across a level for one kind of agent. Any number of threads may share one.

    Points and distances are in the level's units. On a scene points have three coordinates, and belong to the storey
    whose ground is within half an agent's height of them.

    Args:
        level: the ground: a `Level` or a `Scene`.
        radius: of the agent's disc, all of which stays off the walls.
        terrain_costs: this agent's own costs, by place in `level.terrain`; `math.inf` keeps it off that ground.
        link_kinds: the kinds of link that it may take. By default, all.
    """

    def __init__(
        self,
        level: Level | Scene,
        radius: float = 0.0,
        *,
        terrain_costs: Mapping[int, float] | None = None,
        link_kinds: Iterable[str] | None = None,
    ) -> None:
        if not isinstance(level, Level | Scene):
            raise ArgumentError(
                f"level must be a Level, not {reprlib.repr(level)}. Read a file with load_level() or load_scene()."
            )
        costs, kinds = as_costs(level, terrain_costs), as_kinds(link_kinds, "link_kinds")
        self.__setstate__((Changes(level), {}, as_length(radius, "radius"), costs, kinds))

    @property
    def level(self) -> Level | Scene:
        """The level as it was given, without later changes to doors, obstacles and terrain."""
        return self._changes.level

    @property
    def radius(self) -> float:
        """The agent's, in the level's units."""
        return self._agent_type.radius

    def with_radius(self, radius: float) -> Self:
        """The Navigator for another radius, which shares this one's doors, obstacles and terrain."""
        return self._relative(as_length(radius, "radius"), self._agent_type.costs, self._kinds)

    def with_costs(self, terrain_costs: Mapping[int, float] | None) -> Self:
        """The Navigator for other `terrain_costs`, which shares this one's doors, obstacles and added terrain."""
        return self._relative(self.radius, as_costs(self.level, terrain_costs), self._kinds)

    def with_links(self, link_kinds: Iterable[str] | None) -> Self:
        """The Navigator for other `link_kinds`, which shares this one's mesh, bake, doors, obstacles and links."""
        return self._relative(self.radius, self._agent_type.costs, as_kinds(link_kinds, "link_kinds"))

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
        nav_data, links, is_plain = self._agent_type.nav_data(), None, self._changes.is_plain
        if not is_plain and (self._agent_type.links.own or self._changes.now.links.added):
            links = self._links(nav_data)
        is_usual = tactics is None and within is max_steps is None and links is None and partial is False
        if is_usual and nav_data.lookup is not None and (snap is False or snap is True):
            is_shortest = planner is None or (type(planner) is str and planner == "shortest")
            if is_shortest and (found := nav_data.lookup.route(start, goal)) is not None:  # its ends needed no snapping
                found._level = nav_data.transient_level
                return found
        point = self._point
        a, b = point(start, "start"), point(goal, "goal")
        if tactics is not None:
            tactical = planner_under(tactics, nav_data, planner)
            route = find_route(nav_data, a, b, as_options(tactical, partial, snap, within, max_steps, links))
            route._find_exposure = tactical.find_exposure
        elif is_usual and snap is False:
            route = planner_for(nav_data, planner).route(a, b, None)
            route = route if is_plain else self._space.finished(nav_data.mesh, route, a)
        else:
            options = as_options(planner_for(nav_data, planner), partial, snap, within, max_steps, links)
            route = find_route(nav_data, a, b, options)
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
        chosen = tactical or planner_for(nav_data, planner)
        options = as_options(chosen, partial, snap, within, max_steps, self._links(nav_data))
        threads = None if threads is None else as_index(threads, "threads", 1, 256)
        routes = find_routes(nav_data, *as_pairs(starts, goals, "goals", self._space.points), options, threads)
        routes._find_exposure = tactical.find_exposure if tactical else None
        routes._level = nav_data.transient_level
        return routes

    def path_to_nearest(
        self, start: Place, goals: ArrayLike, *, planner: str | None = None, snap: bool = False
    ) -> tuple[int | None, Route]:
        """The index of the goal that costs least to reach, or None if there is no way to any, and the route."""
        a, points, nav_data = self._point(start, "start"), self._space.points(goals, "goals"), self._nav_data()
        if as_flag(snap, "snap"):
            a = snapped(nav_data.mesh, a)
            points = np.array([snapped(nav_data.mesh, tuple(p)) for p in points.tolist()]).reshape(points.shape)
        return find_nearest(nav_data, planner_for(nav_data, planner), a, points, self._links(nav_data))

    def plan(self, goal: Place) -> Plan:
        """A Field D* search towards `goal` that is kept, serves any start, and is repaired when things change."""
        return Plan(self._agent_type, goal, self._kinds)

    def reachable(self, start: Place, goal: Place) -> bool:
        """Whether there is a way, found without a search. Over one-way links there may be none back."""
        point, nav_data = self._point, self._agent_type.nav_data()
        here, there = (
            component_of(nav_data.mesh, point(start, "start")),
            component_of(nav_data.mesh, point(goal, "goal")),
        )
        if here == there or self._changes.is_plain:
            return NONE != here == there
        links = self._links(nav_data)
        return links is not None and there in links.reached(here)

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
        """Put a polygon in the way. Returns a handle for `remove`.

        On a scene, give points round its foot, which makes it as tall as an agent, or the corners of a box.
        """
        return self._changes.add_obstacle(shape, stops_sight)

    def add_terrain(self, shape: Shapes, cost: float) -> int:
        """Lay ground of this cost on top of all other. Returns a handle for `remove`."""
        return self._changes.add_terrain(shape, cost)

    def add_link(
        self, start: Place, end: Place, cost: float | None = None, two_way: bool = False, kind: str = "jump"
    ) -> int:
        """Add a way that is not a walk: see `Link`. Returns a handle for `remove` and `set_link`."""
        return self._changes.add_link(new_link(self._space, start, end, cost, two_way, kind))

    def set_link(self, link: int | str | Link, open: bool = True) -> None:
        """Open or shut a link: by its handle, by its name, or as a `Link` of the level or of `links`."""
        self._changes.set_links(links_meant(self._agent_type, link), as_flag(open, "open"))

    @property
    def links(self) -> tuple[Link, ...]:
        """Those that this agent can take now: the level's own, a scene's drops, and the ones added."""
        links = self._links(self._nav_data())
        return () if links is None else open_links(self._space, links.links)

    def remove(self, handle: int) -> None:
        """Take away an obstacle, terrain or a link that was added."""
        self._changes.remove(handle)

    def snap(self, point: Place) -> tuple[float, ...]:
        """The nearest point where the agent can stand: `point` itself, if it can."""
        place: tuple[float, ...] = snapped(self._standing_data().mesh, self._point(point, "point"))
        return place if len(place) == 2 else self._space.outward(place)

    def ground_height(self, point: Place) -> float | None:
        """Of the storey that the point is on, or else of the highest one under it, or None. A flat level's is 0."""
        return self._space.ground_height(self._mesh(), self._point(point, "point"))

    def raycast(self, start: Place, end: Place, *, sight: bool = False) -> Hit | None:
        """Where the agent's centre stops if it walks straight, or with `sight` where a look does; None if neither."""
        space, point = self._space, self._point
        a, b, sight = point(start, "start"), point(end, "end"), as_flag(sight, "sight")
        if type(space) is SceneSpace:
            return space.outward_hit(self._changes.scene_sight().cast(a, b) if sight else cast_ray(self._mesh(), a, b))
        return cast_ray(self._seeing() if sight else self._mesh(), a, b)

    def line_of_sight(self, start: Place, end: Place) -> bool:
        """Whether one point sees the other. Sight crosses pits, and ignores the radius. On a scene, give eyes."""
        return self.raycast(start, end, sight=True) is None

    def lines_of_sight(self, starts: ArrayLike, ends: ArrayLike) -> NDArray[np.bool_]:
        """A `line_of_sight` for each start and end, as an array; a single one of either serves for all."""
        sight = self._changes.scene_sight() if isinstance(self.level, Scene) else self._changes.sight()
        return sight.lines(*as_pairs(starts, ends, "ends", self._space.points))

    def visibility_polygon(
        self, point: Place, *, within: float | None = None, facing: Place | None = None, angle: float | None = None
    ) -> Polygon | MultiPolygon:
        """All that can be seen from `point`, as a Shapely polygon; empty inside a wall.

        Args:
            within: the furthest that the eye sees.
            facing, angle: a view cone: its direction as a vector, and its whole width in degrees. From a point that
                is on a wall and faces it, a cone may be a MultiPolygon of two parts.
        """
        if isinstance(self.level, Scene):
            raise ArgumentError(f"{self.level.name} is a scene, which has no visibility polygons. Use lines_of_sight.")
        eye, reach = self._point(point, "point"), math.inf if within is None else as_length(within, "within")
        heading, width = (0.0, math.tau) if facing is None and angle is None else as_view(facing, angle)
        sight = self._changes.sight()
        return sight.cone(eye, reach, heading, width) if width < math.tau else sight.polygon(eye, reach)

    def nearest_wall(self, point: Place) -> Hit:
        """The nearest edge of anything that stops the agent, radius aside. From inside it the distance is negative."""
        return self._space.nearest_wall(self.with_radius(0.0)._standing_data().mesh, self._point(point, "point"))

    def random_points(
        self, count: int, *, seed: int | None = None, near: Place | None = None, within: float | None = None
    ) -> Floats:
        """A (count, 2) array, or (count, 3) on a scene, of uniformly random points where the agent can stand.

        With `near`, only points that can be reached from there; with `within` too, only that far from it.
        """
        count, nav_data = as_index(count, "count", most=_MOST_POINTS), self._standing_data()
        rng = np.random.default_rng(None if seed is None else as_index(seed, "seed", most=2**64 - 1))
        sampler = nav_data.cached("sampler", lambda: Sampler(nav_data.compact))
        if near is not None:
            reach = math.inf if within is None else as_positive(within, "within")
            centre, links, linked = self._point(near, "near"), self._links(nav_data), np.zeros(0)
            if links is not None:
                linked = links.landings(component_of(nav_data.mesh, snapped(nav_data.mesh, centre)))
            return self._space.outward_all(sampler.near(rng, count, centre, reach, linked, self._space.outward(centre)))
        if within is not None:
            raise ArgumentError("within is a distance from a point. Give that point as near=(x, y).")
        return self._space.outward_all(sampler.anywhere(rng, count))

    def __repr__(self) -> str:
        return f"<Navigator on {self.level.name!r}, radius {self.radius:g}>"

    def __getstate__(self) -> tuple[Any, ...]:
        return self._changes, {}, self.radius, self._agent_type.costs, self._kinds

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._changes: Changes = state[0]
        self._family: dict[tuple[float, Costs, Kinds], Self] = state[1]
        radius, costs, kinds = state[2], state[3], state[4] if len(state) > 4 else None
        self._space: FlatSpace | SceneSpace = self._changes.space
        self._point: Callable[[Any, str], Location] = self._space.point
        self._kinds: Kinds = kinds
        twins = (nav._agent_type for key, nav in list(self._family.items()) if key[:2] == (radius, costs))
        self._agent_type: AgentType = next(twins, None) or AgentType(self._changes, radius, costs)
        self._family.setdefault((radius, costs, kinds), self)

    def _relative(self, radius: float, costs: Costs, kinds: Kinds) -> Self:
        if (radius, costs, kinds) not in self._family:
            object.__new__(type(self)).__setstate__((self._changes, self._family, radius, costs, kinds))
        return self._family[radius, costs, kinds]

    def _links(self, nav_data: NavData) -> LinkGraph | None:
        """None if this agent can take no link now."""
        changes = self._changes.now.links
        graph = nav_data.link_graph(changes, self._kinds) if self._agent_type.links.own or changes.added else None
        return graph if graph and len(graph.links.rows) else None

    def _attached_links(self) -> tuple[tuple[Link, ...], Table]:
        """The open links, with z up, and their rows on `_mesh()`: see `OpenLinks`."""
        return self._nav_data().link_graph(self._changes.now.links, self._kinds).links[1:]

    @property
    def _revision(self) -> int:
        """Grows with every change to the doors, obstacles, terrain or links."""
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
