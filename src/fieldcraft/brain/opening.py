"""The brain's tables before the first tick, made from the settings."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fieldcraft.brain.blackboard import ANSWER, BOT, CONTACT, FIGHTING, NEVER, NEWS, SITUATION, TEAM, Blackboard
from fieldcraft.brain.items import Weapon
from fieldcraft.brain.rule_files.team import RuleTeam
from fieldcraft.brain.settings import Settings
from fieldcraft.brain.vocabulary import CAMP, HERE, PHASE_CHANGED
from fieldcraft.crowd import flocking_defaults
from fieldcraft.crowd.state import IDLE, STEERING, CrowdState, girth_of, new_agents
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Row, Table

_ESCORT_RING = 5.0  # radii
_LENGTHS = (
    *("speed", "sight_range", "shoot_range"),
    *("pickup_distance", "return_distance", "camp_distance", "flag_move_distance"),
)


def new_situation(settings: Settings, scale: float, dt: float, weapons: Sequence[Weapon]) -> Table:
    """With no flag and no items."""
    situation = np.zeros(1, SITUATION)
    row, turn = situation[0], math.radians(min(180.0, settings.turn_rate * dt))
    for name in _LENGTHS:
        row[name] = getattr(settings, name) * scale
    for name in ("team_size", "max_health", "min_damage", "max_damage", "kill_limit"):
        row[name] = getattr(settings, name)
    for name in ("regen_delay", "heartbeat", "time_limit", "respawn_delay", "item_respawn"):
        row[name] = math.ceil(round(getattr(settings, name) / dt, 6))
    row.carrier = row.flag = row.flag_start = NONE
    row.dt, row.scale, row.radius = dt, scale, settings.bot_radius * scale
    row.phase, row.deathmatch, row.weapons = FIGHTING, settings.mode == "deathmatch", len(weapons)
    for k, weapon in enumerate(weapons):
        row.weapon_range[k], row.weapon_rounds[k] = weapon.range * row.shoot_range, weapon.rounds
        row.weapon_power[k] = weapon.damage / weapon.interval
    row.best_power, row.carrier_speed = row.weapon_power.max(), settings.carrier_speed * row.speed
    # Rounded, because maths libraries differ in the last bit.
    row.turn_cos, row.turn_sin = round(math.cos(turn), 12), round(math.sin(turn), 12)
    row.view_cos = round(math.cos(math.radians(settings.view_angle / 2)), 12)
    row.shot_interval, row.regen_rate = round(settings.shot_interval / dt, 6), settings.regen_rate * dt
    row.escort_ring = _ESCORT_RING * row.radius if settings.avoidance else 0.0
    return situation


def new_bots(count: int, situation: Row) -> Table:
    """Alive and without orders. The host says where they are."""
    bots = np.zeros(count, BOT)
    bots["health"], bots["alive"], bots["behaviour"], bots["target"] = situation["max_health"], True, CAMP, HERE
    bots["last_combat"] = bots["last_hit"] = bots["last_plan"] = bots["boost_ends"] = NEVER
    bots["attacker"] = bots["subject"] = bots["enemy"] = bots["rule"] = bots["via"] = bots["opponent"] = NONE
    bots["power"], bots["reach"] = 1.0, situation["shoot_range"]
    return bots


def new_blackboard(
    allies: Table, enemies: int, places: Table, walks: NDArray[np.float32], situation: Table, team: RuleTeam
) -> Blackboard:
    """Of a team that has had no news yet. It has no bases, and the host numbers its enemies after its own bots."""
    contacts, answers = np.zeros(enemies, CONTACT), np.zeros((len(allies), len(team.positions)), ANSWER)
    contacts["tick"], contacts["alive"], contacts["health"] = NEVER, True, situation["max_health"]
    contacts["power"], contacts["reach"], answers["tick"] = 1.0, situation["shoot_range"], NEVER
    sight, news = np.zeros((len(allies), enemies), np.bool_), np.zeros(len(places), NEWS)
    own = np.array([(PHASE_CHANGED, 0, len(allies), NONE, NONE)], TEAM)
    return Blackboard(allies, contacts, sight, places, news, walks, situation, own, np.zeros(enemies, CONTACT), answers)


def new_crowd(bots: Table, settings: Settings, scale: float, handedness: int) -> CrowdState:
    """An agent for each bot, all on one side."""
    agents, routes = new_agents(len(bots))
    for name in ("x", "y", "face"):
        agents[name] = bots[name]
    agents["state"], agents["radius"] = IDLE, settings.bot_radius * scale
    agents["girth"] = girth_of(settings.bot_radius, settings.speed) * scale
    agents["separation"] = settings.separation_distance * scale
    method = flocking_defaults.METHODS.index(settings.flocking)
    steering = (method, settings.avoidance, handedness, settings.attraction, settings.repulsion, settings.alignment)
    return CrowdState(agents, routes, np.array([steering], STEERING))
