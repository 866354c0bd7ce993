"""The navmeshes for several radii are gathered into one value, so that one kernel can take them all."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fieldcraft.jit.addresses import member_of
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.primitives.tables import Table, row_type

SPAN = row_type(uniform=np.bool_)  # whether all of a mesh's open ground costs the same


class MeshSet(NamedTuple):
    first: Mesh
    spans: Table  # a row for each mesh
    slots: Any  # of a `TupleArray` that holds them all; 0 if there is only one


def join(meshes: Sequence[Mesh]) -> MeshSet:
    """The set of a single mesh."""
    (mesh,) = meshes
    weights = mesh.weights[mesh.weights < np.inf]
    return MeshSet(mesh, np.array([(len(weights) == 0 or np.ptp(weights) == 0,)], SPAN), 0)


mesh_of: Callable[[MeshSet, int], Mesh] = member_of  # for kernels: the mesh of a ground
