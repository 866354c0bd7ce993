"""The terms by which a position query scores a place to stand. Each runs from 0 to 1."""

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, cross, distance, dot, sub, unit
from fieldcraft.primitives.tables import Row, Table, position, row_type
from fieldcraft.tactics.influences import ALLY, CLAIM, PLACE, TARGET, THREAT
from fieldcraft.tactics.shots import COMBAT_FIELDS
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, SpotScratch

TERMS = {
    "hidden": "is out of the threats' sight: the score is the share of them, by strength, that cannot see it",
    "line_of_fire": "has a clear line to the enemy, within the weapon's range",
    "range": "lies at the preferred range from the enemy",
    "flank": "lies beside (0.5) or behind (1) the way that the enemy faces",
    "cover": "is by a wall, with a step or less to ground that the threats cannot see",
    "away": "is far from the nearest threat: 1 beyond its weapon's range",
    "allies": "is near an ally: 0 from that ally's range, which is 8 m by default",
    "free": "is at least 2.5 m from every place that an ally has taken",
    "overlooks": "has the place in sight",
    "near_place": "is near the place: 0 from the distance `within`",
    "near": "is a short walk away: 1 here, 0 at the limit",
    "ambush": "first sees likely traffic close by, from one side, and while it looks elsewhere",
    "watch": "first sees much of the likely traffic in one direction, from a distance",
    "hiding": "is seen from little ground, and from little traffic",
    "exposure": "is seen from much of the level",
    "traffic": "lies on the likely ways between bases, flag and items",
    "choke": "is at a choke point: 1 in it, 0 from ten metres' walk",
    "offence": "has a shot at a threat: the score is the worth of the best, by distance and the threat's cover",
    "surprise": "has a shot at a threat that faces elsewhere, which counts in full from 60° off its facing",
    "crossfire": "has a shot at a threat, times the sine of the angle between the spot and an ally as it sees them",
    "under_fire": "is under the threats' fire, by distance and partial cover: 1 for three guns at no distance",
    "fire_on_way": "is reached through fire by the shortest way: 1 for ten metres of three guns at no distance",
    "in_place": "is within the place's radius, and has it in sight",
    "hidden_crouching": "is out of the threats' sight for a bot that crouches, scored as `hidden` is",
    "crouch": "is a crouch hint: the score is the share of the ground in sight from which crouching hides a bot",
    "high_ground": "lies above the ground that it sees: 1 from three metres, on average",
}
HIDDEN, LINE_OF_FIRE, RANGE, FLANK, COVER, AWAY, ALLIES, FREE, OVERLOOKS, NEAR_PLACE = range(10)
NEAR, AMBUSH, WATCH, HIDING, EXPOSURE, TRAFFIC, CHOKE = range(10, 17)
OFFENCE, SURPRISE, CROSSFIRE, UNDER_FIRE, FIRE_ON_WAY, IN_PLACE = range(17, 23)
HIDDEN_CROUCHING, CROUCH, HIGH_GROUND = range(23, len(TERMS))
TERM_COUNT = len(TERMS)
# What a term is about, without which it can only score zero.
SUBJECTS = dict.fromkeys(("line_of_fire", "range", "flank"), "enemy")
SUBJECTS |= dict.fromkeys(("overlooks", "near_place", "in_place"), "place")

QUERY = row_type(
    within=np.float64,  # the longest walk
    range=np.float64,  # the preferred distance to the target
    place_radius=np.float64,
    radius=np.float64,  # of a body
    storey=np.float64,  # how far above or below the place still counts as in it
    reach=np.float64,  # of the asker's weapon
    **COMBAT_FIELDS,
    weights=(np.float64, TERM_COUNT),
    least=(np.float64, TERM_COUNT),  # a spot that scores less on any term is out
    exact=np.bool_,  # cast rays for every spot, and not only for the winner
)

_CHOKE_METRES = 10.0
_MOST_GUNS = 3.0  # at no distance, which make `under_fire` 1
_LONGEST_RUN_METRES = 10.0  # under that much fire, which makes `fire_on_way` 1


@kernel
def evaluate_term(
    graph: SpotGraph, scratch: SpotScratch, query: Row, influences: Table, term: int, first: int, end: int
) -> None:
    """Mark each of these candidates with its value for one term."""
    marks, (subject, threat) = scratch.marks, _context(influences, term)
    for k in range(first, end):
        spot, mark = graph.spots[scratch.order[k]], marks[scratch.order[k]]
        if term == HIDDEN:
            mark.value = _unseen(mark.seen, threat)
        elif term == HIDDEN_CROUCHING:
            mark.value = _unseen(mark.seen_crouching, threat)
        elif term == COVER:
            seen = mark.seen
            for step in range(spot.first_step, spot.end_walk):
                seen = min(seen, marks[graph.steps[step].spot].seen)
            mark.value = spot.cover * _unseen(seen, threat)
        elif term == AWAY:
            mark.value = 1.0 - _nearness(influences, THREAT, position(mark))
        elif term == ALLIES:
            mark.value = _nearness(influences, ALLY, position(mark))
        elif term == FREE:
            mark.value = 0.0 if _nearness(influences, CLAIM, position(mark)) > 0.0 else 1.0
        elif term == NEAR:
            mark.value = max(0.0, 1.0 - mark.walk / query.within) if query.within > 0.0 else 1.0
        elif OFFENCE <= term <= FIRE_ON_WAY:
            mark.value = min(1.0, _exchange_of_fire(mark, influences, term, graph.frame[0].scale))
        elif NEAR < term <= CHOKE or term >= CROUCH:
            mark.value = _from_analysis(spot, term, graph.frame[0].scale)
        else:
            mark.value = 0.0 if subject == NONE else _relative(influences[subject], query, term, position(mark), mark)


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
def _exchange_of_fire(mark: Row, influences: Table, term: int, scale: float) -> float:
    if term == CROSSFIRE:
        widest = 0.0
        for k in range(len(influences) if mark.offence > 0.0 else 0):
            if influences[k].kind == CLAIM:
                eye = position(influences[mark.aim])
                widest = max(
                    widest, abs(cross(unit(sub(position(mark), eye)), unit(sub(position(influences[k]), eye))))
                )
        return float(mark.offence * widest)
    if term == UNDER_FIRE:
        return float(mark.under_fire / _MOST_GUNS)
    if term == FIRE_ON_WAY:
        return float(mark.fire_on_way / (_MOST_GUNS * _LONGEST_RUN_METRES * scale))
    return float(mark.offence if term == OFFENCE else mark.surprise)


@kernel
def _from_analysis(spot: Row, term: int, scale: float) -> float:
    if term == CHOKE:
        return float(max(0.0, 1.0 - spot.choke_distance / (_CHOKE_METRES * scale)))
    if term >= CROUCH:
        return float(spot.crouch if term == CROUCH else spot.high_ground)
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
    if term == IN_PLACE:
        return (
            1.0 if mark.sees_place and away <= query.place_radius and abs(mark.z - subject.z) <= query.storey else 0.0
        )
    return float(max(0.0, 1.0 - away / subject.range)) if subject.range > 0.0 else 0.0
