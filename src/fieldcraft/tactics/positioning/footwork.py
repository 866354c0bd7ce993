"""Footwork is a position query at the scale of one step, for a bot in a fight.

The bot may stand, or step in one of eight directions. Each choice is scored where the step ends and again a few strides
further on, so that a corner draws the bot before it can reach it. Where partial cover counts, a tenth choice leads
to where the bot can peek. Where heights bear on sight, it may also crouch.
"""

import math

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.line_of_sight import line_of_sight
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import (
    Point,
    along,
    distance,
    dot,
    left_of,
    lerp,
    norm,
    rotate,
    scale,
    sub,
    unit,
)
from fieldcraft.primitives.tables import Floats, Row, Table, position
from fieldcraft.tactics.occluders import Occluders, has_solids
from fieldcraft.tactics.positioning.fighters import AHEAD, CHOICES, POINTS, STAND, TO_PEEK
from fieldcraft.tactics.positioning.foe_sight import (
    beside,
    find_shadow_lines,
    look_round,
    note_cover,
    note_crouching,
    note_low_cover,
    note_sight,
)
from fieldcraft.tactics.positioning.peeking import PEEK
from fieldcraft.tactics.shots import falloff_of, shot_value

STEP_TERMS = {
    "line_of_fire": "rewards the damage of the best shot from the end of the step",
    "fire": "rewards the best shot, if the weapon is ready",
    "focus": "rewards the best shot, times the share of its health that the enemy has lost",
    "target": "rewards the best shot, if it is at the enemy that the bot was told to fight",
    "hidden": "penalises the danger: the damage of all the shots that enemies have at the bot, by their strength",
    "wounds": "penalises the danger, times the share of its health that the bot has lost",
    "weakest": "penalises the danger, if the bot has allies and all of them have more health",
    "allies": "penalises the distance to the middle of the allies, in shooting ranges, once for each ally",
    "room": "penalises standing near an ally, from 1 on the same spot to 0 at three radii",
    "onward": "penalises the straight distance to the goal, in shooting ranges",
    "commit": "penalises turning back on the last step by 1, and a lesser turn by a part of that",
    "cover": "sets how far partial cover on either side counts in the damage of a shot, from 0 to 1",
    "opening": "sets the share of its danger that an enemy loses while it reloads or faces away",
    "crouch": "sets how readily the bot crouches where that scores better, from 0 for never to 1 for any gain",
}
LINE_OF_FIRE, FIRE, FOCUS, TARGET, HIDDEN, WOUNDS, WEAKEST, ALLIES, ROOM, ONWARD = range(10)
COMMIT, COVER, OPENING, CROUCH = range(10, len(STEP_TERMS))
STEP_TERM_COUNT = len(STEP_TERMS)
DEFAULT_FOOTWORK = dict(
    zip(STEP_TERMS, (0.5, 1.0, 0.7, 0.0, 0.4, 0.8, 0.6, 0.2, 0.3, 1.0, 0.0, 0.0, 0.0, 0.0), strict=True)
)

_LEAST_STEP, _LEAST_SHUFFLE = 0.3, 0.1  # strides
_ELBOW = 3.0  # radii
_LATER = 0.5  # what the ground ahead counts for, beside that of the step itself
_DIAGONAL = math.sqrt(0.5)
_LONG_SHOT = 0.1  # the value of a shot that is not worth a fight, or bots would stand off for ever
_LEAST_GAIN = 1e-6  # for which a bot crouches
_SWERVE = 0.15  # what a right angle counts for, beside turning back


