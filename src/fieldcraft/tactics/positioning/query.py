"""A position query scores the spots within a walk by a weighted sum of terms (Straatman et al., 2005).

Spots are ranked by the table of what sees what, and only the leader is tried with exact rays. They lie too far apart to
find partial cover, so where that counts, a spot by a corner is moved to the point from which it can peek at a threat.
"""

import math

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import height_at
from fieldcraft.navmesh.line_of_sight import line_of_sight
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import Point, Point3, distance, dot, norm, sub
from fieldcraft.primitives.tables import Floats, Row, Table, position
from fieldcraft.tactics.influences import HELD, PLACE, TARGET, THREAT
from fieldcraft.tactics.occluders import Occluders, eye_face, has_walls, lifted, passes_solids
from fieldcraft.tactics.positioning.peeking import peek_point
from fieldcraft.tactics.positioning.terms import (
    COVER,
    FIRE_ON_WAY,
    HIDDEN,
    HIDDEN_CROUCHING,
    IN_PLACE,
    LINE_OF_FIRE,
    OFFENCE,
    OVERLOOKS,
    TERM_COUNT,
    evaluate_term,
)
from fieldcraft.tactics.shots import distance_between, falloff_of, is_partly_hidden, shot_value
from fieldcraft.tactics.spatial.shelter import compass_bit
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, SpotScratch, spot_at
from fieldcraft.tactics.spatial.walking import spread

_SLACK = 1e-9  # so that a share of 1 that was summed in another order is still 1
_AIMED, _UNWATCHED = 0.94, 0.5  # the cosines of 20° and 60° from a threat's facing


@kernel
def pick_position(
    graph: SpotGraph,
    meshes: tuple[Mesh, Occluders],
    scratch: SpotScratch,
    query: Row,
    origin: Point,
    face: int,
    influences: Table,
    scores: Floats,
) -> int:
    """The best spot within a walk of `origin`, or NONE. Its mark holds the point. `meshes` are for walking and sight.

    Writes its score for each term in use, and 0 for the others.
    """
    count = rank_positions(graph, meshes, scratch, query, origin, face, influences)
    while True:
        best = leader(scratch, count)
        if best == NONE:
            return NONE
        spot: int = scratch.order[best] + 0
        if scratch.marks[spot].checked:
            explain(graph, scratch, query, influences, best, scores)
            return spot
        _cast_rays(graph, meshes[1], query, scratch.marks[spot], influences)
        _score(graph, scratch, query, influences, best, best + 1)


@kernel
def rank_positions(
    graph: SpotGraph,
    meshes: tuple[Mesh, Occluders],
    scratch: SpotScratch,
    query: Row,
    origin: Point,
    face: int,
    influences: Table,
) -> int:
    """List the candidates in `scratch.order` and mark each with its score, -inf if it is out. Returns their count."""
    first, marks = spot_at(graph, face, origin), scratch.marks
    if first == NONE:
        return 0
    query.storey = meshes[1].eye
    lead = distance(origin, position(graph.spots[first]))
    count = spread(graph, scratch, first, query.within - lead) if lead <= query.within else 0
    for k in range(count):
        spot, mark = graph.spots[scratch.order[k]], marks[scratch.order[k]]
        mark.x, mark.y, mark.z, mark.face, mark.walk = spot.x, spot.y, spot.z, spot.face, mark.walk + lead
    for k in range(len(influences) if count else 0):
        _look_up_sight(graph, scratch, query, influences, k)
    if _weighs_shots(query):
        _add_up_fire(scratch, count)
        for k in range(count if query.cover_factor < 1.0 else 0):
            _move_to_peek(graph, meshes, marks, query, scratch.order[k], influences)
    for k in range(count if query.exact else 0):
        _cast_rays(graph, meshes[1], query, marks[scratch.order[k]], influences)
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
            evaluate_term(graph, scratch, query, influences, term, k, k + 1)
            scores[term] = scratch.marks[scratch.order[k]].value


