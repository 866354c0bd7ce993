"""Items as via points: what a tactical team takes in on the way to wherever its rules send it."""

from fieldcraft.brain import items
from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import FIRST_ITEM, TICK_SECONDS, View
from fieldcraft.brain.decision.atlas import Atlas
from fieldcraft.brain.decision.deciding import Doctrine
from fieldcraft.brain.decision.influences import note
from fieldcraft.brain.decision.places import walk_to
from fieldcraft.brain.decision.targets import pick_enemy
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.tables import Floats, Row, Table, position, wide
from fieldcraft.tactics.influences import ITEM
from fieldcraft.tactics.routing.costs import pick_detour

_FIGHT_TICKS = 15
_RESOLVE = 1.3  # the edge of the item that a bot is already going for
_IN_PASSING = 0.3  # what a second item is worth on the way to the first


@kernel
def choose_detour(
    view: View, me: int, atlas: Atlas, influences: Table, doctrine: Doctrine, goal: Point, face: int
) -> int:
    """The place of an item that is worth taking in on the way to the goal, or NONE."""
    bot, situation, weighting, via = view.allies[me], view.situation[0], doctrine.weighting[0], NONE
    fighting = pick_enemy(view, me, words.VISIBLE_ENEMY) != NONE or situation.tick - bot.last_hit < _FIGHT_TICKS
    share = doctrine.appetites[words.UNDER_FIRE] if fighting else 1.0
    errand = wide(bot.subject) if words.ITEM <= bot.target < words.HERE else NONE
    for _ in range(2):
        count = _note_items(view, bot, influences, errand, doctrine.appetites, share)
        direct = distance(position(bot), goal)
        for place in range(len(view.places)):  # every place is a landmark that bounds the walk from below
            direct = max(direct, abs(view.walks[bot.face, place] - view.walks[face, place]))
        graph, mesh, here = atlas.graph, atlas.walking, position(bot)
        k = pick_detour(graph, mesh, atlas.fields, weighting, influences[:count], here, bot.face, goal, face, direct)
        if k == NONE:
            break
        errand = via = wide(influences[k].field)
        goal, face, share = position(influences[k]), wide(influences[k].face), share * _IN_PASSING
    return via


@kernel
def _note_items(view: View, bot: Row, influences: Table, errand: int, appetites: Floats, share: float) -> int:
    """On the way to one item only nearer ones count, or each of two would be a detour on the way to the other."""
    situation, count = view.situation[0], 0
    for place in range(FIRST_ITEM, FIRST_ITEM + situation.items):
        row, walk = view.places[place], walk_to(view, bot, place)
        back_in_time = (view.news[place].ready - situation.tick) * TICK_SECONDS * situation.speed <= walk
        if back_in_time and (errand == NONE or walk < walk_to(view, bot, errand)):
            need = items.need(bot, row.holds, situation) * appetites[min(row.holds, items.FIRST_WEAPON)]
            need *= share * (_RESOLVE if place == bot.via else 1.0)
            count = note(influences, count, ITEM, (row.stand_x, row.stand_y), row.face, need, 0.0)
            influences[count - 1].field = place
    return count
