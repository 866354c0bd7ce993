"""This is a squad's frame: on the frames that a tick falls in it senses, decides and steps, and on all it steers.

The brain's tick is a match's, whatever the frame rate, so that a team behaves alike in every game.
"""

import math

from fieldcraft.brain.behaviour.behaviours import (
    IN_VIEW,
    SPOTTED,
    faced_enemy,
    pick_victim,
    turn_towards,
    wanted_facing,
    wants_to_shoot,
)
from fieldcraft.brain.behaviour.movement import follow_bodies, plan_routes, set_goals
from fieldcraft.brain.blackboard import NEVER, Blackboard, facing, is_known, latest_noise, ticks_in
from fieldcraft.brain.context import MapData
from fieldcraft.brain.decision.thinking import think
from fieldcraft.brain.event_log import SHOT, log_event, record_bot
from fieldcraft.brain.link_map import has_links
from fieldcraft.brain.perception.belief import update_belief
from fieldcraft.brain.perception.hearing import hear, log_noises
from fieldcraft.brain.perception.senses import (
    enter_combat,
    give_away,
    lose_ally,
    perceive,
    regain_ally,
    renew_contact,
    take_hit,
    watch_places,
)
from fieldcraft.brain.perception.vision import OUT_OF_VIEW, can_touch, look
from fieldcraft.brain.squad.crossing import follow_crossing, take_links
from fieldcraft.brain.squad.spot_repair import footing
from fieldcraft.brain.squad.tables import (
    ACT,
    AWARENESS,
    CROUCHES,
    CROUCHING,
    FACE_X,
    FACE_Y,
    FACING_X,
    FACING_Y,
    HAS_LOST,
    HAS_SPOTTED,
    HEALTH_LEFT,
    LINK_ROW,
    REACH,
    RELOAD,
    RULE_NUMBER,
    SENSE,
    STEER,
    STRENGTH,
    SUSPICIOUS,
    VICTIM,
    VX,
    VY,
    VZ,
    WEAPON,
    Percepts,
    SquadContext,
    SquadState,
    X,
    Y,
    Z,
)
from fieldcraft.crowd.crossing import body_position
from fieldcraft.crowd.mesh_set import MeshSet
from fieldcraft.crowd.state import CROSSING, velocity
from fieldcraft.crowd.stepping import move_agents, update_goals
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.heights import height_at
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import along, capped, distance, dot, norm, scale, sub
from fieldcraft.primitives.tables import Floats, Row, Table, point, position
from fieldcraft.tactics.occluders import Occluders

_LOST_SECONDS, _CALM_SECONDS = 1.5, 4.0  # without a sight of an enemy; without a noise
_HEADWAY = 0.15  # of a step, below which the game has held a bot back


@entry
def run_frame(state: SquadState, context: SquadContext, percepts: Percepts, stages: int) -> int:
    """Returns how many alerts it wrote."""
    alerts = 0
    if stages & SENSE:
        _place_bots(state, context.map_data, percepts.players)
        _sense(state, context, percepts)
        alerts = _raise_alerts(state)
    if stages & ACT:
        _think(state, context)
    if stages & ACT and stages & STEER:
        _step(state, context, percepts)
    if stages & STEER:
        for me in range(len(state.board.allies)):
            _steer(state, context.map_data.sight, percepts, me, stages & ACT != 0)
    return alerts


@kernel
def _read_player(body: Row, player: Floats, situation: Row) -> None:
    """All but its position."""
    if not math.isnan(player[FACING_X]):
        body.facing_x, body.facing_y = player[FACING_X], player[FACING_Y]
    body.crouching = player[CROUCHING] > 0.0
    body.health, weapon = player[HEALTH_LEFT] * situation.max_health, int(player[WEAPON])
    for k in range(situation.weapons):
        body.rounds[k] = body.owns[k] = k == weapon
    body.weapon, body.power = weapon, situation.weapon_power[weapon] * player[STRENGTH]
    body.reach = situation.weapon_range[weapon] if math.isnan(player[REACH]) else player[REACH]
    if not math.isnan(player[RELOAD]):
        body.next_shot = situation.tick + 1.0 + player[RELOAD] / situation.dt - 1e-9


