"""A level's navigation mesh as a file for other programs: `.mesh` or OBJ."""

from typing import Any

import numpy as np

from fieldcraft.core.errors import LevelError
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.surfaces import walking_mesh, walking_region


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


def to_obj(mesh: Mesh) -> str:
    """With y up, as Godot and Unity have it: the level's (x, y) becomes (x, 0, y). Each cost is a group."""
    lines = ["# A navigation mesh from Fieldcraft", "o navmesh", *(f"v {x!r} 0 {y!r}" for x, y in _points(mesh))]
    lines.append("vn 0 1 0")
    corners = (mesh.edges["vertex"].reshape(-1, 3) + 1).tolist()
    order = np.argsort(mesh.weights, kind="stable")
    cost = None
    for face, weight in zip(order.tolist(), mesh.weights[order].tolist(), strict=True):
        if weight != cost:
            cost = weight
            lines.append("g floor" if cost == 1 else f"g cost_{np.format_float_positional(cost, trim='-')}")
        lines.append("f " + " ".join(f"{corner}//1" for corner in reversed(corners[face])))  # so that it faces up
    return "\n".join([*lines, ""])


def _points(mesh: Mesh) -> list[tuple[float, float]]:
    return list(zip(mesh.vertices["x"].tolist(), mesh.vertices["y"].tolist(), strict=True))
