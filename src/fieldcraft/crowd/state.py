"""A crowd's state is a few record arrays, with one row for each agent."""

import math
from typing import Any, NamedTuple

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.tables import Ints, Row, Table, row_type

# What an agent is doing. ABSENT is a free row, or a dead bot; DRIVEN takes its velocity from the caller; CROSSING is
# on a link, where it neither collides nor steers.
ABSENT, IDLE, MOVING, ARRIVED, DRIVEN, CROSSING = range(6)

NO_FLOCKING, DEFLECT, PARTICLES = range(3)

# How far an agent joins in with its group.
ALONE, IN_POSITION, FULLY = range(3)

ROUTE_WINDOW = 32  # waypoints that a bot holds at a time; a longer route is asked for again when they run out
NEIGHBOURS = 8
CONTACTS_PER_AGENT = 20
MAX_WALLS = 6
STUCK_SECONDS = 3.0

AGENT = row_type(
    # What neighbours read comes first, to share a cache line or two.
    x=np.float64,
    y=np.float64,
    vx=np.float64,
    vy=np.float64,
    radius=np.float64,
    rank=np.float64,  # the lower has the right of way
    way_x=np.float64,  # the direction of the route
    way_y=np.float64,
    priority=np.float32,  # the higher goes first, whatever the rank; NaN leaves it to the rank
    group=np.int32,
    side=np.int32,  # agents of different sides collide, but do not see each other coming
    state=np.int8,
    flocks=np.int8,
    hindered=np.bool_,
    yields=np.bool_,  # has arrived once, or escorts: gives way to everyone who is still travelling
    on_route=np.bool_,  # nothing has moved it off its route
    bumped=np.bool_,  # a wall cut its last step short
    wants_route=np.bool_,
    faithful=np.bool_,  # its route weighs more than the mesh knows of, so it takes no short cuts
    cut_off=np.bool_,  # the route ends as near as it can to a goal that is out of reach
    # This step.
    next_x=np.float64,
    next_y=np.float64,
    want_x=np.float64,  # the preferred velocity
    want_y=np.float64,
    push_x=np.float64,
    push_y=np.float64,
    top_speed=np.float64,  # on the ground ahead
    carrot_x=np.float64,  # where the route alone would take it
    carrot_y=np.float64,
    settles=np.bool_,  # can get no nearer to a goal that others have taken
    carrot_corner=np.int32,
    pushes=np.int32,
    next_face=np.int32,
    face=np.int32,
    # The agent itself.
    speed=np.float64,
    girth=np.float64,  # the length that steering distances scale with: the radius, unless that is tiny
    separation=np.float64,
    force_x=np.float64,  # the flocking force, smoothed
    force_y=np.float64,
    tiebreak=np.float64,  # from 0 to 1, different for each
    ground=np.int32,  # which of the `MeshSet` it walks on
    steps=np.int32,
    # Where it is told to go, and where its route goes.
    aim_x=np.float64,
    aim_y=np.float64,
    goal_x=np.float64,
    goal_y=np.float64,
    aim_face=np.int32,  # NONE: not located yet
    goal_face=np.int32,
    corner=np.int32,  # the waypoint that it is heading for
    corners=np.int32,
    within=np.float64,  # this near the goal is near enough
    remaining=np.float64,
    drift=np.float64,  # how far the goal has moved since the route was planned
    gain=np.float64,  # progress not yet credited
    waited=np.float64,  # seconds since the last progress
    away=np.float64,  # seconds since it was last at rest
    rest_x=np.float64,
    rest_y=np.float64,
    # Heights, which are all 0 on a flat level.
    z=np.float64,  # of its feet
    aim_z=np.float64,  # follows from `aim_face`, if that is known
    goal_z=np.float64,
    headroom=np.float64,  # heights that differ by more than this are on different storeys
    # Links.
    body_x=np.float64,  # where it is while it crosses
    body_y=np.float64,
    body_z=np.float64,
    crossed=np.float64,  # the share of the crossing's time that has passed
    link=np.int32,  # the link that its route ends at, or that it is crossing; or NONE
    resumes=np.int8,  # the state that it lands in
    # Escorting.
    leader=np.int32,
    first_escort=np.int32,
    next_escort=np.int32,
    ring=np.float64,
    bearing_x=np.float64,
    bearing_y=np.float64,
)
WAYPOINT = row_type(x=np.float64, y=np.float64, z=np.float64, beyond=np.float64)  # beyond: the length after it
STEERING = row_type(
    flocking=np.int64,
    avoidance=np.bool_,
    handedness=np.float64,  # 1 or -1: the side on which agents pass each other
    attraction=np.float64,  # the weights are relative to the pull along the path
    repulsion=np.float64,
    alignment=np.float64,
)
HASH_ENTRY = row_type(x=np.float64, y=np.float64, z=np.float64, radius=np.float64, agent=np.int32, cell=np.int32)
NEIGHBOUR = row_type(gap=np.float64, agent=np.int64)
CONTACT = row_type(a=np.int32, b=np.int32)
HALF_PLANE = row_type(nx=np.float64, ny=np.float64, bound=np.float64)  # allows the velocities v with n · v <= bound


