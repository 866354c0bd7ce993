"""The spots' scores: exposure, likely traffic, and how well each serves for ambush, for watching and for hiding."""

import itertools

import numpy as np

from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.queries import cast_rays
from fieldcraft.primitives.tables import Floats, Ints, Table
from fieldcraft.tactics.spatial.spot_graph import STEP, SpotGraph, SpotScratch, new_scratch, spot_at
from fieldcraft.tactics.spatial.visibility import sum_in_sight
from fieldcraft.tactics.spatial.walking import spread

_MOST_PLACES = 24
_MADE_UP_PLACES = 8
_SLACK_METRES, _SLACK_SHARE = 4.0, 0.12  # a way this much longer than the best carries no traffic
_AMBUSH_METRES = 12.0
_WATCH_METRES = 6.0, 22.0  # any nearer is not watching a choke point but standing in it


def score_spots(graph: SpotGraph, walking: Mesh, places: Floats, chokes: Floats) -> None:
    """Fill in the scores. `places` are the points that people travel between, the most important first."""
    spots, scale = graph.spots, graph.frame[0].scale
    area = spots["area"].astype(float)
    exposure = _relative(np.add(*sum_in_sight(graph, area, 0.0)))
    traffic = _traffic(graph, walking.weights, spots_at(graph, walking, places))
    at_chokes = spots_at(graph, walking, chokes)
    to_choke = _walks_from_any(graph, at_chokes)
    shelter = 0.25 + 0.75 * spots["cover"].astype(float)

    # Prey should come close, best of all through a choke point, and not have seen the spot on its way.
    funnelled = 1.0 + 2.0 * np.clip(1.0 - to_choke / (0.5 * _AMBUSH_METRES * scale), 0.0, 1.0)
    close, distant = sum_in_sight(graph, area * traffic * funnelled, _AMBUSH_METRES * scale)
    surprise = close / np.maximum(close + distant, 1e-300)
    ambush = np.sqrt(_relative(close)) * surprise * surprise * shelter * (1.0 - 0.8 * traffic)
    ambush *= 0.4 + 0.6 * np.clip(1.0 - to_choke / (_AMBUSH_METRES * scale), 0.0, 1.0)

    worth = np.bincount(at_chokes, 0.03 + traffic[at_chokes], len(spots)).astype(float)
    too_near, near_enough = (sum_in_sight(graph, worth, metres * scale)[0] for metres in _WATCH_METRES)
    watch = np.sqrt(_relative(np.maximum(near_enough - too_near, 0.0))) * shelter
    watch *= (1.0 - 0.5 * exposure) * (1.0 - 0.5 * traffic)

    unseen = (1.0 - np.sqrt(exposure)) * (1.0 - np.sqrt(_relative(close + distant)))
    spots["exposure"], spots["traffic"], spots["choke_distance"] = exposure, traffic, to_choke
    spots["ambush"], spots["watch"] = _relative(ambush), _relative(watch)
    spots["hiding"] = _relative(unseen * shelter * (1.0 - traffic))


def spots_at(graph: SpotGraph, walking: Mesh, points: Floats) -> Ints:
    """The spot that stands for each point; the nearest, for a point that is off the mesh."""
    points = np.array(points, float).reshape(-1, 2)
    found = cast_rays(walking, points)[0]
    _spots_at(graph, points, found)
    for k in np.flatnonzero(found == NONE):
        found[k] = ((graph.spots["x"] - points[k, 0]) ** 2 + (graph.spots["y"] - points[k, 1]) ** 2).argmin()
    return found


def walks_from(graph: SpotGraph, spot: int) -> Floats:
    """The walk from one spot to every other; infinite where there is no way."""
    return np.array(_flooded(graph, spot)["walk"])


def ways_to(graph: SpotGraph, terrain: Floats, goals: Ints) -> Ints:
    """A flow field for each goal, [goal, spot]: the next spot on the quickest way there, or NONE."""
    timed = graph._replace(steps=_timed_steps(graph, terrain))
    ways = [_flooded(timed, goal)["before"].copy() for goal in goals.tolist()]
    return np.array(ways, np.int32).reshape(len(goals), len(graph.spots))


