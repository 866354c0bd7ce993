"""This module finds choke points by a watershed on the medial axis's clearance (compare Perkins, 2010).

Links are joined from the widest down. Two basins that meet at a narrow link, a pass, become one, unless both are much
wider than it, or it lies between the jambs of a doorway: then it is a choke point. Only one link of the axis crosses a
doorway, so each is found once. A neck is the stretch of the axis round a pass over which the space is no wider.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fieldcraft.navmesh.faces import faces_at
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Floats, Ints, Table
from fieldcraft.tactics.spatial.medial_axis import Discs, by_post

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
        self._known: dict[int, Floats | None] = {}
        self._jambs: dict[int, bool] = {}

    def is_door(self, link: int) -> bool:
        """Whether the neck is narrow, and no longer than it is wide."""
        return self._short_neck(link, _DOOR_METRES) is not None

    def has_jambs(self, link: int) -> bool:
        """Whether the neck is a gap in a wall: short, with floor before and behind the wall on either hand."""
        if link not in self._jambs:
            self._jambs[link] = self._find_jambs(link)
        return self._jambs[link]

    def _find_jambs(self, link: int) -> bool:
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
        if 2 * self._discs.clearances[first] > widest * self._metre:
            return None
        if first not in self._known:
            self._known[first] = self._trace_neck(first)
        return self._known[first]

    def _trace_neck(self, first: int) -> Floats | None:
        # Through memoryviews, which give Python's own numbers: NumPy's are slow one at a time.
        clearances, ends, links = self._discs.clearances.data, self._discs.ends.data, self._links.data
        middles: Any = self._middles.data
        clearance, neck, xs, ys = clearances[first], [first], [middles[first, 0]], [middles[first, 1]]
        limit = 1.02 * blurred(clearance, self._discs.step)
        for link in neck:
            for other in [links[ends[link, end], side] for end in (0, 1) for side in (0, 1, 2)]:
                if other != NONE and other not in neck and 0.98 * clearance <= clearances[other] <= limit:
                    xs.append(middles[other, 0])
                    ys.append(middles[other, 1])
                    if math.hypot(xs[-1] - xs[0], ys[-1] - ys[0]) > 2 * clearance:
                        return None
                    neck.append(other)
        return self._middles[neck] if math.hypot(max(xs) - min(xs), max(ys) - min(ys)) <= 2.02 * clearance else None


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
    necks = _necks_of(discs, axis, np.searchsorted(axis, passes))
    links = axis[np.array([link for neck in necks for link in neck], int)]
    gaps = _gaps(discs.mesh.edges, discs.mesh.vertices, discs.chords[links])
    widths, middles = np.sqrt(((gaps[:, 0] - gaps[:, 1]) ** 2).sum(axis=1)), gaps.mean(axis=1)
    chosen, found, done = [], np.empty((len(passes), 2, 2)), 0
    for k, (members, clearance) in enumerate(zip(necks, discs.clearances[passes].tolist(), strict=True)):
        neck, limit = np.arange(done, done + len(members)), 1.02 * blurred(clearance, discs.step)
        done += len(members)
        neck = neck[widths[neck] <= widths[neck].min() + 2 * discs.mesh.frame[0].tolerance]
        middle = neck[len(neck) // 2]
        shift = (middles[neck[0]] + middles[neck[-1]]) / 2 - middles[middle]
        slides = shift @ shift <= discs.step**2 and abs(shift @ (gaps[middle, 0] - gaps[middle, 1])) < 1e-4 * limit**2
        found[k] = gaps[middle] + (shift if slides else 0.0)
        chosen.append(middle)
    links_chosen, once = np.unique(links[np.array(chosen, int)], return_index=True)
    return links_chosen.astype(np.int32), found[once]


def _necks_of(discs: Discs, axis: Table, passes: Table) -> list[list[int]]:
    """For each pass, the links on both sides of it until the axis forks or widens. Both count along `axis`."""
    ends, count = discs.ends[axis], len(discs.radii)
    degrees = np.bincount(ends.ravel(), minlength=count).data
    # Where two links meet, each is the sum of the two less the other; likewise the two discs of a link.
    link_sums = np.bincount(ends.ravel(), np.repeat(np.arange(len(ends)), 2), count).astype(int).data
    disc_sums, clearances = ends.sum(axis=1).data, discs.clearances[axis].data

    def follow(first: int, disc: int) -> list[int]:
        run, link, limit = [], first, 1.02 * blurred(clearances[first], discs.step)
        while degrees[disc] == 2:
            link = link_sums[disc] - link
            if link == first or clearances[link] > limit:
                break
            run.append(link)
            disc = disc_sums[link] - disc
        return run

    pairs = zip(passes.tolist(), ends[passes].tolist(), strict=True)
    return [[*reversed(follow(first, back)), first, *follow(first, forth)] for first, (back, forth) in pairs]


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
