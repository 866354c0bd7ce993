"""Reads the faces of a Wavefront OBJ file as triangles, with the names of their objects, groups and materials."""

import numpy as np
import shapely
from numpy.typing import NDArray

from fieldcraft.levels.formats.obj import group_names, parse_obj
from fieldcraft.levels.formats.storeys import ObjFaces, normals
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.frames import normals_of
from fieldcraft.scenes.parsed import ParsedScene, ScenePart


def read(source: SourceFile) -> ParsedScene:
    faces, groups = parse_obj(source.text())
    triangles, owners = _triangulated(faces)
    parts = [ScenePart(group.object or group.group, group_names(group)) for group in groups]
    return ParsedScene(triangles, parts=parts, part_of=faces.parts[owners].astype(np.int32))


def _triangulated(faces: ObjFaces) -> tuple[Floats, NDArray[np.intp]]:
    """Triangles, and the face of each. A face is a fan, unless that would fold over, as it may on a concave one."""
    counts, starts, facing = faces.sizes - 2, faces.starts, normals(faces)
    owners = np.repeat(np.arange(len(counts)), counts)
    second = np.arange(len(owners)) + 2 * owners + 1
    triangles = faces.points[faces.corners[np.column_stack([starts[owners], second, second + 1])]]
    folds = (normals_of(triangles) * facing[owners]).sum(axis=1) < -1e-9 * (facing[owners] ** 2).sum(axis=1)
    for face in np.unique(owners[folds]).tolist():
        ring = faces.points[faces.corners[starts[face] : starts[face] + faces.sizes[face]]]
        if len(pieces := _concave(ring, facing[face])) <= counts[face] and len(pieces):
            first = starts[face] - 2 * face
            triangles[first : first + counts[face]] = ring[0]  # any that are left over have no area
            triangles[first : first + len(pieces)] = pieces
    return triangles, owners


def _concave(ring: Floats, normal: Floats) -> Floats:
    """No triangles if the ring crosses itself."""
    axes = np.roll(np.arange(3), 2 - np.abs(normal).argmax())
    outline = shapely.make_valid(shapely.Polygon(ring[:, axes]), method="structure", keep_collapsed=False)
    pieces = shapely.get_coordinates(shapely.constrained_delaunay_triangles(outline), include_z=True)
    triangles = pieces.reshape(-1, 4, 3)[:, :3, np.argsort(axes)]
    turned = np.where((normals_of(triangles) @ normal < 0)[:, None, None], triangles[:, ::-1], triangles)
    return turned if np.isfinite(turned).all() else turned[:0]
