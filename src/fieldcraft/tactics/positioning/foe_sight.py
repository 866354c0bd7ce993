"""This module works out what each foe sees of the ground round a fighter, from a few rays.

Five rays go to points on a line across the fighter: near a bot, what an enemy sees depends on little but the bearing.
Where partial cover counts, the corners beside a clear ray give the shadow lines. On a flat level the mesh has those
corners exactly, and on a scene they are found by bisection. Rays to the waist find the cover of low walls and ledges.
"""

import math

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.bvh import early_hit, first_hit, has_triangles
from fieldcraft.navmesh.line_of_sight import common_exit, common_exit_from, line_of_sight_from
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail
from fieldcraft.primitives.geometry import (
    Point,
    Point3,
    along,
    cross,
    distance,
    dot,
    left_of,
    lerp,
    norm,
    orient,
    sub,
    unit,
)
from fieldcraft.primitives.tables import Row, Table, position
from fieldcraft.tactics.occluders import Occluders, has_solids, has_walls, lifted, passes_solids, share_to_solids
from fieldcraft.tactics.positioning.fighters import AHEAD, POINTS
from fieldcraft.tactics.positioning.peeking import flanking_corners
from fieldcraft.tactics.shots import is_hidden_to_the_waist

_RAYS = np.array([-3.4, -0.9, 0.0, 0.9, 3.4])  # strides to the side
_SHADOW = 2.0  # strides: how far to the side a corner is taken to hide the ground
_BISECTIONS = 3


@kernel
def look_round(sight: Occluders, fighter: Row, foes: Table) -> int:
    """Work out what each foe sees of the ground round the fighter. Returns the nearest that sees any in range."""
    here, nearest, least = position(fighter), NONE, math.inf
    for j in range(len(foes)):
        foe = foes[j]
        apart = distance(here, position(foe))
        foe.matters = False
        if foe.face != NONE and apart <= max(fighter.range, foe.range) + AHEAD * fighter.stride:
            across = left_of(unit(sub(here, position(foe))))
            foe.across_x, foe.across_y = across[0] * apart / fighter.stride, across[1] * apart / fighter.stride
            if has_walls(sight):
                _cast_at_walls(sight.mesh, foe, here, across, apart, fighter.stride)
            else:
                for k in range(len(_RAYS)):
                    foe.sees[k], foe.matters = math.inf, True
            if foe.matters and has_solids(sight):
                _cast_at_solids(sight, foe, fighter, apart)
            if foe.matters and apart < least:
                nearest, least = j, apart
    return nearest


@kernel
def _cast_at_walls(seeing: Mesh, foe: Row, here: Point, across: Point, apart: float, stride: float) -> None:
    eye, wall = position(foe), NONE
    outer_right, inner, outer_left = _partings(seeing, foe.face, eye, here, across, stride)
    for k in range(len(_RAYS)):
        end = along(here, across, _RAYS[k] * stride)
        foe.sees[k] = 0.0
        if wall == NONE or not _crosses(seeing.edges, wall, eye, end):  # one wall often stops them all
            parting = outer_right if k == 0 else outer_left if k == len(_RAYS) - 1 else inner
            ray = line_of_sight_from(seeing, foe.face, parting, eye, end)
            if ray.clear:
                foe.sees[k], foe.matters = math.inf, True
            elif ray.share * apart > apart - AHEAD * stride:
                foe.sees[k] = ray.share * distance(eye, end)
            else:
                wall = ray.wall


@kernel
def _partings(seeing: Mesh, face: int, eye: Point, here: Point, across: Point, stride: float) -> tuple[int, int, int]:
    """The edges from which the first ray, the middle three and the last go on alone. Up to there they walk as one."""
    right, inner_right = along(here, across, _RAYS[0] * stride), along(here, across, _RAYS[1] * stride)
    inner_left, left = along(here, across, _RAYS[3] * stride), along(here, across, _RAYS[4] * stride)
    first = middle = last = common_exit(seeing, face, eye, right, left)
    if first == NONE:
        return NONE, common_exit(seeing, face, eye, inner_right, inner_left), NONE
    if seeing.edges[first].twin != NONE:
        middle = last = common_exit_from(seeing, first, eye, inner_right, left)
        if last == first:
            middle = first = common_exit_from(seeing, first, eye, right, inner_left)
        middle = common_exit_from(seeing, middle, eye, inner_right, inner_left)
    return first, middle, last


