"""This module divides a level's open space into rooms and corridors, at its choke points, and finds their portals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from shapely import MultiPolygon

from fieldcraft.navmesh.faces import axes_of, faces_at, faces_under, on_ground, points_of
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.tables import Floats, Ints, Table, row_type
from fieldcraft.tactics.spatial.chokepoints import Necks, centre_passes, find_passes
from fieldcraft.tactics.spatial.medial_axis import Discs, by_post, components, extents, find_discs, prune
from fieldcraft.tactics.spatial.sampling import face_areas

NODE = row_type(x=np.float64, y=np.float64, z=np.float64, width=np.float64, room=np.int64)
LINK = row_type(a=np.int32, b=np.int32, width=np.float64)  # the least along it
# A way from one room to another, or a choke point within one. It runs from wall to wall, (ax, ay) to (bx, by).
PORTAL = row_type(
    ax=np.float64,
    ay=np.float64,
    bx=np.float64,
    by=np.float64,
    z=np.float64,
    room=np.int32,
    other=np.int32,
    is_choke=np.bool_,
)
ROOM = row_type(x=np.float64, y=np.float64, z=np.float64, area=np.float64, width=np.float64, is_corridor=np.bool_)
BORDER = row_type(ax=np.float64, ay=np.float64, bx=np.float64, by=np.float64, room=np.int64)  # the room is on its left

_WIDEST_CORRIDOR_METRES = 6.5
_EVEN = 1.6  # the most that a corridor's width varies by
_MOUTH = 1.2  # where it is this much wider than on average, it has ended
_LONG = 2.5  # the least length of a corridor, in widths
_NOOK = 3.0  # in squares on its opening: a smaller space at the side or the end of a corridor belongs to it


class RoomGraph(NamedTuple):
    nodes: Table
    links: Table
    portals: Table
    rooms: Table  # largest first; (x, y) is the middle of the widest part
    borders: Table


def find_rooms(ground: MultiPolygon | Mesh, walking: Mesh, spots: Table, precision: float, scale: float) -> RoomGraph:
    """Analyse `ground`, and fill in the spots' rooms and widths. A gap that is off `walking` is too narrow to count."""
    discs = find_discs(ground, precision, scale)
    necks = Necks(discs, scale)
    passes, count = find_passes(discs, necks, scale), len(discs.radii)
    protected = np.zeros(count, bool)
    protected[discs.ends[passes]] = True
    anchors = prune(discs, protected)
    on_axis = anchors == np.arange(count)
    passes, gaps = centre_passes(discs, passes, on_axis)
    is_open = faces_at(walking, discs.raised(passes, gaps.mean(axis=1))) != NONE

    areas = face_areas(discs.mesh)
    in_corridor = _corridors(discs, on_axis, scale)[anchors]
    is_door = np.array([necks.is_door(link) or necks.has_jambs(link) for link in passes.tolist()], bool)
    labels = _divide(discs, areas, in_corridor, passes, passes[is_door | ~is_open])
    under = faces_under(discs.mesh, points_of(spots, walking))
    room_of, rooms = _rooms(discs, areas, labels, in_corridor, _trodden(discs, labels, under, passes[~is_open]))
    on_axis &= room_of != NONE

    spots["room"], spots["width"] = room_of[under], 2 * discs.radii[anchors[under]]
    portals = _portals(discs, walking, room_of, passes, gaps, is_open)
    return RoomGraph(*_axis(discs, on_axis, room_of), portals, rooms, _borders(discs.mesh.edges, room_of))


def _corridors(discs: Discs, on_axis: NDArray[np.bool_], scale: float) -> NDArray[np.bool_]:
    """The discs of the axis that lie on a long stretch of about even width."""
    kept = np.flatnonzero(on_axis)
    ends = np.searchsorted(kept, discs.ends[on_axis[discs.ends].all(axis=1)]).astype(np.int32)
    widths, found = 2 * discs.radii[kept], np.zeros(len(on_axis), bool)
    walled = np.ones(len(on_axis), bool)
    walled[discs.ends[by_post(discs, scale)]] = False
    most = _WIDEST_CORRIDOR_METRES * scale
    while most > discs.step:
        fits = (widths <= most) & (widths >= most / _EVEN) & walled[kept]
        labels = components(len(kept), ends[fits[ends].all(axis=1)])
        mean = (np.bincount(labels, widths) / np.maximum(np.bincount(labels), 1))[labels]
        is_long = extents(discs.centres[kept], labels)[labels] >= _LONG * mean
        found[kept[fits & is_long & (widths <= _MOUTH * mean)]] = True
        most /= 1.15
    return found


def _divide(discs: Discs, areas: Floats, in_corridor: NDArray[np.bool_], passes: Ints, doors: Ints) -> Ints:
    """Label the discs by room. Only `doors` divide a corridor. Nooks are added to `in_corridor` on the way."""
    ends, is_pass, is_door = discs.ends, np.zeros(len(discs.ends), bool), np.zeros(len(discs.ends), bool)
    is_pass[passes], is_door[doors] = True, True

    def label() -> Ints:
        a, b = in_corridor[ends].T
        return components(len(areas), ends[(a == b) & (a | ~is_pass) & ~is_door])

    labels = label()
    mouths = np.flatnonzero((in_corridor[ends].sum(axis=1) == 1) & ~is_pass)
    beyond = labels[np.where(in_corridor[ends[mouths, 0]], ends[mouths, 1], ends[mouths, 0])]
    is_nook = np.bincount(labels, areas)[beyond] < _NOOK * discs.mesh.edges["length"][discs.chords[mouths]] ** 2
    in_corridor |= np.isin(labels, beyond[is_nook])
    return label()