@kernel
def _in_use(query: Row, term: int) -> bool:
    return bool(query.weights[term] != 0.0 or query.least[term] > 0.0)


@kernel
def _weighs_shots(query: Row) -> bool:
    in_use = False
    for term in range(OFFENCE, FIRE_ON_WAY + 1):
        in_use |= _in_use(query, term)
    return in_use


@kernel
def _look_up_sight(graph: SpotGraph, scratch: SpotScratch, query: Row, influences: Table, k: int) -> None:
    """Mark all that one influence sees. Marks beyond the candidates are stale already, and may be written over."""
    source = influences[k]
    is_threat = source.kind == THREAT and source.strength > 0.0
    shoots = is_threat and _weighs_shots(query)
    wanted = (
        (is_threat and (_in_use(query, HIDDEN) or _in_use(query, COVER) or _in_use(query, HIDDEN_CROUCHING)))
        or (source.kind == TARGET and _in_use(query, LINE_OF_FIRE))
        or (source.kind == PLACE and (_in_use(query, OVERLOOKS) or _in_use(query, IN_PLACE)))
    )
    eye = spot_at(graph, source.face, position(source)) if wanted or shoots else NONE
    if eye != NONE:
        marks, search = scratch.marks, scratch.search[0]
        for r in range(graph.spots[eye].first_run, graph.spots[eye].end_run):
            for spot in range(max(graph.runs[r].first, search.first), min(graph.runs[r].end, search.end)):
                is_low = _has_low_cover(graph.spots[spot], source, query.storey)
                _note_sight(marks[spot], source, not is_low)
                if shoots and marks[spot].search == search.number and marks[spot].walk < math.inf:
                    _note_shots(marks[spot], query, source, k, query.cover_factor if is_low else 1.0, 1.0)


@kernel
def _has_low_cover(spot: Row, source: Row, eye: float) -> bool:
    """A guess, which exact rays check. A ledge hides the lower half of a body from those well below it."""
    if spot.z - source.z > eye:
        return True
    return bool(
        spot.low_cover
        and source.z - spot.z < eye
        and spot.low_cover & compass_bit(sub(position(source), position(spot)))
    )


@kernel
def _note_sight(mark: Row, source: Row, even_crouching: bool) -> None:
    if source.kind == THREAT:
        mark.seen += max(source.strength, 0.0)
        mark.seen_crouching += max(source.strength, 0.0) * even_crouching
    elif source.kind == TARGET:
        mark.sees_target = True
    else:
        mark.sees_place = True


@kernel
def _note_shots(mark: Row, query: Row, threat: Row, number: int, incoming: float, outgoing: float) -> None:
    """`incoming` and `outgoing` are what cover leaves of the threat's shots, and of those at it."""
    offset, falloff = sub(position(mark), position(threat)), falloff_of(query)
    apart = norm(offset)
    mark.under_fire += threat.strength * incoming * shot_value(apart, threat.range, falloff)
    shot = min(threat.strength, 1.0) * outgoing * shot_value(apart, query.reach, falloff)
    if shot > mark.offence:
        mark.offence, mark.aim = shot, number
    if threat.facing_x != 0.0 or threat.facing_y != 0.0:
        cosine = dot((threat.facing_x, threat.facing_y), offset) / max(apart, 1e-300)
        mark.surprise = max(mark.surprise, shot * min(1.0, (_AIMED - cosine) / (_AIMED - _UNWATCHED)))


@kernel
def _add_up_fire(scratch: SpotScratch, count: int) -> None:
    """Along the shortest way to each candidate, which is the way that a bot will take."""
    for k in range(count):
        mark = scratch.marks[scratch.order[k]]
        mark.fire_on_way = 0.0
        if mark.before != NONE:
            before = scratch.marks[mark.before]
            mark.fire_on_way = before.fire_on_way + before.under_fire * (mark.walk - before.walk)