@kernel
def _crosses(edges: Table, wall: int, p: Point, q: Point) -> bool:
    a, b = tail(edges, wall), head(edges, wall)
    is_wall = edges[wall].twin == NONE
    return bool(is_wall and orient(p, q, a) * orient(p, q, b) < 0.0 and orient(a, b, p) * orient(a, b, q) < 0.0)


@kernel
def _eye(row: Row) -> Point3:
    return row.x, row.y, row.eye_z


@kernel
def _beside_fighter(fighter: Row, foe: Row, strides: float) -> Point:
    return along(position(fighter), unit((foe.across_x, foe.across_y)), strides * fighter.stride)


@kernel
def _cast_at_solids(sight: Occluders, foe: Row, fighter: Row, apart: float) -> None:
    """Cut short the rays that the walls have let through."""
    foe.matters, comes_near = False, False
    for k in (2, 0, 4, 1, 3):
        if k % 2 == 1 and not comes_near:  # what hides the middle and both sides is taken to hide all between
            foe.sees[k] = 0.0
        elif foe.sees[k] > 0.0:
            end = _beside_fighter(fighter, foe, _RAYS[k])
            share = _share_seen(
                sight, foe, lifted(end, fighter.eye_z), 1.0 - 1.001 * AHEAD * fighter.stride / (apart + 1e-300)
            )
            if share < 1.0:
                is_near = share * apart > apart - AHEAD * fighter.stride
                foe.sees[k] = min(foe.sees[k], share * distance(position(foe), end)) if is_near else 0.0
        comes_near |= foe.sees[k] > 0.0
        foe.matters |= foe.sees[k] == math.inf


@kernel
def _share_seen(sight: Occluders, foe: Row, end: Point3, early: float) -> float:
    """As `share_to_solids`, but any share under `early` is as good as another. One triangle often stops many rays."""
    share, triangle = early_hit(
        sight.solids, _eye(foe), end, early, foe.blocker if has_triangles(sight.solids) else NONE
    )
    foe.blocker = foe.blocker if triangle == NONE else triangle
    return min(share, first_hit(sight.screens, _eye(foe), end)[0]) if has_triangles(sight.screens) else share


@kernel
def note_sight(fighter: Row, foe: Row) -> None:
    """Without a branch, like `_trade_shots`, so that it goes in vectors."""
    eye, across = position(foe), (foe.across_x, foe.across_y)
    sight = (foe.sees[0], foe.sees[1], foe.sees[2], foe.sees[3], foe.sees[4])
    for k in range(POINTS):
        offset = sub((fighter.xs[k], fighter.ys[k]), eye)
        apart = norm(offset)
        fighter.apart[k] = apart
        fighter.incoming[k] = fighter.outgoing[k] = (
            1.0 if apart <= _by_bearing(sight, dot(offset, across), apart) else 0.0
        )


@kernel
def _by_bearing(sight: tuple[float, ...], aside: float, apart: float) -> float:
    """How far a foe sees along the ray that is nearest to a point."""
    inner, outer = (sight[3], sight[4]) if aside > 0.0 else (sight[1], sight[0])
    return outer if abs(aside) > 2.0 * apart else inner if abs(aside) > 0.4 * apart else sight[2]


@kernel
def find_shadow_lines(sight: Occluders, fighter: Row, foes: Table) -> None:
    """For each foe, those on either side of its clear ray that is nearest to the fighter."""
    for j in range(len(foes)):
        foe = foes[j]
        if foe.matters:
            eye, aside, clear = position(foe), math.inf, 0
            for k in range(len(_RAYS)):
                if foe.sees[k] == math.inf and abs(_RAYS[k]) < abs(aside):
                    aside, clear = _RAYS[k], k
            if has_walls(sight):
                corners = flanking_corners(sight.mesh, foe.face, eye, _beside_fighter(fighter, foe, aside))
            else:
                corners = _bisected(sight, fighter, foe, clear, -1), _bisected(sight, fighter, foe, clear, 1)
            for side in range(2):
                foe.line_x[side], foe.line_y[side] = unit(sub(corners[side], eye))
                foe.corner[side] = distance(corners[side], eye)