def _trodden(discs: Discs, labels: Ints, under_spots: Ints, too_narrow: Ints) -> NDArray[np.bool_]:
    """Whether each disc can be walked to from some spot."""
    parts = components(len(labels), np.delete(discs.ends, too_narrow, axis=0))
    return np.isin(labels, labels[np.isin(parts, parts[under_spots])])


def _rooms(
    discs: Discs, areas: Floats, labels: Ints, in_corridor: NDArray[np.bool_], trodden: NDArray[np.bool_]
) -> tuple[Ints, Table]:
    """Each disc's room, or NONE, and the rooms."""
    firsts, numbers = np.unique(labels, return_inverse=True)
    sizes = np.bincount(numbers, areas)
    order = np.lexsort((-sizes, ~trodden[firsts]))
    room_of = np.argsort(order)[numbers].astype(np.int32)
    rooms = np.zeros(len(firsts), ROOM)
    rooms["area"], rooms["is_corridor"] = sizes[order], in_corridor[firsts[order]]

    widest = np.zeros(len(rooms))
    np.maximum.at(widest, room_of, discs.radii)
    rooms["width"] = 2 * widest
    # Of the discs that are about as wide as any, the one nearest to the middle of them all.
    wide = np.flatnonzero(discs.radii >= 0.98 * widest[room_of])
    room, centres = room_of[wide], discs.centres[wide]
    means = np.column_stack([np.bincount(room, values) / np.bincount(room) for values in centres.T])
    nearest = np.lexsort((((centres - means[room]) ** 2).sum(axis=1), room))
    _put_centres(rooms, discs, wide[nearest[np.searchsorted(room[nearest], np.arange(len(rooms)))]])
    return np.where(trodden, room_of, NONE), rooms[: trodden[firsts].sum()].copy()


def _put_centres(table: Table, discs: Discs, chosen: Table) -> None:
    for axis, values in zip("xyz", on_ground(discs.mesh, chosen, discs.centres[chosen]).T, strict=False):
        table[axis] = values


def _portals(
    discs: Discs, walking: Mesh, room_of: Ints, passes: Ints, gaps: Floats, is_open: NDArray[np.bool_]
) -> Table:
    sides = room_of[discs.ends]
    others = np.setdiff1d(np.flatnonzero(sides[:, 0] != sides[:, 1]), passes)
    openings = _lines(discs.mesh.edges, discs.chords[others])
    passable = faces_at(walking, discs.raised(others, (openings[:, :2] + openings[:, 2:]) / 2)) != NONE
    links = np.concatenate([passes[is_open], others[passable]])
    portals = np.zeros(len(links), PORTAL)
    portals["ax"], portals["ay"], portals["bx"], portals["by"] = np.vstack(
        [gaps[is_open].reshape(-1, 4), openings[passable]]
    ).T
    portals["room"], portals["other"] = np.sort(sides[links], axis=1).T
    portals["z"] = discs.raised(links, portal_lines(portals)[:, 0])[:, 2:].sum(axis=1)
    portals["is_choke"][: is_open.sum()] = True
    return portals


def _axis(discs: Discs, on_axis: NDArray[np.bool_], room_of: Ints) -> tuple[Table, Table]:
    kept, joined = np.flatnonzero(on_axis), on_axis[discs.ends].all(axis=1)
    nodes, links = np.zeros(len(kept), NODE), np.zeros(joined.sum(), LINK)
    _put_centres(nodes, discs, kept)
    nodes["width"], nodes["room"] = 2 * discs.radii[kept], room_of[kept]
    links["a"], links["b"] = np.searchsorted(kept, discs.ends[joined]).T
    links["width"] = 2 * discs.clearances[joined]
    return nodes, links


def _borders(edges: Table, room_of: Ints) -> Table:
    room = room_of[edges["face"]]
    outer = np.flatnonzero(((edges["twin"] == NONE) | (room != room[edges["twin"]])) & (room != NONE))
    outer = outer[np.argsort(room[outer], kind="stable")]
    borders = np.zeros(len(outer), BORDER)
    borders["ax"], borders["ay"], borders["bx"], borders["by"] = _lines(edges, outer.astype(np.int32)).T
    borders["room"] = room[outer]
    return borders


def _lines(edges: Table, chosen: Ints) -> Floats:
    following = edges["next"][chosen]
    return np.column_stack([edges["x"][chosen], edges["y"][chosen], edges["x"][following], edges["y"][following]])


def portal_lines(portals: Table) -> Floats:
    """Gates or borders as an (n, 2, 2) array of their ends."""
    return np.column_stack([portals["ax"], portals["ay"], portals["bx"], portals["by"]]).reshape(-1, 2, 2)


def portal_middles(portals: Table, walking: Mesh) -> Floats:
    return np.column_stack([portal_lines(portals).mean(axis=1), portals["z"]])[:, : len(axes_of(walking))]
