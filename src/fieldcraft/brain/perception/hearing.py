"""A noise is heard for some distance on foot, round walls and not through them. It does not say who made it."""

import math

from fieldcraft.brain.blackboard import NOISES_KEPT, Blackboard, latest_noise
from fieldcraft.brain.context import BrainScratch, MapData
from fieldcraft.brain.event_log import HEARD, EventLog, log_note
from fieldcraft.brain.vocabulary import NOISE_HEARD
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.line_of_sight import line_of_sight
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.paths.field_dstar.route import find_route, set_least_weight
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.tables import Row, point, position
from fieldcraft.tactics.spatial.spot_graph import spot_at
from fieldcraft.tactics.spatial.walking import spread

_ZIGZAG = 1.4  # at most, by which a walk from spot to spot is longer than the true one


@kernel
def hear(board: Blackboard, map_data: MapData, scratch: BrainScratch, p: Point, face: int, carries: float) -> None:
    """Let each bot that is near enough hear a noise at p, which lies in a face of the walking mesh.

    One search of the spots settles most cases, and a route is found only for a bot that is near the limit.
    """
    graph, spots, searched = map_data.graph, scratch.spots, False
    slack = 2.0 * graph.frame[0].spacing
    for me in range(len(board.allies)):
        bot = board.allies[me]
        if not bot.alive or distance(position(bot), p) > carries:
            continue
        heard = line_of_sight(map_data.walking, face, p, position(bot)).clear
        if not heard:
            if not searched:
                spread(graph, spots, spot_at(graph, face, p), _ZIGZAG * carries + slack)
            mark, searched = spots.marks[spot_at(graph, bot.face, position(bot))], True
            if mark.search == spots.search[0].number and mark.walk < math.inf:
                heard = mark.walk + slack <= carries or _walk_to(bot, map_data, scratch, p, face) <= carries
        if heard:
            note_noise(board, bot, p, face)


@kernel
def _walk_to(bot: Row, map_data: MapData, scratch: BrainScratch, p: Point, face: int) -> float:
    points, unknown = scratch.points, scratch.weights[:0]
    set_least_weight(scratch.search, map_data.cheapest)
    count = min(
        find_route(map_data.walking, scratch.search, unknown, position(bot), bot.face, p, face, points), len(points)
    )
    length = distance(point(points, count - 1), p) if count > 0 else math.inf
    for k in range(1, count):
        length += distance(point(points, k - 1), point(points, k))
    return length


@kernel
def note_noise(board: Blackboard, bot: Row, p: Point, face: int) -> None:
    """A noise that several bots hear is one noise."""
    team, tick, latest = board.team[0], board.situation[0].tick, latest_noise(board)
    if latest.tick != tick or latest.x != p[0] or latest.y != p[1]:
        noise = board.noises[team.noises % NOISES_KEPT]
        noise.x, noise.y, noise.face, noise.tick = p[0], p[1], face, tick
        team.noises += 1
    bot.last_heard, bot.noise = tick, (team.noises - 1) % NOISES_KEPT
    team.triggers |= NOISE_HEARD


@kernel
def log_noises(board: Blackboard, log: EventLog) -> None:
    for me in range(len(board.allies)):
        bot = board.allies[me]
        if bot.last_heard == board.situation[0].tick:
            log_note(log, HEARD, board.team[0].first + me, bot, NONE, 0.0, position(board.noises[bot.noise]))
