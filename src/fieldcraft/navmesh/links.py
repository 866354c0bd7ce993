"""This module attaches off-mesh links to a navmesh, and says where a body is while it crosses one."""

import math
from collections.abc import Sequence

import numpy as np

from fieldcraft.jit.decorators import Direct, entry, kernel
from fieldcraft.levels.data import Link
from fieldcraft.navmesh.heights import height_at, nearest_place
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.nearest import ANY
from fieldcraft.primitives.geometry import Point, Point3, distance, lerp
from fieldcraft.primitives.tables import Row, Table, row_type

# How a body moves along a link. A kind that is not listed goes straight.
STRAIGHT, ARC, FALL, UPRIGHT, INSTANT = range(5)
MOTIONS = {"jump": ARC, "pad": ARC, "drop": FALL, "ladder": UPRIGHT, "lift": UPRIGHT, "teleporter": INSTANT}

# One direction of a link, with its ends on the mesh.
MESH_LINK = row_type(
    x=np.float64,
    y=np.float64,
    z=np.float64,
    end_x=np.float64,
    end_y=np.float64,
    end_z=np.float64,
    cost=np.float64,  # as a distance over plain ground, which also sets the time that crossing takes
    face=np.int32,
    end_face=np.int32,
    motion=np.int32,
    source=np.int32,  # which of the given links it comes from
)


def attach_links(mesh: Mesh, links: Sequence[Link], slack: float) -> Table:
    """A row for each direction of `links`, whose points have z up.

    An end moves to the nearest place on the mesh. A link with an end further than `slack` from there is left out.
    """
    rows = []
    for source, link in enumerate(links):
        (a, a_face), (b, b_face) = _attach(mesh, link.start, slack), _attach(mesh, link.end, slack)
        if NONE not in (a_face, b_face):
            cost = math.dist(a, b) if link.cost is None else link.cost
            motion = MOTIONS.get(link.kind, STRAIGHT)
            rows.append((*a, *b, cost, a_face, b_face, motion, source))
            if link.two_way:
                rows.append((*b, *a, cost, b_face, a_face, motion, source))
    return np.array(rows, MESH_LINK)


def place_nearest(mesh: Mesh, point: Sequence[float], component: int = ANY) -> tuple[Point3, int]:
    """The place on the mesh that is nearest to a point, which need have no height, and its face or NONE."""
    z = float(point[2]) if len(point) > 2 else 0.0
    return _PLACE_NEAREST.call(mesh, (float(point[0]), float(point[1])), z, int(component))


def _attach(mesh: Mesh, end: Sequence[float], slack: float) -> tuple[Point3, int]:
    place, face = place_nearest(mesh, end)
    rise = abs(place[2] - end[2]) - float(mesh.rasters["reach"][0]) if len(mesh.rasters) else 0.0
    return place, face if max(math.dist(place[:2], end[:2]), rise) <= slack else NONE


@entry
def _place_nearest(mesh: Mesh, p: Point, z: float, component: int) -> tuple[Point3, int]:
    face, q = nearest_place(mesh, p, z, component)
    return (q[0], q[1], height_at(mesh, face, q)), face


_PLACE_NEAREST = Direct(_place_nearest)


@kernel
def along_link(link: Row, share: float) -> Point3:
    """Where a body's feet are after this share of the time that the crossing takes."""
    start, end, rise = (link.x, link.y), (link.end_x, link.end_y), link.end_z - link.z
    across, up = share, share * rise
    if link.motion == ARC:  # over the top of the higher end
        up += (max(abs(rise), 0.5 * distance(start, end)) + 0.5 * abs(rise)) * share * (1.0 - share)
    elif link.motion == FALL:  # off the ledge first, so as not to pass through it
        across, up = min(1.0, 2.0 * share), rise * max(0.0, 2.0 * share - 1.0) ** 2
    elif link.motion == UPRIGHT:  # the step across is taken at the top
        climbed = min(1.0, 1.25 * share) if rise > 0.0 else max(0.0, 1.25 * share - 0.25)
        across, up = max(0.0, 5.0 * share - 4.0) if rise > 0.0 else min(1.0, 5.0 * share), climbed * rise
    elif link.motion == INSTANT:
        across, up = (0.0, 0.0) if share < 1.0 else (1.0, rise)
    x, y = lerp(start, end, across)
    return x, y, link.z + up
