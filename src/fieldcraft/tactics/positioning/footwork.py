"""Footwork is a position query at the scale of one step, for a bot in a fight.

The bot may stand, or step in one of eight directions. Each choice is scored where the step ends and again a few strides
further on, so that a corner draws the bot before it can reach it. Sight comes from five rays for each enemy, to points
on a line across the bot: near a bot, what an enemy sees depends on little but the bearing. Where partial cover counts,
the corners beside a clear ray give the shadow lines exactly, and a tenth choice leads to where the bot can peek.
"""

import math

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.line_of_sight import common_exit, line_of_sight, line_of_sight_from
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail
from fieldcraft.primitives.geometry import (
    Point,
    along,
    cross,
    distance,
    dot,
    left_of,
    lerp,
    norm,
    orient,
    rotate,
    scale,
    sub,
    unit,
)
from fieldcraft.primitives.tables import Floats, Row, Table, position, row_type
from fieldcraft.tactics.positioning.peeking import PEEK, flanking_corners
from fieldcraft.tactics.shots import COMBAT_FIELDS, falloff_of, shot_value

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
}
LINE_OF_FIRE, FIRE, FOCUS, TARGET, HIDDEN, WOUNDS, WEAKEST, ALLIES, ROOM, ONWARD = range(10)
COMMIT, COVER, OPENING = range(10, len(STEP_TERMS))
STEP_TERM_COUNT = len(STEP_TERMS)
DEFAULT_FOOTWORK = dict(zip(STEP_TERMS, (0.5, 1.0, 0.7, 0.0, 0.4, 0.8, 0.6, 0.2, 0.3, 1.0, 0.0, 0.0, 0.0), strict=True))

_CHOICES, _POINTS = 10, 20  # two points for each choice
_STAND, _TO_PEEK = 0, 9

FIGHTER = row_type(
    x=np.float64,
    y=np.float64,
    goal_x=np.float64,
    goal_y=np.float64,
    last_x=np.float64,  # the direction of its last step, which is shorter the longer ago that was
    last_y=np.float64,
    stride=np.float64,
    radius=np.float64,
    range=np.float64,  # of its longest weapon
    best_range=np.float64,  # within which its shots count `best_power` times
    best_power=np.float64,
    wounds=np.float64,
    face=np.int32,  # of the walking mesh
    target=np.int32,  # a foe, or NONE
    ready=np.bool_,
    weakest=np.bool_,
    **COMBAT_FIELDS,
    # Scratch: its allies' number and middle.
    allies=np.int32,
    allies_x=np.float64,
    allies_y=np.float64,
    # Scratch: the end of each step, and then the points ahead.
    reach=(np.float64, _CHOICES),
    xs=(np.float64, _POINTS),
    ys=(np.float64, _POINTS),
    offence=(np.float64, _POINTS),
    danger=(np.float64, _POINTS),
    crowding=(np.float64, _POINTS),
    mark=(np.int64, _POINTS),
    # Scratch, for the foe in hand: the share of its shots that reach each point, and of those from there that reach it.
    incoming=(np.float64, _POINTS),
    outgoing=(np.float64, _POINTS),
    apart=(np.float64, _POINTS),
)
FOE = row_type(
    x=np.float64,
    y=np.float64,
    range=np.float64,
    threat=np.float64,  # what its shots count for
    worth=np.float64,  # what a shot at it counts for
    wounds=np.float64,
    facing_x=np.float64,  # zero if it is not known
    facing_y=np.float64,
    reloads=np.bool_,
    face=np.int32,  # of the seeing mesh; NONE for a row that is not in use
    # Its sight of the ground round the fighter in hand.
    matters=np.bool_,
    across_x=np.float64,  # at right angles to its line to the fighter, in that distance for each stride
    across_y=np.float64,
    sees=(np.float64, 5),  # how far, along each ray
    # Its shadow lines to the right and to the left: their directions, and how far along each the corner is.
    line_x=(np.float64, 2),
    line_y=(np.float64, 2),
    corner=(np.float64, 2),
)

