"""This module makes the brain's tables from the settings, as they are before the first tick."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fieldcraft.brain.blackboard import (
    ANSWER,
    BOT,
    CONTACT,
    FIGHTING,
    GUESS,
    NAME,
    NEVER,
    NEWS,
    NOISE,
    NOISES_KEPT,
    SITUATION,
    TEAM,
    UNGUESSED,
    Blackboard,
)
from fieldcraft.brain.items import Weapon
from fieldcraft.brain.rule_files.team import RuleTeam
from fieldcraft.brain.settings import Settings
from fieldcraft.brain.vocabulary import CAMP, HERE, PHASE_CHANGED
from fieldcraft.crowd import flocking_defaults
from fieldcraft.crowd.state import IDLE, STEERING, CrowdState, girth_of, new_agents
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.rng import seeded
from fieldcraft.primitives.tables import Row, Table
from fieldcraft.tactics.shots import COMBAT_FIELDS

_ESCORT_RING = 5.0  # radii
_LENGTHS = (
    *("speed", "sight_range", "shoot_range", "shot_noise", "step_noise", "zone_radius"),
    *("pickup_distance", "return_distance", "camp_distance", "flag_move_distance"),
)
_AS_GIVEN = (
    *("team_size", "max_health", "min_damage", "max_damage", "kill_limit", *COMBAT_FIELDS),
    *("spot_time", "suspicion_time", "side_spot_rate", "cover_spot_rate", "crouch_speed"),
)


def new_situation(settings: Settings, scale: float, dt: float, weapons: Sequence[Weapon]) -> Table:
    """With no flag and no items."""
    situation = np.zeros(1, SITUATION)
    row, turn = situation[0], math.radians(min(180.0, settings.turn_rate * dt))
    for name in _LENGTHS:
        row[name] = getattr(settings, name) * scale
    for name in _AS_GIVEN:
        row[name] = getattr(settings, name)
    for name in ("regen_delay", "heartbeat", "time_limit", "respawn_delay", "item_respawn", "zone_time", "memory"):
        row[name] = math.ceil(round(getattr(settings, name) / dt, 6))
    row.memory = max(row.memory, 2)  # so that the belief has begun from a sighting before that is forgotten
    row.carrier = row.flag = row.flag_start = row.next_zone = row.first_zone = row.holder = NONE
    row.hill, row.tactical = settings.mode == "hill", settings.combat == "tactical"
    row.spot_hold, row.zone_ends = max(settings.spot_hold, settings.spot_time), row.zone_time
    row.walk_error = math.inf
    row.dt, row.scale, row.radius = dt, scale, settings.bot_radius * scale
    row.phase, row.deathmatch, row.weapons = FIGHTING, settings.mode == "deathmatch", len(weapons)
    for k, weapon in enumerate(weapons):
        row.weapon_range[k], row.weapon_rounds[k] = range_of(weapon, settings, scale), weapon.rounds
        row.weapon_power[k] = weapon.damage / weapon.interval
    row.best_power, row.carrier_speed = row.weapon_power.max(), settings.carrier_speed * row.speed
    # Rounded, because maths libraries differ in the last bit.
    row.turn_cos, row.turn_sin = round(math.cos(turn), 12), round(math.sin(turn), 12)
    row.view_cos = round(math.cos(math.radians(settings.view_angle / 2)), 12)
    row.focus_cos = round(math.cos(math.radians(settings.focus_angle)), 12)
    row.shot_interval, row.regen_rate = round(settings.shot_interval / dt, 6), settings.regen_rate * dt
    row.escort_ring = _ESCORT_RING * row.radius if settings.avoidance else 0.0
    return situation


def range_of(weapon: Weapon, settings: Settings, scale: float = 1.0) -> float:
    """In tactical combat no weapon outranges sight, since a chance of a hit that is left there brings a stand-off."""
    furthest = max(settings.sight_range, settings.shoot_range) if settings.combat == "tactical" else math.inf
    return min(weapon.range * (settings.shoot_range * scale), furthest * scale)


def new_bots(count: int, situation: Row) -> Table:
    """Alive and without orders. The host says where they are."""
    bots = np.zeros(count, BOT)
    bots["health"], bots["alive"], bots["behaviour"], bots["target"] = situation["max_health"], True, CAMP, HERE
    bots["last_combat"] = bots["last_hit"] = bots["last_plan"] = bots["boost_ends"] = NEVER
    bots["last_heard"] = bots["last_step"] = NEVER
    bots["route"] = bots["shown"] = NONE
    bots["attacker"] = bots["subject"] = bots["enemy"] = bots["rule"] = bots["via"] = bots["opponent"] = NONE
    bots["power"], bots["reach"] = 1.0, situation["shoot_range"]
    return bots


def new_blackboard(
    allies: Table, enemies: int, places: Table, walks: NDArray[np.float32], situation: Table, team: RuleTeam
) -> Blackboard:
    """Of a team that has had no news yet. It has no bases or seed, and its enemies are numbered after its own bots."""
    answers, own = np.zeros((len(allies), len(team.positions)), ANSWER), np.zeros(1, TEAM)
    noises, row = np.zeros(NOISES_KEPT, NOISE), own[0]
    answers["tick"] = noises["tick"] = NEVER
    row.triggers, row.first_enemy, row.base, row.enemy_base = PHASE_CHANGED, len(allies), NONE, NONE
    row.purpose = team.belief.purpose
    return Blackboard(
        allies=allies,
        enemies=new_contacts(enemies, situation[0]),
        sight=np.zeros((len(allies), enemies), np.bool_),
        places=places,
        news=np.zeros(len(places), NEWS),
        walks=walks,
        situation=situation,
        team=own,
        routed_round=np.zeros(enemies, CONTACT),
        answers=answers,
        awareness=np.zeros((len(allies), enemies)),
        noises=noises,
        guesses=np.zeros((enemies, team.belief.guesses), GUESS),
        rng=seeded(0),
        names=np.zeros(len(team.names.places), NAME),
        variables=np.zeros((len(allies), len(team.names.places) + len(team.names.variables))),
    )


def new_contacts(count: int, situation: Row) -> Table:
    contacts = np.zeros(count, CONTACT)
    contacts["tick"], contacts["believed"], contacts["alive"] = NEVER, UNGUESSED, True
    contacts["health"], contacts["power"], contacts["reach"] = situation["max_health"], 1.0, situation["shoot_range"]
    return contacts


def new_crowd(bots: Table, settings: Settings, scale: float, handedness: int) -> CrowdState:
    """An agent for each bot, all on one side."""
    agents, routes = new_agents(len(bots))
    for name in ("x", "y", "z", "face"):
        agents[name] = bots[name]
    agents["state"], agents["radius"] = IDLE, settings.bot_radius * scale
    agents["girth"] = girth_of(settings.bot_radius, settings.speed) * scale
    agents["separation"] = settings.separation_distance * scale
    method = flocking_defaults.METHODS.index(settings.flocking)
    steering = (method, settings.avoidance, handedness, settings.attraction, settings.repulsion, settings.alignment)
    return CrowdState(agents, routes, np.array([steering], STEERING))
