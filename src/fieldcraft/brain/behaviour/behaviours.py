"""The six behaviours say where a bot goes, which way it faces, and whether it shoots."""

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import BY_HAND, NEVER, Blackboard, facing
from fieldcraft.brain.decision.targets import goal_of, location_of
from fieldcraft.brain.vocabulary import ATTACK, CAMP, DEFEND, FLEE, MOVE, SNEAK
from fieldcraft.crowd.routes import aim_at
from fieldcraft.crowd.state import ALONE, ARRIVED, DRIVEN, FULLY, IDLE, IN_POSITION, MOVING, velocity
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, cross, distance, dot, left_of, norm, rotate, scale, sub, unit
from fieldcraft.primitives.tables import Row, position, wide

_ARMS_LENGTH = 3.0  # radii: where a bot that goes to another stops


@kernel
def set_goal(board: Blackboard, me: int, agent: Row) -> None:
    """Tell a bot's agent in the crowd where its order takes it."""
    bot, situation = board.allies[me], board.situation[0]
    behaviour, leader = bot.behaviour, NONE
    agent.flocks = FULLY if behaviour == MOVE else IN_POSITION if behaviour in (ATTACK, DEFEND) else ALONE
    within = _ARMS_LENGTH * situation.radius if bot.target < words.FLAG and behaviour != DEFEND else 0.0
    if behaviour == CAMP and bot.target != words.POSITION:  # a step from a picked position, its cover is gone
        within = max(within, situation.camp_distance)

    if behaviour == DEFEND and bot.via == NONE:
        leader, agent.ring = board.team[0].first + bot.subject, situation.escort_ring
    else:
        (goal, face), within = next_stop(board, me), within if bot.via == NONE else 0.0
        if agent.state == ARRIVED and within < agent.within:
            agent.state = MOVING
        aim_at(agent, goal, face)
    if leader != agent.leader:
        agent.leader, agent.bearing_x, agent.bearing_y = leader, 0.0, 0.0
    if agent.state == IDLE or agent.state == DRIVEN:
        agent.state, agent.wants_route = MOVING, True
    agent.within = within


@kernel
def next_stop(board: Blackboard, me: int) -> tuple[Point, int]:
    """The item that a bot takes in on its way, if there is one, or else its goal."""
    via = wide(board.allies[me].via)
    return goal_of(board, me) if via == NONE else location_of(board, words.ITEM, via)


@kernel
def in_range(board: Blackboard, bot: Row) -> bool:
    """Whether the bot has a target enemy, which it takes to be within range."""
    if bot.enemy < 0 or not board.enemies[bot.enemy].alive or board.enemies[bot.enemy].tick == NEVER:
        return False
    return bool(distance(position(bot), position(board.enemies[bot.enemy])) <= bot.reach)


@kernel
def wants_to_shoot(board: Blackboard, bot: Row) -> bool:
    if bot.control == BY_HAND:
        return bool(bot.enemy != NONE)
    return bot.opponent != NONE or (bot.behaviour != MOVE and bot.behaviour != SNEAK and in_range(board, bot))


@kernel
def turn_bot(board: Blackboard, me: int, agent: Row) -> None:
    """Turn a bot towards what its behaviour faces, as far as one tick allows."""
    bot, situation = board.allies[me], board.situation[0]
    wanted = unit(_wanted_facing(board, bot, agent))
    if wanted[0] == wanted[1] == 0.0:
        return
    if dot(wanted, facing(bot)) < situation.turn_cos:
        leftward = cross(facing(bot), wanted)
        sign = bot.spin if abs(leftward) < 1e-9 else 1 if leftward > 0.0 else -1
        wanted = unit(rotate(facing(bot), situation.turn_cos, sign * situation.turn_sin))
    bot.facing_x, bot.facing_y = wanted


@kernel
def _wanted_facing(board: Blackboard, bot: Row, agent: Row) -> Point:
    """The direction that the bot would face; (0, 0) to stay as it is."""
    if bot.control == BY_HAND:
        return bot.place_x, bot.place_y
    if bot.opponent != NONE:
        return sub(position(board.enemies[bot.opponent]), position(bot))
    if bot.has_gaze and bot.gazes:
        return sub((bot.gaze_x, bot.gaze_y), position(bot))
    behaviour, there = bot.behaviour, agent.state == ARRIVED and bot.via == NONE
    motion = velocity(agent)
    if norm(motion) < 0.2 * agent.top_speed:  # a nudge from a neighbour is no motion to turn to
        motion = (0.0, 0.0) if there else (agent.way_x, agent.way_y)
    has_enemy = bot.enemy != NONE and board.enemies[bot.enemy].alive and board.enemies[bot.enemy].tick != NEVER
    if has_enemy and (
        behaviour == DEFEND or (behaviour == CAMP and there) or (behaviour == ATTACK and in_range(board, bot))
    ):
        return sub(position(board.enemies[bot.enemy]), position(bot))
    if behaviour == DEFEND:
        return sub(position(bot), position(board.allies[bot.subject]))
    if behaviour == CAMP and there:
        return scale(left_of(facing(bot)), 1.0 * bot.spin)
    return scale(motion, -1.0) if behaviour == FLEE else motion
