"""Detour (Debian's librecast-dev) on the triangles of one of our meshes.

They are first merged into convex polygons of up to six corners, as Recast would hand them over.
"""

import contextlib
import subprocess
import tempfile
from pathlib import Path

import numpy as np

_CORNERS = 6
_UNUSED, _WALL = 0xFFFF, 0x800F


class MissingPeerError(Exception):
    pass


def as_text(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def mesh_text(mesh):
    """What `read_mesh` in detour_mesh.h reads."""
    points = np.column_stack([mesh.vertices["x"], mesh.vertices["y"]])
    faces = _merge(points.tolist(), mesh.edges["vertex"].reshape(-1, 3).tolist())
    owner = {side: i for i, face in enumerate(faces) for side in _sides(face)}
    low, high = points.min(axis=0), points.max(axis=0)
    cell = 2.0 ** np.ceil(np.log2((high - low).max() / 65000))
    rows = [[len(points), len(faces), cell, *low, *high], *np.rint((points - low) / cell).astype(int).tolist()]
    for face in faces:
        padding = [_UNUSED] * (_CORNERS - len(face))
        rows.append(face + padding + [owner.get((b, a), _WALL) for a, b in _sides(face)] + padding)
    return as_text(rows)


@contextlib.contextmanager
def program(source, libraries=("Detour",)):
    """Compile a file of this folder. Yields a function from its input to the table of numbers that it prints."""
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder, "peer")
        command = ["g++", "-O2", Path(__file__).with_name(source), *(f"-l{name}" for name in libraries), "-o", built]
        try:
            subprocess.run(command, check=True)
        except (OSError, subprocess.CalledProcessError):
            raise MissingPeerError("Detour needs g++ and librecast-dev.") from None

        def run(text):
            done = subprocess.run([built], input=text, capture_output=True, text=True, check=True)
            return np.array([line.split() for line in done.stdout.splitlines()], float)

        yield run


def _sides(face):
    return list(zip(face, face[1:] + face[:1], strict=True))


def _is_convex(ring):
    turns = zip(ring, ring[1:] + ring[:1], ring[2:] + ring[:2], strict=True)
    return all((b[0] - a[0]) * (c[1] - b[1]) > (b[1] - a[1]) * (c[0] - b[0]) for a, b, c in turns)


def _merge(points, faces):
    """Longest edges first. The polygons come out clockwise, as Detour has them."""
    faces = dict(enumerate(faces))
    owner = {side: i for i, face in faces.items() for side in _sides(face)}
    inner = [(a, b) for a, b in owner if a < b and (b, a) in owner]
    for a, b in sorted(inner, key=lambda side: -abs(complex(*points[side[0]]) - complex(*points[side[1]]))):
        i, j = owner[a, b], owner[b, a]
        p, q = faces[i], faces[j]
        if i == j or len(p) + len(q) - 2 > _CORNERS:
            continue
        joined = p[p.index(b) :] + p[: p.index(b)] + (q[q.index(a) :] + q[: q.index(a)])[1:-1]
        if _is_convex([points[corner] for corner in joined]):
            faces[i] = joined
            del faces[j]
            owner.update(dict.fromkeys(_sides(joined), i))
    return [face[::-1] for face in faces.values()]
