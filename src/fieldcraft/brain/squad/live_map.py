"""A `LiveMap` keeps a squad's map data in step with its Navigator's doors, obstacles, terrain and links.

What bots walk, hear and see by is mended at once, and only round the change. The table of what sees what, which only
guides their choices, catches up a few spots a tick. All is counted in steps and not in seconds, so a seed stays a game.
"""

import math
from typing import Any

import numpy as np

from fieldcraft.brain.context import with_analysis
from fieldcraft.brain.perception.vision import rasterise
from fieldcraft.brain.settings import Settings
from fieldcraft.brain.squad.ground import mesh_spacing, plain_map_data
from fieldcraft.brain.squad.spot_repair import Repair, mend_shares, mend_sight, mend_steps
from fieldcraft.jit.decorators import Direct
from fieldcraft.levels.data import Link
from fieldcraft.navmesh.dynamic import DynamicMesh
from fieldcraft.navmesh.faces import points_of
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.paths.field_dstar.route import new_search
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.tables import Floats, Ints, lengthened
from fieldcraft.tactics.ground import links_on, screened
from fieldcraft.tactics.occluders import Occluders
from fieldcraft.tactics.spatial.inputs import NO_LINK_ROWS
from fieldcraft.tactics.spatial.scores import with_links
from fieldcraft.tactics.spatial.spot_graph import FACE, RUN, SHARE, SpotGraph
from fieldcraft.tactics.spatial.visibility import file_in_bands, new_visibility_scratch

_EYES_A_TICK = 64
_MEND_STEPS, _MEND_SHARES, _MEND_SIGHT = Direct(mend_steps), Direct(mend_shares), Direct(mend_sight)
_NOTHING = np.zeros(0, np.int32)


