"""Writes a built scene, exports its navmesh as OBJ or glTF for an engine, or draws it, as a file's name says.

An exported navmesh is in the scene's own frame and units, and faces up. `load_scene` reads it as a finished one.
"""

import base64
import json
import struct
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import ArgumentError, LevelError
from fieldcraft.core.files import PathLike, write_atomically
from fieldcraft.navmesh.draping import heights_at, lifted
from fieldcraft.primitives.tables import Floats, Ints
from fieldcraft.scenes.archive import encode
from fieldcraft.scenes.parsed import EXPORTED
from fieldcraft.scenes.picture import draw_scene

if TYPE_CHECKING:
    from fieldcraft.scenes.scene import Scene

SUFFIXES = (".scene", ".obj", ".gltf", ".glb", ".png", ".svg")
_FLOAT, _UNSIGNED, _VERTICES, _INDICES = 5126, 5125, 34962, 34963  # glTF's codes


def write_scene(scene: "Scene", path: PathLike, radius: float | None, storey: int | None = None) -> None:
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise ArgumentError(f"{path}: for a scene, the name must end in one of {' '.join(SUFFIXES)}.")
    if radius is not None and suffix == ".scene":
        raise ArgumentError(f"{path}: a saved scene serves every radius. Leave it out, or write an .obj or a .glb.")
    if storey is not None and suffix not in (".png", ".svg"):
        raise ArgumentError(f"{path}: only a picture shows one storey. Leave storey out, or write a .png or an .svg.")
    if storey is not None and not (isinstance(storey, int | np.integer) and 0 <= storey < len(scene.storeys)):
        raise ArgumentError(f"{scene.name} has no storey {storey!r}. They run from 0 to {len(scene.storeys) - 1}.")
    clearance = 0.0 if radius is None else as_positive(radius, "radius", or_zero=True)
    if suffix == ".scene":
        return write_atomically(path, encode(scene))
    if not len(scene._walking(clearance).edges):
        raise LevelError(f"{scene.name}: there is no room anywhere for a radius of {clearance:g}. Use a smaller one.")
    if suffix == ".obj":
        return write_atomically(path, to_obj(scene, clearance))
    if suffix in (".gltf", ".glb"):
        return write_atomically(path, to_gltf(scene, clearance, is_binary=suffix == ".glb"))
    sheet = draw_scene(scene, storeys=None if storey is None else [storey])
    sheet.links(scene._links_for(clearance)[len(scene.links) :])
    if radius is not None:
        sheet.lines(_draped_edges(scene, clearance), "#2a6f6f90", 0.7)
    return sheet.picture.save(path)


def _draped_edges(scene: "Scene", radius: float) -> Floats:
    """Round each face of the navmesh, in enough pieces to be drawn on the right storeys."""
    mesh = scene._walking(radius)
    once = mesh.edges["twin"] < np.arange(len(mesh.edges))
    corners = lifted(mesh)[..., :2]
    tails, heads = corners.reshape(-1, 1, 2)[once], np.roll(corners, -1, axis=1).reshape(-1, 1, 2)[once]
    shares = np.linspace(0.0, 1.0, 5)[:, None]
    points = (tails + (heads - tails) * shares).reshape(-1, 2)
    z = heights_at(mesh, np.repeat(mesh.edges["face"][once], len(shares)), points)
    return np.column_stack([points, z]).reshape(-1, len(shares), 3)


def _indexed(scene: "Scene", radius: float) -> tuple[Floats, dict[str, Ints]]:
    """Vertices in the scene's frame, and the faces of each cost, under the name that reads back as that cost."""
    triangles, costs = scene._ground.detail(radius, scene._inner_links)
    vertices, corners = np.unique(scene._outward(triangles).reshape(-1, 3), axis=0, return_inverse=True)
    names = {cost: f"cost_{np.format_float_positional(cost, trim='-')}" for cost in np.unique(costs).tolist()}
    faces = corners.reshape(-1, 3).astype(np.int32)
    return vertices, {"floor" if cost == 1 else name: faces[costs == cost] for cost, name in names.items()}


