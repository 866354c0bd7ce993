"""A search goes where the belief puts the most for the walk, and leaves a team mate's part to that team mate."""

import math

from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import Blackboard, ticks_in
from fieldcraft.brain.context import BrainScratch, MapData
from fieldcraft.brain.link_map import can_reach
from fieldcraft.brain.perception.belief import is_unseen
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import distance
from fieldcraft.primitives.tables import Row, Table, position, wide
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, SpotScratch, sees
from fieldcraft.tactics.spatial.walking import spread

_CANDIDATES = 32  # guesses that are tried as goals
_CLEARS = 0.5  # of the sight range: how far round its goal a bot is taken to clear the ground
_SETTING_OUT_SECONDS = 3.0  # so that a little at the bot's feet does not outweigh much a few steps on
_RESOLVE = 1.5  # the edge of the goal that a bot has already
_KEEP_SECONDS = 1.0  # for which a bot keeps its goal without a second thought
_MEASURED_SECONDS, _DETOUR = 5.0, 1.3  # of walking, which is measured; what a straight line counts for beyond that


@kernel
def pick_search(board: Blackboard, me: int, map_data: MapData, scratch: BrainScratch) -> int:
    """The spot at which a bot should look for an unseen enemy, or NONE."""
    bot, situation, graph = board.allies[me], board.situation[0], map_data.graph
    total = board.guesses.size
    if total == 0 or bot.spot == NONE:
        return NONE
    best = wide(bot.subject) if bot.target == words.SEARCH and not (bot.at_goal or bot.stuck) else NONE
    if best != NONE and situation.tick - bot.last_search < ticks_in(_KEEP_SECONDS, situation):
        return best
    bot.last_search = situation.tick
    spread(graph, scratch.spots, bot.spot, _MEASURED_SECONDS * situation.speed)
    sample = scratch.sample[: _sample_guesses(board, me, graph, scratch.sample)]
    most = 0.0 if best == NONE else _RESOLVE * _promise(board, bot, map_data, scratch.spots, sample, best)
    for k in range(0, total, 1 + (total - 1) // _CANDIDATES):
        spot = _guessed(board, k)
        promise = 0.0 if spot == NONE else _promise(board, bot, map_data, scratch.spots, sample, spot)
        best, most = (spot, promise) if promise > most else (best, most)
    return best if most > 0.0 else NONE


@kernel
def _guessed(board: Blackboard, k: int) -> int:
    """The spot of the k-th guess over all enemies; NONE if it does not stand for an unseen one."""
    enemy, guess = divmod(k, board.guesses.shape[1])
    return wide(board.guesses[enemy, guess].spot) if is_unseen(board.enemies[enemy], board.situation[0]) else NONE


@kernel
def _sample_guesses(board: Blackboard, me: int, graph: SpotGraph, sample: Table) -> int:
    """List some of the guesses. One that a team mate is on its way to clear counts for little."""
    count, total = 0, board.guesses.size
    for k in range(0, total, 1 + (total - 1) // len(sample)):
        guess = sample[count]
        guess.spot, guess.weight = _guessed(board, k), 1.0
        for j in range(len(board.allies) if guess.spot != NONE else 0):
            ally = board.allies[j]
            if ally.alive and j != me and ally.target == words.SEARCH:
                guess.weight *= 0.1 if _clears(graph, ally.subject, guess.spot, board.situation[0]) else 1.0
        count += guess.spot != NONE
    return count


@kernel
def _promise(board: Blackboard, bot: Row, map_data: MapData, scratch: SpotScratch, sample: Table, spot: int) -> float:
    """How many guesses a bot would clear at a spot, for the time that it takes."""
    situation, graph, cleared = board.situation[0], map_data.graph, 0.0
    if not can_reach(map_data.links, map_data.walking, bot.face, graph.spots[spot].face):
        return 0.0
    for guess in sample:
        cleared += guess.weight if _clears(graph, spot, guess.spot, situation) else 0.0
    mark = scratch.marks[spot]
    walk = mark.walk if mark.search == scratch.search[0].number else math.inf
    if walk == math.inf:
        walk = _DETOUR * max(distance(position(bot), position(graph.spots[spot])), _MEASURED_SECONDS * situation.speed)
    return float(cleared / (walk / situation.speed + _SETTING_OUT_SECONDS))


@kernel
def _clears(graph: SpotGraph, spot: int, other: int, situation: Row) -> bool:
    apart = distance(position(graph.spots[spot]), position(graph.spots[other]))
    return spot == other or (apart <= _CLEARS * situation.sight_range and sees(graph, spot, other))
