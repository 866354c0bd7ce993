"""`Crowd` moves agents through anyone's game, and needs only a Navigator."""

import copy
import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fieldcraft.core.checks import as_index, as_positive
from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.crowd import flocking_defaults, state
from fieldcraft.crowd.arguments import as_area, as_capacity, as_label, as_traits, as_waypoints, is_area
from fieldcraft.crowd.simulation import CrowdSimulation
from fieldcraft.crowd.state import ARRIVED, CROSSING, DRIVEN, IDLE, MOVING
from fieldcraft.crowd.steering.formations import FORMATIONS
from fieldcraft.levels.data import Link
from fieldcraft.levels.shapes import Shapes
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.paths.checks import as_flag, as_kinds, as_length
from fieldcraft.paths.navigator import Navigator
from fieldcraft.paths.route import Route
from fieldcraft.primitives.tables import Floats, Ints, Table

_LONGEST_STEP = 3600.0
_SEPARATION_GIRTHS = 4.0
_MOST_LAYERS = 64
_ALONG_X = (1.0, 0.0)  # in any frame


class Crowd:
    """Agents that follow paths, travel in groups, and keep clear of walls and of each other.

    Lengths are in the level's units, and times in seconds. On a scene, points, velocities and directions have three
    coordinates in the scene's frame, and an agent's position is that of its feet.

    Args:
        nav: finds the paths. Its doors, obstacles, links and terrain costs apply, also when they change.
        flocking: how the members of a group travel together: "particles", "deflect" or "none".
        avoidance: whether agents have bodies. Without it they pass through each other, though never through a wall.
        separation_distance: the distance that the members of a group keep; by default four radii.
        attraction, repulsion, alignment: the weights of "particles", beside a pull of 1 along the path.
        budget: the steps of search that one step of the crowd may spend; by default 24 an agent, and at least 16,000.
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
        budget: int | None = None,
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
        self._separation = (
            None if separation_distance is None else as_positive(separation_distance, "separation_distance")
        )
        budget = None if budget is None else as_index(budget, "budget", least=1)
        self._nav, self._sim = nav, CrowdSimulation(nav, np.array([row], state.STEERING), budget)
        self._roster, self._frame = self._sim.roster, self._sim.navmeshes.frame
        self._groups: dict[Hashable, int] = {}
        self._layers: dict[int, tuple[int, int]] = {}  # for a group, its own bit and those that it ignores

    def add(
        self,
        position: Sequence[float],
        *,
        speed: float,
        radius: float | None = None,
        group: Hashable = None,
        acceleration: float = math.inf,
        turn_rate: float = math.inf,
        priority: int = 0,
        facing: Sequence[float] = _ALONG_X,
        link_kinds: Iterable[str] | None = None,
    ) -> int:
        """Add an agent, and return its handle. One that is placed too near a wall is moved clear of it.

        Args:
            speed: in units a second, on plain ground; terrain divides it by its cost.
            radius: by default the Navigator's. Agents of radius 0 have no bodies.
            group: any label. Agents that share one flock together; with None, the agent travels alone.
            acceleration: the most that its velocity changes in a second.
            turn_rate: the most that it turns, in degrees a second.
            priority: of two that are moving, the lower gives way.
            facing: the direction that it has to turn from; by default, along x.
            link_kinds: the kinds of link that it may take; by default the Navigator's.
        """
        heading = None if facing is _ALONG_X else self._direction(facing)
        traits = as_traits(as_positive(speed, "speed"), acceleration, turn_rate, priority, heading)
        radius = self._nav.radius if radius is None else as_positive(radius, "radius", or_zero=True)
        group, kinds = as_label(group), as_kinds(link_kinds, "link_kinds")
        handle, agent = self._sim.add(self._frame.point(position, "position"), radius, kinds, traits)
        if group is not None:
            agent["group"], agent["flocks"] = self._groups.setdefault(group, len(self._groups)), state.FULLY
            agent["separation"] = self._separation or _SEPARATION_GIRTHS * agent["girth"]
            agent["layer"], agent["ignores"] = self._layers.get(self._groups[group], (0, 0))
        return handle

    def remove(self, agent: int) -> None:
        """Take an agent out. Its handle is never used again, and its escorts stop."""
        self._sim.remove(agent)

    def configure(
        self,
        agent: int,
        *,
        speed: float | None = None,
        acceleration: float | None = None,
        turn_rate: float | None = None,
        priority: int | None = None,
        facing: Sequence[float] | None = None,
    ) -> None:
        """Change some of what `add` was told. The agent keeps its order, and `math.inf` lifts a limit."""
        it = self._roster.agent(agent)
        self._sim.set_traits(it, as_traits(speed, acceleration, turn_rate, priority, self._direction(facing)))

    def configure_links(self, kind: str, *, capacity: float | None = None, animated: bool | None = None) -> None:
        """Say how agents cross the links of one kind, also those that are added later.

        Args:
            capacity: how many may be on one link at once. At first it is `math.inf`, and they follow in single file.
            animated: whether the game moves them. An agent then stays in `crossings` until `finish_crossing`.
        """
        if not isinstance(kind, str):
            raise ArgumentError(f"kind must be a kind of link, such as 'lift', not {kind!r}.")
        capacity = None if capacity is None else as_capacity(capacity)
        self._sim.links.configure(kind, capacity, None if animated is None else as_flag(animated, "animated"))

    def ignore(self, group: Hashable, other: Hashable, ignore: bool = True) -> None:
        """Let the agents of two groups, or of one group named twice, pass through each other; or no longer."""
        labels, ignore = (as_label(group), as_label(other)), as_flag(ignore, "ignore")
        if group is None or other is None:
            raise ArgumentError("None is no group. Give the agents a label, as in add(..., group='air').")
        new = {label for label in labels if self._groups.get(label) not in self._layers}
        if len(self._layers) + len(new) > _MOST_LAYERS:
            raise ArgumentError(f"At most {_MOST_LAYERS} groups of a crowd can be named in `ignore`.")
        a, b = (self._groups.setdefault(label, len(self._groups)) for label in labels)
        for each in (a, b):
            self._layers.setdefault(each, (1 << len(self._layers), 0))
        agents = self._roster.state.agents
        for own, theirs in ((a, b), (b, a)):
            (bit, mask), members = self._layers[own], agents["group"] == own
            mask = mask | self._layers[theirs][0] if ignore else mask & ~self._layers[theirs][0]
            self._layers[own] = agents["layer"][members], agents["ignores"][members] = bit, mask

    def set_goal(self, agent: int, goal: Sequence[float] | Shapes, *, within: float = 0.0) -> None:
        """Send an agent to a point or into a polygon, or to `within` that distance of it.

        For a moving goal, call this every frame. Agents with one goal share a search, and fill the ground round it.
        """
        self._send(self._sim.one(agent), goal, within)

    def send(
        self,
        agents: Iterable[int],
        goal: Sequence[float] | Shapes,
        *,
        within: float = 0.0,
        formation: str | None = None,
        spacing: float | None = None,
        facing: Sequence[float] | None = None,
    ) -> None:
        """Give many agents one goal, as `set_goal` does, or march them to a point in formation.

        Args:
            formation: "line", "column", "box" or "wedge". It keeps the pace of its slowest, narrows for a gap, and
                ends centred on the goal. A member whose place there has no room takes the nearest free ground.
            spacing: between the centres of its members; by default three times the largest radius.
            facing: its direction at the goal; by default, that in which it came.
        """
        if not np.iterable(agents):
            raise ArgumentError(f"agents must be a list of handles, not {agents!r}. `set_goal` takes a single one.")
        rows = np.array(list(dict.fromkeys(map(self._roster.row_of, agents))), np.int32)
        if formation is None:
            if spacing is not None or facing is not None:
                raise ArgumentError("spacing and facing belong to a formation. Name one, as in formation='box'.")
            return self._send(rows, goal, within)
        if not isinstance(formation, str) or formation not in FORMATIONS:
            raise ArgumentError(f"There is no formation {formation!r}. {suggest(str(formation), FORMATIONS)}")
        if is_area(goal) or as_length(within, "within"):
            raise ArgumentError("A formation goes to a point, not into an area or to `within` a range.")
        point, direction = self._frame.point(goal, "goal"), self._direction(facing) or (0.0, 0.0)
        point = self._sim.navmeshes.on_floor(point, "The goal")
        girth, radius = (self._roster.state.agents[name][rows].max(initial=0.0) for name in ("girth", "radius"))
        spacing = 3.0 * girth if spacing is None else as_length(as_positive(spacing, "spacing"), "spacing")
        if spacing < 2.0 * radius:
            raise ArgumentError(f"spacing must be at least {2 * radius:g}, the widest member's width, not {spacing:g}.")
        return self._sim.march(rows, point, formation, spacing, direction) if len(rows) else None

    def follow(self, agent: int, route: Route | ArrayLike) -> None:
        """Send an agent along a `Route` or through a list of points, with no short cuts.

        It finds its own way to the first point, and round whatever bars a leg. A leg between a link's ends crosses it.
        """
        row, points = self._sim.one(agent), as_waypoints(route, self._frame)
        self._sim.navmeshes.check_all_on_floor(points, "Point {} of the route")
        self._sim.follow(row, points)

    def escort(self, agent: int, leader: int, *, distance: float | None = None) -> None:
        """Keep an agent beside another. The escorts of one leader ring it, by default at twice their two radii."""
        it, followed = self._roster.agent(agent), self._roster.agent(leader)
        if agent == leader:
            raise ArgumentError(f"Agent {agent} cannot escort itself.")
        ring = 2 * (it.girth + followed.girth) if distance is None else as_positive(distance, "distance", or_zero=True)
        if it["leader"] != self._roster.row_of(leader):
            self._sim.begin(self._sim.one(agent), MOVING, it[["x", "y", "z"]].item())
        it["leader"], it["ring"] = self._roster.row_of(leader), ring

    def stop(self, agent: int) -> None:
        """Take an agent's goal away. It stands still, but lets others push past."""
        self._sim.begin(self._sim.one(agent), IDLE)

    def hold(self, agent: int) -> None:
        """Make an agent stand its ground until its next order. Nobody can push it, and others walk round it."""
        self.stop(agent)
        self._roster.agent(agent)["holding"] = True

    def set_velocity(self, agent: int, velocity: Sequence[float]) -> None:
        """Drive an agent at this velocity until its next order. It slides along walls, and terrain slows it."""
        self._sim.begin(self._sim.one(agent), DRIVEN, (*self._frame.vector(velocity, "velocity"), 0.0))

    def knock_back(self, agent: int, velocity: Sequence[float], *, seconds: float = 0.25) -> None:
        """Throw an agent at a velocity that falls evenly to nothing. Walls and bodies stop it. It keeps its order."""
        it, (x, y) = self._roster.agent(agent), self._frame.vector(velocity, "velocity")
        seconds = as_positive(seconds, "seconds")
        if it["knock_seconds"] > 0.0:
            x, y, seconds = x + it["knock_x"], y + it["knock_y"], max(seconds, it["knock_seconds"])
        it["knock_x"], it["knock_y"], it["knock_seconds"] = x, y, seconds

    def set_position(self, agent: int, position: Sequence[float]) -> None:
        """Say where the game's own physics has put an agent. It keeps its velocity and its order.

        On a scene, a point in the air stands for the ground under it, if the agent could have walked there.
        """
        self._sim.move(self._sim.one(agent), np.array([self._frame.point(position, "position")]))

    def set_positions(self, positions: ArrayLike) -> None:
        """`set_position` for everybody, from an array like `positions`. If one is refused, nobody is moved."""
        points = self._frame.points(positions, "positions")
        if len(points) != len(self):
            raise ArgumentError(f"positions must have a row for each of the {len(self)} agents, not {len(points)}.")
        self._sim.move(self._roster.rows, points)

    def teleport(self, agent: int, position: Sequence[float]) -> None:
        """Put an agent elsewhere, at rest. It goes on to its goal from there."""
        self._sim.teleport(self._sim.one(agent), self._frame.point(position, "position"))

    def finish_crossing(self, agent: int) -> None:
        """Put an agent that is on a link at its far end. It goes on to its goal from there."""
        if self._roster.agent(agent)["state"] != CROSSING:
            raise ArgumentError(f"Agent {agent} is not crossing a link. `crossings` has those that are.")
        self._sim.finish_crossing(self._roster.row_of(agent))

    def step(self, dt: float) -> None:
        """Move everybody on by `dt` seconds. A long step is taken as several short ones."""
        self._sim.step(_as_dt(dt), moves=True)

    def steer(self, dt: float) -> Floats:
        """The velocities that the agents wish to have for the next `dt` seconds, as an array like `velocities`.

        It moves nobody. Call it in place of `step`, move the bodies yourself, and report back with `set_positions`.
        Every link is then the game's to animate: see `crossings`.
        """
        self._sim.step(_as_dt(dt), moves=False)
        return self.velocities

    @property
    def agents(self) -> tuple[int, ...]:
        """The handles, oldest first. The arrays have a row for each, in this order."""
        return tuple(self._roster.handles)

    def index(self, agent: int) -> int:
        """An agent's row in the arrays. It equals the handle until an older agent is removed."""
        return self._roster.index(agent)

    @property
    def positions(self) -> Floats:
        """A new (n, 2) array, or (n, 3) on a scene."""
        axes = self._frame.axes
        points = self._roster.columns(*"xyz"[:axes])
        if len(self._sim.links.tables.rows):
            is_crossing = self._roster.columns("state") == CROSSING
            np.copyto(points, self._roster.columns(*("body_x", "body_y", "body_z")[:axes]), where=is_crossing)
        return self._frame.outward(points)

    @property
    def velocities(self) -> Floats:
        """A new array like `positions`, in units a second."""
        return self._frame.outward(self._roster.columns(*("vx", "vy", "vz")[: self._frame.axes]))

    @property
    def facings(self) -> Floats:
        """A new array like `positions`, of level unit vectors: the way that each agent last steered."""
        plan = self._roster.columns("facing_x", "facing_y")
        return self._frame.outward(plan if self._frame.is_flat else np.pad(plan, ((0, 0), (0, 1))))

    @property
    def crossings(self) -> dict[int, Link]:
        """For each agent that is on a link now, that link, with the `start` and `end` that the agent goes between."""
        agents, rows = self._roster.state.agents, self._roster.rows
        found = np.flatnonzero(agents["state"][rows] == CROSSING).tolist()
        return {self._roster.handles[k]: self._sim.links.as_taken(agents["link"][rows[k]]) for k in found}

    @property
    def arrived(self) -> NDArray[np.bool_]:
        """For each agent, whether its status is "arrived"."""
        agents = self._roster.state.agents
        return np.asarray(_at_rest(agents) & ~_is_blocked(agents))[self._roster.rows]

    def status(self, agent: int) -> str:
        """What an agent is doing.

        "idle": it has no goal. "holding". "moving". "arrived": it rests at its goal, or in its place in the group
        round it. "stuck": it has got nowhere for 3 s, and goes on trying. "blocked": there is no way to its goal, or
        no room in its range or area, so it goes as near as it can and waits. "queueing": it waits for its turn at a
        link. "crossing": it is on one.
        """
        it = self._roster.agent(agent)
        if it["state"] == CROSSING or it["queued"]:
            return "crossing" if it["state"] == CROSSING else "queueing"
        if it["state"] == IDLE:
            return "holding" if it["holding"] else "idle"
        if _is_blocked(it):
            return "blocked"
        return "arrived" if _at_rest(it) else "stuck" if it["waited"] >= state.STUCK_SECONDS else "moving"

    def __len__(self) -> int:
        return len(self._roster.handles)

    def __copy__(self) -> Self:
        """A crowd of its own on the same Navigator."""
        shared = [self._nav, *self._sim.navmeshes.navs, *self._sim.navmeshes.current]
        return copy.deepcopy(self, {id(each): each for each in shared})

    def _direction(self, facing: Sequence[float] | None) -> tuple[float, float] | None:
        return None if facing is None else self._frame.direction(facing, "facing")

    def _send(self, rows: Ints, goal: Sequence[float] | Shapes, within: float) -> None:
        within = within if type(within) is float and within == 0.0 else as_positive(within, "within", or_zero=True)
        if is_area(goal):
            margin = 0.25 * self._roster.state.agents["girth"][rows].min(initial=math.inf)
            sides, point = as_area(goal, self._frame, self._sim.navmeshes.floor, within, margin if len(rows) else 0.0)
            self._sim.send(rows, point, 0.0, *self._roster.add_outline(sides))
        else:
            point = self._sim.navmeshes.on_floor(self._frame.point(goal, "goal"), "The goal")
            self._sim.send(rows, point, within, 0, 0)


def _as_dt(dt: float) -> float:
    if type(dt) is not float or not 1e-9 <= dt <= _LONGEST_STEP:
        dt = as_positive(dt, "dt")
        if not 1e-9 <= dt <= _LONGEST_STEP:
            raise ArgumentError(f"dt must be from a nanosecond to {_LONGEST_STEP:g} seconds, not {dt:g}.")
    return dt


def _at_rest(agents: Table) -> NDArray[np.bool_]:
    same_goal = (agents["target_x"] == agents["known_x"]) & (agents["target_y"] == agents["known_y"])
    same_goal &= agents["target_z"] == agents["known_z"]
    same_aim = (agents["aim_x"] == agents["goal_x"]) & (agents["aim_y"] == agents["goal_y"])
    return np.asarray((agents["state"] == ARRIVED) & same_goal & same_aim & (agents["guide"] == NONE))


def _is_blocked(agents: Table) -> NDArray[np.bool_]:
    return np.asarray(agents["cut_off"] | agents["shut_out"] | agents["stranded"] | (agents["face"] == NONE))
