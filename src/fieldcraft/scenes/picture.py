"""Draws a scene as a sheet with a plan of each storey, on which routes and the like can then be drawn."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely import MultiPolygon

from fieldcraft.drawing.picture import Picture
from fieldcraft.levels.data import Link
from fieldcraft.levels.picture import DOOR, GOLD, GROUND, ITEM, LINK, TEAM_COLOURS, WALL, draw_links, terrain_colour
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.storeys import Storey, between, outline, storeys_at

if TYPE_CHECKING:
    from fieldcraft.scenes.scene import Scene

_BELOW, _LOWEST, _HIGHEST = "#4a5261", (172, 178, 176), (252, 249, 240)
_SHADES, _MOST_LABELS = 12, 24
_GUTTER = 0.07  # of a plan's longer side


class StoreySheet:
    """A `picture` with a panel for each storey. Points are in the inner frame, and go to the panel of their height.

    Args:
        storeys: the numbers of those to show; by default, all. What lies on the others is left out.
        size: the sheet's longer side, in pixels.
    """

    def __init__(self, scene: "Scene", storeys: Iterable[int] | None = None, size: int = 1400) -> None:
        self.scene = scene
        self.shown = list(scene.storeys) if storeys is None else [scene.storeys[number] for number in storeys]
        left, bottom, right, top = scene.bounds
        gutter = _GUTTER * max(right - left, top - bottom)
        across, down, count = right - left + gutter, top - bottom + gutter, len(self.shown)
        columns = min(range(1, count + 1), key=lambda n: max(n * across, 1.4 * math.ceil(count / n) * down))
        self._shifts = {
            storey.number: np.array([k % columns * across, -(k // columns) * down])
            for k, storey in enumerate(self.shown)
        }
        bounds = left, bottom - (count - 1) // columns * down, right + (columns - 1) * across, top + gutter
        self.picture = Picture(bounds, size=size, background=WALL)
        for storey in self.shown:
            self._draw_ground(storey)
            title = np.array([(left + right) / 2, top + gutter / 2]) + self._shifts[storey.number]
            self.picture.caption(f"storey {storey.number}, at {scene.up} = {_rounded(storey.height, scene):g}", title)

    def polygon(self, shape: Any, number: int, fill: str | None, rim: str | None = None, width: float = 1.0) -> None:
        """Draw Shapely polygons, which are in plan, on the storey of this number."""
        if number in self._shifts:
            self.picture.polygon(
                shapely.transform(shape, lambda points: points + self._shifts[number]), fill, rim, width
            )

    def point(self, at: ArrayLike, colour: str, radius: float = 4.0, rim: str | None = "#ffffff") -> None:
        if (placed := self.place(at)) is not None:
            self.picture.point(placed, colour, radius, rim)

    def label(self, at: ArrayLike, text: str, colour: str = "#20242b", above: float = 14.0) -> None:
        if (placed := self.place(at)) is not None:
            self.picture.label(placed, text, colour, size=11, above=above)

    def lines(self, lines: Iterable[ArrayLike], colour: str, width: float = 1.0) -> None:
        """Each is an (n, 3) array. It is parted where it passes from one storey to the next."""
        pieces = [piece for line in lines for piece in self._parted(np.asarray(line, float).reshape(-1, 3))]
        self.picture.lines([part + self._shifts[k] for k, part in pieces if k in self._shifts], colour, width)

    def links(self, links: Iterable[Link]) -> None:
        """Each as an arrow, on the storeys of both its ends. A ring marks the end that is on another storey."""
        arrows = []
        for link in links:
            ends = np.array([link.start, link.end])
            first, last = storeys_at(self.scene.storeys, ends[:, 2]).tolist()
            for number in {first, last} & self._shifts.keys():
                start, end = (ends[:, :2] + self._shifts[number]).tolist()
                arrows.append(dataclasses.replace(link, start=tuple(start), end=tuple(end)))
                if first != last:
                    self.picture.point(end if number == first else start, WALL, 3.5, rim=LINK)
        draw_links(self.picture, arrows)

    def place(self, at: ArrayLike) -> Floats | None:
        """Where a point is in the coordinates of `picture`; None if its storey is not shown."""
        point = np.asarray(at, float)
        shift = self._shifts.get(int(storeys_at(self.scene.storeys, point[2])))
        return None if shift is None else point[:2] + shift

    def _parted(self, line: Floats) -> list[tuple[int, Floats]]:
        numbers = storeys_at(self.scene.storeys, line[:, 2]).tolist()
        pieces = [(number, [line[0]]) for number in numbers[:1]]
        for a, b, wanted in zip(line, line[1:], numbers[1:], strict=False):
            while (number := pieces[-1][0]) != wanted:
                following = number + (1 if wanted > number else -1)
                cut = a + (b - a) * (self.scene.storeys[max(number, following)].low - a[2]) / (b[2] - a[2])
                pieces[-1][1].append(cut)
                pieces.append((following, [cut]))
            pieces[-1][1].append(b)
        return [(number, np.array(points)[:, :2]) for number, points in pieces]

    def _draw_ground(self, storey: Storey) -> None:
        scene, number = self.scene, storey.number
        for lower in scene.storeys[max(number - 4, 0) : number]:
            self.polygon(lower.floor, number, _BELOW)
        self.polygon(storey.floor, number, GROUND)
        for share, shape in height_shades(scene, storey):
            colour = np.rint(np.array(_LOWEST) * (1 - share) + np.array(_HIGHEST) * share).astype(np.uint8)
            self.polygon(shape, number, f"#{bytes(colour).hex()}")
        for shape, cost in terrain_of(scene, storey):
            self.polygon(shape, number, terrain_colour(cost) + "c0")
        self.polygon(storey.floor, number, None, WALL, 0.7)


def draw_scene(
    scene: "Scene", *, size: int = 1400, markers: bool = True, storeys: Iterable[int] | None = None
) -> StoreySheet:
    """Ground, terrain, doors and the scene's own links, then the markers."""
    sheet = StoreySheet(scene, storeys, size)
    for door in scene.doors:
        foot = scene._door_heights[door.name] + 0.1 * scene.height
        sheet.polygon(door.shape, int(storeys_at(scene.storeys, foot)), DOOR + "40" * door.open, DOOR, 1.5)
        if markers and len(scene.doors) + len(scene.items) <= _MOST_LABELS:
            sheet.label([*shapely.get_coordinates(door.shape).mean(axis=0), foot], door.name)  # type: ignore[arg-type]
    sheet.links(scene._inner_links)
    if markers:
        _draw_markers(sheet, scene)
    return sheet


