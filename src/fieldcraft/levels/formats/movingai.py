"""Reads the `.map` grids of the MovingAI benchmarks. A cell is a unit square, and y runs down."""

import numpy as np

from fieldcraft.core.errors import LevelError
from fieldcraft.levels import limits
from fieldcraft.levels.level import Level
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.levels.shapes import ValidPolygons
from fieldcraft.levels.tracing import smoothed, trace_cells

_GROUND, _WALL, _WATER = 1, 2, 3
_CELLS = np.zeros(256, np.uint8)
_CELLS[list(b".GSgs")], _CELLS[list(b"@OTot")], _CELLS[list(b"Ww")] = _GROUND, _WALL, _WATER


def read(source: SourceFile) -> Level:
    lines = [(number, line.strip()) for number, line in enumerate(source.text().split("\n"), 1) if line.strip()]
    words = [line.lower().split()[:3] for _, line in lines[:8]]
    if ["map"] not in words:
        raise LevelError("line 1: a MovingAI map starts with the lines 'type octile', 'height N', 'width N' and 'map'.")
    start = words.index(["map"])
    header = {line[0]: line[-1] for line in words[:start]}
    height, width = (_size(header, key, lines[start][0]) for key in ("height", "width"))
    limits.check_limit(height * width, limits.CELLS, "cells")

    rows = lines[start + 1 :]
    for number, row in rows:
        if len(row) != width:
            raise LevelError(f"line {number}: the row has {len(row)} cells, but the width is {width}. Is it cut off?")
    if len(rows) != height:
        raise LevelError(f"line {lines[-1][0]}: the map ends after {len(rows)} rows, but its height is {height}.")
    letters = "".join(row for _, row in rows).encode("ascii", errors="replace")
    cells = _CELLS[np.frombuffer(letters, np.uint8)].reshape(height, width)
    if not cells.all():
        y, x = divmod(int(cells.argmin()), width)
        raise LevelError(f"line {rows[y][0]}, column {x + 1}: {rows[y][1][x]!r} is no cell. Use one of . G S @ O T W.")
    if not (cells == _GROUND).any():
        raise LevelError("no cell is walkable. Mark the ground with '.'.")
    source.account.append(
        "floor: the cells '.', 'G' and 'S'; wall: '@', 'O' and 'T'; pit: 'W'; because the format says so"
    )
    floor, pits = trace_cells(cells != _WALL), trace_cells(cells == _WATER)
    if source.options.smooth:
        return Level(ValidPolygons(smoothed(floor)), pits=ValidPolygons(smoothed(pits)), name=source.name, y_down=True)
    return Level(ValidPolygons(floor), pits=ValidPolygons(pits), name=source.name, y_down=True)._with(_cell_size=1.0)


def _size(header: dict[str, str], key: str, line: int) -> int:
    value = header.get(key, "")
    if not (value.isdecimal() and len(value) < 12 and int(value) > 0):
        raise LevelError(f"line {line}: before 'map' there must be a line '{key} N', with a whole number above zero.")
    return int(value)
