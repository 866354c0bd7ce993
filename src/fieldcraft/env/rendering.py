"""A match as an array of pixels. The level is drawn once, and each frame on a copy of that."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from fieldcraft.game.match import Match
from fieldcraft.levels.level import Level
from fieldcraft.levels.picture import GOLD, GROUND, ITEM, TEAM_COLOURS, WALL, draw_level
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.picture import draw_scene
from fieldcraft.scenes.points import inner_points
from fieldcraft.scenes.scene import Scene

_SIZE = 640  # pixels, on the longer side
_FINE = 2  # Pillow does not smooth edges, so frames are drawn large and shrunk
_BAR = 4 * _FINE  # the height of a score's
_BLOCK = 16  # video codecs want both sides to be a multiple of this


class MatchRenderer:
    """A scene has a panel for each storey."""

    def __init__(self, level: Level | Scene) -> None:
        self._level, self._sheet = level, None
        if isinstance(level, Scene):
            self._sheet = draw_scene(level, size=_SIZE * _FINE, markers=False)
            self._picture = self._sheet.picture
        else:
            self._picture = draw_level(level, size=_SIZE * _FINE, markers=False)
        drawn = Image.open(io.BytesIO(self._picture.png()))
        width, height = (side + -side % (_BLOCK * _FINE) for side in drawn.size)
        self._ground = Image.new("RGB", (width, height), WALL)
        self._ground.paste(drawn)
        self._metre = float(np.ptp(self._picture.pixels([(0, 0), (level.scale, 0)])[:, 0]))

    def frame(self, match: Match) -> NDArray[np.uint8]:
        image, radius = self._ground.copy(), max(4.0 * _FINE, match.settings["bot_radius"] * self._metre)
        pen, places, alive = ImageDraw.Draw(image, "RGBA"), self._pixels(match.positions), match.alive
        colours = [colour for colour in TEAM_COLOURS.values() for _ in range(len(places) // 2)]
        if match.zones:
            self._draw_hill(pen, match)
        for team, base in match.bases.items() if match.flag else ():
            pen.ellipse(_square(self._pixels(base)[0], 3 * radius), TEAM_COLOURS[team] + "50")
        for x, y in self._pixels([item.position for item in match.items if item.present]).tolist():
            pen.regular_polygon((x, y, 0.9 * radius), 4, 45, ITEM)
        for bot in np.flatnonzero(~alive).tolist():
            for arm in ((radius, radius), (radius, -radius)):
                pen.line([*(places[bot] - arm), *(places[bot] + arm)], colours[bot] + "a0", _FINE + 1)
        for shot in (shot for shot in match.shots if shot.target is not None):
            faint = "" if shot.damage else "50"
            pen.line([*places[shot.bot], *places[shot.target]], colours[shot.bot] + faint, _FINE + 1)
        noses = self._pixels(match.positions + match.facings * match.level.scale) - places
        for bot in np.flatnonzero(alive).tolist():
            (x, y), share = places[bot].tolist(), min(1.0, match.health[bot] / match.settings["max_health"])
            pen.line([x, y, *(places[bot] + noses[bot] * 2.4 * radius / self._metre)], colours[bot], 2 * _FINE)
            pen.ellipse(_square(places[bot], radius), GROUND, colours[bot], _FINE)
            pen.pieslice(_square(places[bot], radius), -90, 360 * share - 90, colours[bot])
        if match.flag and not match.zones:
            (x, y), tall = self._pixels(match.flag)[0].tolist(), 4 * radius
            pen.line([x, y, x, y - tall], WALL, _FINE)
            pen.polygon([x, y - tall, x + 0.7 * tall, y - 0.75 * tall, x, y - 0.5 * tall], GOLD, WALL)
        return np.array(image.reduce(_FINE))

    def _pixels(self, points: Any) -> Floats:
        """Of one point of the level, or many."""
        if self._sheet is not None:
            points = [self._sheet.place(point) for point in inner_points(self._level, points, "points")]
        return self._picture.pixels(points)

    def _draw_hill(self, pen: ImageDraw.ImageDraw, match: Match) -> None:
        """The live zone, filled by who holds it and ringed by its time left; the next; and a bar for each score."""
        situation, radius = match._engine.situation, match.settings["zone_radius"] * self._metre
        live, following = (int(situation[name] - situation["first_zone"]) for name in ("flag_start", "next_zone"))
        boxes = [_square(middle, radius) for middle in self._pixels(match.zones)]
        for number, box in enumerate(boxes):
            pen.ellipse(box, None, GOLD if number == following else WALL + "40", _FINE)
        colour = [*TEAM_COLOURS.values(), GOLD][situation["holder"]]
        left = (situation["zone_ends"] - match.tick) / situation["zone_time"]
        pen.ellipse(boxes[live], colour + "60")
        pen.arc(boxes[live], -90, 360 * left - 90, colour, 3 * _FINE)
        for row, (team, score) in enumerate(match.scores.items()):
            if length := round(self._ground.width * score / match.settings["time_limit"]):
                pen.rectangle([0, row * _BAR, length, (row + 1) * _BAR - 1], TEAM_COLOURS[team])


def _square(middle: Floats, radius: float) -> list[float]:
    return [*(middle - radius), *(middle + radius)]