_AHEAD = 4.0  # strides
_LEAST_STEP, _LEAST_SHUFFLE = 0.3, 0.1  # strides
_ELBOW = 3.0  # radii
_LATER = 0.5  # what the ground ahead counts for, beside that of the step itself
_RAYS = np.array([-3.4, -0.9, 0.0, 0.9, 3.4])  # strides to the side
_DIAGONAL = math.sqrt(0.5)
_SHADOW = 2.0  # strides: how far to the side a corner is taken to hide the ground
_LONG_SHOT = 0.1  # the value of a shot that is not worth a fight, or bots would stand off for ever
_SWERVE = 0.15  # what a right angle counts for, beside turning back


@kernel
def pick_step(
    walking: Mesh, seeing: Mesh, fighter: Row, foes: Table, mates: Floats, weights: Floats
) -> tuple[Point, int]:
    """The step to take, in strides, and the foe to face: NONE if there is no fight within reach."""
    nearest = _look_round(seeing, fighter, foes)
    if nearest == NONE:
        return (0.0, 0.0), NONE
    _lay_out_points(walking, fighter, unit(sub(position(foes[nearest]), position(fighter))))
    shelter = min(weights[COVER], 1.0) * (1.0 - fighter.cover_factor)
    if shelter > 0.0:
        _find_shadow_lines(seeing, fighter, foes)
        _lay_out_peek(walking, fighter, foes)
    for j in range(len(foes)):
        if foes[j].matters:
            _note_sight(fighter, foes[j])
            if shelter > 0.0:
                _note_cover(fighter, foes[j], 1.0 - shelter)
            _trade_shots(fighter, foes[j], j, weights)
    _mind_allies(fighter, mates)
    best, most, engaged = _STAND, -math.inf, False
    for k in range(_CHOICES):
        if k == _STAND or fighter.reach[k] >= (_LEAST_SHUFFLE if k == _TO_PEEK else _LEAST_STEP) * fighter.stride:
            score = _score(fighter, weights, k) + _LATER * _score(fighter, weights, _CHOICES + k)
            if weights[COMMIT] != 0.0 and k != _STAND:
                score -= weights[COMMIT] * _turning(fighter, k)
            best, most = (k, score) if score > most else (best, most)
            engaged |= _is_contested(fighter, k) or _is_contested(fighter, _CHOICES + k)
    mark = fighter.mark[best] if fighter.mark[best] != NONE else fighter.mark[_CHOICES + best]
    step = scale(sub((fighter.xs[best], fighter.ys[best]), position(fighter)), 1.0 / fighter.stride)
    return step, NONE if not engaged else nearest if mark == NONE else mark


@kernel
def _lay_out_points(walking: Mesh, fighter: Row, direction: Point) -> None:
    for k in range(_CHOICES):
        ahead = 0.0
        if k != _STAND and k != _TO_PEEK:
            direction, ahead = rotate(direction, _DIAGONAL, _DIAGONAL), _AHEAD * fighter.stride
        _lay_out(walking, fighter, k, direction, ahead)
    for k in range(_POINTS):
        fighter.offence[k], fighter.danger[k], fighter.mark[k] = -math.inf, 0.0, NONE
        fighter.crowding[k] = 0.0


@kernel
def _lay_out(walking: Mesh, fighter: Row, k: int, direction: Point, reach: float) -> None:
    """Where one choice leads, in one stride and in several, as far as the walls allow."""
    here = position(fighter)
    if reach > 0.0:
        reach *= line_of_sight(walking, fighter.face, here, along(here, direction, reach)).share
    fighter.reach[k] = reach
    fighter.xs[k], fighter.ys[k] = along(here, direction, min(reach, fighter.stride))
    fighter.xs[_CHOICES + k], fighter.ys[_CHOICES + k] = along(here, direction, reach)


@kernel
def _find_shadow_lines(seeing: Mesh, fighter: Row, foes: Table) -> None:
    """For each foe, those on either side of its clear ray that is nearest to the fighter."""
    for j in range(len(foes)):
        foe = foes[j]
        if foe.matters:
            eye, aside = position(foe), math.inf
            for k in range(len(_RAYS)):
                aside = _RAYS[k] if foe.sees[k] == math.inf and abs(_RAYS[k]) < abs(aside) else aside
            end = along(position(fighter), unit((foe.across_x, foe.across_y)), aside * fighter.stride)
            corners = flanking_corners(seeing, foe.face, eye, end)
            for side in range(2):
                foe.line_x[side], foe.line_y[side] = unit(sub(corners[side], eye))
                foe.corner[side] = distance(corners[side], eye)