class CrowdState(NamedTuple):
    """Everything that lasts from one step to the next."""

    agents: Table
    routes: Table  # [agent, waypoint]
    steering: Table  # one row


class CrowdScratch(NamedTuple):
    entries: Table  # the spatial hash: agents sorted by cell
    starts: Ints  # where each cell's entries begin
    neighbours: Table
    contacts: Table
    changed: Ints  # for each agent, the round of contacts that last changed its step
    listed: Ints
    planes: Table
    stack: Ints


def new_agents(count: int) -> tuple[Table, Table]:
    """Blank rows for `count` agents, and their routes."""
    agents = np.zeros(count, AGENT)
    agents["leader"], agents["link"], agents["tiebreak"] = NONE, NONE, tiebreak_of(np.arange(count))
    return agents, np.zeros((count, ROUTE_WINDOW), WAYPOINT)


def new_scratch(count: int) -> CrowdScratch:
    side = 1 if count <= 32 else 2 ** math.ceil(math.log2(math.sqrt(count)))  # a few agents need no index
    return CrowdScratch(
        np.empty(count, HASH_ENTRY),
        np.empty(side * side + 1, np.int32),
        np.empty(NEIGHBOURS, NEIGHBOUR),
        np.empty(count * CONTACTS_PER_AGENT, CONTACT),
        np.empty(count, np.int32),
        np.empty(count, np.int32),
        np.empty(MAX_WALLS + NEIGHBOURS, HALF_PLANE),
        np.empty(32, np.int32),
    )


def tiebreak_of(number: Any) -> Any:
    """Spreads consecutive numbers, or an array of them, evenly from 0 to 1."""
    return number * 0.7548776662 % 1


def girth_of(radius: float, speed: float) -> float:
    return max(radius, speed * 0.02)


@kernel
def is_afoot(agent: Row) -> bool:
    """Whether it has a body on the ground."""
    return bool(agent.state != ABSENT and agent.state != CROSSING)


@kernel
def same_storey(agent: Row, z: float, other_z: float) -> bool:
    """Whether two heights that are near in plan are on one storey, for a body such as the agent's."""
    return bool(abs(z - other_z) <= agent.headroom)


@kernel
def velocity(agent: Row) -> Point:
    return agent.vx, agent.vy


@kernel
def destination(agent: Row) -> Point:
    """Where this step takes it, as things stand."""
    return agent.next_x, agent.next_y


@kernel
def holds_goal(other: Row, agent: Row) -> bool:
    """Whether `other` has come to rest at a goal that leaves no room for `agent` at its own."""
    if other.state != ARRIVED or not same_storey(agent, agent.goal_z, other.goal_z):
        return False
    apart = distance((other.goal_x, other.goal_y), (agent.goal_x, agent.goal_y))
    return bool(apart < 0.98 * (other.radius + agent.radius))
