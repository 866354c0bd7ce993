"""Draws a level as a picture, on which routes and the like can then be drawn."""

import math
from typing import cast

import numpy as np
import shapely

from fieldcraft.drawing.picture import Picture
from fieldcraft.levels.data import LevelData

WALL, GROUND, PIT, DOOR, GOLD, ITEM = "#343a46", "#eeeae0", "#7d9cb3", "#a8672f", "#e5ac18", "#2f9e6b"
TEAM_COLOURS = {"red": "#d6453d", "blue": "#2f6fd0"}
NOTEBOOK_SIZE = 640  # pixels
_SLOW, _QUICK = "#9a8650", "#b5dcb0"
_MOST_LABELS = 24


def draw_level(level: LevelData, *, size: int = 1200, markers: bool = True) -> Picture:
    """Ground, terrain, pits, walls and doors, then the markers. `size` is the longer side, in pixels."""
    picture = Picture(level.bounds, y_down=level.y_down, size=size, background=WALL)
    picture.polygon(level.floor, GROUND)
    for shape, cost in level.terrain:
        picture.polygon(shape, terrain_colour(cost))
    picture.polygon(level.pits, PIT)
    if level.terrain or level.pits:  # they may reach past the floor
        x0, y0, x1, y1 = level.bounds
        reach = max(x1 - x0, y1 - y0) / 10
        picture.polygon(shapely.box(x0 - reach, y0 - reach, x1 + reach, y1 + reach).difference(level.floor), WALL)
    picture.polygon(level.walls, WALL, WALL, 0.7)  # the outline keeps thin walls visible
    for door in level.doors:
        picture.polygon(door.shape, DOOR + "40" if door.open else DOOR, DOOR, 1.5)
    if markers:
        _draw_markers(picture, level)
    return picture


def terrain_colour(cost: float) -> str:
    """Browner the slower the ground, and greener the quicker."""
    share = min(1.0, abs(math.log2(cost)) / 2.5)
    plain, full = (np.array(list(bytes.fromhex(colour[1:]))) for colour in (GROUND, _SLOW if cost > 1 else _QUICK))
    return "#" + bytes(np.rint(plain + (full - plain) * math.sqrt(share)).astype(np.uint8)).hex()


def _draw_markers(picture: Picture, level: LevelData) -> None:
    for team, points in level.spawns.items():
        for point in points:
            picture.point(point, TEAM_COLOURS[team], 3, rim=None)
    for team, point in level.bases.items():
        picture.point(point, TEAM_COLOURS[team], 8)
    for _, point in level.items:
        picture.point(point, ITEM, 4)
    for point in level.zones:
        picture.point(point, GOLD + "80", 10, rim=None)
    if level.flag:
        picture.point(level.flag, GOLD, 7)
        picture.label(level.flag, "flag", above=19)
    if len(level.items) + len(level.doors) <= _MOST_LABELS:
        for item, point in level.items:
            picture.label(point, item, size=11, above=14)
        for door in level.doors:
            corners = shapely.get_coordinates(cast(shapely.MultiPolygon, door.shape))
            middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
            picture.label(middle, door.name, size=11, above=np.ptp(picture.pixels(corners)[:, 1]) / 2 + 9)
