"""Reads ROS occupancy grids: a YAML file that places an image in the world. Units are metres, and y runs up."""

import math
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import LevelError, suggest
from fieldcraft.levels import limits
from fieldcraft.levels.formats.image import assemble_cells, decode, fallback_for
from fieldcraft.levels.level import Level
from fieldcraft.levels.reading.cells import GridCells
from fieldcraft.levels.reading.common_names import as_flag
from fieldcraft.levels.reading.curves import affine, rotation
from fieldcraft.levels.reading.parsed_map import MapFeature, ParsedMap
from fieldcraft.levels.reading.source_file import SourceFile, number, too_deep, within

_LARGEST_FILE = 2**16
_STATES = ("free", "unknown", "occupied")
_UNKNOWN = 205  # the grey that ROS saves unexplored ground as
_MODES = ("trinary", "scale", "raw")


def read(source: SourceFile) -> Level:
    facts = _parse_yaml(source.text(_LARGEST_FILE))
    resolution = as_positive(number(facts["resolution"], "resolution"), "resolution")
    origin = facts.get("origin") or [0, 0, 0]
    if not isinstance(origin, list) or len(origin) not in (2, 3):
        raise LevelError("origin must be [x, y, yaw].")
    if str(origin[-1]).lower().lstrip("+-.").partition("(")[0] == "nan" and len(origin) == 3:
        source.warn(f"the origin's yaw is {origin.pop()}, as map_saver writes it for a map with none, so 0 is used.")
    x, y, yaw = (number(value, "origin") for value in [*origin, 0][:3])
    free, occupied = (
        number(facts.get(key, usual), key) for key, usual in (("free_thresh", 0.196), ("occupied_thresh", 0.65))
    )
    mode = str(facts.get("mode", "trinary")).lower()
    if mode not in _MODES:
        raise LevelError(f"there is no mode '{mode}'. {suggest(mode, _MODES)}")

    picture = source.beside(facts["image"], "image")
    with within(picture.path.name):
        colours, alpha = decode(picture, upright=False)
    shade = colours.mean(axis=2, dtype=np.float32)
    negated = as_flag(facts.get("negate"))
    occupancy = shade / 100 if mode == "raw" else shade / 255 if negated else (255 - shade) / 255
    states = (occupancy >= free).astype(np.uint8) + (occupancy > max(free, occupied))
    states[(alpha < 255) | (occupancy > 1)] = _STATES.index("unknown")
    if mode != "raw" and free > 0.196:
        _keep_unknown(states, shade == (255 - _UNKNOWN if negated else _UNKNOWN), mode, source)

    # The origin is the corner of the bottom left pixel.
    frame = affine(x=x, y=y) @ rotation(math.degrees(yaw)) @ affine(resolution, 0, 0, resolution)
    states = states[::-1]
    parsed = ParsedMap(y_down=False)
    for value, state in enumerate(_STATES):
        parsed.add(
            MapFeature(
                GridCells(states, value, frame), classes=(state,), fallback=fallback_for(not value, source.options)
            )
        )
    return assemble_cells(parsed, source)


def _keep_unknown(states: NDArray[np.uint8], is_grey: NDArray[np.bool_], mode: str, source: SourceFile) -> None:
    """Nav2 saves a `free_thresh` of 0.25, by which its own grey for unexplored ground would be free."""
    is_free = states == _STATES.index("free")
    if not (is_free & is_grey).any():
        return
    if mode == "trinary" and (is_free & ~is_grey).any():
        states[is_free & is_grey] = _STATES.index("unknown")
        if not (source.options.floor or source.options.walls):
            source.warn(
                "the grey that ROS saves unexplored ground as is read as unknown, though by free_thresh it is free. "
                "To walk there, use --floor free,unknown."
            )
    else:
        source.warn("the grey that ROS saves unexplored ground as is free by free_thresh. If it is not, set 0.196.")


def _parse_yaml(text: str) -> dict[str, Any]:
    depth = 0
    try:
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.NESTING:
                raise too_deep()
            if isinstance(event, yaml.AliasEvent):
                raise LevelError("YAML aliases are not expanded. Write the value in the alias's place.")
        facts = yaml.load(text, yaml.BaseLoader)  # builds only strings, lists and dicts
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}, column {mark.column + 1}: " if mark else ""
        raise LevelError(
            f"{place}this is not YAML, or is cut off: {getattr(error, 'problem', 'a bad character')}."
        ) from None
    for key in ("image", "resolution"):
        if not isinstance(facts, dict) or not isinstance(facts.get(key), str):
            raise LevelError(
                f"line {len(text.splitlines())}: the file ends with no '{key}', which a ROS map must have."
            )
    return dict(facts)
