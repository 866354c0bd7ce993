"""`Scene` is a level with storeys: its ground, the geometry that stops sight, and its markers."""

import copy
import dataclasses
import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely import MultiPolygon

from fieldcraft.core.checks import as_place
from fieldcraft.core.files import PathLike
from fieldcraft.levels.data import Door, Link, MapObject
from fieldcraft.levels.picture import NOTEBOOK_SIZE
from fieldcraft.levels.shapes import united
from fieldcraft.navmesh.bvh import Bvh
from fieldcraft.navmesh.export import triangles_of
from fieldcraft.navmesh.finished.build import FinishedGround
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.frames import inward, outward
from fieldcraft.scenes.ground import SceneGround
from fieldcraft.scenes.picture import draw_scene
from fieldcraft.scenes.storeys import Storey, find_storeys, storeys_at

_DERIVED = ("_digest", "_inner_links", "_surface", "storeys", "terrain")


class Scene:
    """A level in three dimensions, which `load_scene` makes. It goes wherever a `Level` does, and does not change.

    Points have three coordinates, in the file's own frame and units. Shapes and bounds are in plan, as seen from
    above: (x, y) where z is up, and (x, -z) where y is.

    Attributes:
        name, scale, bases, spawns, flag, items, zones, links, doors, objects: as a `Level` has them.
        up, height, climb, slope, cell, max_drop: as `load_scene` took them.
        bounds: the least coordinates of the ground in plan, and then the greatest.
        is_navmesh: whether it is a finished navigation mesh, which a radius does not shrink.
    """

    name: str
    scale: float
    up: str
    bases: dict[str, Point3]
    spawns: dict[str, tuple[Point3, ...]]
    flag: Point3 | None
    items: tuple[tuple[str, Point3], ...]
    zones: tuple[Point3, ...]
    links: tuple[Link, ...]
    doors: tuple[Door, ...]
    objects: tuple[MapObject, ...]
    _door_heights: dict[str, float]  # of each door's foot
    _explanation: tuple[str, ...] = ()
    y_down = False
    _cell_size: float | None = None

    def __init__(self, ground: SceneGround, **attributes: Any) -> None:
        self._ground = ground
        self.height, self.climb, self.slope, self.cell, self.max_drop, _ = ground.settings
        self.bounds, self._precision = ground.bounds, ground.precision
        self.is_navmesh = isinstance(ground.source, FinishedGround)
        vars(self).update(attributes)

    @property
    def area(self) -> float:
        """The walkable area of all storeys as seen from above, with every door open, in square units of the scene."""
        return float(self._ground.walkable(0.0, self._inner_links).triangles.areas().sum())

    @cached_property
    def terrain(self) -> tuple[tuple[MultiPolygon, float], ...]:
        """A (shape, cost) pair for each cost other than 1. The shape is that ground in plan, on all storeys."""
        if not self._ground.slope_cost and (self._ground.source.costs == 1.0).all():
            return ()
        mesh = self._walking(0.0)
        faces = np.asarray(shapely.polygons(triangles_of(mesh)))
        costs = np.unique(mesh.weights[mesh.weights != 1.0]).tolist()
        return tuple((united(faces[mesh.weights == cost]), cost) for cost in costs)

    @cached_property
    def storeys(self) -> tuple[Storey, ...]:
        """The ground in bands of height, from the lowest. There are as few as keep it from lying over itself."""
        return find_storeys(self._surface[0], self.height)

    def storey_at(self, point: Sequence[float]) -> Storey:
        """The storey whose band of heights holds a point."""
        return self.storeys[int(storeys_at(self.storeys, self._inward(as_place(point, "point"))[2]))]

    def find(self, name: str) -> tuple[MapObject, ...]:
        """The objects that have this name or this class, in any letter case. Their points have three coordinates."""
        wanted = str(name).casefold()
        return tuple(one for one in self.objects if wanted in (one.name.casefold(), one.type.casefold()))

    def explain(self) -> str:
        """How the scene was read and built, and why, with a line for each choice."""
        return "\n".join(self._explanation)

    def save(self, path: PathLike, radius: float | None = None, *, storey: int | None = None) -> None:
        """Write the built scene (.scene), its navmesh (.obj, .gltf or .glb), or a picture of each storey (.png, .svg).

        Args:
            radius: how far the navmesh keeps from walls. A picture then shows it. A .scene serves every radius.
            storey: the number of the only storey to draw.
        """
        from fieldcraft.scenes.export import write_scene

        write_scene(self._with(name=Path(path).stem) if self.name == "scene" else self, path, radius, storey)

    def _inward(self, points: ArrayLike) -> Floats:
        return inward(points, self.up)

    def _outward(self, points: ArrayLike) -> Floats:
        return outward(points, self.up)

    def _walking(self, radius: float, spacing: float | None = None) -> Mesh:
        """The navmesh, with every door open. It may have no faces. It is shared, so nothing may write to it."""
        return self._ground.mesh(radius, spacing, self._inner_links)

    def _links_for(self, radius: float) -> tuple[Link, ...]:
        """In the inner frame: `links`, in their order, and then the drops that a body of this radius can take."""
        return self._inner_links + self._ground.walkable(radius, self._inner_links).drops

    @cached_property
    def _inner_links(self) -> tuple[Link, ...]:
        return inner_links(self.links, self.up)

    @cached_property
    def _surface(self) -> tuple[Floats, Floats]:
        """In the inner frame: triangles that lie on all the ground, indexed [face, corner, axis], and their costs."""
        return self._ground.detail(0.0, self._inner_links)

    @property
    def _occluders(self) -> Floats:
        return self._ground.occluders

    @property
    def _bvh(self) -> Bvh:
        return self._ground.bvh

    @cached_property
    def _digest(self) -> str:
        """A hash of all that bears on play, the same in every process."""
        facts = (
            (self._ground.digest, self.up, self.scale, self.links),
            [(door.name, door.open, self._door_heights[door.name], shapely.to_wkt(door.shape)) for door in self.doors],  # type: ignore[arg-type]
            (sorted(self.bases.items()), sorted(self.spawns.items()), self.flag, self.items, self.zones),
            [(one.name, one.type, one.points) for one in self.objects],
        )
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]

    def _with(self, **changes: object) -> "Scene":
        """A copy with other markers or links, another name or another scale. The values are not checked."""
        other = copy.copy(self)
        vars(other).update(changes)
        return other

    def __getstate__(self) -> dict[str, Any]:
        """Pickles and copies leave out what can be made again."""
        return {name: value for name, value in vars(self).items() if name not in _DERIVED}

    def _repr_svg_(self) -> str:
        return draw_scene(self, size=NOTEBOOK_SIZE).picture.svg()

    def __repr__(self) -> str:
        left, bottom, right, top = self.bounds
        return f"<Scene {self.name!r}: {right - left:g} × {top - bottom:g}, {self.up} up>"


def inner_links(links: tuple[Link, ...], up: str) -> tuple[Link, ...]:
    ends = inward([(link.start, link.end) for link in links], up).tolist()
    return tuple(
        dataclasses.replace(link, start=tuple(a), end=tuple(b)) for link, (a, b) in zip(links, ends, strict=True)
    )
