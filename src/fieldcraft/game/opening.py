"""The tables of a match before its first tick."""

import math
import random

import numpy as np

from fieldcraft.core.rng import seeded
from fieldcraft.core.tables import Table
from fieldcraft.crowd import flocking_defaults
from fieldcraft.crowd.state import IDLE, ROUTE_WINDOW, STEERING, Flock, new_agents, new_scratch, size_of
from fieldcraft.game.arena import Arena
from fieldcraft.game.settings import Settings
from fieldcraft.game.state import EVENT, EVENTS_PER_BOT, LEDGER, SIDE, World
from fieldcraft.game.walking import Workspace
from fieldcraft.mesh.mesh import NONE
from fieldcraft.paths.field.route import new_search
from fieldcraft.teams import knowledge
from fieldcraft.teams.conditions import STACK_SIZE
from fieldcraft.teams.deciding import Mind
from fieldcraft.teams.knowledge import FLAG_HOME, NEVER, TICK_SECONDS
from fieldcraft.teams.team import RuleTeam
from fieldcraft.teams.vocabulary import CAMP, FACTS, HERE, PHASE_CHANGED, POINT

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


def new_world(arena: Arena, settings: Settings, scale: float, record: bool) -> tuple[World, Flock]:
    count = 2 * settings.team_size
    lots = random.Random(settings.seed)  # only .random() is used: that alone is promised to stay the same
    order = np.argsort([[lots.random() for _ in range(settings.team_size)] for _ in range(2)], axis=1)
    spawns = np.take_along_axis(arena.spawns, order, axis=1).ravel()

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
    bots["last_combat"] = bots["last_hit"] = bots["last_plan"] = NEVER
    bots["attacker"] = bots["subject"] = bots["enemy"] = bots["rule"] = NONE

    contacts = np.zeros(count, knowledge.CONTACT)
    contacts["tick"], contacts["alive"], contacts["health"] = NEVER, True, settings.max_health
    world = World(
        bots,
        contacts,
        np.zeros((count, settings.team_size), np.bool_),
        arena.places.copy(),
        _situation(settings, scale),
        np.zeros(1, LEDGER),
        np.array([(PHASE_CHANGED, False)] * 2, SIDE),
        np.empty(EVENTS_PER_BOT * count * (16 if record else 1), EVENT),
        seeded(int(lots.random() * 2**53)),
    )
    return world, _flock(bots, settings, scale, 1 if lots.random() < 0.5 else -1)


def _ticks(seconds: float) -> int:
    return math.ceil(round(seconds / TICK_SECONDS, 6))


def _situation(settings: Settings, scale: float) -> Table:
    situation = np.zeros(1, knowledge.SITUATION)
    row, turn = situation[0], math.radians(min(180.0, settings.turn_rate * TICK_SECONDS))
    for name in _LENGTHS:
        row[name] = getattr(settings, name) * scale
    for name in ("team_size", "max_health", "min_damage", "max_damage"):
        row[name] = getattr(settings, name)
    for name in ("regen_delay", "heartbeat", "time_limit"):
        row[name] = _ticks(getattr(settings, name))
    row.carrier, row.scale, row.radius = NONE, scale, settings.bot_radius * scale
    row.carrier_speed = settings.carrier_speed * row.speed
    # Rounded, because maths libraries differ in the last bit.
    row.turn_cos, row.turn_sin = round(math.cos(turn), 12), round(math.sin(turn), 12)
    row.view_cos = round(math.cos(math.radians(settings.view_angle / 2)), 12)
    row.shot_interval = round(settings.shot_interval / TICK_SECONDS, 6)
    row.regen_rate = settings.regen_rate * TICK_SECONDS
    row.escort_ring = _ESCORT_RING * row.radius if settings.avoidance else 0.0
    return situation


def _flock(bots: Table, settings: Settings, scale: float, handedness: int) -> Flock:
    agents, routes = new_agents(len(bots))
    for name in ("x", "y", "face"):
        agents[name] = bots[name]
    agents["side"] = agents["group"] = np.arange(len(bots)) // settings.team_size
    agents["state"], agents["radius"] = IDLE, settings.bot_radius * scale
    agents["size"] = size_of(settings.bot_radius, settings.speed) * scale
    agents["separation"] = settings.separation_distance * scale
    method = flocking_defaults.METHODS.index(settings.flocking)
    steering = (method, settings.avoidance, handedness, settings.attraction, settings.repulsion, settings.alignment)
    return Flock(agents, routes, np.array([steering], STEERING))


def new_mind(team: RuleTeam, arena: Arena) -> Mind:
    rules, code = team.tables
    points = np.flatnonzero(rules["target"] == POINT)
    if len(points):
        rules = rules.copy()
        for rule in (rules[k] for k in points):
            (rule.x, rule.y), rule.face = arena.standing_place((rule.x, rule.y))
    facts = np.zeros(1, FACTS)
    return Mind(rules, code, facts, facts.view(np.float64), np.empty(STACK_SIZE))


def new_workspace(arena: Arena, bots: int) -> Workspace:
    return Workspace(new_scratch(bots), new_search(arena.mesh), np.empty((ROUTE_WINDOW, 2)))