@kernel
def _beside(foe: Row, side: int, p: Point) -> tuple[float, float]:
    """How far p lies on the lit side of a shadow line, and how far past its corner."""
    line, offset = (foe.line_x[side], foe.line_y[side]), sub(p, position(foe))
    return (1.0 - 2.0 * side) * cross(line, offset), dot(line, offset) - foe.corner[side]


@kernel
def _lay_out_peek(walking: Mesh, fighter: Row, foes: Table) -> None:
    """The way to the nearest shadow line whose corner would shelter the fighter and not its foe."""
    shortest, direction = _AHEAD * fighter.stride, (0.0, 0.0)
    for j in range(len(foes)):
        foe = foes[j]
        for side in range(2 if foe.matters else 0):
            lit, past = _beside(foe, side, position(fighter))
            gap = PEEK * fighter.radius - lit
            if 0.0 < past < PEEK * foe.corner[side] and abs(gap) < shortest:
                inwards = scale(left_of((foe.line_x[side], foe.line_y[side])), 1.0 - 2.0 * side)
                shortest, direction = abs(gap), scale(inwards, math.copysign(1.0, gap))
    _lay_out(walking, fighter, _TO_PEEK, direction, shortest * dot(direction, direction))


@kernel
def _note_sight(fighter: Row, foe: Row) -> None:
    """Without a branch, like `_trade_shots`, so that it goes in vectors."""
    eye, across = position(foe), (foe.across_x, foe.across_y)
    sight = (foe.sees[0], foe.sees[1], foe.sees[2], foe.sees[3], foe.sees[4])
    for k in range(_POINTS):
        offset = sub((fighter.xs[k], fighter.ys[k]), eye)
        apart = norm(offset)
        fighter.apart[k] = apart
        fighter.incoming[k] = fighter.outgoing[k] = (
            1.0 if apart <= _by_bearing(sight, dot(offset, across), apart) else 0.0
        )


@kernel
def _note_cover(fighter: Row, foe: Row, factor: float) -> None:
    for k in range(_POINTS):
        own = its = math.inf  # from the shadow, at the point and at the foe
        for side in range(2):
            lit, past = _beside(foe, side, (fighter.xs[k], fighter.ys[k]))
            casts = (past > 0.0) & (foe.corner[side] > 0.0)
            own = min(own, lit) if casts else own
            its = min(its, lit * foe.corner[side] / past) if casts else its
        if own > 0.0:
            fighter.incoming[k] = factor if own < fighter.radius else 1.0
            fighter.outgoing[k] = factor if its < fighter.radius else 1.0
        elif own > -_SHADOW * fighter.stride:
            fighter.incoming[k] = fighter.outgoing[k] = 0.0


@kernel
def _trade_shots(fighter: Row, foe: Row, number: int, weights: Floats) -> None:
    """Add one foe's shot at each point, and keep the best shot from there."""
    liking = weights[LINE_OF_FIRE] + weights[FOCUS] * foe.wounds + weights[TARGET] * (number == fighter.target)
    now, later = (weights[FIRE], 0.5 * weights[FIRE]) if fighter.ready else (0.0, weights[FIRE])
    threat, worth, its_range, falloff = foe.threat, foe.worth, foe.range, falloff_of(fighter)
    is_open = foe.reloads or dot((foe.facing_x, foe.facing_y), sub(position(fighter), position(foe))) < 0.0
    at_once = threat * (1.0 - weights[OPENING]) if is_open else threat
    own_range, best_range, best_power = fighter.range, fighter.best_range, fighter.best_power
    for k in range(_POINTS):
        apart = fighter.apart[k]
        fire, shot = shot_value(apart, its_range, falloff), shot_value(apart, own_range, falloff)
        fighter.danger[k] += (
            (at_once if k < _CHOICES else threat) * fire * fighter.incoming[k] if fire >= _LONG_SHOT else 0.0
        )
        in_range = (fighter.outgoing[k] > 0.0) & (shot >= _LONG_SHOT)
        shot = max(shot, best_power * shot_value(apart, best_range, falloff)) * fighter.outgoing[k]
        shot *= worth * (liking + (now if k < _CHOICES else later))
        is_best = in_range & (shot > fighter.offence[k])
        fighter.offence[k], fighter.mark[k] = (shot, number) if is_best else (fighter.offence[k], fighter.mark[k])


