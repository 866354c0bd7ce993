"""This module defines the navmesh: triangles in flat tables of half-edges, faces and vertices.

Face f owns the half-edges 3f, 3f + 1 and 3f + 2, anticlockwise. A vertex where two walls touch is split, one copy for
each fan of faces round it, so nothing that follows the links can slip between them.

The triangles lie in plan, so on a scene they may overlap. A scene's faces are grouped in layers, none of which overlaps
itself, and each layer has a raster of heights. A flat level is one layer at height 0, and needs neither table.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.geometry import Point, left_of, orient, sub, unit
from fieldcraft.primitives.tables import Floats, Ints, Table, row_type

NONE = -1

EDGE = row_type(
    x=np.float64,  # the tail, repeated here to spare a look-up
    y=np.float64,
    length=np.float64,
    vertex=np.int32,  # the tail
    twin=np.int32,  # the same edge in the face across it; NONE on a wall
    next=np.int32,
    prev=np.int32,
    face=np.int32,
    component=np.int32,  # equal for faces that are connected; NONE where a dynamic mesh is blocked
)
VERTEX = row_type(
    x=np.float64,
    y=np.float64,
    edge=np.int32,  # leaves the vertex; on a wall, the wall itself, from which `turn` reaches the whole fan
    on_wall=np.bool_,
)
FRAME = row_type(
    left=np.float64,
    bottom=np.float64,
    cells_per_unit=np.float64,
    columns=np.int64,
    rows=np.int64,
    tolerance=np.float64,  # a point this close to a line is on it
)
LAYER = row_type(
    left=np.float64,  # where sample (0, 0) of its raster is
    bottom=np.float64,
    per_unit=np.float64,  # samples
    columns=np.int64,  # two at least, as are the rows
    rows=np.int64,
    first=np.int64,  # sample (column, row) is heights[first + row * columns + column]
    step=np.float64,  # samples that differ by more than this lie on either side of a ledge
    reach=np.float64,  # a point further than this above or below the ground is not on it
)


class Mesh(NamedTuple):
    edges: Table
    vertices: Table
    weights: Floats  # a face's cost for a unit of distance; infinite where it is blocked
    cells: Ints  # the faces that touch grid cell c are cells[cells[2 * c]:cells[2 * c + 1]]
    frame: Table  # one row: the grid's place and size
    layers: Ints = np.zeros(0, np.int32)  # of each face
    rasters: Table = np.zeros(0, LAYER)  # a row for each layer
    heights: NDArray[np.float32] = np.zeros(0, np.float32)  # beyond its layer, a raster repeats the nearest height


@kernel
def reweighted(mesh: Mesh, weights: Floats) -> Mesh:
    return Mesh(mesh.edges, mesh.vertices, weights, mesh.cells, mesh.frame, mesh.layers, mesh.rasters, mesh.heights)


@kernel
def tail(edges: Table, e: int) -> Point:
    return edges[e].x, edges[e].y


@kernel
def head(edges: Table, e: int) -> Point:
    return tail(edges, edges[e].next)


@kernel
def inset(edges: Table, e: int, p: Point) -> float:
    """How far p lies inside the line of edge e; negative beyond it."""
    length: float = edges[e].length
    return orient(tail(edges, e), head(edges, e), p) / length


@kernel
def turn(edges: Table, e: int, first: int) -> int:
    """The next edge anticlockwise that leaves the tail of e; NONE at a wall, or on coming back to `first`."""
    following: int = edges[edges[e].prev].twin
    return NONE if following == first else following


@kernel
def edge_weight(mesh: Mesh, e: int) -> float:
    """The cost of a unit of distance along edge e: that of its cheaper side."""
    edge = mesh.edges[e]
    weight: float = mesh.weights[edge.face]
    return weight if edge.twin == NONE else min(weight, mesh.weights[mesh.edges[edge.twin].face])


def centroids(mesh: Mesh) -> Floats:
    """An (n, 2) array, one row a face."""
    edges = mesh.edges
    return np.column_stack([edges["x"].reshape(-1, 3).mean(axis=1), edges["y"].reshape(-1, 3).mean(axis=1)])


@kernel
def connected(mesh: Mesh, face: int, other: int) -> bool:
    """Whether both faces are open and no wall parts them. Faces that only their weights block still may."""
    if face == NONE or other == NONE or max(mesh.weights[face], mesh.weights[other]) == math.inf:
        return False
    same: bool = mesh.edges[3 * face].component == mesh.edges[3 * other].component
    return same


@kernel
def wall_normal(edges: Table, wall: int) -> Point:
    """The unit vector from a wall into its face."""
    return unit(left_of(sub(head(edges, wall), tail(edges, wall))))


@kernel
def arriving_wall(edges: Table, wall: int) -> int:
    """The wall that ends where `wall` starts."""
    arriving: int = edges[wall].prev
    while edges[arriving].twin != NONE and edges[arriving].twin != wall:
        arriving = edges[edges[arriving].twin].prev
    return arriving
