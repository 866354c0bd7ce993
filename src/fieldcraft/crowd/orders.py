"""These entry points write orders into agents' rows, which from Python would cost a microsecond for each column."""

import math

from fieldcraft.crowd.crossing import order_state, ordered_state
from fieldcraft.crowd.members import aim_at_place, route_changed
from fieldcraft.crowd.state import ARRIVED, MOVING
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Ints, Row, Table, position


@entry
def send_to(agents: Table, rows: Ints, target: Point3, reach: float, area: int, area_end: int) -> None:
    """For an agent that has such an order already, only the target moves."""
    for i in rows:
        agent, state = agents[i], ordered_state(agents[i])
        is_free = state in (MOVING, ARRIVED) and agent.leader == NONE and agent.guide == NONE
        if not is_free or agent.given or agent.reach != reach or agent.area != area or agent.area_end != area_end:
            _begin(agent, MOVING, target)
            agent.reach = agent.within = reach
            agent.area, agent.area_end = area, area_end
        agent.target_x, agent.target_y, agent.target_z = target


@entry
def begin_order(agents: Table, rows: Ints, state: int, aim: Point3) -> None:
    """Drop whatever these agents were told before."""
    for i in rows:
        _begin(agents[i], state, aim)


@entry
def release_followers(agents: Table, row: int, state: int) -> None:
    """Put the escorts of this row in `state`."""
    for i in range(len(agents)):
        if agents[i].leader == row:
            _begin(agents[i], state, (agents[i].x, agents[i].y, agents[i].z))
        if agents[i].partner == row:
            agents[i].partner = NONE


@kernel
def _begin(agent: Row, state: int, place: Point3) -> None:
    aim = place[0], place[1]
    route_changed(agent)
    aim_at_place(agent, aim, place[2], NONE)
    order_state(agent, state)
    agent.leader = agent.guide = agent.partner = NONE
    agent.target_z = agent.known_z = agent.anchor_z = place[2]
    agent.target_x, agent.target_y = agent.known_x, agent.known_y = agent.anchor_x, agent.anchor_y = aim
    agent.goal_x = agent.goal_y = math.nan  # it holds nobody's goal
    agent.rest_x, agent.rest_y = position(agent)
    agent.wants_route = agent.routeless = state == MOVING
    agent.yields = agent.cut_off = agent.hindered = agent.holding = agent.displaced = agent.given = False
    agent.stranded = agent.placed = agent.shut_out = agent.wants_spot = agent.wants_detour = agent.wants_bypass = False
    agent.waited = agent.bearing_x = agent.bearing_y = agent.within = agent.reach = agent.depth = agent.remaining = 0.0
    agent.area = agent.area_end = 0
    agent.until_spot = agent.until_detour = agent.oncoming = agent.retreat = agent.turn = agent.urge = 0.0
    agent.pace, agent.until_other_link = 1.0, 0.0
