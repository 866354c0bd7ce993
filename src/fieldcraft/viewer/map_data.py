"""Turns a level and its spatial analysis into the flat arrays that the scripts in `web/map/` draw."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from fieldcraft.levels.level import Level
from fieldcraft.navmesh.draping import lifted
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.primitives.tables import Table
from fieldcraft.scenes.scene import Scene
from fieldcraft.scenes.storeys import storeys_at
from fieldcraft.tactics.spatial.rooms import RoomGraph, portal_lines
from fieldcraft.tactics.spatial.spot_graph import SpotGraph
from fieldcraft.viewer.cutaway import bands_of, joined, level_slices

_STEPS_IN_SPACING = 8
_FINEST_WALL, _OVER_FOOT = 1 / 32, 0.2  # metres


class PageFrame:
    """A page's coordinates are metres from the top left corner, with y down: a canvas has only 32-bit floats.

    A scene's points come in its inner frame, with z up.
    """

    def __init__(self, level: Level | Scene) -> None:
        left, bottom, right, top = level.bounds
        self.level = level
        self.origin = np.array([left, bottom if level.y_down else top])
        self.factor = np.array([1.0, 1.0 if level.y_down else -1.0]) / level.scale
        self.size = (right - left) / level.scale, (top - bottom) / level.scale

    def points(self, points: ArrayLike) -> NDArray[np.float32]:
        return np.asarray((np.asarray(points, float).reshape(-1, 2) - self.origin) * self.factor, np.float32)

    def heights(self, z: ArrayLike) -> NDArray[np.float32] | None:
        """In metres; None on a flat level."""
        return np.asarray(np.divide(z, self.level.scale), np.float32) if isinstance(self.level, Scene) else None

    def lines(self, lines: Any) -> dict[str, Any]:
        """An array of Shapely lines or rings: line i is the next `counts[i]` of `points`."""
        lines = np.asarray(lines, object)
        counts = shapely.get_num_coordinates(lines).astype("i4")
        return {"points": self.points(shapely.get_coordinates(lines)), "counts": counts}

    def shape(self, shape: Any) -> dict[str, Any]:
        """The rings of polygons, as `lines`."""
        return self.lines(shapely.get_rings(shapely.get_parts(shapely.get_parts(shape))))

    def mesh(self, mesh: Mesh) -> dict[str, Any]:
        """Each face's corners turn from +x towards +y. They are given as steps from the one before, which are small."""
        corners = mesh.edges["vertex"].reshape(-1, 3)[:, :: 1 if self.level.y_down else -1]
        return {
            "points": self.points(np.column_stack([mesh.vertices["x"], mesh.vertices["y"]])),
            "steps": np.diff(corners.ravel(), prepend=0).astype("i4"),
            "costs": mesh.weights.astype("f4"),
            "heights": self.heights(lifted(mesh)[..., 2].mean(axis=1)) if len(mesh.rasters) else None,
        }

    def ground(self, radius: float | None = None) -> dict[str, Any]:
        """All that `map/ground.js` draws. With a `radius`, a scene's links include the drops that such a body takes."""
        level, links = self.level, self.level.links
        if isinstance(level, Scene):
            links = level._inner_links if radius is None else level._links_for(radius)
        feet = level._door_heights if isinstance(level, Scene) else {}
        return {
            "name": level.name,
            "origin": self.origin.tolist(),
            "factor": self.factor.tolist(),
            "size": self.size,
            "doors": [
                {"name": door.name, "open": door.open, "shape": self.shape(door.shape)}
                | {"z": feet.get(door.name, 0.0) / level.scale + _OVER_FOOT}
                for door in level.doors
            ],
            "links": [{key: getattr(link, key) for key in ("start", "end", "kind", "two_way")} for link in links],
            **(self._storeys(level) if isinstance(level, Scene) else self._floor(level)),
        }

    def _floor(self, level: Level) -> dict[str, Any]:
        return {
            "walkable": self.shape(level.walkable),
            "open": self.shape(level._see_through) if level.pits or level.low_walls else None,
            "terrain": self._terrain(level.terrain),
            "low_walls": [{"height": top / level.scale, "shape": self.shape(shape)} for shape, top in level.low_walls],
        }

    def _terrain(self, terrain: Iterable[tuple[shapely.MultiPolygon, float]]) -> list[dict[str, Any]]:
        return [{"cost": cost, "shape": self.shape(shape)} for shape, cost in terrain]

    def _storeys(self, scene: Scene) -> dict[str, Any]:
        unit = max(_FINEST_WALL, max(self.size) / 20_000)  # so that 16 bits hold a slice's numbers
        first, step, slices = level_slices(scene, unit * scene.scale)
        ends = [np.rint(self.points(segments).reshape(-1, 2, 2) / unit).astype("i2") for segments in slices]
        storeys = {
            "bands": [
                {"z": band.z / scene.scale, "shape": self.shape(band.shape), "terrain": self._terrain(band.terrain)}
                | {name: self.lines(lines) for name, lines in band.rims.items()}
                for band in bands_of(scene)
            ],
            "cuts": [storey.low / scene.scale for storey in scene.storeys[1:]],
            "floors": [storey.height / scene.scale for storey in scene.storeys],
            "walls": {"first": first / scene.scale, "step": step / scene.scale, "unit": unit}
            | {"slices": [np.hstack([own[:, 0], own[:, 1] - own[:, 0]]) for own in ends]},
        }
        plan = shapely.union_all([storey.floor for storey in scene.storeys])
        return {
            "storeys": storeys,
            "up": scene.up,
            "walkable": self.shape(plan),
            "terrain": self._terrain(scene.terrain),
        }


