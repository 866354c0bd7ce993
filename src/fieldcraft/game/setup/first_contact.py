"""Guesses how fair a placement is from where two files, walking to the flag, first come within shot of each other.

A meeting at full range is even. One at close quarters goes to the side that can bring more of its file to bear.
And corners on the way string a team out, so that it loses to one that arrives abreast.
"""

import math
from collections.abc import Iterator

import numpy as np
import shapely
from numpy.typing import NDArray

from fieldcraft.game.setup.distance_map import norms
from fieldcraft.game.setup.placing import FAR_ENOUGH, Placement, Placer
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.queries import cast_rays
from fieldcraft.primitives.tables import Floats

_STEP = 0.02  # of the weapons' reach. The next three are in such steps.
_APPROACH = np.arange(80, -1, -1)  # still to go to the meeting
_FILE = 4 - np.arange(12)  # how far its bots are past the first contact a moment later, the leader first
_MOST_SHIFT = 20
_TELLING_BENDS = 0.2  # radians in all, which do half of what bends can do
_SHIFT_COST = 0.005  # in unevenness, for each step: a shift takes a base off its roomy spot
_CLOSENESS_COST = 0.4  # of bases that are not far enough apart


def promising(placer: Placer, placement: Placement, reach: float, seeing: Mesh) -> Iterator[tuple[float, Placement]]:
    """The placement, and a better one further along its routes if there is one, each after its unevenness.

    Most placements near 0 are fair, and few beyond 0.5 are.
    """
    step = _STEP * reach
    routes = placer.routes(placement)
    to_red, to_blue = (shapely.LineString([route[0], *route]) for route in routes)
    outwards = step * np.arange(_APPROACH[0] + _MOST_SHIFT + 1)
    reds, blues = (shapely.get_coordinates(line.interpolate(outwards)) for line in (to_red, to_blue))
    way, middle = np.concatenate([reds[:0:-1], blues]), len(reds) - 1

    most = min(_MOST_SHIFT, int(0.2 * to_red.length / step))
    shifts = np.array([k for k in range(-most, most + 1) if k == 0 or (k % 2 == 0 and placer.can_shift(k > 0))])
    meetings = middle + shifts[:, None]
    scores = _unequal_contact(way[meetings - _APPROACH], way[meetings + _APPROACH], reach, seeing)
    scores += _unequal_bends(routes, step * shifts)
    shares = (placer.length(placement) - 2 * step * np.abs(shifts)) / placer.longest
    scores += _CLOSENESS_COST * (shares < FAR_ENOUGH)
    yield (unshifted := round(float(scores[shifts == 0][0]), 1)), placement
    scores += _SHIFT_COST * np.abs(shifts)
    if (score := round(float(scores.min()), 1)) < unshifted:
        shift = int(shifts[scores.argmin()])
        longer = to_red if shift > 0 else to_blue
        base = shapely.get_coordinates(longer.interpolate(longer.length - 2 * step * abs(shift)))[0]
        yield score, placer.shifted(placement, shift > 0, base, way[middle + shift])


def _unequal_contact(red: Floats, blue: Floats, reach: float, seeing: Mesh) -> Floats:
    """Of each pair of approaches, given as [pair, moment, axis]."""

    def can_shoot(these: Floats, those: Floats) -> NDArray[np.bool_]:
        those = np.broadcast_to(those, these.shape)
        is_clear = np.isinf(cast_rays(seeing, these, those)[1]).reshape(these.shape[:2])
        return np.asarray(is_clear & (norms(these - those) <= reach))

    pairs, contact = np.arange(len(red))[:, None], can_shoot(red, blue).argmax(axis=1)[:, None]
    moments = np.clip(contact + _FILE, 0, len(_APPROACH) - 1)
    reds, blues = red[pairs, moments], blue[pairs, moments]
    support = can_shoot(reds, blues[:, :1]).mean(axis=1) - can_shoot(blues, reds[:, :1]).mean(axis=1)
    return np.asarray(1.0 - norms(red[pairs, contact] - blue[pairs, contact])[:, 0] / reach + np.abs(support))


def _unequal_bends(routes: list[Floats], shifts: Floats) -> Floats:
    """How much more one side is strung out than the other, from 0 to 1, for each shift of the flag towards blue."""
    legs = np.diff(np.concatenate([routes[0][::-1], routes[1]]), axis=0)
    legs = legs[norms(legs) > 0]
    lengths = norms(legs)
    bends, corners = norms(np.diff(legs / lengths[:, None], axis=0)), np.cumsum(lengths)[:-1]
    shift, total = shifts[:, None], math.fsum(lengths)
    flag, slack = math.fsum(norms(np.diff(routes[0], axis=0))) + shift, 1e-6 * total
    red = (bends * ((2 * shift < corners) & (corners < flag - slack))).sum(axis=1)
    blue = (bends * ((flag + slack < corners) & (corners < total + 2 * shift))).sum(axis=1)
    return np.asarray(np.abs(red / (red + _TELLING_BENDS) - blue / (blue + _TELLING_BENDS)))
