"""Choke points: where the medial axis passes through a neck between two wider spaces.

Think of the radius as height, and let a flood fall. Two islands that meet at a pass become one, unless both stand well
above it, or the pass lies between the jambs of a doorway: then it is a choke point. Only one link of the axis crosses a
doorway, so each is found once.
"""

import numpy as np
from numpy.typing import NDArray

from fieldcraft.primitives.tables import Floats, Ints, Table
from fieldcraft.tactics.spatial.axis import Discs, by_post, links_of
from fieldcraft.tactics.spatial.necks import Necks, blurred

# How much wider than the neck both spaces must be. A door into a passage of its own width gives 1.25, and a bend 1.17.
_RISE_AT_DOOR, _RISE = 1.22, 1.5
_LEAST_RISE_METRES = 0.1  # in radius
_STARK_RISE = 3.0  # a neck as tight as this counts even beside a mere post
_LEAST_DETOUR_METRES = 6.0  # the size of an obstacle that makes the gap beside it a choke point within one space


def find_passes(discs: Discs, necks: Necks, scale: float) -> Ints:
    """The links that are choke points."""
    island, peak = list(range(len(discs.radii))), discs.radii.tolist()
    widths, seeming = 2 * discs.clearances, blurred(discs.clearances, discs.step)
    least = (seeming + _LEAST_RISE_METRES * scale) / discs.clearances
    # The rise needed where two islands meet, and where one meets itself round an obstacle.
    between = np.maximum(least, np.where(discs.flanks >= widths, _RISE_AT_DOOR, _STARK_RISE)).tolist()
    is_detour = discs.flanks >= np.maximum(2 * widths, _LEAST_DETOUR_METRES * scale)
    within = np.maximum(least, np.where(is_detour, _RISE_AT_DOOR, np.inf)).tolist()
    at_jambs = np.where(by_post(discs, scale), np.inf, seeming / discs.clearances * 1.001).tolist()

    passes, order, clearances = [], np.argsort(-discs.clearances, kind="stable"), discs.clearances.tolist()
    for link, (a, b) in zip(order.tolist(), discs.ends[order].tolist(), strict=True):
        while island[a] != a:
            island[a] = a = island[island[a]]
        while island[b] != b:
            island[b] = b = island[island[b]]
        if peak[a] < peak[b]:
            a, b = b, a
        rise = peak[b] / clearances[link]
        stands_out = rise >= (within if a == b else between)[link] and (rise >= _RISE or necks.is_door(link))
        if stands_out or (rise >= at_jambs[link] and necks.has_jambs(link)):
            passes.append(link)
        else:
            island[b] = a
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
