"""Observations. They are made from a `View` and the map alone, so they cannot show what a side does not know.

The order of the features is public. Any change to it, or to what one means, needs a new version of the environments.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from fieldcraft.brain import items
from fieldcraft.brain.blackboard import DROPPED, FLAG_NOW, NEVER, TICK_SECONDS, View
from fieldcraft.brain.decision.atlas import Atlas
from fieldcraft.brain.decision.places import pick_place
from fieldcraft.brain.decision.targets import carrier_of, in_combat, is_known
from fieldcraft.brain.vocabulary import ITEM
from fieldcraft.core.checks import as_index
from fieldcraft.env.compass import RAYS, Compass, chart_flag, way_to
from fieldcraft.env.surroundings import RAY_METRES, cast_rays, rank_others
from fieldcraft.game.settings import FIELDS
from fieldcraft.game.simulation.state import facing
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, cross, distance, dot, norm, scale, sub
from fieldcraft.primitives.tables import Row, position
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, sees, spot_at

Features: TypeAlias = NDArray[np.float32]

_MATCH = ("time_left", "lead", "we_have_flag", "they_have_flag", "flag_dropped")
_BODY = ("alive", "health", "firepower", "carrying")
_SELF = (*_BODY, "in_combat", "hit", "reloading", "ammunition", "adrenaline", "boosted", "respawn_wait")
_GROUND = ("pace", "exposure", "cover", "exposed_to")
_BEARING = ("ahead", "left", "nearness")
_PATHS = ("flag", "base", "enemy_base", "item")
_ALLY = (*_BODY, *_BEARING, "facing_ahead", "facing_left", "in_combat")
_ENEMY = (*_BODY, *_BEARING, "facing_ahead", "facing_left", "news", "visible", "in_range")

_HALFWAY_METRES = 20.0  # the distance whose nearness is a half
_HALFWAY_SECONDS = 1.0
_BEST_POWER = float(items.POWER.max())
SELF_SIZE, _ALLY_SIZE, _ENEMY_SIZE = len(_SELF), len(_ALLY), len(_ENEMY)


def observation_names(team_size: int = 5) -> tuple[str, ...]:
    """The name of each number in an observation, in order, such as "self.health" or "enemy_0.ahead"."""
    size = as_index(team_size, "team_size", *FIELDS["team_size"].metadata["limits"])
    groups = {"match": _MATCH, "self": _SELF, "ground": _GROUND, "ray": tuple(map(str, range(RAYS))), "flag": _BEARING}
    groups |= {f"path_to_{place}": _BEARING for place in _PATHS}
    groups |= {f"ally_{k}": _ALLY for k in range(size - 1)} | {f"enemy_{k}": _ENEMY for k in range(size)}
    return tuple(f"{group}.{name}" for group, names in groups.items() for name in names)


FLAG_NEARNESS, BASE_NEARNESS = (observation_names().index(f"path_to_{place}.nearness") for place in ("flag", "base"))


@entry
def observe_side(view: View, compass: Compass, out: Features) -> int:
    """Fill in a row for each of the side's first bots."""
    situation, atlas, chart = view.situation[0], compass.atlas, chart_flag(view, compass)
    for me in range(len(out)):
        bot, row = view.allies[me], out[me]
        for k in range(len(row)):
            row[k] = 0.0
        at = describe(bot, carrier_of(view.side, situation) == me, situation, row, _match(view, row))
        if not bot.alive:
            continue
        at = _ground(view, bot, atlas, row, at)
        limit = RAY_METRES * situation.scale
        cast_rays(compass, bot, limit)
        for ray in range(RAYS):
            row[at + ray] = compass.rays[ray].reach / limit
        at = _places(view, me, compass, chart, row, at + RAYS)
        rank_others(view, me, compass)
        for rank in range(len(view.allies) - 1):
            _ally(view, bot, compass.order[0, rank], row, at)
            at += _ALLY_SIZE
        for rank in range(len(view.enemies)):
            _enemy(view, me, compass.order[1, rank], row, at)
            at += _ENEMY_SIZE
    return 0


@kernel
def put(row: Features, at: int, values: tuple[float, ...]) -> int:
    """Returns where the next feature goes."""
    for k in range(len(values)):
        row[np.uint64(at + k)] = values[k]  # unsigned, to spare the test for a negative index
    return at + len(values)


@kernel
def metres_of(nearness: float) -> float:
    return _HALFWAY_METRES * (1.0 / nearness - 1.0)


@kernel
def _nearness(length: float, situation: Row) -> float:
    return float(_HALFWAY_METRES * situation.scale / (_HALFWAY_METRES * situation.scale + length))


@kernel
def _recency(tick: int, situation: Row) -> float:
    seconds = (situation.tick - tick) * TICK_SECONDS
    return 0.0 if tick == NEVER else float(_HALFWAY_SECONDS / (_HALFWAY_SECONDS + seconds))


