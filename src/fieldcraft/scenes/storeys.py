"""This module divides a scene's ground into storeys: bands of height within which it hardly lies over itself.

The bands are chosen by dynamic programming. Each has a price, and so has ground that other ground in its band hides.
So a landscape is one storey however hilly it is, and a stair is parted halfway up.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from shapely import MultiPolygon

from fieldcraft.levels.shapes import polygons_of
from fieldcraft.navmesh.finished.sampling import samples_within
from fieldcraft.navmesh.regions import plan_areas
from fieldcraft.primitives.tables import Floats

_SAMPLES, _MOST_BINS = 100_000, 1500
_BIN = 0.1  # in heights
_PRICE, _LEAST_PRICE, _MOST_PRICE = 0.03, 0.5, 12.0  # of a storey: a share of the plan, within so many square heights
_NEAR = 0.25  # in heights: ground this near to a cut counts against it


@dataclass(frozen=True)
class Storey:
    """The ground of a scene between two heights.

    Attributes:
        number: its place in `Scene.storeys`, from 0 for the lowest.
        low, high: its band of heights. The next storey begins where it ends.
        height: the median height of its ground.
        floor: its ground in plan, as Shapely polygons.
    """

    number: int
    low: float
    high: float
    height: float
    floor: MultiPolygon = field(repr=False)


def find_storeys(triangles: Floats, height: float) -> tuple[Storey, ...]:
    """Of triangles that lie on the ground, with z up, for an agent of this height. There is at least one."""
    if not len(triangles):
        return (Storey(0, 0.0, 0.0, 0.0, MultiPolygon()),)
    limits = [float(triangles[..., 2].min()), *_cuts(triangles, height), float(triangles[..., 2].max())]
    storeys = []
    for number, (low, high) in enumerate(itertools.pairwise(limits)):
        own = between(triangles, low, high if number + 2 < len(limits) else math.inf)
        median = np.quantile(own[..., 2].mean(axis=1), 0.5, weights=plan_areas(own), method="inverted_cdf")
        storeys.append(Storey(number, low, high, float(median), outline(own)))
    return tuple(storeys)


def storeys_at(storeys: Sequence[Storey], z: ArrayLike) -> NDArray[np.intp]:
    """The number of the storey at each height. The lowest and the highest reach on without end."""
    return np.asarray(np.searchsorted([storey.low for storey in storeys[1:]], np.asarray(z), side="right"))


def between(triangles: Floats, low: float, high: float) -> Floats:
    """The parts of the triangles from height `low` up to `high`, but not at it."""
    pieces = _clipped(_clipped(triangles, low, True), high, False)
    return pieces[plan_areas(pieces) > 0]


def outline(triangles: Floats) -> MultiPolygon:
    """What the triangles cover in plan."""
    noise = 1e-11 * float(np.abs(triangles).max(initial=0.0))
    union = shapely.union_all(shapely.polygons(triangles[..., :2]))
    mended = shapely.buffer(union, noise, join_style="bevel")  # rounding leaves cracks where two layers' edges cross
    return polygons_of(shapely.simplify(mended, 4 * noise))


def _clipped(triangles: Floats, z: float, keep_upper: bool) -> Floats:
    is_kept = (triangles[..., 2] >= z) == keep_upper
    counts = is_kept.sum(axis=1)
    pieces = [triangles[counts == 3]]
    for count in (1, 2):
        odd = (is_kept[counts == count] == (count == 1)).argmax(axis=1)  # the corner that is alone on its side
        turned = np.take_along_axis(triangles[counts == count], ((odd[:, None] + [0, 1, 2]) % 3)[..., None], axis=1)
        a, b, c = turned.transpose(1, 0, 2)
        ab, ac = _crossing(a, b, z), _crossing(a, c, z)
        pieces += [
            np.stack(corners, axis=1) for corners in ([(a, ab, ac)] if count == 1 else [(ab, b, c), (ab, c, ac)])
        ]
    return np.concatenate(pieces)


def _crossing(a: Floats, b: Floats, z: float) -> Floats:
    """Always from the lower end, so that the two faces of an edge agree to the last bit."""
    low, high = np.where(a[:, 2:] < b[:, 2:], a, b), np.where(a[:, 2:] < b[:, 2:], b, a)
    return np.where(high[:, 2:] == z, high, low + (high - low) * (z - low[:, 2:]) / (high - low)[:, 2:])


def _cuts(triangles: Floats, height: float) -> list[float]:
    """The heights at which one storey ends and the next begins."""
    spacing = max(0.1 * height, math.sqrt(plan_areas(triangles).sum() / _SAMPLES))
    spacing = max(spacing, float(np.ptp(triangles[..., :2], axis=1).sum()) / (20 * _SAMPLES))
    places = samples_within(triangles, spacing)[1]
    if not len(places):
        return []
    places = places[np.lexsort(places.T[::-1])]
    z = places[:, 2]
    is_hidden = (places[1:, :2] == places[:-1, :2]).all(axis=1) & (np.diff(z) > 0.25 * height)
    step = max(_BIN * height, float(np.ptp(z)) / _MOST_BINS)
    bins = np.rint((z - z.min()) / step).astype(np.intp)
    count = int(bins.max()) + 1

    pairs = np.zeros((count, count + 1))
    np.add.at(pairs, (bins[:-1][is_hidden], bins[1:][is_hidden] + 1), spacing**2)
    hidden = pairs[::-1].cumsum(axis=0)[::-1].cumsum(axis=1)  # [i, j]: within the band of bins i to j - 1
    price = np.clip(_PRICE * (len(z) - is_hidden.sum()) * spacing**2, _LEAST_PRICE * height**2, _MOST_PRICE * height**2)
    gaps = np.abs(np.arange(count)[:, None] - 0.5 - np.arange(count)) * step
    near = np.exp(-gaps / (_NEAR * height)) @ np.bincount(bins) * spacing**2
    prices = price * (1.0 + near / (near + 4 * price))  # of a cut under each bin

    best, first = np.zeros(count + 1), np.zeros(count + 1, np.intp)
    for end in range(1, count + 1):
        totals = best[:end] + prices[:end] * (np.arange(end) > 0) + hidden[:end, end]
        best[end], first[end] = totals.min(), totals.argmin()
    cuts, end = [], count
    while end := first[end]:
        cuts.append(float(z.min() + (end - 0.5) * step))
    return cuts[::-1]
