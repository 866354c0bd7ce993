"""The six behaviours say where a bot goes, which way it faces, and whether it shoots."""

import math

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import ANY_ENEMY, BY_HAND, NEVER, Blackboard, facing
from fieldcraft.brain.decision.targets import goal_of, location_of
from fieldcraft.brain.perception.vision import eye_of, in_cone, in_sight, is_clear
from fieldcraft.brain.vocabulary import ATTACK, CAMP, DEFEND, FLEE, MOVE, SNEAK
from fieldcraft.crowd.crossing import order_state, ordered_state
from fieldcraft.crowd.routes import aim_at
from fieldcraft.crowd.state import ALONE, ARRIVED, DRIVEN, FULLY, IDLE, IN_POSITION, MOVING, velocity
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, cross, dot, left_of, norm, rotate, scale, sub, unit
from fieldcraft.primitives.tables import Row, Table, position, wide
from fieldcraft.tactics.occluders import Occluders
from fieldcraft.tactics.shots import distance_between

SPOTTED, IN_VIEW = 1, 2  # what a host may require of a victim: that the bot has spotted it, and has a clear line now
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
    if ordered_state(agent) == IDLE or ordered_state(agent) == DRIVEN:
        order_state(agent, MOVING)
        agent.wants_route = True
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
    return bool(distance_between(bot, board.enemies[bot.enemy]) <= bot.reach)


@kernel
def wants_to_shoot(board: Blackboard, bot: Row) -> bool:
    if bot.control == BY_HAND:
        return bool(bot.enemy != NONE)
    return bot.opponent != NONE or (bot.behaviour != MOVE and bot.behaviour != SNEAK and in_range(board, bot))


@kernel
def pick_victim(board: Blackboard, me: int, bodies: Table, occluders: Occluders, needs: int) -> int:
    """Of the enemies that a bot is aiming for and can hit: the one that its footwork picked, or else the nearest."""
    bot, situation, best, nearest = board.allies[me], board.situation[0], NONE, math.inf
    for j in range(len(bodies)):
        is_target = bodies[j].alive and (board.sight[me, j] or not needs & SPOTTED)
        if is_target and (bot.enemy == j or bot.enemy <= ANY_ENEMY or bot.opponent != NONE):
            offset, apart = sub(position(bodies[j]), position(bot)), distance_between(bot, bodies[j])
            rank = -1.0 if bot.opponent == j else apart
            if apart > bot.reach or rank > nearest or not in_cone(bot, offset, norm(offset), situation):
                continue
            q = eye_of(occluders, bodies[j])
            # A raster can miss a corner or a thin wall, and no shot may pass through one.
            if not needs & IN_VIEW or (
                in_sight(occluders, bot, q) and (occluders.opaque.size == 0 or is_clear(occluders, bot, q))
            ):
                best, nearest = j, rank
    return best


@kernel
def turn_towards(bot: Row, direction: Point, cosine: float, sine: float) -> None:
    """By no more than the angle that has this cosine and sine. A direction of (0, 0) leaves the bot as it is."""
    wanted = unit(direction)
    if wanted[0] == wanted[1] == 0.0:
        return
    if dot(wanted, facing(bot)) < cosine:
        leftward = cross(facing(bot), wanted)
        sign = bot.spin if abs(leftward) < 1e-9 else 1 if leftward > 0.0 else -1
        wanted = unit(rotate(facing(bot), cosine, sign * sine))
    bot.facing_x, bot.facing_y = wanted


@kernel
def faced_enemy(board: Blackboard, bot: Row, agent: Row) -> int:
    """The enemy that a bot's footwork, gaze or behaviour has it face, or NONE."""
    if bot.control == BY_HAND:
        return NONE
    if bot.opponent != NONE:
        return wide(bot.opponent)
    if bot.has_gaze and bot.gazes:
        is_enemy = bot.gaze == words.THREAT or (
            bot.gaze < words.CARRIER and board.enemies[bot.gaze_subject].tick != NEVER
        )
        return wide(bot.gaze_subject) if is_enemy else NONE
    if bot.enemy == NONE or not board.enemies[bot.enemy].alive or board.enemies[bot.enemy].tick == NEVER:
        return NONE
    behaviour, there = bot.behaviour, agent.state == ARRIVED and bot.via == NONE
    faces = behaviour == DEFEND or (behaviour == CAMP and there) or (behaviour == ATTACK and in_range(board, bot))
    return wide(bot.enemy) if faces else NONE


@kernel
def wanted_facing(board: Blackboard, bot: Row, agent: Row) -> Point:
    """The direction that the bot would face; (0, 0) to stay as it is."""
    if bot.control == BY_HAND:
        return bot.place_x, bot.place_y
    enemy = faced_enemy(board, bot, agent)
    if enemy != NONE:
        return sub(position(board.enemies[enemy]), position(bot))
    if bot.has_gaze and bot.gazes:
        return sub((bot.gaze_x, bot.gaze_y), position(bot))
    behaviour, there = bot.behaviour, agent.state == ARRIVED and bot.via == NONE
    if behaviour == DEFEND:
        return sub(position(bot), position(board.allies[bot.subject]))
    if behaviour == CAMP and there:
        return scale(left_of(facing(bot)), 1.0 * bot.spin)
    motion = velocity(agent)
    if norm(motion) < 0.2 * agent.top_speed:  # a nudge from a neighbour is no motion to turn to
        motion = (0.0, 0.0) if there else (agent.way_x, agent.way_y)
    return scale(motion, -1.0) if behaviour == FLEE else motion
