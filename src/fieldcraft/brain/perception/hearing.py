"""A noise is heard for some distance on foot, round walls and not through them. It does not say who made it.

It travels along links too, and on a scene through the open air from one storey to another.
"""

import math

from fieldcraft.brain.blackboard import NOISES_KEPT, Blackboard, ground_of, latest_noise
from fieldcraft.brain.context import BrainScratch, MapData
from fieldcraft.brain.event_log import HEARD, EventLog, log_note
from fieldcraft.brain.link_map import has_links
from fieldcraft.brain.perception.vision import eye_over
from fieldcraft.brain.vocabulary import NOISE_HEARD
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import height_at
from fieldcraft.navmesh.line_of_sight import line_of_sight
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.paths.field_dstar.route import find_route, set_least_weight
from fieldcraft.primitives.geometry import Point, Point3, distance, distance_squared
from fieldcraft.primitives.tables import Floats, Row, point, position
from fieldcraft.tactics.occluders import feet_of, has_walls, in_plan, lifted, passes_solids
from fieldcraft.tactics.spatial.spot_graph import spot_at
from fieldcraft.tactics.spatial.walking import spread

_ZIGZAG = 1.4  # at most, by which a walk from spot to spot is longer than the true one


@kernel
def hear(board: Blackboard, map_data: MapData, scratch: BrainScratch, p: Point, face: int, carries: float) -> None:
    """Let each bot that is near enough hear a noise at p, which lies in a face of the walking mesh.

    One search of the spots settles most cases, and a route is found only for a bot that is near the limit.
    """
    graph, spots, searched = map_data.graph, scratch.spots, False
    slack, is_linked = 2.0 * graph.frame[0].spacing, has_links(map_data.links)
    source = lifted(p, height_at(map_data.walking, face, p))
    for me in range(len(board.allies)):
        bot = board.allies[me]
        is_near = distance(position(bot), p) <= carries
        if not bot.alive or not (is_near or is_linked):
            continue
        heard = is_near and _has_open_way(bot, map_data, source, face, carries)
        if not heard:
            if not searched:
                spread(graph, spots, spot_at(graph, face, p), _ZIGZAG * carries + slack)
            mark, searched = spots.marks[spot_at(graph, bot.face, ground_of(bot))], True
            if mark.search == spots.search[0].number and mark.walk < math.inf:
                is_sure = mark.walk + (0.0 if is_linked else slack) <= carries  # a route found here would take no link
                heard = is_sure or (is_near and _walk_to(bot, map_data, scratch, p, face) <= carries)
        if heard:
            note_noise(board, bot, source, face)


@kernel
def _has_open_way(bot: Row, map_data: MapData, source: Point3, face: int, carries: float) -> bool:
    p, sight = in_plan(source), map_data.sight
    if has_walls(sight):
        return line_of_sight(map_data.walking, face, p, position(bot)).clear
    is_near = distance_squared(p, position(bot)) + (bot.z - source[2]) ** 2 <= carries * carries
    return is_near and passes_solids(sight, lifted(p, source[2] + sight.eye), eye_over(sight, bot))


@kernel
def _walk_to(bot: Row, map_data: MapData, scratch: BrainScratch, p: Point, face: int) -> float:
    points, unknown = scratch.points, scratch.weights[:0]
    set_least_weight(scratch.search, map_data.cheapest)
    count = find_route(map_data.walking, scratch.search, unknown, ground_of(bot), bot.face, p, face, points)
    return route_length(points, count, p)


@kernel
def route_length(points: Floats, count: int, goal: Point) -> float:
    """Of what `find_route` found, or infinity. A route that did not fit is taken to go straight on to its goal."""
    count = min(count, len(points))
    length = distance(point(points, count - 1), goal) if count > 0 else math.inf
    for k in range(1, count):
        length += distance(point(points, k - 1), point(points, k))
    return length


@kernel
def note_noise(board: Blackboard, bot: Row, p: Point3, face: int) -> None:
    """A noise that several bots hear is one noise."""
    team, tick, latest = board.team[0], board.situation[0].tick, latest_noise(board)
    if latest.tick != tick or latest.x != p[0] or latest.y != p[1]:
        noise = board.noises[team.noises % NOISES_KEPT]
        (noise.x, noise.y, noise.z), noise.face, noise.tick = p, face, tick
        team.noises += 1
    bot.last_heard, bot.noise = tick, (team.noises - 1) % NOISES_KEPT
    team.triggers |= NOISE_HEARD


@kernel
def log_noises(board: Blackboard, log: EventLog) -> None:
    for me in range(len(board.allies)):
        bot = board.allies[me]
        if bot.last_heard == board.situation[0].tick:
            log_note(log, HEARD, board.team[0].first + me, bot, NONE, 0.0, feet_of(board.noises[bot.noise]))