class LiveMap:
    """It begins as a copy of the plain map data, which all squads share.

    Args:
        weighs_ground: whether the team has tactical costs, which need sample points on each face.

    Attributes:
        data: without fields, ways or a link map.
        links: the rows of the links that are open, whose `source` is among `given_links`.
        revision: the Navigator's, when it was last followed.
    """

    def __init__(self, nav: Navigator, settings: Settings, weighs_ground: bool) -> None:
        self._nav, self._settings, self._weighs_ground = nav, settings, weighs_ground
        self.data = self._plain = plain_map_data(nav, settings)
        self.revision, self.spacing, self.links = NONE, mesh_spacing(nav), NO_LINK_ROWS
        self.given_links: tuple[Link, ...] = ()
        self._boxes: dict[Any, tuple[float, ...]] = {}  # of the shapes that stand
        self._moved = self._stale = _NOTHING  # the spots that are covered, and those whose sight is out of date
        self._take_copies()
        self.follow()
        self.look_again(len(self._stale))

    def _take_copies(self) -> None:
        """Outside a frame, so that the first change costs no more than the others."""
        self._nav._expect_changes()
        self._nav._changes.expect_screens()
        graph, walking = self._plain.graph, self._plain.walking
        self._dynamic = DynamicMesh(walking, longest=self.spacing)
        spots, steps = (lengthened(table, len(table)) for table in (graph.spots, graph.steps))
        spots["first_share"] = spots["end_share"] = 0  # a squad only ever asks for the spots of a face
        self._runs_used, runs = len(graph.runs), lengthened(graph.runs, 2 * len(graph.runs) + len(spots))
        self._homes = file_in_bands(points_of(spots, walking), graph.frame[0].spacing)[0]
        sight = self.data.sight._replace(opaque=self.data.sight.opaque.copy())
        self.data = self.data._replace(graph=graph._replace(spots=spots, steps=steps, runs=runs), sight=sight)

    def follow(self) -> tuple[Ints, Ints]:
        """Catch up with the Navigator. Returns the new open faces, and for each an old one that lay near it."""
        if len(self.links):  # steps are mended side by side with the plain graph's
            self.data = self.data._replace(graph=with_links(self.data.graph, NO_LINK_ROWS))
        faces = self._follow_ground()
        _, self.given_links, self.links = links_on(self._nav, self.data.walking)
        if len(self.links):
            self.data = self.data._replace(graph=with_links(self.data.graph, self.links))
        return faces

    def _follow_ground(self) -> tuple[Ints, Ints]:
        now, self.revision = self._nav._standing_data(), self._nav._revision
        shapes = {key: (area, math.inf, 0) for key, area in now.blockers.items()}
        shapes |= {handle: (area, cost, handle) for handle, (area, cost) in now.patches.items()}
        if shapes.keys() == self._boxes.keys():
            self.data = self.data._replace(sight=self._mend_raster([]))
            return _NOTHING, _NOTHING
        dynamic, boxes, touched = self._dynamic, [], []
        for key in [key for key in self._boxes if key not in shapes] + [
            key for key in shapes if key not in self._boxes
        ]:
            if key in shapes:
                dynamic.add(key, *shapes[key], now.spans.get(key))
                self._boxes[key] = dynamic.changed
            else:
                dynamic.remove(key)
                del self._boxes[key]
            boxes.append(dynamic.changed)
            touched.append(dynamic.cuts.touched[: dynamic.cuts.used[0]["touched"]].copy())

        walking, faces = _in_use(dynamic), np.unique(np.concatenate(touched))
        old_faces = self.data.graph.spots["face"].copy()
        graph = self._mend(walking, faces, np.array(boxes))
        self._assemble(walking, graph, self._mend_raster(boxes))
        faces = faces[walking.weights[faces] < math.inf]
        return faces, old_faces[graph.faces["spot"][faces]]

    def _mend(self, walking: Mesh, faces: Ints, boxes: Floats) -> SpotGraph:
        graph, plain, count = self.data.graph, self._plain, len(walking.weights)
        mesh, touched = (
            walking._replace(weights=np.where(walking.weights < math.inf, 1.0, math.inf)),
            np.zeros(count, bool),
        )
        touched[faces] = touched[len(graph.faces) :] = True
        gaps = np.empty(len(graph.spots))
        repair = Repair(plain.graph, plain.walking, mesh, new_search(mesh), np.empty((2, 2)), touched, gaps)
        _MEND_STEPS.call(graph, repair, boxes)
        table, used, room = np.empty(count, FACE), NONE, len(graph.shares) + len(gaps)
        while used == NONE:
            shares = np.empty(room := 2 * room, SHARE)
            used = _MEND_SHARES.call(graph, repair, table, shares, np.full(len(gaps), NONE, np.int32))

        moved, near = (
            np.union1d(self._moved, np.flatnonzero(gaps < 0)),
            np.flatnonzero(gaps <= graph.frame[0].sight_range),
        )
        is_away = (points_of(graph.spots[moved], walking) != self._homes.points[moved]).any(axis=1)
        self._moved = moved[is_away].astype(np.int32)
        earlier = self._stale[gaps[self._stale] > graph.frame[0].sight_range]
        self._stale = np.concatenate([near[np.argsort(gaps[near], kind="stable")], earlier]).astype(np.int32)
        return graph._replace(faces=table, shares=shares[:used])

    def _mend_raster(self, boxes: list[Any]) -> Occluders:
        sight = screened(self.data.sight, self._nav._changes)
        opaque, raster = sight.opaque, sight.raster
        for box in boxes if opaque.size else ():
            (left, bottom), (right, top) = ((np.reshape(box, (2, 2)) - raster[:2]) * raster[2]).clip(0, 1e9).astype(int)
            window = opaque[bottom : top + 1, left : right + 1].copy()
            rasterise(sight.mesh, window, raster + np.array([left, bottom, 0]) / raster[2])
            opaque[bottom : top + 1, left : right + 1] = window
        return sight

    def _assemble(self, walking: Mesh, graph: SpotGraph, sight: Occluders) -> None:
        data = self._plain._replace(walking=walking, sight=sight, graph=graph, cheapest=float(walking.weights.min()))
        self.data = with_analysis(data, graph) if self._weighs_ground else data

    def look_again(self, count: int = _EYES_A_TICK) -> bool:
        """Bring a few spots' sight up to date, the nearest to a change first. Returns whether `data` is replaced."""
        eyes, self._stale, before = self._stale[:count], self._stale[count:], self.data
        while len(eyes):
            graph, sight = self.data.graph, self.data.sight
            scratch = new_visibility_scratch(sight.mesh, self._homes)
            done, self._runs_used = _MEND_SIGHT.call(
                graph, sight, scratch, self._homes, self._moved, eyes, self._runs_used
            )
            if len(eyes := eyes[done:]):
                self._pack_runs()
        return self.data is not before

    def _pack_runs(self) -> None:
        """Drop the runs that newer ones have replaced."""
        graph = self.data.graph
        counts = graph.spots["end_run"] - graph.spots["first_run"]
        ends = counts.cumsum()
        self._runs_used = used = int(ends[-1])
        runs = np.zeros(2 * used + 2 * len(counts), RUN)
        runs[:used].view(np.int64)[:] = graph.runs.view(np.int64)[
            np.repeat(graph.spots["end_run"] - ends, counts) + np.arange(used)
        ]
        graph.spots["first_run"], graph.spots["end_run"] = ends - counts, ends
        self.data = self.data._replace(graph=graph._replace(runs=runs))

    def __getstate__(self) -> dict[str, Any]:
        """The mesh's faces depend on the order of the changes so far, so it is saved and not made again."""
        state, graph = {name: value for name, value in vars(self).items() if name != "_plain"}, self.data.graph
        if self.data.walking is self._plain.walking:
            return state | {"data": None, "_dynamic": None}
        return state | {"data": (graph._replace(runs=graph.runs[: self._runs_used]), self.data.sight.opaque)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, links=state["links"].view(NO_LINK_ROWS.dtype))
        self.data = self._plain = plain = plain_map_data(self._nav, self._settings)
        if state["data"] is None:
            self._take_copies()
            if len(self.links):
                self.data = self.data._replace(graph=with_links(self.data.graph, self.links))
            return
        graph, dynamic, blank = retyped(state["data"][0], plain.graph), self._dynamic, DynamicMesh(plain.walking)
        dynamic.mesh, dynamic.cuts = retyped(dynamic.mesh, blank.mesh), retyped(dynamic.cuts, blank.cuts)
        sight = screened(plain.sight, self._nav._changes)._replace(opaque=state["data"][1])
        self._assemble(_in_use(dynamic), graph._replace(runs=lengthened(graph.runs, 2 * len(graph.runs))), sight)


def retyped(tables: Any, like: Any) -> Any:
    """Unpickled tables have dtypes of their own, which make every call slower."""
    return like._make(table.view(model.dtype) for table, model in zip(tables, like, strict=True))


def _in_use(dynamic: DynamicMesh) -> Mesh:
    """Not a snapshot: only the squad holds this mesh, so it may change in place."""
    (edges, vertices, weights, *grid), used = dynamic.mesh, dynamic.cuts.used[0]
    return Mesh(edges[: 3 * used["faces"]], vertices[: used["vertices"]], weights[: used["faces"]], *grid)
