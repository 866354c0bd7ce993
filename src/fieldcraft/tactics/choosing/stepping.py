"""Footwork: position picking at the scale of one step, for a bot in a fight.

The bot may stand, or step in one of eight directions. Each choice is scored where the step ends and again a few strides
further on, so that a corner draws the bot before it can reach it. Sight comes from five rays for each enemy, to points
on a line across the bot: near a bot, what an enemy sees depends on little but the bearing.
"""

import math

import numpy as np

from fieldcraft.core.geometry import Point, along, distance, dot, left_of, orient, rotate, scale, sub, unit
from fieldcraft.core.kernel import kernel
from fieldcraft.core.tables import Floats, Row, Table, position, row_type
from fieldcraft.mesh.glances import glance
from fieldcraft.mesh.mesh import NONE, Mesh, head, tail

STEP_TERMS = {
    "line_of_fire": "the damage of the best shot from there",
    "fire": "the same again, if the weapon is ready",
    "focus": "the same again, times the share of its health that the enemy has lost",
    "target": "the same again, if that is the enemy that the bot was told to fight",
    "hidden": "less the damage of all the shots that enemies have at it",
    "wounds": "the same again, times the share of its health that the bot has lost",
    "weakest": "the same again, if it has allies, and all have more health",
    "allies": "less the distance to the middle of the allies, in shooting ranges, for each of them",
    "onward": "less the distance to the goal in a straight line, in shooting ranges",
}
LINE_OF_FIRE, FIRE, FOCUS, TARGET, HIDDEN, WOUNDS, WEAKEST, ALLIES, ONWARD = range(len(STEP_TERMS))
STEP_TERM_COUNT = len(STEP_TERMS)
DEFAULT_FOOTWORK = dict(zip(STEP_TERMS, (0.5, 1.0, 0.7, 0.0, 0.4, 0.8, 0.6, 0.2, 1.0), strict=True))

FIGHTER = row_type(
    x=np.float64,
    y=np.float64,
    goal_x=np.float64,
    goal_y=np.float64,
    allies_x=np.float64,  # their middle
    allies_y=np.float64,
    stride=np.float64,
    range=np.float64,  # of its longest weapon
    best_range=np.float64,  # within which its shots count `best_power` times
    best_power=np.float64,
    wounds=np.float64,
    face=np.int32,  # of the walking mesh
    allies=np.int32,
    target=np.int32,  # a foe, or NONE
    ready=np.bool_,
    weakest=np.bool_,
    engaged=np.bool_,  # some point that was scored has a shot, one way or the other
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
_LATER = 0.5  # what the ground ahead counts for, beside that of the step itself
_RAYS = np.array([-3.4, -0.9, 0.0, 0.9, 3.4])  # strides to the side
_DIAGONAL = math.sqrt(0.5)


@kernel
def pick_step(walking: Mesh, seeing: Mesh, fighter: Row, foes: Table, weights: Floats) -> tuple[Point, int]:
    """The step to take, in strides, and the foe to face: NONE if there is no fight within reach."""
    here, nearest = position(fighter), _look_round(seeing, fighter, foes)
    if nearest == NONE:
        return (0.0, 0.0), NONE
    direction, best, fighter.engaged = unit(sub(position(foes[nearest]), here)), (0.0, 0.0), False
    most, mark = _judge(fighter, foes, weights, best, 0.0)
    for _ in range(8):
        direction, reach = rotate(direction, _DIAGONAL, _DIAGONAL), _AHEAD * fighter.stride
        share = glance(walking, fighter.face, here, along(here, direction, reach)).share
        if share * _AHEAD >= _LEAST_STEP:
            score, target = _judge(fighter, foes, weights, direction, share * reach)
            if score > most:
                most, best, mark = score, scale(direction, min(1.0, share * _AHEAD)), target
    return best, NONE if not fighter.engaged else nearest if mark == NONE else mark


@kernel
def _judge(fighter: Row, foes: Table, weights: Floats, direction: Point, reach: float) -> tuple[float, int]:
    """What it is worth to set off in a direction that is free for `reach`, and the foe to shoot, or NONE."""
    here = position(fighter)
    step, ahead = along(here, direction, min(reach, fighter.stride)), along(here, direction, reach)
    now, target = _score(fighter, foes, weights, step, 1.0 if fighter.ready else 0.0)
    later, next_target = _score(fighter, foes, weights, ahead, 0.5 if fighter.ready else 1.0)
    return now + _LATER * later, next_target if target == NONE else target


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
    for k in range(len(_RAYS)):
        end = along(here, across, _RAYS[k] * stride)
        foe.sees[k] = 0.0
        if wall == NONE or not _crosses(seeing.edges, wall, eye, end):  # one wall often stops them all
            ray = glance(seeing, foe.face, eye, end)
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


@kernel
def _score(fighter: Row, foes: Table, weights: Floats, p: Point, ready: float) -> tuple[float, int]:
    """What a point is worth, and the foe to shoot from there, or NONE."""
    offence, danger, target = -math.inf, 0.0, NONE
    for j in range(len(foes)):
        foe = foes[j]
        if not foe.matters:
            continue
        apart = distance(p, position(foe))
        if _sees(foe, p, apart):
            danger += foe.threat * _damage(apart, foe.range)
            if apart <= fighter.range:
                shot = max(_damage(apart, fighter.range), fighter.best_power * _damage(apart, fighter.best_range))
                liking = weights[FOCUS] * foe.wounds + weights[TARGET] * (j == fighter.target)
                worth = shot * foe.worth * (weights[LINE_OF_FIRE] + weights[FIRE] * ready + liking)
                if worth > offence:
                    offence, target = worth, j
    fighter.engaged |= danger > 0.0 or target != NONE
    caution = weights[HIDDEN] + weights[WOUNDS] * fighter.wounds
    caution += weights[WEAKEST] if fighter.weakest and fighter.allies > 0 else 0.0
    far = weights[ONWARD] * distance(p, (fighter.goal_x, fighter.goal_y))
    far += weights[ALLIES] * fighter.allies * distance(p, (fighter.allies_x, fighter.allies_y))
    return (0.0 if target == NONE else offence) - caution * danger - far / fighter.range, target


@kernel
def _sees(foe: Row, p: Point, apart: float) -> bool:
    """By the ray that is nearest in bearing."""
    aside = dot(sub(p, position(foe)), (foe.across_x, foe.across_y))
    ray = 2 + (aside > 0.4 * apart) + (aside > 2.0 * apart) - (aside < -0.4 * apart) - (aside < -2.0 * apart)
    return bool(apart <= foe.sees[ray])


@kernel
def _damage(apart: float, reach: float) -> float:
    """As a share of that at no distance."""
    return 1.0 - 0.5 * apart / reach if apart <= reach else 0.0
