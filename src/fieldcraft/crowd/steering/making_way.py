"""Agents at rest make way: they step aside for a traveller, and open up a plug for one traveller at a time."""

from fieldcraft.crowd.members import is_waiting, way_of
from fieldcraft.crowd.orca import avoid, is_in_the_way
from fieldcraft.crowd.state import IDLE, MOVING, STUCK_SECONDS, CrowdScratch, CrowdState
from fieldcraft.crowd.steering.goals import is_fellow
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import Point, add, along, capped, cross, dot, left_of, norm, scale, sub, unit
from fieldcraft.primitives.tables import Row, Table, position

_ROOM = 1.2  # in girths: the gap at which one at rest steps aside for one that is held up
_LOOSE = 2.0  # in girths: the gaps to which a plug opens
_PLUG_SECONDS, _TURN_SECONDS = 1.0, 10.0
_FADING = 0.19  # of the urge, with each agent that it passes


@kernel
def step_aside(mesh: Mesh, agents: Table, agent: Row, neighbours: Table, count: int) -> tuple[bool, Point]:
    """For one that is at its place or going back there: whether a traveller is passing, and the way out of its path."""
    here, is_passed = position(agent), False
    for k in range(count):
        other, gap = agents[neighbours[k].agent], neighbours[k].gap
        if gap > 2.0 * _ROOM * agent.girth:
            break
        if (
            other.state != MOVING
            or is_waiting(other)
            or 0.0 < other.urge < 1.0
            or (agent.placed and other.placed and is_fellow(agent, other))
        ):
            continue
        offset, bodies = sub(here, position(other)), agent.radius + other.radius
        ahead, leftward = dot(way_of(other), offset), cross(way_of(other), offset)
        if not -0.5 * bodies < ahead < other.remaining - other.within + bodies:
            continue
        is_passed |= other.waited < STUCK_SECONDS and abs(leftward) < 2.0 * bodies
        is_held_up = other.hindered
        if is_held_up and gap < _ROOM * agent.girth and ahead > 0.0 and abs(leftward) < 1.05 * bodies:
            aside = scale(left_of(way_of(other)), 1.0 if leftward >= -1e-6 * bodies else -1.0)
            is_walled = not raycast(mesh, agent.face, here, along(here, aside, 0.9 * bodies - abs(leftward))).clear
            return True, scale(aside, (-0.5 if is_walled and abs(leftward) < 0.3 * bodies else 0.5) * agent.top_speed)
    return is_passed, (0.0, 0.0)


@kernel
def take_turns(agents: Table, agent: Row, neighbours: Table, count: int, dt: float) -> Point:
    """Where several must get through a plug of agents at rest, pressing together would lock it. So they take turns.

    Word of whose turn it is spreads from agent to agent, and all others spread out. Returns their velocity for that.
    """
    urge, favoured, away, is_plugged = 0.0, -1.0, (0.0, 0.0), False
    room = _LOOSE * agent.girth
    for k in range(count):
        other, gap = agents[neighbours[k].agent], neighbours[k].gap
        if gap > 2.0 * room or other.holding or (agent.placed and other.placed and is_fellow(agent, other)):
            continue
        offset = sub(position(other), position(agent))
        if other.urge > _FADING and (other.favoured, other.urge) > (favoured, urge):
            urge, favoured = other.urge, other.favoured
        if gap < room and other.urge > 0.0:
            away = along(away, unit(offset), (gap / room - 1.0) * (1.0 if other.urge > agent.urge else 0.3))
        is_parked = other.state == IDLE or other.yields
        is_plugged |= is_parked and gap < agent.girth and dot(way_of(agent), offset) > 0.0
    if agent.state != MOVING or agent.leader != NONE or favoured > agent.tiebreak:
        agent.turn = 0.0
    elif agent.turn <= 0.0 and urge == 0.0 and is_plugged and agent.waited > _PLUG_SECONDS:
        agent.turn = _TURN_SECONDS
    agent.turn -= dt * (3.0 if agent.waited > STUCK_SECONDS else 1.0)
    if agent.turn > 0.0:
        agent.urge, agent.favoured, agent.hindered = 1.0, agent.tiebreak, True
    else:
        agent.urge, agent.favoured = max(0.0, urge - _FADING), favoured
    return scale(capped(away, 0.5), agent.top_speed if agent.urge > 0.0 else 0.0)


@kernel
def make_way(mesh: Mesh, crowd: CrowdState, agent: Row, scratch: CrowdScratch, count: int, dt: float) -> Point:
    """The velocity of one at rest. It steps out of the path of one that it holds up, and if idle goes back later."""
    is_passed, want = step_aside(mesh, crowd.agents, agent, scratch.neighbours, count)
    want = capped(add(want, take_turns(crowd.agents, agent, scratch.neighbours, count, dt)), agent.top_speed)
    if (is_passed or agent.urge > 0.0) and agent.state == IDLE:
        agent.displaced, agent.away = True, 0.0
    elif agent.displaced:
        back = sub((agent.rest_x, agent.rest_y), position(agent))
        agent.away, agent.remaining = agent.away + dt, norm(back)
        agent.displaced = norm(back) > 0.01 * agent.girth and agent.away < STUCK_SECONDS
        want = capped(scale(back, 1.0 / dt), 0.5 * agent.top_speed)
    if norm(want) > 0.0 or (not agent.placed and is_in_the_way(crowd.agents, agent, scratch.neighbours, count)):
        return avoid(mesh, crowd, agent, scratch, count, want, dt)
    return want
