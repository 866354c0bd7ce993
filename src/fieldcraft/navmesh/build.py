"""This module builds a navmesh from polygons: it links the triangles, labels components and fills the lookup grid."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from shapely import MultiPolygon
from shapely.geometry.base import BaseGeometry

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.locate import cell_span, row_span
from fieldcraft.navmesh.mesh import EDGE, FRAME, NONE, VERTEX, Mesh, turn
from fieldcraft.navmesh.slivers import without_slivers
from fieldcraft.navmesh.triangulate import triangulate
from fieldcraft.primitives.geometry import distance
from fieldcraft.primitives.tables import Floats, Ints, Table

_CELLS_PER_FACE = 2.0
_TOLERANCE = 4.0  # in grid steps: an outline is rounded more than once on its way here


def build_mesh(
    region: MultiPolygon, precision: float, outlines: Sequence[BaseGeometry] = (), spacing: float | None = None
) -> Mesh:
    """A mesh of `region`, which may be empty, with every weight 1. See `triangulate` for the other arguments."""
    if region.is_empty:
        return linked_mesh(np.zeros((0, 2)), np.zeros((0, 3), np.int32), np.zeros((0, 3), np.int32), precision)
    triangles = triangulate(region, outlines, precision, spacing)
    return linked_mesh(*without_slivers(*triangles, _TOLERANCE * precision), precision)


def linked_mesh(points: Floats, corners: Ints, across: Ints, precision: float) -> Mesh:
    """A mesh of triangles such as `triangulate` returns, with every weight 1."""
    face_count = len(corners)
    edges, vertices = np.zeros(3 * face_count, EDGE), np.zeros(3 * face_count, VERTEX)
    vertex_count = _link(points, corners, across, edges, vertices, np.empty(face_count, np.int32))
    frame = frame_for(vertices[:vertex_count], face_count, _TOLERANCE * precision)
    return Mesh(edges, vertices[:vertex_count].copy(), np.ones(face_count), grid_of(edges, frame), frame)


def grid_of(edges: Table, frame: Table) -> Ints:
    """A mesh's `cells`."""
    cells = np.zeros(2 * frame[0].columns * frame[0].rows, np.int32)
    needed = _file_faces(edges, frame, cells, False)
    cells = np.concatenate([cells, np.empty(needed - len(cells), np.int32)])
    _file_faces(edges, frame, cells, True)
    return cells


def compacted(mesh: Mesh) -> Mesh:
    """The mesh without its blocked faces, for code that goes through every row."""
    kept = np.flatnonzero(mesh.weights < math.inf)
    if len(kept) == len(mesh.weights) and (mesh.vertices["edge"] != NONE).all():
        return mesh
    renumbered = np.full(len(mesh.weights) + 1, NONE, np.int32)
    renumbered[kept] = np.arange(len(kept))
    corners, twins = (mesh.edges[name].reshape(-1, 3)[kept] for name in ("vertex", "twin"))
    points = np.column_stack([mesh.vertices["x"], mesh.vertices["y"]])
    compact = linked_mesh(points, corners, renumbered[twins // 3], mesh.frame[0].tolerance / _TOLERANCE)
    compact.weights[:] = mesh.weights[kept]
    layers = mesh.layers[kept] if len(mesh.rasters) else mesh.layers
    return compact._replace(layers=layers, rasters=mesh.rasters, heights=mesh.heights)


def faces_within(centroids: Floats, shape: BaseGeometry) -> Ints:
    """The faces that make up `shape`, which was one of the mesh's outlines."""
    left, bottom, right, top = shape.bounds
    x, y = centroids.T
    near = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))
    shapely.prepare(shape)
    return np.asarray(near[shapely.contains_xy(shape, x[near], y[near])], np.int32)


def frame_for(vertices: Table, faces: int, tolerance: float) -> Table:
    """A grid over the vertices that suits this many faces."""
    x, y = (vertices["x"], vertices["y"]) if faces else (np.zeros(1), np.zeros(1))
    margin = 4 * tolerance
    width, height = np.ptp(x) + 2 * margin, np.ptp(y) + 2 * margin
    wanted = _CELLS_PER_FACE * faces + 1
    density = min(math.sqrt(wanted / (width * height)), wanted / max(width, height))
    columns, rows = int(width * density) + 1, int(height * density) + 1
    return np.array([(x.min() - margin, y.min() - margin, density, columns, rows, tolerance)], FRAME)


@entry
def _link(points: Floats, corners: Ints, across: Ints, edges: Table, vertices: Table, stack: Ints) -> int:
    """Fill in the edges, and number the components and the vertices, one for each fan. Returns the count of those."""
    for e in range(len(edges)):
        _describe_edge(points, corners, across, edges, e)
    count, components = 0, 0
    for on_wall in (True, False):  # an open fan must be entered at its wall
        for e in range(len(edges)):
            if edges[e].vertex == NONE and (edges[e].twin == NONE) == on_wall:
                vertex = vertices[count]
                vertex.x, vertex.y, vertex.edge, vertex.on_wall = edges[e].x, edges[e].y, e, on_wall
                spoke = e
                while spoke != NONE:
                    edges[spoke].vertex = count
                    spoke = turn(edges, spoke, e)
                count += 1
    for face in range(len(stack)):
        if edges[3 * face].component == NONE:
            _flood(edges, face, components, stack)
            components += 1
    return count


@kernel
def _describe_edge(points: Floats, corners: Ints, across: Ints, edges: Table, e: int) -> None:
    edge, face, k = edges[e], e // 3, e % 3
    start, end, other = corners[face, k], corners[face, (k + 1) % 3], across[face, k]
    edge.x, edge.y, edge.face = points[start, 0], points[start, 1], face
    edge.next, edge.prev = 3 * face + (k + 1) % 3, 3 * face + (k + 2) % 3
    edge.length = distance((edge.x, edge.y), (points[end, 0], points[end, 1]))
    edge.twin = edge.vertex = edge.component = NONE
    if other != NONE:
        edge.twin = 3 * other + (corners[other, 1] == end) + 2 * (corners[other, 2] == end)


@kernel
def _flood(edges: Table, seed: int, component: int, stack: Ints) -> None:
    stack[0], size = seed, 1
    edges[3 * seed].component = component
    while size > 0:
        size -= 1
        face = stack[size]
        for e in range(3 * face, 3 * face + 3):
            edges[e].component = component
            if edges[e].twin != NONE:
                other = edges[edges[e].twin].face
                if edges[3 * other].component == NONE:
                    edges[3 * other].component = component
                    stack[size] = other
                    size += 1


@entry
def _file_faces(edges: Table, frame: Table, cells: Ints, counted: bool) -> int:
    """A counting sort of faces into grid cells: call once to count, which returns the size needed, and once to fill."""
    grid = frame[0]
    for face in range(len(edges) // 3):
        first_row, last_row = row_span(edges, grid, face)
        for row in range(first_row, last_row + 1):
            first, last = cell_span(edges, grid, face, row)
            for head in range(2 * first, 2 * last + 2, 2):
                if counted:
                    cells[head] -= 1
                    cells[cells[head]] = face
                else:
                    cells[head] += 1
    end = len(cells)
    if not counted:
        for head in range(0, len(cells), 2):
            end += cells[head]
            cells[head] = cells[head + 1] = end
    return end