@kernel
def pick_step(
    walking: Mesh, sight: Occluders, fighter: Row, foes: Table, mates: Floats, weights: Floats
) -> tuple[Point, int]:
    """The step to take, in strides, and the foe to face: NONE if there is no fight within reach."""
    nearest, fighter.crouches = look_round(sight, fighter, foes), False
    if nearest == NONE:
        return (0.0, 0.0), NONE
    _lay_out_points(walking, fighter, unit(sub(position(foes[nearest]), position(fighter))))
    shelter = min(weights[COVER], 1.0) * (1.0 - fighter.cover_factor)
    if shelter > 0.0:
        find_shadow_lines(sight, fighter, foes)
        _lay_out_peek(walking, fighter, foes)
    for j in range(len(foes)):
        if foes[j].matters:
            note_sight(fighter, foes[j])
            if shelter > 0.0:
                note_cover(fighter, foes[j], 1.0 - shelter)
                if has_solids(sight):
                    note_low_cover(sight, fighter, foes[j], 1.0 - shelter)
            _trade_shots(fighter, foes[j], j, weights)
    _mind_allies(fighter, mates)
    _score_points(fighter, weights)
    best, most, engaged = STAND, -math.inf, False
    for k in range(CHOICES):
        if k == STAND or fighter.reach[k] >= (_LEAST_SHUFFLE if k == TO_PEEK else _LEAST_STEP) * fighter.stride:
            score = fighter.score[k] + _LATER * fighter.score[CHOICES + k]
            if weights[COMMIT] != 0.0 and k != STAND:
                score -= weights[COMMIT] * _turning(fighter, k)
            best, most = (k, score) if score > most else (best, most)
            engaged |= _is_contested(fighter, k) or _is_contested(fighter, CHOICES + k)
    mark = fighter.mark[best] if fighter.mark[best] != NONE else fighter.mark[CHOICES + best]
    if weights[CROUCH] > 0.0 and fighter.danger[STAND] > 0.0 and has_solids(sight):
        gain = _score_crouching(sight, fighter, foes, weights, 1.0 - shelter) - most
        if gain > max(1.0 - weights[CROUCH], _LEAST_GAIN):
            best, fighter.crouches, mark = STAND, True, mark if fighter.mark[STAND] == NONE else fighter.mark[STAND]
    step = scale(sub((fighter.xs[best], fighter.ys[best]), position(fighter)), 1.0 / fighter.stride)
    return step, NONE if not engaged else nearest if mark == NONE else mark


@kernel
def _lay_out_points(walking: Mesh, fighter: Row, direction: Point) -> None:
    for k in range(CHOICES):
        ahead = 0.0
        if k != STAND and k != TO_PEEK:
            direction, ahead = rotate(direction, _DIAGONAL, _DIAGONAL), AHEAD * fighter.stride
        _lay_out(walking, fighter, k, direction, ahead)
    for k in range(POINTS):
        fighter.offence[k], fighter.danger[k], fighter.mark[k] = -math.inf, 0.0, NONE
        fighter.crowding[k] = 0.0


@kernel
def _score_crouching(sight: Occluders, fighter: Row, foes: Table, weights: Floats, factor: float) -> float:
    upright = fighter.score[CHOICES + STAND]  # it can stand up again
    for k in (STAND, CHOICES + STAND):
        fighter.offence[k], fighter.danger[k], fighter.mark[k] = -math.inf, 0.0, NONE
    for j in range(len(foes)):
        if foes[j].matters:
            note_crouching(sight, fighter, foes[j], factor)
            _trade_shots(fighter, foes[j], j, weights)
    _score_points(fighter, weights)
    return float(fighter.score[STAND] + _LATER * max(upright, fighter.score[CHOICES + STAND]))


@kernel
def _lay_out(walking: Mesh, fighter: Row, k: int, direction: Point, reach: float) -> None:
    """Where one choice leads, in one stride and in several, as far as the walls allow."""
    here = position(fighter)
    if reach > 0.0:
        reach *= line_of_sight(walking, fighter.face, here, along(here, direction, reach)).share
    fighter.reach[k] = reach
    fighter.xs[k], fighter.ys[k] = along(here, direction, min(reach, fighter.stride))
    fighter.xs[CHOICES + k], fighter.ys[CHOICES + k] = along(here, direction, reach)


@kernel
def _lay_out_peek(walking: Mesh, fighter: Row, foes: Table) -> None:
    """The way to the nearest shadow line whose corner would shelter the fighter and not its foe."""
    shortest, direction = AHEAD * fighter.stride, (0.0, 0.0)
    for j in range(len(foes)):
        foe = foes[j]
        for side in range(2 if foe.matters else 0):
            lit, past = beside(foe, side, position(fighter))
            gap = PEEK * fighter.radius - lit
            if 0.0 < past < PEEK * foe.corner[side] and abs(gap) < shortest:
                inwards = scale(left_of((foe.line_x[side], foe.line_y[side])), 1.0 - 2.0 * side)
                shortest, direction = abs(gap), scale(inwards, math.copysign(1.0, gap))
    _lay_out(walking, fighter, TO_PEEK, direction, shortest * dot(direction, direction))