@kernel
def _relative(bot: Row, direction: Point) -> Point:
    """How far a direction points ahead of the bot, and to its left."""
    return dot(facing(bot), direction), cross(facing(bot), direction)


@kernel
def _bearing(bot: Row, there: Point, situation: Row) -> tuple[float, float, float]:
    offset = sub(there, position(bot))
    apart = norm(offset)
    return (*_relative(bot, scale(offset, 1.0 / max(apart, 1e-150))), _nearness(apart, situation))


@kernel
def _body(bot: Row, carrying: bool, situation: Row) -> tuple[float, float, float, float]:
    """Of a living bot or contact."""
    return 1.0, bot.health / (items.HEALTH_CAP * situation.max_health), bot.power / _BEST_POWER, 1.0 * carrying


@kernel
def _match(view: View, row: Features) -> int:
    situation, lead = view.situation[0], 0
    for j in range(len(view.allies)):
        lead += view.allies[j].kills - view.allies[j].deaths
    share = min(1.0, max(-1.0, lead / (situation.kill_limit if situation.deathmatch else situation.team_size)))
    ours, theirs = carrier_of(view.side, situation) != NONE, carrier_of(1 - view.side, situation) != NONE
    time_left = 1.0 - situation.tick / situation.time_limit
    return put(row, 0, (time_left, share, 1.0 * ours, 1.0 * theirs, 1.0 * (situation.phase == DROPPED)))


@kernel
def describe(bot: Row, carrying: bool, situation: Row, row: Features, at: int) -> int:
    """What a bot knows of itself."""
    if not bot.alive:
        wait = max(0, bot.respawn - situation.tick) / situation.respawn_delay if situation.deathmatch else 1.0
        return put(row, at + SELF_SIZE - 1, (wait,))
    reloading = min(1.0, max(0.0, (bot.next_shot - situation.tick) / situation.shot_interval))
    at = put(row, at, _body(bot, carrying, situation))
    at = put(row, at, (1.0 * in_combat(bot, situation), _recency(bot.last_hit, situation), reloading))
    boosted = 1.0 * (situation.tick < bot.boost_ends)
    return put(row, at, (1.0 - items.lack_of_rounds(bot), bot.adrenaline / items.ADRENALINE_FULL, boosted, 0.0))


@kernel
def _ground(view: View, bot: Row, atlas: Atlas, row: Features, at: int) -> int:
    graph, here = atlas.graph, spot_at(atlas.graph, bot.face, position(bot))
    pace, spot = 1.0 / (1.0 + atlas.walking.weights[bot.face]), graph.spots[here]
    exposed_to = _watchers(view, graph, here) / len(view.enemies)
    return put(row, at, (pace, 1.0 * spot.exposure, 1.0 * spot.cover, exposed_to))


@kernel
def _watchers(view: View, graph: SpotGraph, spot: int) -> int:
    count = 0
    for j in range(len(view.enemies)):
        contact = view.enemies[j]
        if is_known(contact, view.situation[0]):
            count += sees(graph, spot, spot_at(graph, contact.face, position(contact)))
    return count


@kernel
def _places(view: View, me: int, compass: Compass, chart: int, row: Features, at: int) -> int:
    bot, situation = view.allies[me], view.situation[0]
    if not situation.deathmatch:
        put(row, at, _bearing(bot, position(view.places[FLAG_NOW]), situation))
    item = pick_place(view, me, ITEM) if situation.items > 0 else NONE
    for place in (NONE if situation.deathmatch else FLAG_NOW, view.side, 1 - view.side, item):
        at += len(_BEARING)
        if place != NONE:
            way, cost = way_to(view, compass, chart, place, bot)
            put(row, at, (*_relative(bot, way), _nearness(cost, situation)))
    return at + len(_BEARING)


@kernel
def _ally(view: View, bot: Row, number: int, row: Features, at: int) -> None:
    ally, situation = view.allies[number], view.situation[0]
    if ally.alive:
        at = put(row, at, _body(ally, carrier_of(view.side, situation) == number, situation))
        at = put(row, at, _bearing(bot, position(ally), situation))
        put(row, at, (*_relative(bot, facing(ally)), 1.0 * in_combat(ally, situation)))


@kernel
def _enemy(view: View, me: int, number: int, row: Features, at: int) -> None:
    bot, contact, situation = view.allies[me], view.enemies[number], view.situation[0]
    if contact.alive:
        at = put(row, at, _body(contact, carrier_of(1 - view.side, situation) == number, situation))
        if contact.tick != NEVER:
            at = put(row, at, _bearing(bot, position(contact), situation))
            at = put(row, at, (*_relative(bot, facing(contact)), _recency(contact.tick, situation)))
            in_range = distance(position(bot), position(contact)) <= bot.reach
            put(row, at, (1.0 * view.sight[me, number], 1.0 * in_range))
