"""Position picking: the spots within a walk, scored by a weighted sum of terms that each run from 0 to 1."""

import math

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import Point, distance, dot, sub, unit
from fieldcraft.primitives.tables import Floats, Row, Table, position, row_type
from fieldcraft.tactics.influences import ALLY, CLAIM, PLACE, TARGET, THREAT
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, SpotScratch, spot_at
from fieldcraft.tactics.spatial.walking import spread

TERMS = {
    "hidden": "out of the threats' sight: the share of them, by strength, that cannot see it",
    "line_of_fire": "has a clear line to the target, within weapon range",
    "range": "lies at the preferred range from the target",
    "flank": "lies beside (0.5) or behind (1) the way that the target faces",
    "cover": "is by a wall, with a step or less to ground that the threats cannot see",
    "away": "is far from the nearest threat: 1 beyond its weapon's range",
    "allies": "is near an ally",
    "free": "is not taken by an ally",
    "overlooks": "has the place in sight",
    "near_place": "is near the place",
    "near": "is a short walk away: 1 here, 0 at the limit",
    "ambush": "is close to likely traffic, and unseen from further along it",
    "watch": "sees a busy choke point from a distance",
    "hiding": "is seen from little ground, and from little traffic",
    "exposure": "is seen from much of the level",
    "traffic": "lies on the likely ways between bases, flag and items",
    "choke": "is at a choke point: 1 in it, 0 from ten metres' walk",
}
HIDDEN, LINE_OF_FIRE, RANGE, FLANK, COVER, AWAY, ALLIES, FREE, OVERLOOKS, NEAR_PLACE = range(10)
NEAR, AMBUSH, WATCH, HIDING, EXPOSURE, TRAFFIC, CHOKE = range(10, len(TERMS))
TERM_COUNT = len(TERMS)

QUERY = row_type(
    within=np.float64,  # the longest walk
    range=np.float64,  # the preferred distance to the target
    weights=(np.float64, TERM_COUNT),
    least=(np.float64, TERM_COUNT),  # a spot that scores less on any term is out
    exact=np.bool_,  # cast rays for every spot, and not only for the winner
)

_CHOKE_METRES = 10.0
_SLACK = 1e-9  # so that a share of 1 that was summed in another order is still 1


@kernel
def pick_position(
    graph: SpotGraph,
    seeing: Mesh,
    scratch: SpotScratch,
    query: Row,
    origin: Point,
    face: int,
    influences: Table,
    scores: Floats,
) -> int:
    """The best spot within a walk of `origin`, or NONE. Writes its score for each term in use, and 0 for the others.

    Spots are ranked by the table of what sees what, and the leader is then tried with exact rays until one holds.
    """
    count = rank_positions(graph, seeing, scratch, query, origin, face, influences)
    while True:
        best = leader(scratch, count)
        if best == NONE:
            return NONE
        spot: int = scratch.order[best] + 0
        if scratch.marks[spot].checked:
            explain(graph, scratch, query, influences, best, scores)
            return spot
        _cast_rays(graph, seeing, scratch.marks[spot], spot, influences)
        _score(graph, scratch, query, influences, best, best + 1)


@kernel
def rank_positions(
    graph: SpotGraph, seeing: Mesh, scratch: SpotScratch, query: Row, origin: Point, face: int, influences: Table
) -> int:
    """List the candidates in `scratch.order` and mark each with its score, -inf if it is out. Returns their count."""
    first = spot_at(graph, face, origin)
    if first == NONE:
        return 0
    lead = distance(origin, position(graph.spots[first]))
    count = spread(graph, scratch, first, query.within - lead) if lead <= query.within else 0
    for k in range(len(influences) if count else 0):
        _look_up_sight(graph, scratch, query, influences[k])
    for k in range(count):
        spot = scratch.order[k]
        scratch.marks[spot].walk += lead
        if query.exact:
            _cast_rays(graph, seeing, scratch.marks[spot], spot, influences)
    _score(graph, scratch, query, influences, 0, count)
    return count


@kernel
def leader(scratch: SpotScratch, count: int) -> int:
    """The place in `scratch.order` of the best candidate that is not out, or NONE. A tie goes to the nearer."""
    best, most = NONE, -math.inf
    for k in range(count):
        if scratch.marks[scratch.order[k]].score > most:
            best, most = k, scratch.marks[scratch.order[k]].score
    return best


@kernel
def explain(graph: SpotGraph, scratch: SpotScratch, query: Row, influences: Table, k: int, scores: Floats) -> None:
    """Write the score of the k-th candidate for each term in use."""
    for term in range(TERM_COUNT):
        scores[term] = 0.0
        if _in_use(query, term):
            _evaluate(graph, scratch, query, influences, term, k, k + 1)
            scores[term] = scratch.marks[scratch.order[k]].value


@kernel
def _in_use(query: Row, term: int) -> bool:
    return bool(query.weights[term] != 0.0 or query.least[term] > 0.0)


@kernel
def _look_up_sight(graph: SpotGraph, scratch: SpotScratch, query: Row, source: Row) -> None:
    """Mark all that `source` sees. Marks beyond the candidates are stale already, and may be written over."""
    wanted = (
        (source.kind == THREAT and source.strength > 0.0 and (_in_use(query, HIDDEN) or _in_use(query, COVER)))
        or (source.kind == TARGET and _in_use(query, LINE_OF_FIRE))
        or (source.kind == PLACE and _in_use(query, OVERLOOKS))
    )
    eye = spot_at(graph, source.face, position(source)) if wanted else NONE
    if eye != NONE:
        marks, search = scratch.marks, scratch.search[0]
        for r in range(graph.spots[eye].first_run, graph.spots[eye].end_run):
            for spot in range(max(graph.runs[r].first, search.first), min(graph.runs[r].end, search.end)):
                _note_sight(marks[spot], source)