def height_shades(scene: "Scene", storey: Storey) -> list[tuple[float, MultiPolygon]]:
    """A storey's ground in slices from the lowest, each with its height from 0 to 1; none if the ground is level."""
    own = _within(scene, storey, scene._surface[0])
    low, high = own[..., 2].min(initial=math.inf), own[..., 2].max(initial=-math.inf)
    if high - low < 0.1 * scene.height:
        return []
    step = max(float(high - low) / _SHADES, 0.1 * scene.height)
    slices = range(math.floor((low - storey.height) / step + 0.5), math.floor((high - storey.height) / step + 0.5) + 2)
    limits = [storey.height + (k - 0.5) * step for k in slices]  # the commonest height is in the middle of a slice
    span = max(high - low, scene.height)
    return [
        (float(np.clip(0.5 + (a + b - low - high) / (2 * span), 0.0, 1.0)), outline(between(own, a, b)))
        for a, b in itertools.pairwise(limits)
    ]


def terrain_of(scene: "Scene", storey: Storey) -> list[tuple[MultiPolygon, float]]:
    """A (shape, cost) pair for each cost on this storey other than 1."""
    triangles, costs = scene._surface
    shapes = (
        (outline(_within(scene, storey, triangles[costs == cost])), cost) for cost in sorted({*costs.tolist()} - {1})
    )
    return [(shape, cost) for shape, cost in shapes if not shape.is_empty]


def _within(scene: "Scene", storey: Storey, triangles: Floats) -> Floats:
    return between(triangles, storey.low, math.inf if storey is scene.storeys[-1] else storey.high)


def _rounded(height: float, scene: "Scene") -> float:
    return round(height, 1 - math.floor(math.log10(scene.height))) + 0.0


def _draw_markers(sheet: StoreySheet, scene: "Scene") -> None:
    def dots(points: Sequence[Sequence[float]], colour: str, radius: float, rim: str | None = "#ffffff") -> None:
        for point in points:
            sheet.point(scene._inward(point), colour, radius, rim)

    for team, colour in TEAM_COLOURS.items():
        dots(scene.spawns.get(team, ()), colour, 3, None)
        dots([scene.bases[team]] if team in scene.bases else [], colour, 8)
    dots([point for _, point in scene.items], ITEM, 4)
    dots(scene.zones, GOLD + "80", 10, None)
    if scene.flag:
        dots([scene.flag], GOLD, 7)
        sheet.label(scene._inward(scene.flag), "flag", above=19)
    if len(scene.items) + len(scene.doors) <= _MOST_LABELS:
        for item, point in scene.items:
            sheet.label(scene._inward(point), item)
