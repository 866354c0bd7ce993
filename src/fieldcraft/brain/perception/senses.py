"""The senses turn percepts into contacts and triggers on the blackboard.

A percept is something that the host reports: who is in whose view, a hit, a shot, whether an item is there. A new sense
gets a module beside this one, as `hearing` has; docs/architecture.md lists the steps.
"""

import numpy as np
from numpy.typing import NDArray

from fieldcraft.brain.blackboard import (
    BY_HAND,
    NEVER,
    UNGUESSED,
    Blackboard,
    enemy_carrier,
    facing,
    ground_of,
    in_combat,
    latest_noise,
)
from fieldcraft.brain.perception.hearing import note_noise
from fieldcraft.brain.perception.vision import OUT_OF_VIEW, PARTLY, eye_over, in_cone, in_sight
from fieldcraft.brain.vocabulary import (
    ALLY_ELIMINATED,
    COMBAT_ENTERED,
    HEARTBEAT,
    ITEM_CHANGED,
    POINT,
    RESPAWNED,
    SIGHT_CHANGED,
)
from fieldcraft.crowd.state import ABSENT, DRIVEN, IDLE
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import distance, distance_squared, dot, sub, unit
from fieldcraft.primitives.tables import Ints, Row, Table, position
from fieldcraft.tactics.occluders import Occluders, lifted

_SLACK = 1e-9  # so that thirds of a tick add up
_LOOK_TICKS = 4  # a place where nothing has changed is looked at this often


@kernel
def perceive(board: Blackboard, bodies: Table, in_view: NDArray[np.int8]) -> None:
    """`bodies` are the enemies as they truly are, and are read only where `in_view`, [ally, enemy], allows."""
    situation, team = board.situation[0], board.team[0]
    for j in range(len(bodies)):
        seen = False
        for me in range(len(board.allies)):
            spotted = in_view[me, j] != OUT_OF_VIEW
            if situation.spot_time > 0.0:
                spotted = _watch(board, me, j, bodies[j], in_view[me, j])
            if board.sight[me, j] != spotted:
                board.sight[me, j] = spotted
                team.triggers |= SIGHT_CHANGED
            seen |= spotted
        if seen or j == enemy_carrier(board):
            reveal(board.enemies[j], bodies[j], situation.tick, seen)
        elif situation.tick - board.enemies[j].tick == situation.memory:
            board.enemies[j].tick, team.triggers = NEVER, team.triggers | HEARTBEAT
    if situation.tick - latest_noise(board).tick == situation.memory:
        latest_noise(board).tick = NEVER
    if situation.tick % situation.heartbeat == 0:
        team.triggers |= HEARTBEAT


@kernel
def _watch(board: Blackboard, me: int, enemy: int, body: Row, view: int) -> bool:
    """Run one bot's clock for one enemy. Returns whether it has that enemy in view, and has spotted it."""
    bot, situation, clock = board.allies[me], board.situation[0], board.awareness[me, enemy]
    if view == OUT_OF_VIEW:
        board.awareness[me, enemy] = max(0.0, clock - situation.dt)
        return False
    rate = situation.cover_spot_rate if view == PARTLY else 1.0
    if dot(facing(bot), unit(sub(position(body), position(bot)))) < situation.focus_cos:
        rate *= situation.side_spot_rate
    if situation.tick > 0:
        clock = board.awareness[me, enemy] = min(situation.spot_hold, clock + rate * situation.dt)
    spotted: bool = clock + _SLACK >= situation.spot_time
    if not spotted and 0.0 < situation.suspicion_time <= clock + _SLACK:
        note_noise(board, bot, lifted(ground_of(body), body.z), body.face)
    return spotted


@kernel
def reveal(contact: Row, body: Row, tick: int, seen: bool) -> None:
    """Learn where an enemy is now; if it is seen, also how it faces, fares and is armed."""
    if seen:
        contact.facing_x, contact.facing_y = facing(body)
        contact.health, contact.power, contact.reach = body.health, body.power, body.reach
        contact.weapon = body.weapon
    elif contact.tick != tick:
        contact.facing_x = contact.facing_y = 0.0
    if contact.tick != tick:
        before = position(contact) if contact.tick == tick - 1 else position(body)
        contact.step_x, contact.step_y = sub(position(body), before)
    contact.x, contact.y, contact.face, contact.tick = body.x, body.y, body.face, tick
    (contact.stand_x, contact.stand_y), contact.z, contact.crouching = ground_of(body), body.z, body.crouching