def to_obj(scene: "Scene", radius: float) -> str:
    """Each cost is a group."""
    vertices, groups = _indexed(scene, radius)
    lines = [f"# A navigation mesh from Fieldcraft, with {scene.up} up", "o navmesh"]
    lines += [f"v {x!r} {y!r} {z!r}" for x, y, z in vertices.tolist()]
    for name, faces in groups.items():
        lines += [f"g {name}", *(f"f {a} {b} {c}" for a, b, c in (faces + 1).tolist())]
    return "\n".join([*lines, ""])


def to_gltf(scene: "Scene", radius: float, *, is_binary: bool) -> bytes:
    """Each cost is a material. Markers and the ends of links are empty nodes, and the settings are extras."""
    vertices, groups = _indexed(scene, radius)
    middle = np.round(vertices.mean(axis=0) / (1024 * scene.height)) * 1024 * scene.height  # glTF's floats are single
    positions = (vertices - middle).astype("<f4")
    arrays = [positions, *(faces.astype("<u4").ravel() for faces in groups.values())]
    starts = np.cumsum([0, *(array.nbytes for array in arrays)]).tolist()
    accessors: list[dict[str, Any]] = [
        {"bufferView": k, "count": len(array), "componentType": _UNSIGNED, "type": "SCALAR"}
        for k, array in enumerate(arrays)
    ]
    accessors[0] |= {"componentType": _FLOAT, "type": "VEC3"}
    accessors[0] |= {"min": positions.min(axis=0).tolist(), "max": positions.max(axis=0).tolist()}
    primitives = [{"attributes": {"POSITION": 0}, "indices": k + 1, "material": k} for k in range(len(groups))]
    nodes = [{"name": "navmesh", "mesh": 0, "translation": middle.tolist()}, *_marker_nodes(scene, radius)]
    settings = {name: getattr(scene, name) for name in EXPORTED}
    document: dict[str, Any] = {
        "asset": {"version": "2.0", "generator": "Fieldcraft", "extras": {"fieldcraft": settings}},
        "scene": 0,
        "scenes": [{"nodes": list(range(len(nodes)))}],
        "nodes": nodes,
        "meshes": [{"name": "navmesh", "primitives": primitives}],
        "materials": [{"name": name} for name in groups],
        "accessors": accessors,
        "bufferViews": [
            {"buffer": 0, "byteOffset": starts[k], "byteLength": array.nbytes, "target": _INDICES if k else _VERTICES}
            for k, array in enumerate(arrays)
        ],
        "buffers": [{"byteLength": starts[-1]}],
    }
    binary = b"".join(array.tobytes() for array in arrays)
    if not is_binary:
        document["buffers"][0]["uri"] = "data:application/octet-stream;base64," + base64.b64encode(binary).decode()
        return json.dumps(document).encode()
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(binary), b"BIN\0") + binary
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def _marker_nodes(scene: "Scene", radius: float) -> list[dict[str, Any]]:
    def node(name: str, point: Any, /, **extras: object) -> dict[str, Any]:
        return {"name": name, "translation": list(point), "extras": extras}

    nodes = [node(f"{team} base", point, kind="base", team=team) for team, point in scene.bases.items()]
    for team, points in scene.spawns.items():
        nodes += [node(f"{team} spawn {k}", point, kind="spawn", team=team) for k, point in enumerate(points, 1)]
    nodes += [node(f"item {k}", point, kind="item", item=item) for k, (item, point) in enumerate(scene.items, 1)]
    nodes += [node(f"zone {k}", point, kind="zone") for k, point in enumerate(scene.zones, 1)]
    nodes += [node("flag", scene.flag, kind="flag")] if scene.flag else []
    for k, link in enumerate(scene._links_for(radius), 1):
        start, end = scene._outward([link.start, link.end]).tolist()
        facts = {"kind": link.kind, "two_way": link.two_way, "name": link.name, "cost": link.cost}
        nodes += [node(f"link {k} start", start, **facts), node(f"link {k} end", end)]
    return nodes