@kernel
def _note_sight(mark: Row, source: Row) -> None:
    if source.kind == THREAT:
        mark.seen += max(source.strength, 0.0)
    elif source.kind == TARGET:
        mark.sees_target = True
    else:
        mark.sees_place = True


@kernel
def _cast_rays(graph: SpotGraph, seeing: Mesh, mark: Row, spot: int, influences: Table) -> None:
    mark.seen, mark.sees_target, mark.sees_place, mark.checked = 0.0, False, False, True
    eye = position(graph.spots[spot])
    face = locate(seeing, eye)
    for k in range(len(influences)):
        source = influences[k]
        watches = source.kind == THREAT or source.kind == TARGET or source.kind == PLACE
        in_range = distance(eye, position(source)) <= graph.frame[0].sight_range
        if watches and in_range and face != NONE and raycast(seeing, face, eye, position(source)).clear:
            _note_sight(mark, source)


@kernel
def _score(graph: SpotGraph, scratch: SpotScratch, query: Row, influences: Table, first: int, end: int) -> None:
    marks, order = scratch.marks, scratch.order
    for k in range(first, end):
        marks[order[k]].score = 0.0
    for term in range(TERM_COUNT):
        if _in_use(query, term):
            _evaluate(graph, scratch, query, influences, term, first, end)
            weight, least = query.weights[term], query.least[term] - _SLACK
            for k in range(first, end):
                mark = marks[order[k]]
                mark.score += weight * mark.value if mark.value >= least else -math.inf


@kernel
def _evaluate(
    graph: SpotGraph, scratch: SpotScratch, query: Row, influences: Table, term: int, first: int, end: int
) -> None:
    """Mark each of these candidates with its value for one term."""
    marks, (subject, threat) = scratch.marks, _context(influences, term)
    for k in range(first, end):
        spot, mark = graph.spots[scratch.order[k]], marks[scratch.order[k]]
        if term == HIDDEN:
            mark.value = _unseen(mark.seen, threat)
        elif term == COVER:
            seen = mark.seen
            for step in range(spot.first_step, spot.end_step):
                seen = min(seen, marks[graph.steps[step].spot].seen)
            mark.value = spot.cover * _unseen(seen, threat)
        elif term == AWAY:
            mark.value = 1.0 - _nearness(influences, THREAT, position(spot))
        elif term == ALLIES:
            mark.value = _nearness(influences, ALLY, position(spot))
        elif term == FREE:
            mark.value = 0.0 if _nearness(influences, CLAIM, position(spot)) > 0.0 else 1.0
        elif term == NEAR:
            mark.value = max(0.0, 1.0 - mark.walk / query.within) if query.within > 0.0 else 1.0
        elif term > NEAR:
            mark.value = _surveyed(spot, term, graph.frame[0].scale)
        else:
            mark.value = 0.0 if subject == NONE else _relative(influences[subject], query, term, position(spot), mark)


@kernel
def _context(influences: Table, term: int) -> tuple[int, float]:
    """The target or place that a term is about, or NONE, and the strength of all the threats."""
    kind, subject, threat = (TARGET if term <= FLANK else PLACE), NONE, 0.0
    for k in range(len(influences)):
        if influences[k].kind == kind:
            subject = k
        elif influences[k].kind == THREAT:
            threat += max(influences[k].strength, 0.0)
    return subject, threat


@kernel
def _unseen(seen: float, threat: float) -> float:
    return max(0.0, 1.0 - seen / threat) if threat > 0.0 else 1.0


@kernel
def _nearness(influences: Table, kind: int, p: Point) -> float:
    """1 at the nearest influence of a kind, falling to 0 at its range."""
    most = 0.0
    for k in range(len(influences)):
        if influences[k].kind == kind and influences[k].range > 0.0:
            most = max(most, 1.0 - distance(p, position(influences[k])) / influences[k].range)
    return most


@kernel
def _surveyed(spot: Row, term: int, scale: float) -> float:
    if term == CHOKE:
        return float(max(0.0, 1.0 - spot.choke_distance / (_CHOKE_METRES * scale)))
    if term == AMBUSH:
        return float(spot.ambush)
    if term == WATCH:
        return float(spot.watch)
    if term == HIDING:
        return float(spot.hiding)
    return float(spot.exposure if term == EXPOSURE else spot.traffic)


@kernel
def _relative(subject: Row, query: Row, term: int, p: Point, mark: Row) -> float:
    """The terms about the target or the place."""
    away = distance(p, position(subject))
    if term == LINE_OF_FIRE:
        return 1.0 if mark.sees_target and away <= subject.range else 0.0
    if term == RANGE:
        return float(max(0.0, 1.0 - abs(away - query.range) / query.range)) if query.range > 0.0 else 0.0
    if term == FLANK:
        return 0.5 - 0.5 * dot((subject.facing_x, subject.facing_y), unit(sub(p, position(subject))))
    if term == OVERLOOKS:
        return 1.0 if mark.sees_place else 0.0
    return float(max(0.0, 1.0 - away / subject.range)) if subject.range > 0.0 else 0.0
