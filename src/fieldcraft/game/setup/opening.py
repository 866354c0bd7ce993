"""This module makes the tables of a match as they are before its first tick."""

import functools
import random
from dataclasses import replace

import numpy as np

from fieldcraft.brain.blackboard import AT_START, FIGHTING, ON_THE_HILL
from fieldcraft.brain.context import new_brain_scratch
from fieldcraft.brain.event_log import new_log
from fieldcraft.brain.opening import new_blackboard, new_bots, new_crowd, new_situation
from fieldcraft.brain.rule_files.compiling import new_rule_set
from fieldcraft.brain.rule_files.team import RuleTeam
from fieldcraft.brain.settings import TICK_SECONDS, Settings
from fieldcraft.crowd.state import new_scratch
from fieldcraft.game.setup.arena import Arena
from fieldcraft.game.simulation.state import FIRST_ITEM, FLAG_HOME, FLAG_NOW, REFEREE, WEAPONS, World
from fieldcraft.game.simulation.tick import MatchContext
from fieldcraft.primitives.rng import seeded
from fieldcraft.primitives.tables import Row, Table


def new_world(arena: Arena, teams: tuple[RuleTeam, RuleTeam], settings: Settings, scale: float, record: bool) -> World:
    size, situation = (
        settings.team_size,
        _situation(replace(settings, seed=0), scale, len(arena.items), len(arena.zones), len(arena.places)).copy(),
    )
    situation["walk_error"] = arena.walk_error
    lots = random.Random(settings.seed)  # only .random() is used: that alone is promised to stay the same
    dealt = [sorted(range(len(team)), key=lambda _: lots.random())[:size] for team in arena.spawn_points]
    spawns = np.take_along_axis(arena.spawns, np.array(dealt), axis=1).ravel()

    bots, places = new_bots(2 * size, situation[0]), arena.places.copy()
    bots["x"] = bots["place_x"] = spawns["stand_x"]
    bots["y"] = bots["place_y"] = spawns["stand_y"]
    bots["z"] = spawns["z"]
    bots["face"] = bots["place_face"] = spawns["face"]
    dx, dy = places[FLAG_NOW].x - bots["x"], places[FLAG_NOW].y - bots["y"]
    dx[(dx == 0) & (dy == 0)] = 1
    length = np.sqrt(dx * dx + dy * dy)
    bots["facing_x"], bots["facing_y"] = dx / length, dy / length
    bots["chance"] = [lots.random() for _ in range(2 * size)]
    bots["spin"] = [1 if lots.random() < 0.5 else -1 for _ in range(2 * size)]

    red, blue = (
        new_blackboard(own, size, places, arena.walks, situation, team)
        for own, team in zip((bots[:size], bots[size:]), teams, strict=True)
    )
    for side, board in enumerate((red, blue)):
        team = board.team[0]
        team.side = side
        team.first, team.first_enemy, team.base, team.enemy_base = side * size, (1 - side) * size, side, 1 - side
    rng = seeded(int(lots.random() * 2**53))
    crowd = new_crowd(bots, settings, scale, 1 if lots.random() < 0.5 else -1)
    crowd.agents["side"] = crowd.agents["group"] = np.arange(2 * size) // size
    red.rng[0], blue.rng[0] = (int(lots.random() * 2**53) for _ in range(2))
    log, stock = new_log(2 * size, len(arena.items), record), np.zeros(len(places), np.int32)
    return World(bots, (red, blue), crowd, places, stock, situation, np.zeros(1, REFEREE), log, rng)


@functools.lru_cache(maxsize=16)
def _situation(settings: Settings, scale: float, items: int, zones: int, places: int) -> Table:
    situation = new_situation(settings, scale, TICK_SECONDS, WEAPONS)
    row = situation[0]
    row.flag, row.flag_start, row.first_item, row["items"] = FLAG_NOW, FLAG_HOME, FIRST_ITEM, items
    row.phase = FIGHTING if row.deathmatch else ON_THE_HILL if row.hill else AT_START
    if zones:
        row.zones, row.first_zone = zones, places - zones
        row.flag_start, row.next_zone = row.first_zone, row.first_zone + 1 % zones
    return situation


def new_context(arena: Arena, teams: tuple[RuleTeam, RuleTeam], situation: Row) -> MatchContext:
    size, has_belief = int(situation["team_size"]), any(team.belief.guesses for team in teams)
    analysed = any(team.uses_analysis for team in teams) or situation["shot_noise"] or situation["step_noise"]
    map_data = arena.map_data(float(situation["sight_range"]) if analysed else None, has_belief)
    red, blue = (new_rule_set(team, size, map_data, situation, arena.level, arena.standing_place) for team in teams)
    scratch, in_view = new_brain_scratch(map_data, size, size), np.zeros((2, size, size), np.int8)
    return MatchContext((red, blue), map_data, arena.spans, arena.respawns, scratch, new_scratch(2 * size), in_view)
