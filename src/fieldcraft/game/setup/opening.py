"""This module makes the tables of a match as they are before its first tick."""

import random
import weakref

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
from fieldcraft.game.setup.template import WorldTemplate
from fieldcraft.game.simulation.state import FIRST_ITEM, FLAG_HOME, FLAG_NOW, REFEREE, WEAPONS, World
from fieldcraft.game.simulation.tick import MatchContext
from fieldcraft.primitives.rng import seeded
from fieldcraft.primitives.tables import Row, Table

_TEMPLATES_KEPT = 8  # for each arena
_templates: weakref.WeakKeyDictionary[Arena, dict[tuple[object, ...], WorldTemplate]] = weakref.WeakKeyDictionary()


def new_world(arena: Arena, teams: tuple[RuleTeam, RuleTeam], settings: Settings, scale: float, record: bool) -> World:
    kept, key = _templates.setdefault(arena, {}), (*teams, scale, record, *(vars(settings) | {"seed": 0}).values())
    if (template := kept.get(key)) is None:
        if len(kept) >= _TEMPLATES_KEPT:
            kept.clear()
        template = kept[key] = WorldTemplate(_blank_world(arena, teams, settings, scale, record))
    world = template.copy()
    _deal(world, arena, random.Random(settings.seed))
    return world


def _blank_world(
    arena: Arena, teams: tuple[RuleTeam, RuleTeam], settings: Settings, scale: float, record: bool
) -> World:
    """All that does not depend on the seed."""
    size, places = settings.team_size, arena.places.copy()
    situation = _situation(settings, scale, len(arena.items), len(arena.zones), len(places))
    situation["walk_error"] = arena.walk_error
    bots = new_bots(2 * size, situation[0])
    red, blue = (
        new_blackboard(own, size, places, arena.walks, situation, team)
        for own, team in zip((bots[:size], bots[size:]), teams, strict=True)
    )
    for side, board in enumerate((red, blue)):
        team = board.team[0]
        team.side = side
        team.first, team.first_enemy, team.base, team.enemy_base = side * size, (1 - side) * size, side, 1 - side
    crowd = new_crowd(bots, settings, scale, 1)
    crowd.agents["side"] = crowd.agents["group"] = np.arange(2 * size) // size
    log, stock = new_log(2 * size, len(arena.items), record), np.zeros(len(places), np.int32)
    return World(bots, (red, blue), crowd, places, stock, situation, np.zeros(1, REFEREE), log, seeded(0))


def _deal(world: World, arena: Arena, lots: random.Random) -> None:
    """Only `lots.random` is used: that alone is promised to stay the same."""
    bots, agents, width, dealt = world.bots, world.crowd.agents, arena.spawns.shape[1], list[int]()
    for side, team in enumerate(arena.spawn_points):
        draws = [lots.random() for _ in team]
        dealt += [side * width + k for k in sorted(range(len(team)), key=draws.__getitem__)[: len(bots) // 2]]
    x, y, z, face = (arena.spawns[name].take(dealt) for name in ("stand_x", "stand_y", "z", "face"))
    agents["x"] = bots["x"] = bots["place_x"] = x
    agents["y"] = bots["y"] = bots["place_y"] = y
    agents["z"] = bots["z"] = z
    agents["face"] = bots["face"] = bots["place_face"] = face
    dx, dy = world.places["x"][FLAG_NOW] - x, world.places["y"][FLAG_NOW] - y
    dx[(dx == 0) & (dy == 0)] = 1
    length = np.sqrt(dx * dx + dy * dy)
    bots["facing_x"], bots["facing_y"] = dx / length, dy / length
    bots["chance"] = [lots.random() for _ in range(len(bots))]
    bots["spin"] = [1 if lots.random() < 0.5 else -1 for _ in range(len(bots))]
    world.rng[0] = int(lots.random() * 2**53)
    world.crowd.steering["handedness"] = 1 if lots.random() < 0.5 else -1
    for board in world.boards:
        board.rng[0] = int(lots.random() * 2**53)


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
