"""`Picture` collects shapes in a level's own coordinates, and saves them as SVG or PNG."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.errors import FileError
from fieldcraft.core.files import PathLike, write_atomically
from fieldcraft.drawing.marks import AreaMark, DotMark, LinesMark, Mark, Pixels, TextMark, to_svg

_MARGIN = 24  # pixels


def polygon_parts(geometry: Any) -> Any:
    """An array of the polygons in a geometry, or in an array of geometries."""
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return parts[(shapely.get_dimensions(parts) == 2) & ~shapely.is_empty(parts)]


class Picture:
    """Later marks lie on top. Widths, radii and sizes are in pixels; colours are "#rrggbb" or "#rrggbbaa".

    Args:
        bounds: the least x and y to show, then the greatest.
        size: the picture's longer side, in pixels.
    """

    def __init__(
        self, bounds: Sequence[float], *, y_down: bool = False, size: int = 1200, background: str = "#ffffff"
    ) -> None:
        x0, y0, x1, y1 = bounds
        zoom = (size - 2 * _MARGIN) / (max(x1 - x0, y1 - y0) or 1.0)
        self.width, self.height = (round(side * zoom) + 2 * _MARGIN for side in (x1 - x0, y1 - y0))
        self.background = background
        self._origin = np.array([x0, y0 if y_down else y1])
        self._zoom = np.array([zoom, zoom if y_down else -zoom])
        self._marks: list[Mark] = []

    def pixels(self, points: ArrayLike) -> Pixels:
        """Where points fall in the picture, as an (n, 2) array."""
        placed: Pixels = (np.asarray(points, float).reshape(-1, 2) - self._origin) * self._zoom + _MARGIN
        return placed

    def polygon(self, shape: Any, fill: str | None = None, outline: str | None = None, width: float = 1.0) -> None:
        """Draw Shapely polygons, or one ring of points."""
        parts = polygon_parts(shape if isinstance(shape, BaseGeometry) else shapely.Polygon(shape))
        if not len(parts):
            return
        rings, part = shapely.get_rings(parts[np.argsort(-shapely.area(shapely.envelope(parts)))], return_index=True)
        points = self.pixels(shapely.get_coordinates(rings))
        lines = np.split(points, np.cumsum(shapely.get_num_coordinates(rings))[:-1])
        if fill:
            self._marks.append(AreaMark(list(zip(lines, (np.diff(part, prepend=-1) != 0).tolist(), strict=True)), fill))
        if outline:
            self._marks.append(LinesMark(lines, outline, width))

    def line(self, points: ArrayLike, colour: str = "#000000", width: float = 2.0) -> None:
        self.lines([points], colour, width)

    def lines(self, lines: Any, colour: str = "#000000", width: float = 1.0) -> None:
        """Many lines of one look, such as the edges of a mesh as an (n, 2, 2) array."""
        self._marks.append(LinesMark([self.pixels(line) for line in lines if len(line) > 1], colour, width))

    def point(self, at: ArrayLike, colour: str = "#000000", radius: float = 4.0, rim: str | None = "#ffffff") -> None:
        x, y = self.pixels(at)[0].tolist()
        if rim:
            self._marks.append(DotMark(x, y, radius + 1.5, rim))
        self._marks.append(DotMark(x, y, radius, colour))

    def label(self, at: ArrayLike, text: str, colour: str = "#20242b", size: float = 13.0, above: float = 0.0) -> None:
        """One line of text, centred `above` pixels over a point."""
        x, y = self.pixels(at)[0].tolist()
        printable = "".join(letter if letter.isprintable() else " " for letter in text[:200])
        self._marks.append(TextMark(x, y - above, printable, size, colour, "#ffffff"))

    def caption(self, text: str, at: ArrayLike | None = None) -> None:
        """One line of text on the background: in the top margin, or centred on a point."""
        x, y = (self.width / 2, _MARGIN / 2) if at is None else self.pixels(at)[0].tolist()
        ink = "#ffffff" if sum(bytes.fromhex(self.background[1:7])) < 384 else "#20242b"
        self._marks.append(TextMark(x, y, text, 13.0, ink, self.background))

    def svg(self) -> str:
        return to_svg(self._marks, self.width, self.height, self.background)

    def png(self) -> bytes:
        from fieldcraft.drawing.png import to_png

        return to_png(self._marks, self.width, self.height, self.background)

    def save(self, path: PathLike) -> None:
        """Write a PNG or an SVG file, as the name says."""
        suffix = Path(path).suffix.lower()
        if suffix not in (".png", ".svg"):
            raise FileError(f"{path}: a picture's name must end in .png or .svg.")
        write_atomically(path, self.png() if suffix == ".png" else self.svg())