def as_bytes(scores: ArrayLike) -> Any:
    """Scores from 0 to 1, in 64 steps from 0 to 252: as many as the eye tells apart."""
    return (np.rint(np.clip(np.asarray(scores, float), 0, 1) * 63) * 4).astype("u1")


def chokes_within(layout: RoomGraph, reach: shapely.Geometry | None) -> Table:
    """The portals that are choke points, and cross `reach` if there is one."""
    chokes: Table = layout.portals[layout.portals["is_choke"]]
    if reach is None:
        return chokes
    shapely.prepare(reach)
    return np.compress(shapely.intersects(reach, shapely.linestrings(portal_lines(chokes))), chokes)


def overlays(
    frame: PageFrame, graph: SpotGraph, layout: RoomGraph, chokes: Table, fields: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """`fields` are more arrays with a value for each spot."""
    spots, spacing = graph.spots, float(graph.frame[0].spacing) / frame.level.scale
    unit = spacing / _STEPS_IN_SPACING
    places = np.rint(frame.points(np.column_stack([spots["x"], spots["y"]])) / unit).astype("i4")
    scores = ["cover", "exposure", *(name for name in ("crouch", "high_ground") if spots[name].any())]
    return {
        "spots": {"spacing": spacing, "unit": unit, "steps": np.diff(places, axis=0, prepend=0).astype("i4").T}
        | {"heights": frame.heights(spots["z"])},
        "fields": {name: as_bytes(spots[name]) for name in scores} | dict(fields or {}),
        "axis": _axis(frame, layout, spacing * frame.level.scale / 20),
        "chokes": frame.points(portal_lines(chokes)),
        "choke_heights": frame.heights(chokes["z"]),
    }


def _axis(frame: PageFrame, layout: RoomGraph, tolerance: float) -> dict[str, Any]:
    """As lines, each of which keeps to one storey."""
    nodes = np.column_stack([layout.nodes[axis] for axis in "xyz"])
    ends = nodes[np.column_stack([layout.links["a"], layout.links["b"]])]
    storeys = frame.level.storeys if isinstance(frame.level, Scene) else ()
    numbers = storeys_at(storeys, ends[..., 2].mean(axis=1))
    parts = [joined(ends[numbers == k, :, :2], tolerance) for k in range(len(storeys) or 1)]
    heights = [storey.height for storey, lines in zip(storeys, parts, strict=False) for _ in lines]
    return frame.lines([line for lines in parts for line in lines]) | {"heights": frame.heights(heights)}
