"""The spots' scores: exposure, likely traffic, and how well each serves for ambush, for watching and for hiding."""

import itertools

import numpy as np

from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.faces import axes_of, faces_at, faces_under
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.tables import Floats, Ints, Table
from fieldcraft.tactics.spatial.spot_graph import STEP, SpotGraph, SpotScratch, new_scratch, spot_at
from fieldcraft.tactics.spatial.vantage import vantage
from fieldcraft.tactics.spatial.visibility import sum_in_sight
from fieldcraft.tactics.spatial.walking import spread

_MOST_PLACES, _MOST_WATCHED = 24, 12  # for traffic; for `watch` and `ambush`
_MADE_UP_PLACES = 8
_SLACK_METRES, _SLACK_SHARE = 4.0, 0.12  # a way this much longer than the best carries no traffic
_FUNNEL_METRES = 6.0  # from a choke point, within which traffic counts for more against a place to hide


def score_spots(graph: SpotGraph, walking: Mesh, places: Floats, chokes: Floats) -> None:
    """Fill in the scores. `places` are the points that people travel between, the most important first."""
    spots, scale = graph.spots, graph.frame[0].scale
    area = spots["area"].astype(float)
    exposure = _relative(np.add(*sum_in_sight(graph, area, 0.0)))
    timed = graph._replace(steps=_timed_steps(graph, walking.weights))
    backwards = _backwards(timed)
    ends, walks_to, ways = _journeys(backwards, spots_at(graph, walking, places))
    traffic = _traffic(graph, ends, walks_to if backwards is timed else [walks_from(timed, a) for a in ends], walks_to)
    to_choke = _walks_from_any(graph, spots_at(graph, walking, chokes))
    cover = spots["cover"].astype(float)

    # In play, a wall close by and a place off the way itself each add to what the first sightings promise.
    watch, ambush = vantage(graph, np.array(ends[:_MOST_WATCHED], np.int32), ways[:_MOST_WATCHED])
    standing = (0.6 + 0.4 * cover) * (1.0 - 0.5 * traffic)

    funnelled = 1.0 + 2.0 * np.clip(1.0 - to_choke / (_FUNNEL_METRES * scale), 0.0, 1.0)
    passing = np.add(*sum_in_sight(graph, area * traffic * funnelled, 0.0))
    unseen = (1.0 - np.sqrt(exposure)) * (1.0 - np.sqrt(_relative(passing)))
    spots["exposure"], spots["traffic"], spots["choke_distance"] = exposure, traffic, to_choke
    spots["ambush"], spots["watch"] = _relative(ambush * standing), _relative(watch * standing)
    spots["hiding"] = _relative(unseen * (0.25 + 0.75 * cover) * (1.0 - traffic))


def spots_at(graph: SpotGraph, walking: Mesh, points: Floats) -> Ints:
    """The spot that stands for each point; the nearest, for a point that is off the mesh."""
    points = np.array(points, float, order="C").reshape(-1, len(axes_of(walking)))
    found = faces_under(walking, points) if len(walking.rasters) else faces_at(walking, points)
    found = spots_in(graph, found, points)
    for k in np.flatnonzero(found == NONE):
        found[k] = ((graph.spots["x"] - points[k, 0]) ** 2 + (graph.spots["y"] - points[k, 1]) ** 2).argmin()
    return found


def spots_in(graph: SpotGraph, faces: Ints, points: Floats) -> Ints:
    """As `spots_at`, for points whose faces are known."""
    found = np.array(faces, np.int32)
    _spots_at(graph, points, found)
    return found


def walks_from(graph: SpotGraph, spot: int) -> Floats:
    """The walk from one spot to every other; infinite where there is no way."""
    return np.array(_flooded(graph, spot)["walk"])


def ways_to(graph: SpotGraph, terrain: Floats, goals: Ints) -> Ints:
    """A flow field for each goal, [goal, spot]: the next spot on the quickest way there, or NONE."""
    timed = _backwards(graph._replace(steps=_timed_steps(graph, terrain)))
    ways = [_flooded(timed, goal)["before"].copy() for goal in goals.tolist()]
    return np.array(ways, np.int32).reshape(len(goals), len(graph.spots))


