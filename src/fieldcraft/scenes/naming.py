"""Gives each triangle of a scene its flags and its cost, by the names of its object and its material."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from fieldcraft.core.errors import LevelError
from fieldcraft.levels.data import Door, MapObject
from fieldcraft.levels.reading.common_names import as_cost, as_flag, cost_in
from fieldcraft.levels.reading.options import as_costs, as_names, matching
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.primitives.tables import Floats, Ints
from fieldcraft.scenes.parsed import FLOOR, ORDINARY, STOPS_BODIES, STOPS_SIGHT, ParsedScene, SceneObject, ScenePart

_LISTED = 20
_KINDS = {"walls": STOPS_BODIES | STOPS_SIGHT, "pits": STOPS_BODIES, "doors": 0, "ignore": 0}


class NamedTriangles(NamedTuple):
    flags: NDArray[np.uint8]
    costs: Floats
    doors: list[Door]  # whose shapes are points in the file's frame
    objects: list[MapObject]


def name_triangles(parsed: ParsedScene, options: Mapping[str, Any], source: SourceFile) -> NamedTriangles:
    parts = parsed.parts or [ScenePart()]
    part_of = np.zeros(len(parsed.triangles), np.int32) if parsed.part_of is None else parsed.part_of
    flags, costs = np.full(len(parts), ORDINARY, np.uint8), np.ones(len(parts))
    for i, part in enumerate(parts):
        if cost := as_cost(part.properties.get("cost")) or next(filter(None, map(cost_in, part.names)), None):
            costs[i] = cost
            source.account.append(f"terrain: '{'/'.join(part.names)}' costs {cost:g}, because the file says so")
    if options.get("floor") is not None:
        flags[:] = ORDINARY & ~FLOOR
        flags[_picked(parts, as_names(options["floor"], "floor"), "floor", source)] = ORDINARY
    for name, cost in as_costs(options.get("terrain", {})).items():
        chosen = _picked(parts, [name], "terrain", source)
        flags[chosen], costs[chosen] = ORDINARY, cost

    given = options.get("doors", ())
    given = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    names = {**options, "doors": [door for door in given if not isinstance(door, Door)]}
    picked = {kind: _picked(parts, as_names(names.get(kind, ()), kind), kind, source) for kind in _KINDS}
    picked["doors"] += [i for i, part in enumerate(parts) if str(part.properties.get("kind")).lower() == "door"]
    for kind, kept in _KINDS.items():
        flags[picked[kind]] = kept
    members = _members(parts, part_of)
    doors = [door for door in given if isinstance(door, Door)]
    doors += _doors(parsed, parts, members, set(picked["doors"]) - set(picked["ignore"]))
    own = ORDINARY if parsed.flags is None else parsed.flags
    objects = [*parsed.empties, *_objects(parsed, parts, members)]
    return NamedTriangles((flags[part_of] & own).astype(np.uint8), costs[part_of], doors, objects)


def _picked(parts: list[ScenePart], requests: Iterable[str], option: str, source: SourceFile) -> list[int]:
    known = list(dict.fromkeys(name for part in parts for name in part.names))
    chosen = set()
    for request in requests:
        if not (found := matching(request, known or [""])):
            nearest = "".join(f" Did you mean '{one}'?" for one in difflib.get_close_matches(request, known[:5000], 1))
            more = f" and {len(known) - _LISTED} more" if len(known) > _LISTED else ""
            held = f"The scene holds {', '.join(map(repr, known[:_LISTED]))}{more}." if known else "Nothing has a name."
            raise LevelError(f"--{option} '{request}' matches no object or material.{nearest} {held}")
        chosen.update(found)
        source.account.append(f"{option}: {', '.join(map(repr, found[:_LISTED]))}, because of --{option} '{request}'")
    return [i for i, part in enumerate(parts) if chosen.intersection(part.names or [""])]


def _members(parts: list[ScenePart], part_of: Ints) -> list[NDArray[np.intp]]:
    """The triangles of each part."""
    return np.split(np.argsort(part_of, kind="stable"), np.bincount(part_of, minlength=len(parts)).cumsum()[:-1])


def _doors(parsed: ParsedScene, parts: list[ScenePart], members: list[Any], chosen: set[int]) -> list[Door]:
    """One for each name of an object."""
    pieces: dict[str, list[int]] = {}
    for i in sorted(chosen):
        pieces.setdefault(next(iter(parts[i].names), "door"), []).append(i)
    return [
        Door(
            name,
            np.unique(parsed.triangles[np.concatenate([members[i] for i in own])].reshape(-1, 3), axis=0),
            as_flag(parts[own[0]].properties.get("open")) is not False,
        )
        for name, own in pieces.items()
    ]


def _objects(parsed: ParsedScene, parts: list[ScenePart], members: list[Any]) -> list[MapObject]:
    pieces: dict[str, list[int]] = {}
    for i, part in enumerate(parts):
        if part.name and len(members[i]):
            pieces.setdefault(part.name, []).append(i)
    objects: list[MapObject] = []
    for name, own in pieces.items():
        corners = parsed.triangles[np.concatenate([members[i] for i in own])].reshape(-1, 3)
        box = shapely.multipoints([corners.min(axis=0), corners.max(axis=0)])
        objects.append(SceneObject(name, box, properties=parts[own[0]].properties))
    return objects
