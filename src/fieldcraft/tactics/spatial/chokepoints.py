"""This module finds choke points by a watershed on the medial axis's clearance (compare Perkins, 2010).

Links are joined from the widest down. Two basins that meet at a narrow link, a pass, become one, unless both are much
wider than it, or it lies between the jambs of a doorway: then it is a choke point. Only one link of the axis crosses a
doorway, so each is found once. A neck is the stretch of the axis round a pass over which the space is no wider.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Floats, Ints, Table
from fieldcraft.tactics.spatial.footing import faces_at
from fieldcraft.tactics.spatial.medial_axis import Discs, by_post, links_of

_DOOR_METRES, _GATEWAY_METRES = 4.0, 8.0  # the widest neck that is a door by its length alone, and by its jambs
_JAMB_METRES = 0.5  # how far each wall must lead away from a doorway
# How much wider than the neck both spaces must be. A door into a passage of its own width gives 1.25, and a bend 1.17.
_RISE_AT_DOOR, _RISE = 1.22, 1.5
_LEAST_RISE_METRES = 0.1  # in radius
_STARK_RISE = 3.0  # a neck as tight as this counts even beside a mere post
_LEAST_DETOUR_METRES = 6.0  # the size of an obstacle that makes the gap beside it a choke point within one space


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
        return bool((faces_at(self._discs.mesh, self._discs.raised(np.full(4, link), np.array(corners))) != NONE).all())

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


def find_passes(discs: Discs, necks: Necks, scale: float) -> Ints:
    """The links that are choke points."""
    basin, peak = list(range(len(discs.radii))), discs.radii.tolist()
    widths, seeming = 2 * discs.clearances, blurred(discs.clearances, discs.step)
    least = (seeming + _LEAST_RISE_METRES * scale) / discs.clearances
    # The rise needed where two basins meet, and where one meets itself round an obstacle.
    between = np.maximum(least, np.where(discs.flanks >= widths, _RISE_AT_DOOR, _STARK_RISE)).tolist()
    is_detour = discs.flanks >= np.maximum(2 * widths, _LEAST_DETOUR_METRES * scale)
    within = np.maximum(least, np.where(is_detour, _RISE_AT_DOOR, np.inf)).tolist()
    at_jambs = np.where(by_post(discs, scale), np.inf, seeming / discs.clearances * 1.001).tolist()

    passes, order, clearances = [], np.argsort(-discs.clearances, kind="stable"), discs.clearances.tolist()
    for link, (a, b) in zip(order.tolist(), discs.ends[order].tolist(), strict=True):
        while basin[a] != a:
            basin[a] = a = basin[basin[a]]
        while basin[b] != b:
            basin[b] = b = basin[basin[b]]
        if peak[a] < peak[b]:
            a, b = b, a
        rise = peak[b] / clearances[link]
        stands_out = rise >= (within if a == b else between)[link] and (rise >= _RISE or necks.is_door(link))
        if stands_out or (rise >= at_jambs[link] and necks.has_jambs(link)):
            passes.append(link)
        else:
            basin[b] = a
    return np.array(passes, np.int32)


def centre_passes(discs: Discs, passes: Ints, on_axis: NDArray[np.bool_]) -> tuple[Ints, Floats]:
    """Move each pass to the middle of its neck. Returns the links, and the exact gaps as (n, 2, 2) pairs of points."""
    axis = np.flatnonzero(on_axis[discs.ends].all(axis=1))
    links = links_of(len(discs.radii), discs.ends[axis])
    gaps = _gaps(discs.mesh.edges, discs.mesh.vertices, discs.chords[axis])
    widths, middles = np.sqrt(((gaps[:, 0] - gaps[:, 1]) ** 2).sum(axis=1)), gaps.mean(axis=1)
    clearances, ends = discs.clearances[axis].tolist(), discs.ends[axis].tolist()
    chosen, found = [], np.empty((len(passes), 2, 2))
    for k, first in enumerate(np.searchsorted(axis, passes).tolist()):
        limit = 1.02 * blurred(clearances[first], discs.step)
        back, forth = (_follow(links, clearances, first, disc, limit) for disc in ends[first])
        neck = np.array([*reversed(back), first, *forth])
        neck = neck[widths[neck] <= widths[neck].min() + 2 * discs.mesh.frame[0].tolerance]
        middle = neck[len(neck) // 2]
        shift = (middles[neck[0]] + middles[neck[-1]]) / 2 - middles[middle]
        slides = shift @ shift <= discs.step**2 and abs(shift @ (gaps[middle, 0] - gaps[middle, 1])) < 1e-4 * limit**2
        found[k] = gaps[middle] + (shift if slides else 0.0)
        chosen.append(middle)
    links_chosen, once = np.unique(axis[np.array(chosen, int)], return_index=True)
    return links_chosen.astype(np.int32), found[once]


def _follow(
    links: list[list[tuple[int, int]]], clearances: list[float], first: int, disc: int, limit: float
) -> list[int]:
    """The links from `first` onwards through `disc`, until the axis forks or widens."""
    run, link = [], first
    while len(links[disc]) == 2:
        link, disc = links[disc][links[disc][0][0] == link]
        if link == first or clearances[link] > limit:
            break
        run.append(link)
    return run


def _gaps(edges: Table, vertices: Table, chords: Ints) -> Floats:
    """For each chord, the shortest line from one of its ends to the pieces of wall that meet at the other."""
    points = np.column_stack([vertices["x"], vertices["y"]])
    onward = edges["vertex"][edges["next"][vertices["edge"]]]
    backward = np.arange(len(points))
    backward[onward] = np.arange(len(points))
    a, b = edges["vertex"][chords], edges["vertex"][edges["next"][chords]]
    lines = []
    for here, there in ((a, b), (b, a)):
        for beside in (onward, backward):
            start, wall = points[there], points[beside[there]] - points[there]
            t = ((points[here] - start) * wall).sum(axis=1) / np.maximum((wall * wall).sum(axis=1), 1e-300)
            lines.append(np.stack([points[here], start + np.clip(t, 0, 1)[:, None] * wall], axis=1))
    options = np.array(lines)
    shortest = ((options[:, :, 0] - options[:, :, 1]) ** 2).sum(axis=2).argmin(axis=0)
    gaps: Floats = options[shortest, np.arange(len(chords))]
    return gaps
