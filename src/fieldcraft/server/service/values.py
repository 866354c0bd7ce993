"""Turns JSON into the library's arguments, and its results into JSON. The library itself checks the numbers."""

import dataclasses
import math
import reprlib
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.levels.formats.geojson import shapes_of
from fieldcraft.levels.reading.source_file import within
from fieldcraft.tactics.players import Player

_PLAYER_KEYS = dict.fromkeys(field.name for field in dataclasses.fields(Player))


def plain(value: Any) -> Any:
    """Records become objects, areas the coordinates of a GeoJSON MultiPolygon, and infinite numbers null."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if np.isfinite(value).all() else plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return plain(value._asdict()) if hasattr(value, "_asdict") else [plain(each) for each in value]
    if isinstance(value, BaseGeometry):
        parts = (shapely.get_rings(part) for part in shapely.get_parts(value) if not part.is_empty)
        return [[shapely.get_coordinates(ring).tolist() for ring in rings] for rings in parts]
    if dataclasses.is_dataclass(value):
        names = (field.name for field in dataclasses.fields(value) if not field.name.startswith("_"))
        return {name: plain(getattr(value, name)) for name in names}
    return value


def whole(value: Any) -> Any:
    """Some engines hold every number as a float, and write 3 as 3.0."""
    return int(value) if type(value) is float and value.is_integer() else value


def as_array(value: Any, name: str) -> list[Any]:
    if not isinstance(value, list):
        raise ArgumentError(f"{name} must be an array, not {reprlib.repr(value)}.")
    return value


def as_object(
    value: Any, name: str, keys: Collection[str] | None = None, needs: Collection[str] = ()
) -> dict[str, Any]:
    """With `keys`, it may have only those, and those that are null are left out."""
    if not isinstance(value, dict):
        raise ArgumentError(f"{name} must be an object, not {reprlib.repr(value)}.")
    if keys is None:
        return value
    for key in value:
        if key not in keys:
            raise ArgumentError(f"{name} has no key {reprlib.repr(key)}. {suggest(key[:80], keys)}")
    for key in needs:
        if value.get(key) is None:
            raise ArgumentError(f"{name} needs the key '{key}'.")
    return {key: each for key, each in value.items() if each is not None} if None in value.values() else value


def by_number(value: Any, name: str) -> dict[int, Any]:
    """An object whose keys stand for whole numbers."""
    for key in as_object(value, name):
        if not (len(key) < 20 and key.removesuffix(".0").isdecimal()):
            raise ArgumentError(f'The keys of {name} must be whole numbers, such as "0", not {reprlib.repr(key)}.')
    return {int(key.removesuffix(".0")): each for key, each in value.items()}


def as_player(value: Any) -> Any:
    """An object is a `Player`, and anything else is taken for a point."""
    return Player(**as_object(value, "A player", _PLAYER_KEYS, ("position",))) if type(value) is dict else value


def as_shapes(value: Any, name: str) -> Any:
    """A ring of points or a GeoJSON geometry, or an array of them."""
    if isinstance(value, dict):
        with within(name):
            return list(shapes_of(value, 0))
    if any(isinstance(member, dict) for member in as_array(value, name)):
        return [shape for each in value for shape in (as_shapes(each, name) if isinstance(each, dict) else [each])]
    return value