@kernel
def _bisected(sight: Occluders, fighter: Row, foe: Row, clear: int, way: int) -> Point:
    """The first corner to one side of a clear ray; the foe's eye if the rays on that side are all clear."""
    while 0 <= clear + way < len(_RAYS) and foe.sees[clear + way] == math.inf:
        clear += way
    if not 0 <= clear + way < len(_RAYS):
        return position(foe)
    lit, dark = _RAYS[clear], _RAYS[clear + way]
    for _ in range(_BISECTIONS):
        middle = 0.5 * (lit + dark)
        is_lit = passes_solids(sight, _eye(foe), lifted(_beside_fighter(fighter, foe, middle), fighter.eye_z))
        lit, dark = (middle, dark) if is_lit else (lit, middle)
    share = share_to_solids(sight, _eye(foe), lifted(_beside_fighter(fighter, foe, dark), fighter.eye_z))
    return lerp(position(foe), _beside_fighter(fighter, foe, 0.5 * (lit + dark)), share)


@kernel
def beside(foe: Row, side: int, p: Point) -> tuple[float, float]:
    """How far p lies on the lit side of a shadow line, and how far past its corner."""
    line, offset = (foe.line_x[side], foe.line_y[side]), sub(p, position(foe))
    return (1.0 - 2.0 * side) * cross(line, offset), dot(line, offset) - foe.corner[side]


@kernel
def note_cover(fighter: Row, foe: Row, factor: float) -> None:
    for k in range(POINTS):
        own = its = math.inf  # from the shadow, at the point and at the foe
        for side in range(2):
            lit, past = beside(foe, side, (fighter.xs[k], fighter.ys[k]))
            casts = (past > 0.0) & (foe.corner[side] > 0.0)
            own = min(own, lit) if casts else own
            its = min(its, lit * foe.corner[side] / past) if casts else its
        if own > 0.0:
            fighter.incoming[k] = factor if own < fighter.radius else 1.0
            fighter.outgoing[k] = factor if its < fighter.radius else 1.0
        elif own > -_SHADOW * fighter.stride:
            fighter.incoming[k] = fighter.outgoing[k] = 0.0


@kernel
def note_low_cover(sight: Occluders, fighter: Row, foe: Row, factor: float) -> None:
    waist = 0.5 * (fighter.z + fighter.eye_z)
    right, middle, left = (
        _open_to(sight, fighter, foe, 0, waist),
        _open_to(sight, fighter, foe, 2, waist),
        _open_to(sight, fighter, foe, 4, waist),
    )
    has_cover = is_hidden_to_the_waist(sight, _eye(fighter), _eye(foe), foe.z)
    for k in range(POINTS):
        aside = dot(sub((fighter.xs[k], fighter.ys[k]), position(foe)), (foe.across_x, foe.across_y))
        if fighter.apart[k] > _by_bearing((right, middle, middle, middle, left), aside, fighter.apart[k]):
            fighter.incoming[k] = min(fighter.incoming[k], factor)
        fighter.outgoing[k] = min(fighter.outgoing[k], factor if has_cover else 1.0)


@kernel
def _open_to(sight: Occluders, fighter: Row, foe: Row, k: int, z: float) -> float:
    """How far a foe sees along one of its clear rays, if that is lowered to end at height z."""
    end = _beside_fighter(fighter, foe, _RAYS[k])
    share = share_to_solids(sight, _eye(foe), lifted(end, z)) if foe.sees[k] == math.inf else 1.0
    return share * distance(position(foe), end) if share < 1.0 else math.inf


@kernel
def note_crouching(sight: Occluders, fighter: Row, foe: Row, factor: float) -> None:
    """As `note_sight` and the cover, for a fighter that stays where it is, and crouches."""
    low = lifted(position(fighter), fighter.z + sight.crouched_eye)
    apart, incoming, outgoing = distance(position(fighter), position(foe)), 0.0, 0.0
    if foe.sees[2] == math.inf and passes_solids(sight, _eye(foe), low):
        incoming = factor if is_hidden_to_the_waist(sight, _eye(foe), low, fighter.z) else 1.0
        outgoing = factor if is_hidden_to_the_waist(sight, low, _eye(foe), foe.z) else 1.0
    for k in range(POINTS):
        fighter.apart[k], fighter.incoming[k], fighter.outgoing[k] = apart, incoming, outgoing
