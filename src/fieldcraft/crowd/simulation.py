"""This module runs a `Crowd` behind its checks: it writes orders into the tables, and alternates plans with steps."""

import math

import numpy as np

from fieldcraft.core.errors import ArgumentError
from fieldcraft.crowd import orders, placing
from fieldcraft.crowd.links import CrowdLinks
from fieldcraft.crowd.navmeshes import AgentNavmeshes
from fieldcraft.crowd.places import probe
from fieldcraft.crowd.planning.planner import CrowdPlanner
from fieldcraft.crowd.roster import Roster
from fieldcraft.crowd.state import ABSENT, CROSSING, IDLE, MOVING, girth_of, tiebreak_of
from fieldcraft.crowd.steering import advancing, queueing
from fieldcraft.crowd.steering.formations import slots_of
from fieldcraft.jit.decorators import Direct
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.paths.links.state import Kinds
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.geometry import Point, Point3
from fieldcraft.primitives.tables import Floats, Ints, Row, Table

_SUBSTEP_SECONDS = 0.1
_SUBSTEP_GIRTHS = 1.25

_ADVANCE, _BOOK = Direct(advancing.advance), Direct(advancing.book_steps)
_SEND, _BEGIN, _RELEASE = Direct(orders.send_to), Direct(orders.begin_order), Direct(orders.release_followers)
_TEND, _FINISH = Direct(queueing.tend_links), Direct(queueing.finish_crossing)
_FIND_FOOTING, _MOVE = Direct(placing.find_footing), Direct(placing.move_to)