@kernel
def _place_bots(state: SquadState, map_data: MapData, players: Floats) -> None:
    board, situation = state.board, state.board.situation[0]
    for me in range(len(board.allies)):
        bot, agent, body = board.allies[me], state.crowd.agents[me], state.bodies[me]
        if players[me, HEALTH_LEFT] == 0.0:
            if bot.alive:
                lose_ally(board, bot, agent)
            continue
        is_on_link = (
            bot.alive and agent.state == CROSSING and follow_crossing(state, map_data.links.links, me, players[me])
        )
        if not is_on_link:
            (bot.x, bot.y), bot.face = footing(map_data.walking, bot.face, point(players, me), players[me, Z])
            bot.z, bot.crossing = height_at(map_data.walking, bot.face, position(bot)), 0
        if not bot.alive:
            regain_ally(board, bot, agent)
            bot.health = body.blocked = 0.0
        if players[me, HEALTH_LEFT] * situation.max_health < bot.health:
            take_hit(board, bot)
            bot.attacker = NONE
        _read_player(bot, players[me], situation)
        if is_on_link:
            continue
        step, made = scale(velocity(agent), situation.dt), sub(position(bot), position(body))
        body.blocked = body.blocked + situation.dt if dot(made, step) < _HEADWAY * dot(step, step) else 0.0
        agent.on_route &= distance(position(bot), position(agent)) <= 1e-6 * situation.radius
        body.x, body.y = agent.x, agent.y = position(bot)
        agent.z, agent.face = bot.z, bot.face
        if situation.hill and situation.flag != NONE:
            bot.in_zone = can_touch(map_data.sight, bot, board.places[situation.flag], situation.zone_radius)


@kernel
def _sense(state: SquadState, context: SquadContext, percepts: Percepts) -> None:
    board, enemies, map_data, log = state.board, state.enemies, context.map_data, state.log
    situation, bots = board.situation[0], len(board.allies)
    log.cursor[0].used, log.cursor[0].tick = 0, situation.tick
    for j in range(len(enemies)):
        _place_enemy(board, j, enemies[j], map_data.walking, percepts.players[bots + j])
        for me in range(bots):
            if not percepts.has_sightings:
                state.in_view[me, j] = look(board.allies[me], enemies[j], situation, map_data.sight)[0]
            elif not (board.allies[me].alive and enemies[j].alive):
                state.in_view[me, j] = OUT_OF_VIEW
    for me in range(bots):
        _assume_shot(state, map_data.sight, percepts, me)
    for k in range(len(percepts.hits)):
        _note_hit(state, int(percepts.hits[k, 0]), int(percepts.hits[k, 1]))
    for k in range(len(percepts.noises)):
        p, face = footing(map_data.walking, NONE, point(percepts.noises, k), percepts.noises[k, 2])
        hear(board, map_data, context.scratch, p, face, percepts.noises[k, 3])
    perceive(board, enemies, state.in_view)
    for j in range(len(enemies)):
        if is_known(board.enemies[j], situation):
            board.enemies[j].stand_x, board.enemies[j].stand_y = enemies[j].place_x, enemies[j].place_y
    noise = latest_noise(board)
    if noise.tick == situation.tick:  # a glimpse may be of someone where no bot can stand
        (noise.x, noise.y), noise.face = footing(map_data.walking, noise.face, position(noise), noise.z)
    watch_places(board, state.stock, map_data.sight)
    if board.guesses.size > 0:
        update_belief(board, map_data, log)
    if log.cursor[0].recording:
        log_noises(board, log)
        for k in range(len(state.frames)):
            known = k < bots or is_known(board.enemies[k - bots], situation)
            record_bot(state.frames[k], board.allies[k] if k < bots else enemies[k - bots], known, situation.tick)


