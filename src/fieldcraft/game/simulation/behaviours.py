"""The six behaviours: where a bot goes, which way it faces, and whether it shoots. They read only its view."""

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import BY_HAND, NEVER, View
from fieldcraft.brain.decision.places import pick_place
from fieldcraft.brain.decision.targets import whereabouts
from fieldcraft.brain.vocabulary import ATTACK, CAMP, DEFEND, FLEE, MOVE, SNEAK
from fieldcraft.crowd.routes import aim_at
from fieldcraft.crowd.state import ALONE, ARRIVED, DRIVEN, FULLY, IDLE, IN_POSITION, MOVING, velocity
from fieldcraft.game.simulation.state import facing
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, cross, distance, dot, left_of, norm, rotate, scale, sub, unit
from fieldcraft.primitives.tables import Row, position, wide

_ARMS_LENGTH = 3.0  # radii: where a bot that goes to another stops


@kernel
def direct(view: View, me: int, agent: Row) -> None:
    """Tell a bot's body where its order takes it."""
    bot, situation = view.allies[me], view.situation[0]
    behaviour, leader = bot.behaviour, NONE
    agent.flocks = FULLY if behaviour == MOVE else IN_POSITION if behaviour in (ATTACK, DEFEND) else ALONE
    within = _ARMS_LENGTH * situation.radius if bot.target < words.FLAG and behaviour != DEFEND else 0.0
    if behaviour == CAMP and bot.target != words.POSITION:  # a step from a picked position, its cover is gone
        within = max(within, situation.camp_distance)

    if behaviour == DEFEND and bot.via == NONE:
        leader, agent.ring = view.side * situation.team_size + bot.subject, situation.escort_ring
    else:
        (goal, face), within = next_stop(view, me), within if bot.via == NONE else 0.0
        if agent.state == ARRIVED and within < agent.within:
            agent.state = MOVING
        aim_at(agent, goal, face)
    if leader != agent.leader:
        agent.leader, agent.bearing_x, agent.bearing_y = leader, 0.0, 0.0
    if agent.state == IDLE or agent.state == DRIVEN:
        agent.state, agent.wants_route = MOVING, True
    agent.within = within


@kernel
def next_stop(view: View, me: int) -> tuple[Point, int]:
    """The item that a bot takes in on its way, if there is one, or else its goal."""
    via = wide(view.allies[me].via)
    return goal_of(view, me) if via == NONE else whereabouts(view, words.ITEM, via)


@kernel
def goal_of(view: View, me: int) -> tuple[Point, int]:
    """Where a bot's order takes it, as its team sees things now."""
    bot = view.allies[me]
    if bot.target < words.HERE:
        subject = pick_place(view, me, bot.target) if bot.subject == NONE else wide(bot.subject)
        if subject != NONE:
            return whereabouts(view, bot.target, subject)
    return (bot.place_x, bot.place_y), wide(bot.place_face)


@kernel
def in_range(view: View, bot: Row) -> bool:
    """Whether the bot has a target enemy, which it takes to be within range."""
    if bot.enemy < 0 or not view.enemies[bot.enemy].alive or view.enemies[bot.enemy].tick == NEVER:
        return False
    return bool(distance(position(bot), position(view.enemies[bot.enemy])) <= bot.reach)


@kernel
def wants_to_shoot(view: View, bot: Row) -> bool:
    if bot.control == BY_HAND:
        return bool(bot.enemy != NONE)
    return bot.mark != NONE or (bot.behaviour != MOVE and bot.behaviour != SNEAK and in_range(view, bot))


@kernel
def turn(view: View, me: int, agent: Row) -> None:
    """Turn a bot towards what its behaviour faces, as far as one tick allows."""
    bot, situation = view.allies[me], view.situation[0]
    wanted = unit(_gaze(view, bot, agent))
    if wanted[0] == wanted[1] == 0.0:
        return
    if dot(wanted, facing(bot)) < situation.turn_cos:
        leftward = cross(facing(bot), wanted)
        sign = bot.spin if abs(leftward) < 1e-9 else 1 if leftward > 0.0 else -1
        wanted = unit(rotate(facing(bot), situation.turn_cos, sign * situation.turn_sin))
    bot.facing_x, bot.facing_y = wanted


@kernel
def _gaze(view: View, bot: Row, agent: Row) -> Point:
    """The direction that the bot would face; (0, 0) to stay as it is."""
    if bot.control == BY_HAND:
        return bot.place_x, bot.place_y
    if bot.mark != NONE:
        return sub(position(view.enemies[bot.mark]), position(bot))
    behaviour, there = bot.behaviour, agent.state == ARRIVED and bot.via == NONE
    motion = velocity(agent)
    if norm(motion) < 0.2 * agent.top_speed:  # a nudge from a neighbour is no motion to turn to
        motion = (0.0, 0.0) if there else (agent.way_x, agent.way_y)
    has_enemy = bot.enemy != NONE and view.enemies[bot.enemy].alive and view.enemies[bot.enemy].tick != NEVER
    if has_enemy and (
        behaviour == DEFEND or (behaviour == CAMP and there) or (behaviour == ATTACK and in_range(view, bot))
    ):
        return sub(position(view.enemies[bot.enemy]), position(bot))
    if behaviour == DEFEND:
        return sub(position(bot), position(view.allies[bot.subject]))
    if behaviour == CAMP and there:
        return scale(left_of(facing(bot)), 1.0 * bot.spin)
    return scale(motion, -1.0) if behaviour == FLEE else motion