@kernel
def _trade_shots(fighter: Row, foe: Row, number: int, weights: Floats) -> None:
    """Add one foe's shot at each point, and keep the best shot from there."""
    liking = weights[LINE_OF_FIRE] + weights[FOCUS] * foe.wounds + weights[TARGET] * (number == fighter.target)
    now, later = (weights[FIRE], 0.5 * weights[FIRE]) if fighter.ready else (0.0, weights[FIRE])
    threat, worth, its_range, falloff = foe.threat, foe.worth, foe.range, falloff_of(fighter)
    is_open = foe.reloads or dot((foe.facing_x, foe.facing_y), sub(position(fighter), position(foe))) < 0.0
    at_once = threat * (1.0 - weights[OPENING]) if is_open else threat
    own_range, best_range, best_power = fighter.range, fighter.best_range, fighter.best_power
    for k in range(POINTS):
        apart = fighter.apart[k]
        fire, shot = shot_value(apart, its_range, falloff), shot_value(apart, own_range, falloff)
        fighter.danger[k] += (
            (at_once if k < CHOICES else threat) * fire * fighter.incoming[k] if fire >= _LONG_SHOT else 0.0
        )
        in_range = (fighter.outgoing[k] > 0.0) & (shot >= _LONG_SHOT)
        shot = max(shot, best_power * shot_value(apart, best_range, falloff)) * fighter.outgoing[k]
        shot *= worth * (liking + (now if k < CHOICES else later))
        is_best = in_range & (shot > fighter.offence[k])
        fighter.offence[k], fighter.mark[k] = (shot, number) if is_best else (fighter.offence[k], fighter.mark[k])


@kernel
def _mind_allies(fighter: Row, mates: Floats) -> None:
    """Bots that bunch at a corner come round it one by one, and block the way back of the one in front."""
    elbow, middle = _ELBOW * fighter.radius, (0.0, 0.0)
    for j in range(len(mates)):
        mate = (mates[j, 0], mates[j, 1])
        middle = lerp(middle, mate, 1.0 / (j + 1))
        if elbow > 0.0 and distance(position(fighter), mate) < elbow + AHEAD * fighter.stride:
            for k in range(POINTS):
                fighter.crowding[k] += max(0.0, 1.0 - distance((fighter.xs[k], fighter.ys[k]), mate) / elbow)
    fighter.allies, (fighter.allies_x, fighter.allies_y) = len(mates), middle


@kernel
def _turning(fighter: Row, k: int) -> float:
    last = (fighter.last_x, fighter.last_y)
    onward = dot(unit(sub((fighter.xs[k], fighter.ys[k]), position(fighter))), last)
    return norm(last) if onward < 0.0 else _SWERVE * (norm(last) - onward)


@kernel
def _score_points(fighter: Row, weights: Floats) -> None:
    """All at once, in vectors."""
    caution = weights[HIDDEN] + weights[WOUNDS] * fighter.wounds
    caution += weights[WEAKEST] if fighter.weakest and fighter.allies > 0 else 0.0
    goal, middle, own_range = (fighter.goal_x, fighter.goal_y), (fighter.allies_x, fighter.allies_y), fighter.range
    onward, together, room = weights[ONWARD], weights[ALLIES] * fighter.allies, weights[ROOM]
    for k in range(POINTS):
        p, offence = (fighter.xs[k], fighter.ys[k]), fighter.offence[k]
        far = onward * distance(p, goal) + together * distance(p, middle)
        offence = 0.0 if fighter.mark[k] == NONE else offence
        fighter.score[k] = offence - caution * fighter.danger[k] - room * fighter.crowding[k] - far / own_range


@kernel
def _is_contested(fighter: Row, k: int) -> bool:
    return bool(fighter.danger[k] > 0.0 or fighter.mark[k] != NONE)
