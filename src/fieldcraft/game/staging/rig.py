"""Equipping a match: everything that the tick needs beside the state."""

import numpy as np

from fieldcraft.crowd.state import ROUTE_WINDOW, new_scratch
from fieldcraft.game.settings import Settings
from fieldcraft.game.staging.arena import Arena
from fieldcraft.game.ticking.tick import Rig
from fieldcraft.game.ticking.walking import Router
from fieldcraft.paths.field.route import new_search
from fieldcraft.tactics.influences import INFLUENCE
from fieldcraft.tactics.surveying import survey
from fieldcraft.teams.files.compiling import new_doctrine, new_mind
from fieldcraft.teams.files.team import RuleTeam
from fieldcraft.teams.thinking.atlas import Desk
from fieldcraft.teams.thinking.deciding import Mind
from fieldcraft.teams.thinking.skirmishing import new_skirmish
from fieldcraft.teams.vocabulary import POINT


def new_rig(arena: Arena, teams: tuple[RuleTeam, RuleTeam], settings: Settings, scale: float) -> Rig:
    (red, blue), size = teams, settings.team_size
    atlas = arena.atlas(settings.sight_range * scale if red.uses_analysis or blue.uses_analysis else None)
    search = new_search(arena.mesh)
    return Rig(
        (_mind(red, arena, size), _mind(blue, arena, size)),
        (new_doctrine(red, atlas, scale), new_doctrine(blue, atlas, scale)),
        atlas,
        arena.spans,
        arena.optics.opaque,
        arena.optics.raster,
        arena.respawns,
        new_scratch(2 * size),
        Router(search, np.empty((ROUTE_WINDOW, 2)), float(search.wave.state[0]["cheapest"])),
        Desk(
            survey.new_scratch(atlas.survey),
            np.zeros(3 * size + 2 + len(arena.items), INFLUENCE),
            np.empty(len(atlas.survey.faces)),
        ),
        new_skirmish(size),
    )


def _mind(team: RuleTeam, arena: Arena, size: int) -> Mind:
    mind = new_mind(team, size)
    for rule in (mind.rules[k] for k in np.flatnonzero(mind.rules["target"] == POINT)):
        (rule.x, rule.y), rule.detail = arena.standing_place((rule.x, rule.y))
    return mind
