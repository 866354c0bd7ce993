"""Draws a level as a picture, on which routes and the like can then be drawn."""

import math
from collections.abc import Iterable
from typing import cast

import numpy as np
import shapely

from fieldcraft.drawing.picture import Picture
from fieldcraft.levels.data import LevelData, Link

WALL, GROUND, PIT, DOOR, GOLD, ITEM = "#343a46", "#eeeae0", "#7d9cb3", "#a8672f", "#e5ac18", "#2f9e6b"
TEAM_COLOURS = {"red": "#d6453d", "blue": "#2f6fd0"}
LOW_WALL, LINK = "#a9a69c", "#8a4fc7"
NOTEBOOK_SIZE = 640  # pixels
_SLOW, _QUICK = "#9a8650", "#b5dcb0"
_MOST_LABELS = 24


def draw_level(level: LevelData, *, size: int = 1200, markers: bool = True) -> Picture:
    """Ground, terrain, pits, walls, doors and links, then the markers. `size` is the longer side, in pixels."""
    picture = Picture(level.bounds, y_down=level.y_down, size=size, background=WALL)
    picture.polygon(level.floor, GROUND)
    for shape, cost in level.terrain:
        picture.polygon(shape, terrain_colour(cost))
    picture.polygon(level.pits, PIT)
    for shape, _ in level.low_walls:
        picture.polygon(shape, LOW_WALL, WALL, 0.7)
    if level.terrain or level.pits or level.low_walls:  # they may reach past the floor
        x0, y0, x1, y1 = level.bounds
        reach = max(x1 - x0, y1 - y0) / 10
        picture.polygon(shapely.box(x0 - reach, y0 - reach, x1 + reach, y1 + reach).difference(level.floor), WALL)
    picture.polygon(level.walls, WALL, WALL, 0.7)  # the outline keeps thin walls visible
    for door in level.doors:
        picture.polygon(door.shape, DOOR + "40" if door.open else DOOR, DOOR, 1.5)
    draw_links(picture, level.links)
    if markers:
        _draw_markers(picture, level)
    return picture


def draw_links(picture: Picture, links: Iterable[Link]) -> None:
    """Each link as a bowed arrow in plan, with a head at each end that it leads to. A few are labelled by kind."""
    links = list(links)
    for link in links:
        start, end = np.array(link.start[:2]), np.array(link.end[:2])
        along, shares = end - start, np.linspace(0.0, 1.0, 17)[:, None]
        bow = start + shares * along + 0.4 * shares * (1.0 - shares) * np.array([-along[1], along[0]])
        picture.line(bow, LINK, 1.6)
        picture.point(start, LINK, 3, rim=None)
        pixels = float(np.linalg.norm(np.ptp(picture.pixels([start, end]), axis=0)))
        for tip, before in [(end, bow[-2]), (start, bow[1])][: (1 + link.two_way) * (pixels > 1)]:
            back = (before - tip) * 16 * min(0.5, 10 / pixels)
            side = 0.45 * np.array([-back[1], back[0]])
            picture.polygon(shapely.Polygon([tip, tip + back + side, tip + back - side]), LINK)
        if len(links) <= _MOST_LABELS:
            picture.label(bow[8], link.kind, LINK, size=11, above=9)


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