@kernel
def _mind_allies(fighter: Row, mates: Floats) -> None:
    """Bots that bunch at a corner come round it one by one, and block the way back of the one in front."""
    elbow, middle = _ELBOW * fighter.radius, (0.0, 0.0)
    for j in range(len(mates)):
        mate = (mates[j, 0], mates[j, 1])
        middle = lerp(middle, mate, 1.0 / (j + 1))
        if elbow > 0.0 and distance(position(fighter), mate) < elbow + _AHEAD * fighter.stride:
            for k in range(_POINTS):
                fighter.crowding[k] += max(0.0, 1.0 - distance((fighter.xs[k], fighter.ys[k]), mate) / elbow)
    fighter.allies, (fighter.allies_x, fighter.allies_y) = len(mates), middle


@kernel
def _by_bearing(sight: tuple[float, ...], aside: float, apart: float) -> float:
    """How far a foe sees along the ray that is nearest to a point."""
    inner, outer = (sight[3], sight[4]) if aside > 0.0 else (sight[1], sight[0])
    return outer if abs(aside) > 2.0 * apart else inner if abs(aside) > 0.4 * apart else sight[2]


@kernel
def _turning(fighter: Row, k: int) -> float:
    last = (fighter.last_x, fighter.last_y)
    onward = dot(unit(sub((fighter.xs[k], fighter.ys[k]), position(fighter))), last)
    return norm(last) if onward < 0.0 else _SWERVE * (norm(last) - onward)


@kernel
def _score(fighter: Row, weights: Floats, k: int) -> float:
    p = (fighter.xs[k], fighter.ys[k])
    caution = weights[HIDDEN] + weights[WOUNDS] * fighter.wounds
    caution += weights[WEAKEST] if fighter.weakest and fighter.allies > 0 else 0.0
    far = weights[ONWARD] * distance(p, (fighter.goal_x, fighter.goal_y))
    far += weights[ALLIES] * fighter.allies * distance(p, (fighter.allies_x, fighter.allies_y))
    offence = 0.0 if fighter.mark[k] == NONE else fighter.offence[k]
    return float(offence - caution * fighter.danger[k] - weights[ROOM] * fighter.crowding[k] - far / fighter.range)


@kernel
def _is_contested(fighter: Row, k: int) -> bool:
    return bool(fighter.danger[k] > 0.0 or fighter.mark[k] != NONE)


@kernel
def _look_round(seeing: Mesh, fighter: Row, foes: Table) -> int:
    """Work out what each foe sees of the ground round the fighter. Returns the nearest that sees any in range."""
    here, nearest, least = position(fighter), NONE, math.inf
    for j in range(len(foes)):
        foe = foes[j]
        apart = distance(here, position(foe))
        foe.matters = False
        if foe.face != NONE and apart <= max(fighter.range, foe.range) + _AHEAD * fighter.stride:
            _cast_rays(seeing, foe, here, apart, fighter.stride)
            if foe.matters and apart < least:
                nearest, least = j, apart
    return nearest


@kernel
def _cast_rays(seeing: Mesh, foe: Row, here: Point, apart: float, stride: float) -> None:
    eye, wall = position(foe), NONE
    across = left_of(unit(sub(here, eye)))
    foe.across_x, foe.across_y = across[0] * apart / stride, across[1] * apart / stride
    right, left = along(here, across, _RAYS[0] * stride), along(here, across, _RAYS[-1] * stride)
    parting = common_exit(seeing, foe.face, eye, right, left)
    for k in range(len(_RAYS)):
        end = along(here, across, _RAYS[k] * stride)
        foe.sees[k] = 0.0
        if wall == NONE or not _crosses(seeing.edges, wall, eye, end):  # one wall often stops them all
            ray = line_of_sight_from(seeing, foe.face, parting, eye, end)
            if ray.clear:
                foe.sees[k], foe.matters = math.inf, True
            elif ray.share * apart > apart - _AHEAD * stride:
                foe.sees[k] = ray.share * distance(eye, end)
            else:
                wall = ray.wall


@kernel
def _crosses(edges: Table, wall: int, p: Point, q: Point) -> bool:
    a, b = tail(edges, wall), head(edges, wall)
    is_wall = edges[wall].twin == NONE
    return bool(is_wall and orient(p, q, a) * orient(p, q, b) < 0.0 and orient(a, b, p) * orient(a, b, q) < 0.0)