def _flooded(graph: SpotGraph, spot: int) -> Table:
    scratch = new_scratch(graph)
    scratch.marks["walk"], scratch.marks["before"] = np.inf, NONE
    _flood(graph, scratch, int(spot))
    return scratch.marks


def _relative(values: Floats) -> Floats:
    most = values.max()
    return values / most if most > 0 else values


def _walks_from_any(graph: SpotGraph, sources: Ints) -> Floats:
    """By way of one more spot, which is a step of no length from each source."""
    spots, steps = np.zeros(len(graph.spots) + 1, graph.spots.dtype), np.zeros(len(graph.steps) + len(sources), STEP)
    spots[:-1], steps[: len(graph.steps)] = graph.spots, graph.steps
    steps["spot"][len(graph.steps) :] = sources
    spots[-1].first_step, spots[-1].end_step = len(graph.steps), len(steps)
    return walks_from(graph._replace(spots=spots, steps=steps), len(spots) - 1)[:-1]


def _traffic(graph: SpotGraph, terrain: Floats, places: Ints) -> Floats:
    """How much each spot lies on the good ways between pairs of places, with slow ground counted as longer."""
    timed = graph._replace(steps=_timed_steps(graph, terrain))
    ends = list(dict.fromkeys(places.tolist()))[:_MOST_PLACES]
    walks = [walks_from(timed, spot) for spot in ends]
    if len(ends) < 2:
        ends, walks = _far_flung(timed)
    traffic = np.zeros(len(graph.spots))
    for a, b in itertools.combinations(range(len(ends)), 2):
        best = walks[a][ends[b]]
        if best < np.inf:
            slack = _SLACK_METRES * graph.frame[0].scale + _SLACK_SHARE * best
            on_way = np.maximum(1.0 - (walks[a] + walks[b] - best) / slack, 0.0)
            # A crowd that spreads over a field is thinner than one that files through a door.
            breadth = max(float((on_way * graph.spots["area"]).sum()) / (best + slack), graph.frame[0].spacing)
            traffic += on_way * on_way / np.sqrt(breadth)
    return _relative(traffic)


def _timed_steps(graph: SpotGraph, terrain: Floats) -> Table:
    spots, steps = graph.spots, graph.steps.copy()
    cost = terrain[spots["face"]]
    steps["length"] *= (np.repeat(cost, spots["end_step"] - spots["first_step"]) + cost[steps["spot"]]) / 2
    return steps


def _far_flung(graph: SpotGraph) -> tuple[list[int], list[Floats]]:
    """For a level without markers: spots of its largest part, each as far as can be from those before it."""
    unvisited, area = np.ones(len(graph.spots), bool), graph.spots["area"].astype(float)
    nearest, largest = area, -1.0
    while unvisited.any() and area[unvisited].sum() > largest:
        walks = walks_from(graph, int((area * unvisited + unvisited).argmax()))
        part = walks < np.inf
        unvisited &= ~part
        if area[part].sum() > largest:
            nearest, largest = np.where(part, walks, -1.0), area[part].sum()
    ends: list[int] = []
    found: list[Floats] = []
    while len(ends) < _MADE_UP_PLACES and nearest.max() > 0:
        ends.append(int(nearest.argmax()))
        found.append(walks_from(graph, ends[-1]))
        nearest = np.minimum(nearest, found[-1]) if len(ends) > 1 else np.where(nearest < 0, -1.0, found[-1])
    return ends, found


@entry
def _flood(graph: SpotGraph, scratch: SpotScratch, spot: int) -> None:
    spread(graph, scratch, spot, np.inf)


@entry
def _spots_at(graph: SpotGraph, points: Floats, faces: Ints) -> None:
    for k in range(len(faces)):
        faces[k] = spot_at(graph, faces[k], (points[k, 0], points[k, 1]))