@kernel
def _place_enemy(board: Blackboard, j: int, enemy: Row, walking: Mesh, player: Floats) -> None:
    """Its row is alive only while the game says where it is. Its place is the nearest that a bot can stand on."""
    contact, is_alive = board.enemies[j], player[HEALTH_LEFT] > 0.0
    if is_alive and not contact.alive:
        renew_contact(contact, board.situation[0])
    contact.alive, enemy.alive, enemy.health = is_alive, is_alive and not math.isnan(player[X]), 0.0
    if enemy.alive:
        enemy.x, enemy.y, enemy.z = player[X], player[Y], player[Z]
        (enemy.place_x, enemy.place_y), enemy.face = footing(walking, enemy.face, position(enemy), enemy.z)
        enemy.facing_x = enemy.facing_y = 0.0
        _read_player(enemy, player, board.situation[0])


@kernel
def _assume_shot(state: SquadState, occluders: Occluders, percepts: Percepts, me: int) -> None:
    """Unless the game says when a bot reloads, it is taken to fire just when it would in a match."""
    board, bot, situation = state.board, state.board.allies[me], state.board.situation[0]
    if not math.isnan(percepts.players[me, RELOAD]):
        if bot.alive and percepts.players[me, RELOAD] > 0.0:
            enter_combat(board, bot)
    elif bot.alive and situation.tick >= bot.next_shot and wants_to_shoot(board, bot):
        needs = SPOTTED if percepts.has_sightings else SPOTTED * (situation.spot_time > 0.0) | IN_VIEW
        if pick_victim(board, me, state.enemies, occluders, needs) != NONE:
            bot.next_shot = situation.tick + max(1.0, situation.shot_interval) - 1e-9
            enter_combat(board, bot)


@kernel
def _note_hit(state: SquadState, me: int, enemy: int) -> None:
    """A shot gives the shooter away, as in a match."""
    board = state.board
    is_placed = enemy != NONE and state.enemies[enemy].alive
    if me != NONE and board.allies[me].alive:
        take_hit(board, board.allies[me])
        board.allies[me].attacker = enemy if is_placed else NONE
        if is_placed and state.log.cursor[0].recording and 2 * state.log.cursor[0].used < len(state.log.events):
            log_event(state.log, SHOT, len(board.allies) + enemy, state.enemies[enemy], me, 1.0)
    if is_placed:
        give_away(board, board.enemies[enemy], state.enemies[enemy], me != NONE)


@kernel
def _raise_alerts(state: SquadState) -> int:
    board, situation, count = state.board, state.board.situation[0], 0
    for me in range(len(board.allies)):
        bot, body, is_busy = board.allies[me], state.bodies[me], False
        for j in range(len(board.enemies)):
            if board.sight[me, j]:
                if state.tracked[me, j] == NEVER:
                    count = _alert(state.alerts, count, HAS_SPOTTED, me, j)
                state.tracked[me, j] = situation.tick
            elif not (bot.alive and board.enemies[j].alive):
                state.tracked[me, j] = NEVER
            elif situation.tick - state.tracked[me, j] == ticks_in(_LOST_SECONDS, situation):
                count, state.tracked[me, j] = _alert(state.alerts, count, HAS_LOST, me, j), NEVER
            is_busy |= state.tracked[me, j] != NEVER
        if bot.last_heard == situation.tick:
            if not is_busy and situation.tick - body.wondered > ticks_in(_CALM_SECONDS, situation):
                count = _alert(state.alerts, count, SUSPICIOUS, me, NONE)
            body.wondered = situation.tick
    return count


@kernel
def _alert(alerts: Table, count: int, kind: int, me: int, enemy: int) -> int:
    alerts[count].kind, alerts[count].bot, alerts[count].enemy = kind, me, enemy
    return count + 1


@kernel
def _think(state: SquadState, context: SquadContext) -> None:
    board = state.board
    state.log.cursor[0].tick = board.situation[0].tick + 1
    if board.team[0].triggers != 0:
        think(board, context.rule_set, context.map_data, context.scratch, state.log)
    board.situation[0].tick += 1