def with_links(graph: SpotGraph, links: Table) -> SpotGraph:
    """The graph, in which each of `links` is a step one way. Any links that it had are left out."""
    spots, owners = graph.spots.copy(), _owners(graph)
    is_walk = np.arange(len(owners)) < spots["end_walk"][owners]
    ends = [np.column_stack([links[prefix + axis] for axis in "xyz"]) for prefix in ("", "end_")]
    a, b = spots_in(graph, links["face"], ends[0]), spots_in(graph, links["end_face"], ends[1])
    places, added = np.column_stack([spots[axis] for axis in "xyz"]), np.zeros(len(links), STEP)
    leads = (np.sqrt(((places[spot] - points) ** 2).sum(axis=1)) for spot, points in zip((a, b), ends, strict=True))
    added["spot"], added["length"] = b, links["cost"] + sum(leads)
    keys = np.concatenate([2 * owners[is_walk], 2 * a + 1])
    order = np.argsort(keys, kind="stable")
    cuts = np.searchsorted(keys[order], np.arange(2 * len(spots) + 1))
    spots["first_step"], spots["end_walk"], spots["end_step"] = cuts[:-1:2], cuts[1::2], cuts[2::2]
    return graph._replace(spots=spots, steps=np.concatenate([graph.steps[is_walk], added])[order].view(STEP))


def _owners(graph: SpotGraph) -> Ints:
    """The spot that each step leaves."""
    return np.repeat(np.arange(len(graph.spots), dtype=np.int32), graph.spots["end_step"] - graph.spots["first_step"])


def _backwards(graph: SpotGraph) -> SpotGraph:
    """With every step turned round, so that a flood from a spot finds the ways to it."""
    if (graph.spots["end_walk"] == graph.spots["end_step"]).all():
        return graph
    spots, order = graph.spots.copy(), np.argsort(graph.steps["spot"], kind="stable")
    steps, cuts = graph.steps[order], np.searchsorted(graph.steps["spot"][order], np.arange(len(spots) + 1))
    steps["spot"], spots["first_step"], spots["end_step"] = _owners(graph)[order], cuts[:-1], cuts[1:]
    return graph._replace(spots=spots, steps=steps)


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


def _journeys(timed: SpotGraph, places: Ints) -> tuple[list[int], list[Floats], Ints]:
    """The spots that people travel between, the walks to each, and a flow field to each. The graph runs backwards."""
    ends = list(dict.fromkeys(places.tolist()))[:_MOST_PLACES]
    floods = [_flood_from(timed, spot) for spot in ends]
    if len(ends) < 2:
        ends, floods = _far_flung(timed)
    ways = np.array([way for _, way in floods], np.int32).reshape(len(ends), len(timed.spots))
    return ends, [walks for walks, _ in floods], ways


def _flood_from(graph: SpotGraph, spot: int) -> tuple[Floats, Ints]:
    marks = _flooded(graph, spot)
    return np.array(marks["walk"]), np.array(marks["before"])


def _traffic(graph: SpotGraph, ends: list[int], walks: list[Floats], walks_to: list[Floats]) -> Floats:
    """How much each spot lies on the good ways between pairs of places, with slow ground counted as longer."""
    traffic = np.zeros(len(graph.spots))
    pairs = itertools.combinations if walks is walks_to else itertools.permutations
    for a, b in pairs(range(len(ends)), 2):
        best = walks[a][ends[b]]
        if best < np.inf:
            slack = _SLACK_METRES * graph.frame[0].scale + _SLACK_SHARE * best
            on_way = np.maximum(1.0 - (walks[a] + walks_to[b] - best) / slack, 0.0)
            # A crowd that spreads over a field is thinner than one that files through a door.
            breadth = max(float((on_way * graph.spots["area"]).sum()) / (best + slack), graph.frame[0].spacing)
            traffic += on_way * on_way / np.sqrt(breadth)
    return _relative(traffic)


def _timed_steps(graph: SpotGraph, terrain: Floats) -> Table:
    spots, steps = graph.spots, graph.steps.copy()
    cost = terrain[spots["face"]]
    steps["length"] *= (np.repeat(cost, spots["end_step"] - spots["first_step"]) + cost[steps["spot"]]) / 2
    return steps


def _far_flung(graph: SpotGraph) -> tuple[list[int], list[tuple[Floats, Ints]]]:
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
    found: list[tuple[Floats, Ints]] = []
    while len(ends) < _MADE_UP_PLACES and nearest.max() > 0:
        ends.append(int(nearest.argmax()))
        found.append(_flood_from(graph, ends[-1]))
        nearest = np.minimum(nearest, found[-1][0]) if len(ends) > 1 else np.where(nearest < 0, -1.0, found[-1][0])
    return ends, found


@entry
def _flood(graph: SpotGraph, scratch: SpotScratch, spot: int) -> None:
    spread(graph, scratch, spot, np.inf)


@entry
def _spots_at(graph: SpotGraph, points: Floats, faces: Ints) -> None:
    for k in range(len(faces)):
        faces[k] = spot_at(graph, faces[k], (points[k, 0], points[k, 1]))
