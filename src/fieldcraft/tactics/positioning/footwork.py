"""Footwork: position picking at the scale of one step, for a bot in a fight.

The bot may stand, or step in one of eight directions. Each choice is scored where the step ends and again a few strides
further on, so that a corner draws the bot before it can reach it. Sight comes from five rays for each enemy, to points
on a line across the bot: near a bot, what an enemy sees depends on little but the bearing.
"""

import math

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.line_of_sight import common_exit, line_of_sight, line_of_sight_from
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail
from fieldcraft.primitives.geometry import (
    Point,
    along,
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

STEP_TERMS = {
    "line_of_fire": "the damage of the best shot from there",
    "fire": "the same again, if the weapon is ready",
    "focus": "the same again, times the share of its health that the enemy has lost",
    "target": "the same again, if that is the enemy that the bot was told to fight",
    "hidden": "less the damage of all the shots that enemies have at it",
    "wounds": "the same again, times the share of its health that the bot has lost",
    "weakest": "the same again, if it has allies, and all have more health",
    "allies": "less the distance to the middle of the allies, in shooting ranges, for each of them",
    "room": "less how near it stands to each ally, from 1 on the same spot to 0 at three radii",
    "onward": "less the distance to the goal in a straight line, in shooting ranges",
}
LINE_OF_FIRE, FIRE, FOCUS, TARGET, HIDDEN, WOUNDS, WEAKEST, ALLIES, ROOM, ONWARD = range(len(STEP_TERMS))
STEP_TERM_COUNT = len(STEP_TERMS)
DEFAULT_FOOTWORK = dict(zip(STEP_TERMS, (0.5, 1.0, 0.7, 0.0, 0.4, 0.8, 0.6, 0.2, 0.3, 1.0), strict=True))

_CHOICES, _POINTS = 9, 20  # two points for each choice, rounded up to whole vectors

FIGHTER = row_type(
    x=np.float64,
    y=np.float64,
    goal_x=np.float64,
    goal_y=np.float64,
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
)
FOE = row_type(
    x=np.float64,
    y=np.float64,
    range=np.float64,
    threat=np.float64,  # what its shots count for
    worth=np.float64,  # what a shot at it counts for
    wounds=np.float64,
    face=np.int32,  # of the seeing mesh; NONE for a row that is not in use
    # Its sight of the ground round the fighter in hand.
    matters=np.bool_,
    across_x=np.float64,  # at right angles to its line to the fighter, in that distance for each stride
    across_y=np.float64,
    sees=(np.float64, 5),  # how far, along each ray
)

_AHEAD = 4.0  # strides
_LEAST_STEP = 0.3
_ELBOW = 3.0  # radii
_LATER = 0.5  # what the ground ahead counts for, beside that of the step itself
_RAYS = np.array([-3.4, -0.9, 0.0, 0.9, 3.4])  # strides to the side
_DIAGONAL = math.sqrt(0.5)


@kernel
def pick_step(
    walking: Mesh, seeing: Mesh, fighter: Row, foes: Table, mates: Floats, weights: Floats
) -> tuple[Point, int]:
    """The step to take, in strides, and the foe to face: NONE if there is no fight within reach."""
    nearest = _look_round(seeing, fighter, foes)
    if nearest == NONE:
        return (0.0, 0.0), NONE
    _lay_out_points(walking, fighter, unit(sub(position(foes[nearest]), position(fighter))))
    for j in range(len(foes)):
        if foes[j].matters:
            _trade_shots(fighter, foes[j], j, weights)
    _mind_allies(fighter, mates)
    best, most, engaged = 0, -math.inf, False
    for k in range(_CHOICES):
        if k == 0 or fighter.reach[k] >= _LEAST_STEP * fighter.stride:
            score = _score(fighter, weights, k) + _LATER * _score(fighter, weights, _CHOICES + k)
            best, most = (k, score) if score > most else (best, most)
            engaged |= _is_contested(fighter, k) or _is_contested(fighter, _CHOICES + k)
    mark = fighter.mark[best] if fighter.mark[best] != NONE else fighter.mark[_CHOICES + best]
    step = scale(sub((fighter.xs[best], fighter.ys[best]), position(fighter)), 1.0 / fighter.stride)
    return step, NONE if not engaged else nearest if mark == NONE else mark


@kernel
def _lay_out_points(walking: Mesh, fighter: Row, direction: Point) -> None:
    """Where each choice leads, in one stride and in several, as far as the walls allow. The first is to stand."""
    here, reach = position(fighter), 0.0
    for k in range(_CHOICES):
        if k > 0:
            direction, ahead = rotate(direction, _DIAGONAL, _DIAGONAL), _AHEAD * fighter.stride
            reach = ahead * line_of_sight(walking, fighter.face, here, along(here, direction, ahead)).share
        fighter.reach[k] = reach
        fighter.xs[k], fighter.ys[k] = along(here, direction, min(reach, fighter.stride))
        fighter.xs[_CHOICES + k], fighter.ys[_CHOICES + k] = along(here, direction, reach)
    for k in range(_POINTS):
        fighter.offence[k], fighter.danger[k], fighter.mark[k] = -math.inf, 0.0, NONE
        fighter.crowding[k] = 0.0


@kernel
def _trade_shots(fighter: Row, foe: Row, number: int, weights: Floats) -> None:
    """Add one foe's shot at each point, and keep the best shot from there. Without a branch, to go in vectors."""
    liking = weights[LINE_OF_FIRE] + weights[FOCUS] * foe.wounds + weights[TARGET] * (number == fighter.target)
    now, later = (weights[FIRE], 0.5 * weights[FIRE]) if fighter.ready else (0.0, weights[FIRE])
    eye, across, threat, worth, its_range = (
        position(foe),
        (foe.across_x, foe.across_y),
        foe.threat,
        foe.worth,
        foe.range,
    )
    own_range, best_range, best_power = fighter.range, fighter.best_range, fighter.best_power
    sight = (foe.sees[0], foe.sees[1], foe.sees[2], foe.sees[3], foe.sees[4])
    for k in range(_POINTS):
        offset = sub((fighter.xs[k], fighter.ys[k]), eye)
        apart = norm(offset)
        seen = apart <= _by_bearing(sight, dot(offset, across), apart)
        fighter.danger[k] += threat * _damage(apart, its_range) if seen else 0.0
        shot = max(_damage(apart, own_range), best_power * _damage(apart, best_range))
        shot *= worth * (liking + (now if k < _CHOICES else later))
        is_best = seen & (apart <= own_range) & (shot > fighter.offence[k])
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
def _damage(apart: float, reach: float) -> float:
    """As a share of that at no distance."""
    return 1.0 - apart * (0.5 / reach) if apart <= reach else 0.0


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