@kernel
def _step(state: SquadState, context: SquadContext, percepts: Percepts) -> None:
    """A frame that is longer than a tick is one long step, so that a bot does not overshoot a corner or its goal."""
    board, crowd, map_data, log = state.board, state.crowd, context.map_data, state.log
    situation, meshes = board.situation[0], MeshSet(map_data.walking, context.spans, 0)
    dt = max(situation.dt, percepts.dt)
    set_goals(board, crowd.agents, map_data, context.scratch)
    update_goals(meshes, crowd, dt)
    walking, sight, _, graph, samples, ways, cheapest, links = map_data
    guided = MapData(walking, sight, context.guides, graph, samples, ways, cheapest, links)
    plan_routes(board, crowd.agents, crowd.routes, context.rule_set.tactical, guided, context.scratch, log)
    move_agents(meshes, crowd, context.crowd, dt)
    for me in range(len(board.allies)):
        crowd.agents[me].waited = max(crowd.agents[me].waited, state.bodies[me].blocked)
        state.intents[me, CROUCHES] = board.allies[me].crouching
    if has_links(links):
        take_links(state, links.links, dt)
    follow_bodies(board, crowd.agents, links.links)


@kernel
def _steer(state: SquadState, occluders: Occluders, percepts: Percepts, me: int, is_tick: bool) -> None:
    """Go on with the tick's step, and turn and aim from where the game has everybody now."""
    board, intent, player = state.board, state.intents[me], percepts.players[me]
    bot, agent, situation, here = (
        board.allies[me],
        state.crowd.agents[me],
        board.situation[0],
        point(percepts.players, me),
    )
    if not math.isnan(player[FACING_X]):
        bot.facing_x, bot.facing_y = player[FACING_X], player[FACING_Y]
    (x, y, z), is_on_link = body_position(agent), agent.state == CROSSING
    moves = is_on_link or dot(velocity(agent), velocity(agent)) > 0.0
    if is_tick and moves:  # which also leads it out of a wall
        rate, limit = 1.0 / max(situation.dt, percepts.dt), max(norm(velocity(agent)), agent.top_speed)
        intent[VX], intent[VY] = capped(scale(sub((x, y), here), rate), math.inf if is_on_link else limit)
        intent[VZ] = (z - player[Z]) * rate
    intent[VICTIM], intent[RULE_NUMBER], intent[AWARENESS] = NONE, bot.rule if bot.alive else NONE, 0.0
    acts = bot.alive and player[HEALTH_LEFT] > 0.0
    intent[LINK_ROW] = agent.link if acts and is_on_link else NONE
    if not (acts and moves):
        intent[VX] = intent[VY] = intent[VZ] = 0.0
    if acts:
        bot.x, bot.y = here
        _watch_enemies(state, occluders, percepts, me)
        enemy = faced_enemy(board, bot, agent)
        bot.x, bot.y = along(here, (intent[VX], intent[VY]), percepts.dt)
        if enemy != NONE and state.enemies[enemy].alive:
            turn_towards(bot, sub(position(state.enemies[enemy]), position(bot)), percepts.turn[0], percepts.turn[1])
        else:
            turn_towards(bot, wanted_facing(board, bot, agent), percepts.turn[0], percepts.turn[1])
        bot.x, bot.y = here
        if wants_to_shoot(board, bot):
            intent[VICTIM] = pick_victim(board, me, state.enemies, occluders, SPOTTED)
        bot.x, bot.y = x, y
    intent[FACE_X], intent[FACE_Y] = facing(bot)


@kernel
def _watch_enemies(state: SquadState, occluders: Occluders, percepts: Percepts, me: int) -> None:
    """Bring the enemies' rows up to this frame, and leave alive those that the bot has spotted and has in view."""
    board, situation, bot = state.board, state.board.situation[0], state.board.allies[me]
    for j in range(len(state.enemies)):
        enemy, player = state.enemies[j], percepts.players[len(board.allies) + j]
        enemy.alive = board.sight[me, j] and player[HEALTH_LEFT] > 0.0 and not math.isnan(player[X])
        if enemy.alive:
            enemy.x, enemy.y, enemy.z = player[X], player[Y], player[Z]
            view = state.in_view[me, j] if percepts.has_sightings else look(bot, enemy, situation, occluders)[0]
            enemy.alive = view != OUT_OF_VIEW
        aware = 1.0 if board.sight[me, j] else board.awareness[me, j] / max(situation.spot_time, 1e-9)
        state.intents[me, AWARENESS] = max(state.intents[me, AWARENESS], min(1.0, aware))
