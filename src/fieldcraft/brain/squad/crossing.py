"""A squad's bot crosses a link as in a match, but the game moves its body, and so says when it has arrived."""

import math

from fieldcraft.brain.blackboard import NEVER
from fieldcraft.brain.squad.tables import SquadState, X, Y, Z
from fieldcraft.crowd.crossing import carry_along, has_reached_link, land, start_crossing
from fieldcraft.crowd.state import CROSSING
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Floats, Table

_PATIENCE_SECONDS = 5.0  # beyond the time that the link should take, after which the bot goes on from where it is
_ARRIVED = 2.0  # girths from the end


@kernel
def take_links(state: SquadState, links: Table, dt: float) -> None:
    """After `move_agents`: start those who have reached their links, and lead the others along."""
    for me in range(len(state.crowd.agents)):
        agent, body = state.crowd.agents[me], state.bodies[me]
        if agent.state == CROSSING:
            body.blocked += dt * carry_along(agent, links[agent.link], dt)
        elif agent.link != NONE and has_reached_link(agent, links[agent.link]):
            start_crossing(agent, agent.link)
            body.blocked = 0.0


@kernel
def follow_crossing(state: SquadState, links: Table, me: int, player: Floats) -> bool:
    """Put a bot where the game has it. Returns whether it is still on its link."""
    bot, agent, body = state.board.allies[me], state.crowd.agents[me], state.bodies[me]
    link, x, y, z = links[agent.link], player[X], player[Y], player[Z]
    left = math.sqrt((link.end_x - x) ** 2 + (link.end_y - y) ** 2 + (link.end_z - z) ** 2)
    gone = math.sqrt((link.x - x) ** 2 + (link.y - y) ** 2 + (link.z - z) ** 2)
    near = _ARRIVED * agent.girth if agent.crossed == 1.0 else 0.5 * agent.girth
    if left <= min(near, gone) or body.blocked > _PATIENCE_SECONDS:
        land(agent, state.crowd.routes[me], link)
        bot.face, bot.last_plan, body.blocked = link.end_face, NEVER, 0.0
        return False
    bot.x, bot.y, bot.z = x, y, z
    return True
