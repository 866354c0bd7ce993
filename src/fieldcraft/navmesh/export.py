"""Exports a level's navmesh as a Polyanya `.mesh` or an OBJ file, and the level itself as a Dia diagram.

The Dia writer is in this layer because Dia's polygons cannot have holes, so some have to be triangulated.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import shapely

from fieldcraft.core.errors import LevelError
from fieldcraft.levels.data import Link
from fieldcraft.levels.level import Level
from fieldcraft.levels.picture import DOOR, GOLD, ITEM, LINK, LOW_WALL, PIT, TEAM_COLOURS, terrain_colour
from fieldcraft.navmesh.build import build_mesh
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.surfaces import walking_mesh, walking_region

_Object = tuple[str, str]  # in Dia: its type, and its attributes as XML


def navigation_mesh(level: Level, radius: float = 0.0) -> Mesh:
    """Where the centre of a disc may be, with the doors as the level has them."""
    shut: list[Any] = [door.shape for door in level.doors if not door.open]
    region = walking_region(level, radius, shut)
    if region.is_empty:
        raise LevelError(f"{level.name}: there is no room anywhere for a radius of {radius:g}. Use a smaller one.")
    return walking_mesh(level, region)


def triangles_of(mesh: Mesh) -> Any:
    """An array indexed [face, corner, axis]."""
    return np.column_stack([mesh.edges["x"], mesh.edges["y"]]).reshape(-1, 3, 2)


def to_polyanya(mesh: Mesh) -> str:
    """Version 3. It counts from 1, and a face's neighbour i lies across the edge that ends at its vertex i."""
    twins = mesh.edges["twin"]
    across = np.where(twins == NONE, 0, twins // 3 + 1).reshape(-1, 3)
    faces = np.column_stack([mesh.edges["vertex"].reshape(-1, 3) + 1, np.roll(across, 1, axis=1)])
    lines = ["mesh", "3", f"{len(mesh.vertices)} {len(faces)}", *(f"{x!r} {y!r}" for x, y in _points(mesh))]
    return "\n".join([*lines, *(f"1 3 {' '.join(map(str, face))}" for face in faces.tolist()), ""])


def to_obj(mesh: Mesh, *, negate_y: bool = False) -> str:
    """With y up, as Godot and Unity have it: the level's (x, y) becomes (x, 0, y). Each cost is a group.

    Seen from above in OBJ's right-handed frame, z runs down the picture. So a level whose y runs up needs `negate_y`,
    or it is mirrored.
    """
    vertices = (f"v {x!r} 0 {0.0 - y if negate_y else y!r}" for x, y in _points(mesh))
    lines = ["# A navigation mesh from Fieldcraft", "o navmesh", *vertices]
    lines.append("vn 0 1 0")
    corners = (mesh.edges["vertex"].reshape(-1, 3) + 1).tolist()
    order = np.argsort(mesh.weights, kind="stable")
    cost = None
    for face, weight in zip(order.tolist(), mesh.weights[order].tolist(), strict=True):
        if weight != cost:
            cost = weight
            lines.append("g floor" if cost == 1 else f"g cost_{np.format_float_positional(cost, trim='-')}")
        facing_up = corners[face] if negate_y else corners[face][::-1]
        lines.append("f " + " ".join(f"{corner}//1" for corner in facing_up))
    return "\n".join([*lines, ""])


def _points(mesh: Mesh) -> list[tuple[float, float]]:
    return list(zip(mesh.vertices["x"].tolist(), mesh.vertices["y"].tolist(), strict=True))


def to_dia(level: Level) -> str:
    """All of the level, with a layer for each kind of shape, and the rest in the objects' meta data."""
    size = max(level.bounds[2] - level.bounds[0], level.bounds[3] - level.bounds[1])

    def areas(shape: Any, colour: str, **meta: object) -> Iterator[_Object]:
        for part in shapely.get_parts(shape):
            rings = [shapely.get_coordinates(part)[:-1]]
            if part.interiors:  # Dia's polygons cannot have holes
                rings = triangles_of(build_mesh(shapely.MultiPolygon([part]), level._precision))
            for ring in rings:
                yield _object("Polygon", meta, _attribute("poly_points", "point", *_pairs(ring)), _paint(colour, size))

    def marker(point: tuple[float, float], colour: str, **meta: object) -> _Object:
        across = 2.0 ** round(np.log2(size / 80))
        corner = _attribute("elem_corner", "point", *_pairs(np.array([point]) - across / 2))
        sides = (_attribute(side, "real", across) for side in ("elem_width", "elem_height"))
        return _object("Ellipse", meta, corner, *sides, _paint(colour, size))

    markers = [marker(point, TEAM_COLOURS[team], kind="base", team=team) for team, point in level.bases.items()]
    for team, points in level.spawns.items():
        markers += [marker(point, TEAM_COLOURS[team], kind="spawn", team=team) for point in points]
    markers += [marker(point, ITEM, kind="item", item=item) for item, point in level.items]
    markers += [marker(point, GOLD, kind="zone") for point in level.zones]
    markers += [marker(level.flag, GOLD, kind="flag")] if level.flag else []
    version = 2 if level.links or level.low_walls else 1
    header = {"fieldcraft": version, "scale": level.scale, "y_down": level.y_down}
    corner = _attribute("poly_points", "point", *_pairs(np.array([level.bounds[:2]] * 3)))
    layers: dict[str, Iterable[_Object]] = {
        "floor": areas(level.floor, "#ffffff"),
        "terrain": (item for shape, cost in level.terrain for item in areas(shape, terrain_colour(cost), cost=cost)),
        "pits": areas(level.pits, PIT),
        "walls": areas(level.walls, "#000000"),
        "doors": (item for door in level.doors for item in areas(door.shape, DOOR, name=door.name, open=door.open)),
        "markers": [*markers, _object("Polygon", header, corner, _paint("#ffffff", size))],
    }
    if level.low_walls:
        layers["low walls"] = (item for shape, top in level.low_walls for item in areas(shape, LOW_WALL, height=top))
    if level.links:
        layers["links"] = map(_arrow, level.links)
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<dia:diagram xmlns:dia="http://www.lysator.liu.se/~alla/dia/">']
    for name, objects in layers.items():
        lines.append(f'<dia:layer name="{name}" visible="true">')
        for kind, content in objects:  # Dia crashes on an object with no id
            lines.append(f'<dia:object type="Standard - {kind}" version="0" id="O{len(lines)}">{content}</dia:object>')
        lines.append("</dia:layer>")
    return "\n".join([*lines, "</dia:diagram>", ""])


def _arrow(link: Link) -> _Object:
    heads = [_attribute(end, "enum", 3) for end in ("end_arrow", "start_arrow")[: 1 + link.two_way]]
    ends = _attribute("conn_endpoints", "point", *_pairs(np.array([link.start, link.end])))
    meta: dict[str, object] = {"kind": "link", "link": link.kind, "two_way": link.two_way, "name": link.name}
    meta |= {} if link.cost is None else {"cost": link.cost}
    return _object("Line", meta, ends, _attribute("line_color", "color", LINK), *heads)


def _pairs(points: Any) -> list[str]:
    return [f"{x!r},{y!r}" for x, y in points.tolist()]


def _attribute(name: str, kind: str, *values: object) -> str:
    members = "".join(f'<dia:{kind} val="{value}"/>' for value in values)
    return f'<dia:attribute name="{name}">{members}</dia:attribute>'


def _paint(colour: str, size: float) -> str:
    widths = (_attribute(name, "real", size / 2000) for name in ("line_width", "border_width"))
    return (
        _attribute("inner_color", "color", colour) + _attribute("show_background", "boolean", "true") + "".join(widths)
    )


def _object(kind: str, meta: Mapping[str, object], *attributes: str) -> _Object:
    texts = {key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in meta.items()}
    entries = "".join(
        f"<dia:attribute name={quoteattr(key)}><dia:string>#{escape(_printable(text))}#</dia:string></dia:attribute>"
        for key, text in texts.items()
    )
    facts = f'<dia:attribute name="meta"><dia:composite type="dict">{entries}</dia:composite></dia:attribute>'
    return kind, (facts if meta else "") + "".join(attributes)


def _printable(text: str) -> str:
    """XML has no way to write most control characters."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
