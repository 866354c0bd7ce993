"""Builds the bundled scene, foundry, from plans of its two storeys. Lengths are in metres, and z is up.

The plans are of red's half, round the middle of the hall. Blue's half is its reflection.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import shapely
from shapely import box
from shapely.geometry.base import BaseGeometry

from fieldcraft.levels.data import Link
from fieldcraft.levels.generation.layout import SPAWNS, bevelled, hollow, ring, square
from fieldcraft.levels.low_walls import LOW_WALL_HEIGHT, extruded
from fieldcraft.levels.shapes import polygons_of
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.parsed import ORDINARY, STOPS_BODIES, ParsedScene

_MIDDLE = (40.0, 24.0)
_UPPER, _ROOF, _SLAB, _STEPS = 4.0, 8.0, 0.3, 20
_PARAPET = 0.4  # its thickness
_BASE = (-35.0, 0.0)


def foundry() -> ParsedScene:
    channel = box(-18, -13, -15.5, 9).difference(box(-18, -1, -15.5, 3))  # of molten iron, with one crossing
    solid = np.concatenate([*_ground_floor(), *_upper_floor()])
    molten = _prisms([channel], 0.0, 0.6)
    flags = np.repeat(np.array([ORDINARY, STOPS_BODIES], np.uint8), [len(solid), len(molten)])
    options = {"up": "z", "height": 1.8, "climb": 0.4, "reachable_from": "spawns", "navmesh": False, "check": False}
    return ParsedScene(np.concatenate([solid, molten]), flags, options=options | _markers(), name="foundry")


def _ground_floor() -> list[Floats]:
    floor = ring(0, -24, -33, -24, -40, -17, -40, 17, -33, 24, 0, 24)
    outside = box(-41, -25, 0, 25).difference(floor)
    yard = hollow(-41, -9, -29, 9, box(-30, -2, -29, 2), box(-38, -9, -34.5, 9))
    tall = [
        outside,
        yard,
        box(-25.5, -3.5, -24, 3.5),  # screens the yard's gate
        bevelled(-27, -16, -21, -10, 1.75),  # the furnace
        bevelled(-11.5, -9.5, -8.5, -6.5, 0.875),  # a ladle
        ring(-33, -24, -33, -18, -32, -18, -32, -24),  # hides the teleporter from the south lane
    ]
    under = [
        # The stores under the gallery, and the pillars of the bridge and the loft.
        box(-24, 13, -9, 14).difference(box(-20, 13, -16.5, 14)),
        box(-10, 13, -9, 19.5),
        box(-24, 16, -23, 21),
        box(-3, 17.5, 0, 19),
        square(-15, 19.5, 1.5),
        *(square(-3.5, y, 1.25) for y in (-3.5, 3.5)),
        *(square(x, -16.75, 1.5) for x in (-11.25, -4)),
        box(-8.5, -24, -7.5, -21),
    ]
    moulds = [
        box(-12.5, 3.5, -11.5, 7.5),
        box(-7, 8.5, -3.5, 9.5),
        box(-5.5, -11.5, -2.5, -10.5),
        ring(-26, 7, -22, 7, -22, 10, -23, 10, -23, 8, -26, 8),
        box(-21.5, -7, -20.5, -4),
        box(-33.5, -14, -30.5, -13),
    ]
    return [
        _prisms([floor], -_SLAB, 0.0),
        _prisms(tall, 0.0, _ROOF),
        _prisms(under, 0.0, _UPPER - _SLAB),
        _prisms(moulds, 0.0, LOW_WALL_HEIGHT),
        *_stairs(-33, -24, 16, 21),
        *_stairs(-21, -12, -24, -20.5),
    ]


def _upper_floor() -> list[Floats]:
    gallery, loft = box(-24, 13, 1, 24), box(-12, -24, 1, -16)
    deck = shapely.union_all([gallery, loft, box(-2, -16, 1, 13), bevelled(-5.5, -5.5, 5.5, 5.5, 2.75)])
    stairheads = box(-25, 16, -23, 21), box(-13, -24, -11, -20.5)
    ledges = box(-6, -1.25, -5, 1.25), box(-15.25, 12, -12.75, 14)  # where the drops are
    parapets = deck.difference(deck.buffer(-_PARAPET, join_style="mitre")).difference(
        shapely.union_all([*stairheads, *ledges, box(-23.6, 23, 1, 25), box(-13, -25, 1, -23)])
    )
    office = hollow(-8, 16.5, 8, 25, box(-8, 19.5, -7, 22.5), box(-1.75, 16, 1.75, 18))
    walls = [
        office,
        box(-18, 17, -16.5, 20.5),
        box(-6, -21, -5, -18.5),
        square(-2.25, 2.25, 1),
        square(-2.25, -2.25, 1),
    ]
    return [
        _prisms([deck], _UPPER - _SLAB, _UPPER),
        _prisms([parapets], _UPPER, _UPPER + LOW_WALL_HEIGHT),
        _prisms(walls, _UPPER, _ROOF),
    ]


def _stairs(foot: float, head: float, south: float, north: float) -> list[Floats]:
    """They rise eastwards, between balustrades."""
    steps = []
    for k, x in enumerate(np.linspace(foot, head, _STEPS, endpoint=False).tolist()):
        end, top = x + (head - foot) / _STEPS, (k + 1) * _UPPER / _STEPS
        rails = [box(x, y, end, y + _PARAPET) for y in (south - _PARAPET, north)]
        steps += [_prisms([box(x, south, end, north)], 0.0, top), _prisms(rails, 0.0, top + LOW_WALL_HEIGHT)]
    return steps


def _markers() -> dict[str, Any]:
    links = [
        ((-4.75, 0.0, _UPPER), (-7.0, 0.0, 0.0), None, "drop", "bridge"),
        ((-14.0, 13.6, _UPPER), (-14.0, 11.6, 0.0), None, "drop", "gallery"),
        ((-34.75, -19.5, 0.0), (-22.5, 22.5, _UPPER), 1.0, "teleporter", "gallery wing"),
    ]
    pairs = [("health", (-19.5, 21.5, 0.0)), ("ammunition", (-11.0, 22.0, _UPPER)), ("shotgun", (-24.0, -18.5, 0.0))]
    singles = [("railgun", (0.0, -21.5, _UPPER)), ("adrenaline", (0.0, 21.5, 0.0)), ("health", (0.0, -13.0, 0.0))]
    sides = {"red": 1, "blue": -1}
    return {
        "bases": {team: _placed((*_BASE, 0.0), side) for team, side in sides.items()},
        "spawns": {
            team: [_placed((_BASE[0] + x, _BASE[1] + y, 0.0), side) for x, y in SPAWNS] for team, side in sides.items()
        },
        "flag": _placed((0.0, 0.0, _UPPER)),
        "zones": [_placed(zone) for zone in ((0.0, 0.0, 0.0), (0.0, 20.5, _UPPER), (0.0, -19.5, _UPPER))],
        "items": [(item, _placed(at, side)) for item, at in pairs for side in sides.values()]
        + [(item, _placed(at)) for item, at in singles],
        "links": [
            Link(_placed(start, side), _placed(end, side), cost, kind=kind, name=f"{team} {name}")
            for start, end, cost, kind, name in links
            for team, side in sides.items()
        ],
    }


def _placed(point: Point3, side: int = 1) -> Point3:
    return side * point[0] + _MIDDLE[0], point[1] + _MIDDLE[1], point[2]


def _prisms(shapes: Iterable[BaseGeometry], bottom: float, top: float) -> Floats:
    """Red's shapes and their reflections, between two heights."""
    half = shapely.union_all(list(shapes)).intersection(box(-100, -100, 0, 100))
    both = shapely.union(half, shapely.transform(half, lambda points: points * [-1, 1]))
    # Normalised, so that the vertices and their order do not depend on the version of GEOS.
    plan = shapely.transform(both.normalize().simplify(0).normalize(), lambda points: points + _MIDDLE)
    triangles = extruded(polygons_of(plan), bottom, top)
    lid = triangles[(triangles[..., 2] == top).all(axis=1)]
    return np.concatenate([triangles, lid[:, ::-1] - [0.0, 0.0, top - bottom]])
