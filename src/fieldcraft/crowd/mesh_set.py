"""The navmeshes for several radii are laid end to end, so that one kernel can take them all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.primitives.tables import Table, row_type

SPAN = row_type(face=np.int64, vertex=np.int64, cell=np.int64, uniform=np.bool_)


class MeshSet(NamedTuple):
    joined: Mesh  # indices inside each mesh stay its own
    spans: Table  # where each mesh starts, and a last row for the end


def join(meshes: Sequence[Mesh]) -> MeshSet:
    spans = np.zeros(len(meshes) + 1, SPAN)
    spans["face"][1:] = np.cumsum([len(mesh.weights) for mesh in meshes])
    spans["vertex"][1:] = np.cumsum([len(mesh.vertices) for mesh in meshes])
    spans["cell"][1:] = np.cumsum([len(mesh.cells) for mesh in meshes])
    spans["uniform"][:-1] = [len(mesh.weights) == 0 or np.ptp(mesh.weights) == 0 for mesh in meshes]
    if len(meshes) == 1:
        return MeshSet(meshes[0], spans)
    return MeshSet(Mesh(*(np.concatenate(parts, dtype=parts[0].dtype) for parts in zip(*meshes, strict=True))), spans)


@kernel
def mesh_of(meshes: MeshSet, ground: int) -> Mesh:
    if len(meshes.spans) == 2:
        return meshes.joined
    joined, start, end = meshes.joined, meshes.spans[ground], meshes.spans[ground + 1]
    return Mesh(
        joined.edges[3 * start.face : 3 * end.face],
        joined.vertices[start.vertex : end.vertex],
        joined.weights[start.face : end.face],
        joined.cells[start.cell : end.cell],
        joined.frame[ground : ground + 1],
    )
