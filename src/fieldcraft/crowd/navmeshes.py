"""A `Crowd` walks on one navmesh for each radius, which is kept up to date with doors and obstacles."""

import math

import numpy as np
import shapely

from fieldcraft.core.errors import ArgumentError
from fieldcraft.crowd.mesh_set import MeshSet, join, mesh_of
from fieldcraft.crowd.routes import adopt_route
from fieldcraft.crowd.state import ARRIVED, MOVING, CrowdScratch, CrowdState
from fieldcraft.crowd.stepping import move_agents, update_goals
from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.paths.navigator import Navigator
from fieldcraft.paths.route import COMPLETE
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats, Ints, Table, position

_EXACT_RADII = 8  # each costs a mesh; further radii keep off the walls by the next of eight sizes an octave


class AgentNavmeshes:
    def __init__(self, nav: Navigator) -> None:
        self._nav = nav
        self._navs: list[Navigator] = []
        self._revision = nav._revision
        self._meshes: MeshSet | None = None
        shapely.prepare(nav.level.walkable)

    def check_on_floor(self, point: Point, what: str) -> None:
        floor, slack = self._nav.level.walkable, 8 * self._nav.level._precision
        if not shapely.intersects_xy(floor, *point) and not floor.dwithin(shapely.Point(point), slack):
            raise ArgumentError(
                f"{what} ({point[0]:g}, {point[1]:g}) is not on the floor. `Navigator.snap` gives the nearest point "
                "that is."
            )

    def place(self, point: Point, radius: float) -> tuple[int, Point]:
        """The ground for an agent of this radius, and `point` moved clear of the walls."""
        self.check_on_floor(point, "The agent's position")
        known = [nav.radius for nav in self._navs]
        if radius not in known and len(known) >= _EXACT_RADII and radius > 0:
            radius = 2.0 ** (math.ceil(8 * math.log2(radius)) / 8)
        nav = self._nav.with_radius(radius)
        clear = None if nav._nav_data().region.is_empty else nav.snap(point)
        if clear is None or math.dist(clear, point) > 2 * radius + 8 * nav.level._precision:
            raise ArgumentError(f"There is no room for an agent of radius {radius:g} at ({point[0]:g}, {point[1]:g}).")
        if radius not in known:
            self._navs.append(nav)
            known.append(radius)
            self._meshes = None
        return known.index(radius), clear

    def meshes_for(self, crowd: CrowdState, relocate: bool) -> MeshSet:
        """The meshes as they are now, with every agent standing on its own."""
        agents = crowd.agents
        changed = self._revision != self._nav._revision
        if changed or self._meshes is None:
            revision, parts = self._nav._revision, [nav._mesh() for nav in self._navs]
            if any(len(parts[ground].weights) == 0 for ground in np.unique(agents["ground"])):
                raise ArgumentError("Obstacles and shut doors leave some agents no floor. Remove one or the other.")
            self._revision, self._meshes, relocate = revision, join(parts), True
        if changed:
            agents["aim_face"] = NONE
            agents["wants_route"] = (agents["state"] == MOVING) | ((agents["state"] == ARRIVED) & agents["cut_off"])
        if relocate and locate_agents(self._meshes, agents):
            for row in np.flatnonzero(agents["face"] == NONE):  # a door has shut on it, or an obstacle landed
                agent = agents[row]
                agent.x, agent.y = self._navs[agent.ground].snap((agent.x, agent.y))
            locate_agents(self._meshes, agents)
        return self._meshes

    def plan(self, crowd: CrowdState) -> None:
        """Give a route to every agent that wants one."""
        agents = crowd.agents
        wanting = np.flatnonzero(agents["wants_route"]).astype(np.int32)
        sizes = agents["ground"][wanting]
        for ground in set(sizes.tolist()):
            rows = wanting[sizes == ground]
            starts = np.column_stack([agents["x"][rows], agents["y"][rows]])
            goals = np.column_stack([agents["aim_x"][rows], agents["aim_y"][rows]])
            routes = self._navs[ground].paths(starts, goals, partial=True, snap=True)
            agents["cut_off"][rows] = routes._codes != COMPLETE
            adopt_routes(crowd, rows, np.array(routes._points), routes._offsets.astype(np.int32))


@entry
def advance(meshes: MeshSet, crowd: CrowdState, scratch: CrowdScratch, dt: float, steps: int, planned: bool) -> int:
    """Take up to `steps` steps, stopping early when an agent wants a route. Returns the steps still to take."""
    for step in range(steps):
        if (step > 0 or not planned) and update_goals(meshes, crowd, dt) > 0:
            return steps - step
        move_agents(meshes, crowd, scratch, dt)
    return 0


@entry
def adopt_routes(crowd: CrowdState, rows: Ints, points: Floats, offsets: Ints) -> None:
    for k in range(len(rows)):
        own = points[offsets[k] : offsets[k + 1]]
        adopt_route(crowd.agents[rows[k]], crowd.routes[rows[k]], own, len(own))


@entry
def locate_agents(meshes: MeshSet, agents: Table) -> int:
    """Find each agent's face. Returns how many have none."""
    lost = 0
    for i in range(len(agents)):
        agents[i].face = locate(mesh_of(meshes, agents[i].ground), position(agents[i]))
        lost += agents[i].face == NONE
    return lost
