"""`PlaceFields` holds the ways to a squad's places, and solves them again after a change, a slice in each tick.

Until they are all done, the old figures stand in as estimates of distance, and every route is found by a search.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fieldcraft.brain.context import MapData, with_ways
from fieldcraft.brain.distance_fields import distance_fields, or_by_links, pull_tight
from fieldcraft.brain.link_map import NO_LINKS, LinkMap, LinkMapJob, link_map_for
from fieldcraft.brain.squad.live_map import retyped
from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.paths.field_dstar.search import CostField, new_field, propagate, seed
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Ints, Table

_VERTICES_A_TICK = 600
_LINK_VERTICES_A_TICK = 4000  # a flood alone is quicker
_HASTE = 5  # times as many for a place that has moved, which on a small level is all of its field


@dataclass
class _FieldJob:
    row: int
    goal: Point
    face: int
    field: CostField
    anchors: Ints
    order: Ints | None = None  # the vertices that are yet to be pulled tight, once the flood is over


class PlaceFields:
    """`fields`, `walks`, `ways` and `link_map` are those of the map data and the blackboard.

    Args:
        has_ways: whether the belief needs flow fields, as it does for an enemy with a purpose.
    """

    def __init__(self, map_data: MapData, links: Table, places: Table, has_ways: bool) -> None:
        self.link_map = link_map_for(map_data.walking, links, map_data.graph.frame[0].scale)
        self.fields, self.walks = distance_fields(map_data.walking, places, self.link_map)
        self._link_job: LinkMapJob | None = None
        self.ways = with_ways(map_data, places).ways if has_ways else map_data.ways
        self._waiting: list[int] = []
        self._job: _FieldJob | None = None
        self._budget = _VERTICES_A_TICK

    @property
    def is_current(self) -> bool:
        return not self._waiting and self._job is None and self._link_job is None

    def ground_changed(self, map_data: MapData, links: Table, faces: Ints, old_faces: Ints) -> None:
        """Each of `faces` is new, and takes its estimates from an old one."""
        mesh, guessed = map_data.walking, self.walks[old_faces]
        if len(mesh.weights) > len(self.walks):
            self.walks = np.pad(self.walks, ((0, len(mesh.weights) - len(self.walks) + 256), (0, 0)))
        if len(mesh.vertices) > self.fields.shape[1]:
            self.fields = np.pad(self.fields, ((0, 0), (0, len(mesh.vertices) - self.fields.shape[1] + 256)))
        self.walks[faces] = guessed
        self.fields[:, mesh.edges["vertex"].reshape(-1, 3)[faces].ravel()] = guessed.repeat(3, axis=0).T
        if self.ways.size:
            _drop_cut_ways(map_data.graph.spots, map_data.graph.steps, self.ways)
        self._follow_links(map_data, links, faces, old_faces)
        self._job = None
        self._waiting += [row for row in range(len(self.fields)) if row not in self._waiting]

    def _follow_links(self, map_data: MapData, links: Table, faces: Ints, old_faces: Ints) -> None:
        """Links that were there before keep their estimates, and a new one is of no use until its costs are known."""
        old, count = self.link_map, len(map_data.walking.weights)
        self.link_map, self._link_job = NO_LINKS, None
        if len(links):
            rows = {link[:6]: row for row, link in enumerate(old.links.tolist())}
            before = np.array([rows.get(link[:6], NONE) for link in links.tolist()])
            tables = np.full((2, count, len(links)), np.inf, np.float32)
            for table, estimates in zip(tables, old[1:], strict=True):
                table[: len(estimates), before != NONE] = estimates[:, before[before != NONE]]
                table[faces] = table[old_faces]
            self.link_map = LinkMap(links, *tables)
            self._link_job = LinkMapJob(links, count, map_data.graph.frame[0].scale)

    def place_moved(self, row: int) -> None:
        self.walks[:, row], self._budget = 0.0, _HASTE * _VERTICES_A_TICK  # which leaves the straight line
        self._waiting += [row] * (row not in self._waiting)

    def work(self, map_data: MapData, places: Table) -> None:
        """One tick's share."""
        mesh, left, self._budget = map_data.walking, self._budget, _VERTICES_A_TICK
        if self._link_job:
            if done := self._link_job.work(mesh, 1 + _LINK_VERTICES_A_TICK // len(mesh.vertices)):
                self.link_map, self._link_job = done, None
            return
        while left > 0 and not self.is_current:
            job = self._job = self._job or _new_job(mesh, places, self._waiting.pop(0))
            if job.order is None:
                before = job.field.state[0]["expansions"]
                if _flood_some(mesh, job.field, job.goal, job.face, 2 * left):
                    costs = job.field.costs
                    job.order = np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()].astype(np.int32)
                left -= 1 + int(job.field.state[0]["expansions"] - before) // 2
                continue
            some, job.order = job.order[:left], job.order[left:]
            pull_tight(mesh, job.goal, job.face, float(mesh.weights.min()), some, job.anchors, job.field.costs)
            left -= len(some)
            if not len(job.order):
                self._finish(job, map_data, places)
                left -= len(mesh.weights) // 10 + self.ways.shape[1] // 4

    def _finish(self, job: _FieldJob, map_data: MapData, places: Table) -> None:
        costs, corners = job.field.costs, map_data.walking.edges["vertex"].reshape(-1, 3).T
        self.fields[job.row, : len(costs)], self._job = costs, None
        self.walks[: corners.shape[1], job.row] = or_by_links(
            np.minimum.reduce(costs[corners]), self.link_map, job.face
        )
        if self.ways.size:
            self.ways[job.row] = with_ways(map_data, places[job.row : job.row + 1]).ways[0]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.link_map = retyped(self.link_map, NO_LINKS)
        if self._job:
            self._job.field = retyped(self._job.field, new_field(0, 0.0))


def _new_job(mesh: Mesh, places: Table, row: int) -> _FieldJob:
    place, count = places[row], len(mesh.vertices)
    goal = float(place["stand_x"]), float(place["stand_y"])
    return _FieldJob(row, goal, int(place["face"]), new_field(count, 0.0), np.full(count, NONE, np.int32))


@entry
def _flood_some(mesh: Mesh, field: CostField, goal: Point, face: int, budget: int) -> bool:
    """Returns whether the flood is over."""
    if field.state[0].expansions == 0:
        seed(mesh, field, goal, face)
    return propagate(mesh, field, math.inf, budget)


@entry
def _drop_cut_ways(spots: Table, steps: Table, ways: Ints) -> None:
    """So that no guess follows an old flow field through a door that has shut."""
    for spot in range(len(spots)):
        is_cut = False
        for k in range(spots[spot].first_step, spots[spot].end_step):
            is_cut |= steps[k].spot == spot
        for place in range(len(ways) if is_cut else 0):
            is_open = False
            for k in range(spots[spot].first_step, spots[spot].end_step):
                is_open |= steps[k].spot == ways[place, spot]
            ways[place, spot] = ways[place, spot] if is_open else NONE
