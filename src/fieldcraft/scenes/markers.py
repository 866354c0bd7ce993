"""Checks a scene's markers, links and doors, and reads those that the names of its empty objects stand for."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import shapely

from fieldcraft.core.checks import as_place, as_positive
from fieldcraft.core.errors import LevelError
from fieldcraft.levels.data import Door, Link, MapObject
from fieldcraft.levels.level import TEAMS, by_team, check_door_name, checked_doors, checked_link, listed, pairs_of
from fieldcraft.levels.reading.common_names import MARKERS, as_flag, kind_named, words_of
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.navmesh.links import MOTIONS
from fieldcraft.scenes.frames import inward

MARKER_KEYWORDS = ("bases", "spawns", "flag", "items", "zones", "links")
_END = re.compile(r"(?i)(.*?)[\s_.-]*(start|end)([\s_.-]*\d*)")
_TWO_WAY = ("ladder", "lift")


def checked_markers(given: Mapping[str, Any]) -> dict[str, Any]:
    """An attribute of `Scene` for each of `MARKER_KEYWORDS`."""
    flag, items, zones, links = (given.get(name) for name in ("flag", "items", "zones", "links"))
    items, zones, links = (() if values is None else values for values in (items, zones, links))
    return {
        "bases": {team: as_place(point, f"{team}'s base") for team, point in by_team(given.get("bases"), "bases")},
        "spawns": {
            team: tuple(as_place(point, f"a spawn of {team}") for point in listed(points, f"{team}'s spawns"))
            for team, points in by_team(given.get("spawns"), "spawns")
        },
        "flag": None if flag is None else as_place(flag, "the flag"),
        "items": tuple(
            (str(item), as_place(point, f"the item '{item}'"))
            for item, point in pairs_of(items, "items", "(kind, point)")
        ),
        "zones": tuple(as_place(point, "a zone") for point in listed(zones, "zones")),
        "links": tuple(checked_link(link, f"links[{i}]", as_place) for i, link in enumerate(listed(links, "links"))),
    }


def placed_doors(doors: Iterable[Door], up: str, cell: float) -> tuple[tuple[Door, ...], dict[str, float]]:
    """Doors whose shapes are points in space, as outlines in plan that are a cell thick at least, and their feet."""
    flat, feet = [], {}
    for i, door in enumerate(listed(doors, "doors")):
        check_door_name(door, i)
        points = inward(
            [as_place(p, f"a corner of door '{door.name}'") for p in listed(door.shape, "a door's shape")], up
        )
        outline = shapely.MultiPoint(points.reshape(-1, 3)[:, :2]).convex_hull
        if not outline.length:
            raise LevelError(f"The door '{door.name}' has no width. Give two or more points along its foot.")
        if outline.area < 0.5 * cell * outline.length:
            outline = outline.buffer(cell / 2, cap_style="square", join_style="mitre", mitre_limit=1.5)
        flat.append(Door(door.name, outline, door.open))
        feet[door.name] = float(points[:, 2].min())
    return checked_doors(flat), feet


def markers_named(empties: Sequence[MapObject], source: SourceFile) -> dict[str, Any]:
    """Keywords of `load_scene`, from names such as "red spawn" and "item health", or from the property `kind`."""
    found: dict[str, Any] = {"bases": {}, "spawns": {}, "items": [], "zones": []}
    ends: dict[str, dict[str, MapObject]] = {}
    for one in empties:
        words = words_of(one.name)
        if (end := _END.fullmatch(one.name[:200])) and {"link", *MOTIONS} & set(words):
            pair = ends.setdefault(end[1] + end[3], {})
            if pair.setdefault(end[2].lower(), one) is not one:
                raise LevelError(f"two objects are named '{one.name}'. Number them, as in 'jump 2 start'.")
            continue
        declared = str(one.properties.get("kind", "")).strip().lower()
        kind = declared if declared in MARKERS else "item" if words[:1] == ("item",) else kind_named(one.name)
        team = str(one.properties.get("team") or next((word for word in words if word in TEAMS), "")).strip().lower()
        item = one.properties.get("item") or "_".join(word for word in words if word not in ("item", "items"))
        if kind == "base" and team in TEAMS and team not in found["bases"]:
            found["bases"][team] = one.point
        elif kind == "spawn" and team in TEAMS:
            found["spawns"].setdefault(team, []).append(one.point)
        elif kind == "flag" and "flag" not in found:
            found["flag"] = one.point
        elif kind == "item" and item:
            found["items"].append((item, one.point))
        elif kind == "zone":
            found["zones"].append(one.point)
        else:
            if kind == "flag" or (kind == "base" and team in TEAMS):
                source.warn(f"'{one.name}' is a second {kind}, and is left out. Keep one.")
            continue
        source.account.append(f"{kind}: '{one.name}', because of its {'kind' if declared == kind else 'name'}")
    found["links"] = [link for name, pair in ends.items() if (link := _link_between(name, pair, source))]
    return {name: value for name, value in found.items() if value}


def _link_between(name: str, pair: dict[str, MapObject], source: SourceFile) -> Link | None:
    if len(pair) < 2:
        source.warn(f"the link '{name}' has no {'end' if 'start' in pair else 'start'}, and is left out.")
        return None
    properties = {**pair["end"].properties, **pair["start"].properties}
    kind = str(properties.get("kind") or next((word for word in words_of(name) if word in MOTIONS), "jump"))
    cost = properties.get("cost")
    cost = None if cost is None else as_positive(cost, f"the cost of '{name}'", or_zero=True)
    two_way = as_flag(properties.get("two_way", kind in _TWO_WAY))
    source.account.append(f"link: '{name}', a {kind}, because of its name")
    return Link(pair["start"].point, pair["end"].point, cost, bool(two_way), kind, str(properties.get("name", name)))