@kernel
def _move_to_peek(
    graph: SpotGraph, meshes: tuple[Mesh, Occluders], marks: Table, query: Row, number: int, influences: Table
) -> None:
    """Move a spot's mark to where it can peek round one of its corners at the threat that is best to shoot."""
    spot, mark, most = graph.spots[number], marks[number], 0.0
    is_near_sight = mark.seen > 0.0
    for step in range(spot.first_step, spot.end_walk if spot.first_corner < spot.end_corner else 0):
        is_near_sight |= marks[graph.steps[step].spot].seen > 0.0
    for k in range(len(influences) if is_near_sight and spot.first_corner < spot.end_corner else 0):
        threat = influences[k]
        worth = threat.strength * shot_value(distance(position(spot), position(threat)), query.reach, falloff_of(query))
        for c in range(spot.first_corner, spot.end_corner):
            if threat.kind == THREAT and worth > most:
                p, face = peek_point(meshes[0], meshes[1], graph.corners[c], spot.z, threat, query.radius)
                if face != NONE:
                    (mark.x, mark.y), mark.z, mark.face, most = p, height_at(meshes[0], face, p), face, worth
    if most > 0.0:
        _cast_rays(graph, meshes[1], query, mark, influences)


@kernel
def _cast_rays(graph: SpotGraph, sight: Occluders, query: Row, mark: Row, influences: Table) -> None:
    mark.seen, mark.sees_target, mark.sees_place, mark.checked = 0.0, False, False, True
    mark.seen_crouching = mark.offence = mark.surprise = mark.under_fire = 0.0
    here, weighs_shots = position(mark), _weighs_shots(query)
    face, eye = eye_face(sight, NONE, here), lifted(here, mark.z + sight.eye)
    for k in range(len(influences)):
        source = influences[k]
        watches = source.kind == THREAT or source.kind == TARGET or source.kind == PLACE
        if not watches or face == NONE or distance_between(mark, source) > graph.frame[0].sight_range:
            continue
        other, other_face = lifted(position(source), source.z + sight.eye), face
        if has_walls(sight):
            ray = line_of_sight(sight.mesh, face, here, position(source))
            other_face = ray.face if ray.clear else NONE
        if other_face != NONE and passes_solids(sight, eye, other):
            low = lifted(here, mark.z + sight.crouched_eye)
            _note_sight(mark, source, not _in_use(query, HIDDEN_CROUCHING) or passes_solids(sight, low, other))
            if weighs_shots and source.kind == THREAT:
                incoming = _past_cover(sight, query, other_face, other, eye, mark.z)
                _note_shots(mark, query, source, k, incoming, _past_cover(sight, query, face, eye, other, source.z))


@kernel
def _past_cover(sight: Occluders, query: Row, face: int, eye: Point3, head: Point3, feet: float) -> float:
    hidden = query.cover_factor < 1.0 and is_partly_hidden(sight, face, eye, head, feet, query.radius)
    return float(query.cover_factor) if hidden else 1.0


@kernel
def _score(graph: SpotGraph, scratch: SpotScratch, query: Row, influences: Table, first: int, end: int) -> None:
    marks, order, last = scratch.marks, scratch.order, len(influences) - 1
    has_held = last >= 0 and influences[last].kind == HELD  # it comes last, if at all
    for k in range(first, end):
        mark = marks[order[k]]
        is_held = has_held and distance(position(mark), position(influences[last])) <= influences[last].range
        mark.score = influences[last].strength if is_held else 0.0
    for term in range(TERM_COUNT):
        if _in_use(query, term):
            evaluate_term(graph, scratch, query, influences, term, first, end)
            weight, least = query.weights[term], query.least[term] - _SLACK
            for k in range(first, end):
                mark = marks[order[k]]
                mark.score += weight * mark.value if mark.value >= least else -math.inf
