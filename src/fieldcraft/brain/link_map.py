"""A `LinkMap` holds the cost of the way to every link, and on from it, so that a bot picks its next link by a look-up.

A bot walks to the first link of its way, crosses it, and plans again. The links' starts also serve as landmarks
(Goldberg and Harrelson, 2005), which bound the cost of walking all the way.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.links import MESH_LINK
from fieldcraft.navmesh.mesh import NONE, Mesh, connected
from fieldcraft.paths.field_dstar.route import solve_field
from fieldcraft.paths.nav_data import AgentType
from fieldcraft.primitives.tables import Floats, Table

_FEWEST_FACES, _MOST_FACES, _SPACING_METRES = 300, 12_000, 4.0
_RELUCTANCE_METRES = 2.0  # added to each link, so that errors in the tables never send a bot to and fro


class LinkMap(NamedTuple):
    links: Table
    to_start: NDArray[np.float32]  # [face, link]: the cost of the walk between the two
    onward: NDArray[np.float32]  # [face, link]: the cost from the link's start, over it and any others, to the face


NO_LINKS = LinkMap(np.zeros(0, MESH_LINK), np.zeros((0, 0), np.float32), np.zeros((0, 0), np.float32))


class LinkMapJob:
    """Makes a `LinkMap` a few links at a time."""

    def __init__(self, links: Table, faces: int, scale: float) -> None:
        self._links, self._scale, self._done = links, scale, 0
        self._walks = np.empty((2, faces, len(links)), np.float32)  # to each start, and from each end

    def work(self, mesh: Mesh, count: int) -> LinkMap | None:
        """Returns the map once every link is done."""
        links, corners = self._links, mesh.edges["vertex"].reshape(-1, 3).T
        for row in range(self._done, min(self._done + count, len(links))):
            for walks, end in zip(self._walks, ("", "end_"), strict=True):
                link = links[row]
                costs = solve_field(mesh, (link[f"{end}x"], link[f"{end}y"]), link[f"{end}face"])
                walks[:, row] = np.where(mesh.weights < math.inf, np.add.reduce(costs[corners]) / 3, math.inf)
        self._done += count
        if self._done < len(links):
            return None
        to_start, from_end = self._walks
        onward = np.full_like(from_end, np.inf)
        tolls = links["cost"] + _RELUCTANCE_METRES * self._scale
        _join_links(tolls, to_start[links["end_face"]] + tolls.astype(np.float32), from_end, onward)
        return LinkMap(links.copy().view(MESH_LINK), to_start.copy(), onward)


def link_map_for(mesh: Mesh, links: Table, scale: float) -> LinkMap:
    return (LinkMapJob(links, len(mesh.weights), scale).work(mesh, len(links)) if len(links) else None) or NO_LINKS


def costs_by_links(link_map: LinkMap, start: int | slice, goal: int | slice) -> Floats:
    """Of the best way that takes a link, from one face to many or from many to one."""
    costs = (link_map.to_start[start] + link_map.onward[goal]).min(axis=1, initial=np.inf)
    return np.asarray(costs, float)


@entry
def _join_links(
    tolls: Floats, between: NDArray[np.float32], from_end: NDArray[np.float32], onward: NDArray[np.float32]
) -> None:
    """`between` is [a, b]: the cost from the end of a to the end of b. Floyd and Warshall's method closes it."""
    count = len(tolls)
    for a in range(count):
        between[a, a] = 0.0
    for via in range(count):
        for a in range(count):
            lead = between[a, via]
            for b in range(count):
                between[a, b] = min(between[a, b], lead + between[via, b])
    for a in range(count):  # turned over, so that the inner loop below runs along a row
        for b in range(a):
            between[a, b], between[b, a] = between[b, a], between[a, b]
    for face in range(len(onward)):
        row = onward[face]
        for last in range(count):
            rest, leads = from_end[face, last], between[last]
            for first in range(count if rest < math.inf else 0):
                cost = leads[first] + rest
                row[first] = cost if cost < row[first] else row[first]
        for first in range(count):
            row[first] += tolls[first]


@kernel
def has_links(link_map: LinkMap) -> bool:
    return len(link_map.links) > 0


@kernel
def best_link(link_map: LinkMap, face: int, goal: int) -> tuple[int, float, float]:
    """The first link of the best way that takes any, or NONE; the cost of that way; and a lower bound on a walk."""
    best, least, walk = NONE, math.inf, 0.0
    for row in range(len(link_map.links) if face != NONE and goal != NONE else 0):
        here, there = float(link_map.to_start[face, row]), float(link_map.to_start[goal, row])
        if here + link_map.onward[goal, row] < least:
            best, least = row, here + link_map.onward[goal, row]
        walk = max(walk, abs(here - there)) if here != there else walk
    return best, least, walk


@kernel
def can_reach(link_map: LinkMap, mesh: Mesh, face: int, goal: int) -> bool:
    return connected(mesh, face, goal) or best_link(link_map, face, goal)[0] != NONE


def spacing_with_links(agent_type: AgentType) -> float:
    """The side of the faces for a `LinkMap`, which knows one cost for a whole face."""
    widest, finest = (agent_type.spacing(faces) or 1.0 for faces in (_FEWEST_FACES, _MOST_FACES))
    return max(min(widest, _SPACING_METRES * agent_type.level.scale), finest)
