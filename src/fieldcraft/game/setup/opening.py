"""The tables of a match before its first tick."""

import functools
import math
import random
from dataclasses import replace

import numpy as np

from fieldcraft.brain import blackboard as knowledge
from fieldcraft.brain.blackboard import FIGHTING, FLAG_HOME, NEVER, TICK_SECONDS
from fieldcraft.brain.decision.queries import ANSWER
from fieldcraft.brain.vocabulary import CAMP, HERE, PHASE_CHANGED
from fieldcraft.crowd import flocking_defaults
from fieldcraft.crowd.state import IDLE, ROUTE_WINDOW, STEERING, CrowdState, girth_of, new_agents
from fieldcraft.game.settings import Settings
from fieldcraft.game.setup.arena import Arena
from fieldcraft.game.simulation.state import EVENT, EVENTS_PER_BOT, LEDGER, SIDE, World
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.rng import seeded
from fieldcraft.primitives.tables import Table
from fieldcraft.tactics.positioning.query import TERM_COUNT

_ESCORT_RING = 5.0  # radii
_LENGTHS = (
    "speed",
    "sight_range",
    "shoot_range",
    "pickup_distance",
    "return_distance",
    "camp_distance",
    "flag_move_distance",
)


def new_world(arena: Arena, settings: Settings, scale: float, queries: int, record: bool) -> tuple[World, CrowdState]:
    """`queries` is the most position queries that a team has."""
    count = 2 * settings.team_size
    lots = random.Random(settings.seed)  # only .random() is used: that alone is promised to stay the same
    dealt = [
        sorted(range(len(team)), key=lambda _: lots.random())[: settings.team_size] for team in arena.markers.spawns
    ]
    spawns = np.take_along_axis(arena.spawns, np.array(dealt), axis=1).ravel()

    bots = np.zeros(count, knowledge.BOT)
    bots["x"] = bots["place_x"] = spawns["stand_x"]
    bots["y"] = bots["place_y"] = spawns["stand_y"]
    bots["face"] = bots["place_face"] = spawns["face"]
    dx, dy = arena.places[FLAG_HOME].x - bots["x"], arena.places[FLAG_HOME].y - bots["y"]
    dx[(dx == 0) & (dy == 0)] = 1
    length = np.sqrt(dx * dx + dy * dy)
    bots["facing_x"], bots["facing_y"] = dx / length, dy / length
    bots["chance"] = [lots.random() for _ in range(count)]
    bots["spin"] = [1 if lots.random() < 0.5 else -1 for _ in range(count)]
    bots["health"], bots["alive"], bots["behaviour"], bots["target"] = settings.max_health, True, CAMP, HERE
    bots["last_combat"] = bots["last_hit"] = bots["last_plan"] = bots["boost_ends"] = NEVER
    bots["attacker"] = bots["subject"] = bots["enemy"] = bots["rule"] = bots["via"] = bots["mark"] = NONE

    contacts = np.zeros(count, knowledge.CONTACT)
    contacts["tick"], contacts["alive"], contacts["health"] = NEVER, True, settings.max_health
    bots["power"] = contacts["power"] = 1.0
    bots["reach"] = contacts["reach"] = settings.shoot_range * scale
    answers, ledger = np.zeros((count, queries), ANSWER), np.zeros(1, LEDGER)
    answers["tick"], ledger["recording"] = NEVER, record
    # A recording is emptied when it is half full, so half must hold the busiest tick.
    events = (EVENTS_PER_BOT + record * (ROUTE_WINDOW + TERM_COUNT)) * count + len(arena.items)
    world = World(
        bots,
        contacts,
        np.zeros((count, settings.team_size), np.bool_),
        arena.places.copy(),
        np.zeros(len(arena.places), np.int32),
        np.zeros((2, len(arena.places)), knowledge.NEWS),
        np.zeros((2, settings.team_size), knowledge.CONTACT),
        answers,
        arena.walks,
        _situation(replace(settings, seed=0), scale, len(arena.items)).copy(),
        ledger,
        np.array([(PHASE_CHANGED, False)] * 2, SIDE),
        np.empty(events * (4 if record else 1), EVENT),
        seeded(int(lots.random() * 2**53)),
    )
    return world, _flock(bots, settings, scale, 1 if lots.random() < 0.5 else -1)


def _ticks(seconds: float) -> int:
    return math.ceil(round(seconds / TICK_SECONDS, 6))


@functools.lru_cache(maxsize=16)
def _situation(settings: Settings, scale: float, items: int) -> Table:
    situation = np.zeros(1, knowledge.SITUATION)
    row, turn = situation[0], math.radians(min(180.0, settings.turn_rate * TICK_SECONDS))
    for name in _LENGTHS:
        row[name] = getattr(settings, name) * scale
    for name in ("team_size", "max_health", "min_damage", "max_damage", "kill_limit"):
        row[name] = getattr(settings, name)
    for name in ("regen_delay", "heartbeat", "time_limit", "respawn_delay", "item_respawn"):
        row[name] = _ticks(getattr(settings, name))
    row.carrier, row.scale, row.radius = NONE, scale, settings.bot_radius * scale
    row["items"], row.deathmatch = items, settings.mode == "deathmatch"
    row.phase = FIGHTING if row.deathmatch else knowledge.AT_START
    row.carrier_speed = settings.carrier_speed * row.speed
    # Rounded, because maths libraries differ in the last bit.
    row.turn_cos, row.turn_sin = round(math.cos(turn), 12), round(math.sin(turn), 12)
    row.view_cos = round(math.cos(math.radians(settings.view_angle / 2)), 12)
    row.shot_interval = round(settings.shot_interval / TICK_SECONDS, 6)
    row.regen_rate = settings.regen_rate * TICK_SECONDS
    row.escort_ring = _ESCORT_RING * row.radius if settings.avoidance else 0.0
    return situation


def _flock(bots: Table, settings: Settings, scale: float, handedness: int) -> CrowdState:
    agents, routes = new_agents(len(bots))
    for name in ("x", "y", "face"):
        agents[name] = bots[name]
    agents["side"] = agents["group"] = np.arange(len(bots)) // settings.team_size
    agents["state"], agents["radius"] = IDLE, settings.bot_radius * scale
    agents["girth"] = girth_of(settings.bot_radius, settings.speed) * scale
    agents["separation"] = settings.separation_distance * scale
    method = flocking_defaults.METHODS.index(settings.flocking)
    steering = (method, settings.avoidance, handedness, settings.attraction, settings.repulsion, settings.alignment)
    return CrowdState(agents, routes, np.array([steering], STEERING))
