"""Equipping a match: everything that the tick needs beside the state."""

import numpy as np

from fieldcraft.brain.decision.atlas import Desk
from fieldcraft.brain.decision.deciding import Mind
from fieldcraft.brain.decision.skirmishing import new_skirmish
from fieldcraft.brain.rule_files.compiling import new_doctrine, new_mind
from fieldcraft.brain.rule_files.team import RuleTeam
from fieldcraft.brain.vocabulary import POINT
from fieldcraft.crowd.state import ROUTE_WINDOW, new_scratch
from fieldcraft.game.settings import Settings
from fieldcraft.game.setup.arena import Arena
from fieldcraft.game.simulation.tick import Rig
from fieldcraft.game.simulation.walking import Router
from fieldcraft.paths.field_dstar.route import new_search
from fieldcraft.tactics.influences import INFLUENCE
from fieldcraft.tactics.spatial import spot_graph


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
        Router(search, np.empty((ROUTE_WINDOW, 2)), float(arena.mesh.weights.min())),
        Desk(
            spot_graph.new_scratch(atlas.graph),
            np.zeros(3 * size + 2 + len(arena.items), INFLUENCE),
            np.empty(len(atlas.graph.faces)),
        ),
        new_skirmish(size),
    )


def _mind(team: RuleTeam, arena: Arena, size: int) -> Mind:
    mind = new_mind(team, size)
    for rule in (mind.rules[k] for k in np.flatnonzero(mind.rules["target"] == POINT)):
        (rule.x, rule.y), rule.detail = arena.standing_place((rule.x, rule.y))
    return mind
