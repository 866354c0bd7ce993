"""The shape of a neck: the stretch of the medial axis round a pass, over which the space is no wider."""

import math
from typing import Any

import numpy as np

from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Floats
from fieldcraft.tactics.spatial.axis import Discs
from fieldcraft.tactics.spatial.sampling import probe

_DOOR_METRES, _GATEWAY_METRES = 4.0, 8.0  # the widest neck that is a door by its length alone, and by its jambs
_JAMB_METRES = 0.5  # how far each wall must lead away from a doorway


def blurred(clearance: Any, step: float) -> Any:
    """The most that a clearance can seem, since it is measured between samples of the walls."""
    return (clearance**2 + step**2 / 4) ** 0.5


class Necks:
    def __init__(self, discs: Discs, scale: float) -> None:
        edges, chords, twins = discs.mesh.edges, discs.chords, discs.mesh.edges["twin"][discs.chords]
        self._discs, self._metre = discs, scale * (1 + 1e-6)
        links = np.full(len(edges), NONE)
        links[chords] = links[twins] = np.arange(len(chords))
        self._links = links.reshape(-1, 3)
        points = np.column_stack([edges["x"], edges["y"]])
        self._tails, self._middles = points[chords], (points[chords] + points[twins]) / 2

    def is_door(self, link: int) -> bool:
        """Whether the neck is narrow, and no longer than it is wide."""
        return self._short_neck(link, _DOOR_METRES) is not None

    def has_jambs(self, link: int) -> bool:
        """Whether the neck is a gap in a wall: short, with floor before and behind the wall on either hand."""
        middles = self._short_neck(link, _GATEWAY_METRES)
        if middles is None:
            return False
        middle, half = self._middles[link], self._tails[link] - self._middles[link]
        depth, reach = _JAMB_METRES * self._metre, math.hypot(*half)
        through = np.array([-half[1], half[0]]) / reach
        span = (middles - middle) @ through
        beyond = (span.min() - depth / 3, span.max() + depth / 3)
        corners = [middle + hand * half * (1 + depth / reach) + along * through for hand in (-1, 1) for along in beyond]
        return bool((probe(self._discs.mesh, np.array(corners))[0] != NONE).all())

    def _short_neck(self, first: int, widest: float) -> Floats | None:
        """The middles of the neck's chords; None if it is wider than `widest` metres, or longer than it is wide."""
        discs, clearance = self._discs, self._discs.clearances[first]
        if 2 * clearance > widest * self._metre:
            return None
        neck, limit = [first], 1.02 * blurred(clearance, discs.step)
        for link in neck:
            for other in self._links[discs.ends[link]].ravel().tolist():
                if other != NONE and other not in neck and 0.98 * clearance <= discs.clearances[other] <= limit:
                    if math.dist(self._middles[other], self._middles[first]) > 2 * clearance:
                        return None
                    neck.append(other)
        middles: Floats = self._middles[neck]
        return middles if math.hypot(*np.ptp(middles, axis=0)) <= 2.02 * clearance else None