class CrowdSimulation:
    def __init__(self, nav: Navigator, steering: Table, budget: int | None) -> None:
        self.roster, self.navmeshes = Roster(steering), AgentNavmeshes(nav)
        self.links = CrowdLinks(self.roster, self.navmeshes)
        self.planner = CrowdPlanner(self.roster, self.navmeshes, self.links, budget)
        self._clock = 0.0
        self._substep: float | None = None  # worked out again when agents come, go or change speed
        self._unbooked = 0.0  # the length of a step that the game is taking itself
        self._one = np.zeros(1, np.int32)

    def one(self, handle: int) -> Ints:
        """An agent's row as an array, which holds until the next call."""
        self._one[0] = self.roster.row_of(handle)
        return self._one

    def add(self, point: Point3, radius: float, kinds: Kinds, traits: dict[str, float]) -> tuple[int, Row]:
        self._catch_up()
        grounds = len(self.navmeshes.navs)
        ground, point, face = self.navmeshes.place(point, radius, kinds, "The agent's position")
        if ground == grounds:
            self._relink()
        self.planner.make_room()
        handle, agent = self.roster.enrol()
        for x, y in (("x", "y"), ("rest_x", "rest_y"), ("from_x", "from_y")):
            agent[x], agent[y] = point[:2]
        agent["z"], agent["headroom"] = point[2], self.navmeshes.floor.reach
        agent["ground"], agent["face"], agent["state"] = ground, face, IDLE
        agent["radius"], agent["tiebreak"] = radius, tiebreak_of(handle)
        agent["girth"] = girth_of(radius, traits["speed"])
        self.set_traits(agent, traits)
        return handle, agent

    def remove(self, handle: int) -> None:
        row = self.roster.row_of(handle)
        _RELEASE.call(self.roster.state.agents, row, IDLE)
        self.planner.given.forget(row)
        self.roster.dismiss(handle)
        self._substep = None

    def set_traits(self, agent: Row, traits: dict[str, float]) -> None:
        for name, value in traits.items():
            agent[name] = value
        if "speed" in traits:
            agent["girth"], self._substep = girth_of(agent["radius"], traits["speed"]), None

    def begin(self, rows: Ints, state: int, aim: Point3 = (0.0, 0.0, 0.0)) -> None:
        _BEGIN.call(self.roster.state.agents, rows, state, aim)

    def send(self, rows: Ints, target: Point3, reach: float, area: int, area_end: int) -> None:
        _SEND.call(self.roster.state.agents, rows, target, reach, area, area_end)

    def follow(self, rows: Ints, points: Floats) -> None:
        self.begin(rows, MOVING, tuple(points[-1].tolist()))
        self.roster.state.agents["given"][rows] = True
        self.planner.given.begin(int(rows[0]), points)

    def march(self, rows: Ints, goal: Point3, formation: str, spacing: float, facing: Point) -> None:
        """Put agents in a formation, behind a new guide that starts in their midst."""
        self._catch_up()
        self.begin(rows, MOVING, goal)
        self._drop_idle_guides()
        self.roster.guides.append(row := self.roster.take_row())
        self.begin(np.array([row], np.int32), MOVING, goal)
        agents, slots = self.roster.state.agents, spacing * slots_of(formation, len(rows))
        x, y, radii = (agents[name][rows] for name in ("x", "y", "radius"))
        middle = float(x.mean()), float(y.mean())
        largest = agents[rows[np.lexsort([np.hypot(x - middle[0], y - middle[1]), -radii])[0]]]
        start = np.array([largest[["x", "y", "z"]].item()])
        is_clear = probe(self.navmeshes.current[largest["ground"]], start, np.array([(*middle, largest["z"])]))[1][0]

        guide = agents[row]
        guide["state"], guide["is_guide"], guide["separation"], guide["lag"] = ABSENT, True, spacing, -1.0
        guide["x"], guide["y"] = middle if is_clear else (largest["x"], largest["y"])
        (guide["ahead"], guide["aside"]), (guide["facing_x"], guide["facing_y"]) = slots.max(axis=0), facing
        for name in ("ground", "radius", "girth", "speed", "z", "headroom"):
            guide[name] = largest[name]
        agents["guide"][rows], agents["ahead"][rows], agents["aside"][rows] = row, *slots.T
        agents["aim_x"][rows], agents["aim_y"][rows] = x, y  # until the guide has a route
        agents["aim_z"][rows] = agents["z"][rows]

    def move(self, rows: Ints, points: Floats) -> None:
        if not len(rows):
            return
        self._catch_up()
        agents, faces = self.roster.state.agents, np.empty(len(rows), np.int32)
        if _FIND_FOOTING.call(self.navmeshes.meshes, agents, rows, points, faces):
            for k in np.flatnonzero(faces == NONE).tolist():
                agent, (x, y, z) = agents[rows[k]], points[k].tolist()
                if (agent["x"], agent["y"], agent["z"]) != (
                    x,
                    y,
                    z,
                ):  # one that obstacles have buried may stay where it is
                    handle = self.roster.handles[int((self.roster.rows == rows[k]).argmax())]
                    what = f"The position of agent {handle}"
                    points[k], faces[k] = self.navmeshes.place_on(agent["ground"], (x, y, z), what)
        _MOVE.call(agents, rows, points, faces)

    def teleport(self, rows: Ints, point: Point3) -> None:
        agent = self.roster.state.agents[rows[0]]
        if agent["state"] == CROSSING or not self.navmeshes.frame.is_flat:  # `move` would allow a point in the air
            self._catch_up()
            self.navmeshes.place_on(agent["ground"], point, "The position")
        if agent["state"] == CROSSING:
            self.finish_crossing(int(rows[0]))
        self.move(rows, np.array([point]))
        agent["vx"] = agent["vy"] = agent["vz"] = agent["knock_seconds"] = agent["waited"] = 0.0
        agent["from_x"], agent["from_y"], agent["displaced"] = agent["x"], agent["y"], False
        if agent["state"] == IDLE:
            agent["rest_x"], agent["rest_y"] = agent["x"], agent["y"]
        elif agent["state"] == MOVING:
            agent["wants_route"] = agent["routeless"] = True

    def finish_crossing(self, row: int) -> None:
        self._catch_up()
        _FINISH.call(self.roster.state, self.links.tables, row)

    def step(self, dt: float, moves: bool) -> None:
        roster, navmeshes = self.roster, self.navmeshes
        if not roster.handles:
            return
        self._catch_up()
        if navmeshes.has_buried:
            self._step_without_the_buried(dt, moves)
        else:
            self._advance(dt, moves)

    def _advance(self, dt: float, moves: bool) -> None:
        roster, meshes = self.roster, self.navmeshes.meshes
        if self._unbooked:
            _BOOK.call(meshes, roster.state, self._unbooked)
        self._unbooked = 0.0 if moves else dt
        if self._substep is None:
            girths, speeds = (roster.state.agents[name][roster.rows] for name in ("girth", "speed"))
            self._substep = min(_SUBSTEP_SECONDS, _SUBSTEP_GIRTHS * float((girths / speeds).min()))
        steps = math.ceil(dt / self._substep * (1 - 1e-9)) if moves else 1
        self._clock, dt = self._clock + dt, dt / steps
        if len(self.links.tables.rows):
            for later in reversed(range(steps)):
                self._take_steps(dt, 1, later, moves)
                _TEND.call(roster.state, self.links.tables, roster.queue, dt, moves)
        else:
            self._take_steps(dt, steps, 0, moves)
        self.planner.end_step()

    def _take_steps(self, dt: float, steps: int, later: int, moves: bool) -> None:
        """With plans between them. `later` more will follow before the clock's time."""
        roster, meshes, cuts = self.roster, self.navmeshes.meshes, self.links.has_short_cuts
        left = _ADVANCE.call(meshes, roster.state, roster.scratch, roster.outlines, dt, steps, False, moves, cuts)
        while left:
            self.planner.plan(self._clock - (left + later) * dt)
            left = _ADVANCE.call(meshes, roster.state, roster.scratch, roster.outlines, dt, left, True, moves, cuts)

    def _step_without_the_buried(self, dt: float, moves: bool) -> None:
        """An agent with no floor under it, and none to step out on, waits out of the way until there is some."""
        agents = self.roster.state.agents
        buried = self.roster.rows[agents["face"][self.roster.rows] == NONE]
        if any(self.navmeshes.navs[ground]._nav_data().is_empty for ground in set(agents["ground"][buried].tolist())):
            raise ArgumentError("Obstacles and shut doors leave some agents no floor. Remove one or the other.")
        states, agents["state"][buried] = agents["state"][buried], ABSENT
        agents["vx"][buried] = agents["vy"][buried] = agents["wants_spot"][buried] = 0
        try:
            self._advance(dt, moves)
        finally:
            agents["state"][buried] = states

    def _catch_up(self) -> None:
        if self.navmeshes.is_stale:
            self.navmeshes.catch_up(self.roster)
            self._relink()
            self.planner.meshes_changed()

    def _relink(self) -> None:
        if self.links.catch_up():
            self.planner.restart_search()

    def _drop_idle_guides(self) -> None:
        guides = self.roster.state.agents["guide"]
        for row in [row for row in self.roster.guides if not (guides == row).any()]:
            self.roster.guides.remove(row)
            self.roster.free_row(row)