@kernel
def give_away(board: Blackboard, contact: Row, shooter: Row, hits: bool) -> None:
    """An enemy has fired. A hit has its own trigger; a miss has none, so the team is told if it is news."""
    tick = board.situation[0].tick
    if not hits and contact.tick < tick - 1:
        board.team[0].triggers |= SIGHT_CHANGED
    reveal(contact, shooter, tick, False)
    contact.next_shot = shooter.next_shot


@kernel
def renew_contact(contact: Row, situation: Row) -> None:
    """An enemy has come into the game, at a place that the team does not know."""
    contact.alive, contact.tick, contact.believed, contact.health = True, NEVER, UNGUESSED, situation.max_health
    contact.weapon, contact.power, contact.reach = 0, 1.0, situation.shoot_range


@kernel
def enter_combat(board: Blackboard, bot: Row) -> None:
    """One of the team has fired, or has been hit."""
    if not in_combat(bot, board.situation[0]):
        board.team[0].triggers |= COMBAT_ENTERED
    bot.last_combat = board.situation[0].tick


@kernel
def take_hit(board: Blackboard, bot: Row) -> None:
    bot.last_hit = board.situation[0].tick
    enter_combat(board, bot)


@kernel
def lose_ally(board: Blackboard, bot: Row, agent: Row) -> None:
    bot.alive, bot.health, bot.deaths, agent.state, agent.leader = False, 0.0, bot.deaths + 1, ABSENT, NONE
    (bot.x, bot.y), bot.crouching = ground_of(bot), False
    bot.z, bot.crossing, agent.link = agent.z if bot.crossing else bot.z, 0, NONE
    board.team[0].triggers |= ALLY_ELIMINATED


@kernel
def regain_ally(board: Blackboard, bot: Row, agent: Row) -> None:
    """A bot has come into the game, at the position that its row holds. It has no rule yet, but keeps a command."""
    bot.alive, bot.at_goal, bot.stuck, bot.gazes = True, False, False, bot.gaze == POINT
    bot.last_combat = bot.last_hit = bot.last_plan = bot.boost_ends = NEVER
    bot.attacker = bot.via = bot.rule = NONE
    agent.x, agent.y, agent.face, agent.state = bot.x, bot.y, bot.face, DRIVEN if bot.control == BY_HAND else IDLE
    agent.vx = agent.vy = agent.waited = agent.gain = agent.force_x = agent.force_y = 0.0
    agent.z, agent.hindered = bot.z, False
    board.team[0].triggers |= RESPAWNED


@kernel
def watch_places(board: Blackboard, stock: Ints, occluders: Occluders) -> None:
    """Note which places the team sees, and correct what it believes of items, each truly there from tick `stock`."""
    situation = board.situation[0]
    for place in range(len(board.places)):
        news, there = board.news[place], stock[place] <= situation.tick
        mistaken = there != (news.ready <= situation.tick)
        due = (situation.tick + place) % _LOOK_TICKS == 0 and place != situation.flag
        if (mistaken or due) and _team_sees(board, occluders, board.places[place]):
            news.seen = situation.tick if due else news.seen
            if mistaken:
                # Nobody saw it taken, so on average half its wait is over.
                news.ready = situation.tick if there else situation.tick + (situation.item_respawn + 1) // 2
                board.team[0].triggers |= ITEM_CHANGED


@kernel
def _team_sees(board: Blackboard, occluders: Occluders, place: Row) -> bool:
    situation, there = board.situation[0], position(place)
    furthest = max(situation.sight_range, situation.pickup_distance)
    for me in range(len(board.allies)):
        bot = board.allies[me]
        if bot.alive and distance_squared(position(bot), there) <= furthest**2:
            apart = distance(position(bot), there)
            at_hand = apart <= max(situation.pickup_distance, 4.0 * situation.radius)
            noticed = at_hand or in_cone(bot, sub(there, position(bot)), apart, situation)
            if noticed and in_sight(occluders, bot, eye_over(occluders, place)):
                return True
    return False
