"""`Crowd` moves agents through anyone's game, and needs only a Navigator."""

import bisect
import math
import numbers
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from fieldcraft.core.checks import as_point, as_positive
from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.crowd import flocking_defaults, state
from fieldcraft.crowd.navmeshes import AgentNavmeshes, advance
from fieldcraft.crowd.state import ARRIVED, IDLE, MOVING, CrowdState, new_agents, new_scratch
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.tables import Floats, Row, Table

_LONGEST_STEP = 3600.0
_SUBSTEP_SECONDS = 0.1
_SUBSTEP_GIRTHS = 1.25
_SEPARATION_GIRTHS = 4.0


class Crowd:
    """Agents that follow paths, travel in groups, and keep clear of walls and of each other.

    Lengths are in the level's units, and times in seconds.

    Args:
        nav: finds the paths. Its doors, obstacles and terrain costs apply, also when they change.
        flocking: how the members of a group travel together: "particles", "deflect" or "none".
        avoidance: whether agents have bodies. Without it they pass through each other, though never through a wall.
        separation_distance: the distance that the members of a group keep; by default four radii.
        attraction, repulsion, alignment: the weights of "particles", beside a pull of 1 along the path.
    """

    def __init__(
        self,
        nav: Navigator,
        *,
        flocking: str = "particles",
        avoidance: bool = True,
        separation_distance: float | None = None,
        attraction: float = flocking_defaults.ATTRACTION,
        repulsion: float = flocking_defaults.REPULSION,
        alignment: float = flocking_defaults.ALIGNMENT,
    ) -> None:
        if not isinstance(nav, Navigator):
            raise ArgumentError(f"A Crowd needs a Navigator, not a {type(nav).__name__}: Crowd(Navigator(level)).")
        methods = flocking_defaults.METHODS
        if flocking not in methods:
            raise ArgumentError(f"There is no flocking method {flocking!r}. {suggest(str(flocking), methods)}")
        weights = {"attraction": attraction, "repulsion": repulsion, "alignment": alignment}
        row = (
            methods.index(flocking),
            bool(avoidance),
            1,
            *(as_positive(v, k, or_zero=True) for k, v in weights.items()),
        )
        self._steering = np.array([row], state.STEERING)
        self._separation = (
            None if separation_distance is None else as_positive(separation_distance, "separation_distance")
        )
        self._radius = nav.radius
        self._navmeshes = AgentNavmeshes(nav)
        self._handles: list[int] = []
        self._issued = 0
        self._groups: dict[Hashable, int] = {}
        self._table, self._routes = new_agents(16)
        self._scratch: state.CrowdScratch | None = None  # made again, with the substep, when agents come or go
        self._substep = _SUBSTEP_SECONDS
        self._resized()

    def add(
        self, position: Sequence[float], *, speed: float, radius: float | None = None, group: Hashable = None
    ) -> int:
        """Add an agent, and return its handle. One that is placed too near a wall is moved clear of it.

        Args:
            speed: in units a second, on plain ground; terrain divides it by its cost.
            radius: by default the Navigator's. Agents of radius 0 have no bodies.
            group: any label. Agents that share one flock together; with None, the agent travels alone.
        """
        speed = as_positive(speed, "speed")
        radius = self._radius if radius is None else as_positive(radius, "radius", or_zero=True)
        if not isinstance(group, Hashable):
            raise ArgumentError(f"group must be a label such as a string or a number, not a {type(group).__name__}.")
        ground, point = self._navmeshes.place(as_point(position, "position"), radius)

        row = len(self._handles)
        if row == len(self._table):
            table, routes = new_agents(2 * row)
            table[:row], routes[:row] = self._table, self._routes
            self._table, self._routes = table, routes
        self._table[row] = new_agents(1)[0][0]
        agent = self._table[row]
        (agent.x, agent.y), agent.ground, agent.state = point, ground, IDLE
        agent.speed, agent.radius, agent.girth = speed, radius, state.girth_of(radius, speed)
        agent.group, agent.tiebreak = NONE, state.tiebreak_of(self._issued)
        if group is not None:
            agent.group, agent.flocks = self._groups.setdefault(group, len(self._groups)), state.FULLY
            agent.separation = self._separation or _SEPARATION_GIRTHS * agent.girth
        self._handles.append(self._issued)
        self._issued += 1
        self._resized()
        return self._handles[-1]

    def remove(self, agent: int) -> None:
        """Take an agent out. Its handle is never used again, and its escorts stop."""
        row, count = self.index(agent), len(self._handles)
        leaders = self._state.agents["leader"]
        for escort in np.flatnonzero(leaders == row):
            self.stop(self._handles[escort])
        leaders[leaders > row] -= 1
        for table in (self._table, self._routes):
            table[row : count - 1] = table[row + 1 : count]
        del self._handles[row]
        self._resized()

    def set_goal(self, agent: int, goal: Sequence[float], *, within: float = 0.0) -> None:
        """Send an agent to a point, or to `within` that distance of it. For a moving goal, call this every frame."""
        it, point = self._row(agent), as_point(goal, "goal")
        within = as_positive(within, "within", or_zero=True)
        self._navmeshes.check_on_floor(point, "The goal")
        if it.state == IDLE or it.leader != NONE or within != it.within:
            self._set_off(it, NONE, within)
        if (it.aim_x, it.aim_y) != point:
            (it.aim_x, it.aim_y), it.aim_face, it.yields = point, NONE, False

    def escort(self, agent: int, leader: int, *, distance: float | None = None) -> None:
        """Keep an agent beside another. The escorts of one leader ring it, by default at twice their two radii."""
        it, followed = self._row(agent), self._row(leader)
        if agent == leader:
            raise ArgumentError(f"Agent {agent} cannot escort itself.")
        ring = 2 * (it.girth + followed.girth) if distance is None else as_positive(distance, "distance", or_zero=True)
        if it.leader != self.index(leader):
            self._set_off(it, self.index(leader), 0.0)
        it.ring = ring

    def stop(self, agent: int) -> None:
        """Take an agent's goal away. It stands still, but lets others push past."""
        it = self._row(agent)
        it.state, it.leader, it.wants_route, it.hindered = IDLE, NONE, False, False

    def step(self, dt: float) -> None:
        """Move everybody on by `dt` seconds. A long step is taken as several short ones."""
        dt = as_positive(dt, "dt")
        if not 1e-9 <= dt <= _LONGEST_STEP:
            raise ArgumentError(f"dt must be from a nanosecond to {_LONGEST_STEP:g} seconds, not {dt:g}.")
        if not self._handles:
            return
        crowd = self._state
        meshes = self._navmeshes.meshes_for(crowd, relocate=self._scratch is None)
        if self._scratch is None:
            self._scratch = new_scratch(len(crowd.agents))
            self._substep = min(
                _SUBSTEP_SECONDS, _SUBSTEP_GIRTHS * (crowd.agents["girth"] / crowd.agents["speed"]).min()
            )
        steps = math.ceil(dt / self._substep * (1 - 1e-9))
        left = advance(meshes, crowd, self._scratch, dt / steps, steps, False)
        while left:
            self._navmeshes.plan(crowd)
            left = advance(meshes, crowd, self._scratch, dt / steps, left, True)

    @property
    def agents(self) -> tuple[int, ...]:
        """The handles, oldest first. The arrays have a row for each, in this order."""
        return tuple(self._handles)

    def index(self, agent: int) -> int:
        """An agent's row in the arrays. It equals the handle until an older agent is removed."""
        if isinstance(agent, numbers.Integral) and not isinstance(agent, bool):
            row = bisect.bisect_left(self._handles, agent)
            if self._handles[row : row + 1] == [agent]:
                return row
            if 0 <= agent < self._issued:
                raise ArgumentError(f"Agent {agent} has been removed from the crowd.")
        raise ArgumentError(f"{agent!r} is not an agent of this crowd. Use a handle that `Crowd.add` returned.")

    @property
    def positions(self) -> Floats:
        """A new (n, 2) array."""
        return np.column_stack([self._state.agents["x"], self._state.agents["y"]])

    @property
    def velocities(self) -> Floats:
        """A new (n, 2) array, in units a second."""
        return np.column_stack([self._state.agents["vx"], self._state.agents["vy"]])

    @property
    def arrived(self) -> NDArray[np.bool_]:
        """For each agent, whether its status is "arrived"."""
        return np.asarray(_at_rest(self._state.agents) & ~self._state.agents["cut_off"])

    def status(self, agent: int) -> str:
        """What an agent is doing.

        "idle": it has no goal. "moving". "arrived": it rests at its goal, or against those that got there first.
        "stuck": it has got nowhere for 3 s, and goes on trying. "blocked": there is no way to its goal, so it goes as
        near as it can and waits for one.
        """
        it = self._row(agent)
        if it.state == IDLE:
            return "idle"
        if it.cut_off:
            return "blocked"
        return "arrived" if _at_rest(it) else "stuck" if it.waited >= state.STUCK_SECONDS else "moving"

    def __len__(self) -> int:
        return len(self._handles)

    def _row(self, agent: int) -> Row:
        return self._table[self.index(agent)]

    def _set_off(self, it: Row, leader: int, within: float) -> None:
        it.state, it.leader, it.within, it.wants_route = MOVING, leader, within, True
        it.yields = it.cut_off = False
        it.waited = it.bearing_x = it.bearing_y = 0.0

    def _resized(self) -> None:
        count = len(self._handles)
        self._state = CrowdState(self._table[:count], self._routes[:count], self._steering)
        self._scratch = None


def _at_rest(agents: Table) -> NDArray[np.bool_]:
    same_goal = (agents["aim_x"] == agents["goal_x"]) & (agents["aim_y"] == agents["goal_y"])
    return np.asarray((agents["state"] == ARRIVED) & same_goal)
