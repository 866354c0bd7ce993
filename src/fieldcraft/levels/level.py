"""`Level` checks and holds the polygons and markers of a map, in the user's own coordinates."""

import copy
import hashlib
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from shapely import MultiPolygon
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.checks import as_point, as_positive
from fieldcraft.core.errors import ArgumentError, LevelError, suggest
from fieldcraft.core.files import PathLike, write_atomically
from fieldcraft.levels.data import Door, Link, MapObject
from fieldcraft.levels.geojson_writer import to_text
from fieldcraft.levels.grid import grid_shapes
from fieldcraft.levels.low_walls import checked_low_walls, extruded
from fieldcraft.levels.picture import NOTEBOOK_SIZE, draw_level
from fieldcraft.levels.shapes import Shapes, check_coordinates, is_rounded, merged, precision_for, united, without

TEAMS = ("red", "blue")
_UNNAMED = ("level", "grid")


class Level:
    """The ground that bots move on. A level does not change once it is made.

    Shapes are lists of points or Shapely polygons; ones that overlap, touch or cross themselves are repaired.

    Args:
        floor: where bots may be.
        walls: stop bots and sight.
        pits: stop bots only.
        low_walls: (shape, height) pairs. They stop bots, and sight below their height, which is in the level's units.
            A shape alone is 1.1 m high: a standing bot sees over it, and a crouched one is hidden.
        terrain: (shape, cost) pairs. Cost is time for a unit of distance, 1 on plain ground. Later ones lie on top.
        doors: `Door`s, each with its own name.
        links: `Link`s, such as jumps and teleporters.
        bases: a point for "red" and for "blue".
        spawns: a list of points for "red" and for "blue".
        flag: where the flag starts.
        items: (kind, point) pairs.
        zones: the middle of each zone that teams fight for in the mode "hill".
        objects: `MapObject`s. A file's own objects are here, whether or not they are also walls or markers.
        name: for reports and replays.
        scale: the level's units in a metre.
        y_down: whether y runs down the picture.

    Each of these is an attribute too, with its shapes as Shapely geometry.

    Attributes:
        walkable: the floor without the walls, low walls and pits, with every door open.
        bounds: the least x and y of the floor, and then the greatest.
    """

    def __init__(
        self,
        floor: Shapes,
        walls: Shapes = (),
        *,
        pits: Shapes = (),
        terrain: Iterable[tuple[Shapes, float]] = (),
        doors: Iterable[Door] = (),
        bases: Mapping[str, Sequence[float]] | None = None,
        spawns: Mapping[str, Iterable[Sequence[float]]] | None = None,
        flag: Sequence[float] | None = None,
        items: Iterable[tuple[str, Sequence[float]]] = (),
        zones: Iterable[Sequence[float]] = (),
        objects: Iterable[MapObject] = (),
        name: str = "level",
        scale: float = 1.0,
        y_down: bool = False,
        low_walls: Iterable[tuple[Shapes, float | None] | Shapes] = (),
        links: Iterable[Link] = (),
    ) -> None:
        self.name = name
        self.scale = as_positive(scale, "scale")
        self.y_down = bool(y_down)
        self._cell_size: float | None = None  # set if the level came from a grid with a cell corner at (0, 0)
        self._explanation: tuple[str, ...] = ()
        self.floor = merged(floor, "floor")
        self.walls = merged(walls, "walls")
        self.pits = merged(pits, "pits")
        given = [low_walls] if isinstance(low_walls, BaseGeometry) else listed(low_walls, "low_walls")
        self.low_walls = checked_low_walls(given, self.scale)
        self.terrain = tuple(
            (merged(shape, f"terrain[{i}]"), as_positive(cost, f"the cost of terrain[{i}]"))
            for i, (shape, cost) in enumerate(pairs_of(terrain, "terrain", "(shape, cost)"))
        )
        self.doors = checked_doors(doors)
        self.links = tuple(checked_link(link, f"links[{i}]") for i, link in enumerate(listed(links, "links")))
        self.bases = {team: as_point(point, f"{team}'s base") for team, point in by_team(bases, "bases")}
        self.spawns = {
            team: tuple(as_point(point, f"a spawn of {team}") for point in listed(points, f"{team}'s spawns"))
            for team, points in by_team(spawns, "spawns")
        }
        self.flag = None if flag is None else as_point(flag, "the flag")
        self.items = tuple(
            (str(item), as_point(point, f"the item '{item}'"))
            for item, point in pairs_of(items, "items", "(kind, point)")
        )
        self.zones = tuple(as_point(point, "a zone") for point in listed(zones, "zones"))
        self.objects = _objects(objects)

        if self.floor.is_empty:
            raise LevelError(f"{name}: the floor has no area.")
        self.bounds: tuple[float, float, float, float] = self.floor.bounds
        self._precision = precision_for(self.bounds)
        blocked = self.walls if self._seen_over.is_empty else shapely.union(self.walls, self._seen_over)
        exact = blocked.is_empty and is_rounded(self.floor, self._precision)
        self.walkable: MultiPolygon = self.floor if exact else without(self.floor, blocked, self._precision)
        if self.walkable.is_empty:
            raise LevelError(f"{name}: walls and pits cover the whole floor.")

    @classmethod
    def from_grid(cls, walkable: ArrayLike, cell_size: float = 1.0, costs: ArrayLike | None = None) -> "Level":
        """A level from arrays indexed [y, x]. Cell (x, y) starts at (x, y) × `cell_size`, and y runs down.

        Args:
            walkable: true, or not zero, where bots may walk. Every other cell is a wall.
            cell_size: the side of a cell, in the level's units.
            costs: each cell's time for a unit of distance, 1 on plain ground. An infinite cost makes a wall.
        """
        cell_size = as_positive(cell_size, "cell_size")
        floor, terrain = grid_shapes(walkable, cell_size, costs)
        return cls(floor, terrain=terrain, name="grid", y_down=True)._with(_cell_size=cell_size)

    @property
    def area(self) -> float:
        """The walkable area, with every door open, in square units of the level."""
        return self.walkable.area

    def find(self, name: str) -> tuple[MapObject, ...]:
        """The objects that have this name or this class, in any letter case and in the file's order."""
        wanted = str(name).casefold()
        return tuple(one for one in self.objects if wanted in (one.name.casefold(), one.type.casefold()))

    def explain(self) -> str:
        """What each part of the level's file was taken as, and why, with a line for each."""
        return "\n".join(self._explanation) or "The level was not read from a file, so nothing in it was guessed."

    def save(self, path: PathLike) -> None:
        """Write a level file (.geojson or .json), which every command reads, or a picture (.png or .svg).

        A level that was given no name takes the file's.
        """
        suffix = Path(path).suffix.lower()
        if suffix in (".geojson", ".json"):
            write_atomically(path, to_text(self._with(name=Path(path).stem) if self.name in _UNNAMED else self))
        elif suffix in (".png", ".svg"):
            draw_level(self).save(path)
        else:
            raise ArgumentError(f"{path}: the name must end in one of .geojson .json .png .svg.")

    @cached_property
    def _seen_over(self) -> MultiPolygon:
        """What stops bots but not sight in plan: the pits and the low walls."""
        return united([self.pits, *(shape for shape, _ in self.low_walls)]) if self.low_walls else self.pits

    @cached_property
    def _occluders(self) -> NDArray[np.float64]:
        """The low walls as (n, 3, 3) triangles, which stand on the ground at height 0."""
        return np.concatenate([np.zeros((0, 3, 3)), *(extruded(shape, 0.0, top) for shape, top in self.low_walls)])

    @cached_property
    def _see_through(self) -> MultiPolygon:
        """Where sight passes: the walkable ground, the pits and the low walls."""
        return self.walkable if self._seen_over.is_empty else without(self.floor, self.walls, self._precision)

    @cached_property
    def _digest(self) -> str:
        """A hash of all that bears on play, the same in every process. The name and `y_down` are left out."""
        facts = (
            [cost for _, cost in self.terrain],
            [(door.name, door.open) for door in self.doors],
            (sorted(self.bases.items()), sorted(self.spawns.items()), self.flag, self.items),
            (self.scale, self._cell_size),
        )
        digest = hashlib.sha256(ascii(facts).encode())
        if self.zones or self.objects:  # a level without them keeps the digest under which results are stored
            digest.update(ascii((self.zones, [(one.name, one.type, one.points) for one in self.objects])).encode())
        if self.links or self.low_walls:
            digest.update(ascii((self.links, [height for _, height in self.low_walls])).encode())
        shapes: list[Any] = [self.floor, self.walls, self.pits, *(shape for shape, _ in self.terrain + self.low_walls)]
        for shape in shapes + [door.shape for door in self.doors]:
            digest.update(shapely.to_wkb(cast(MultiPolygon, shape), byte_order=1, output_dimension=2))
        return digest.hexdigest()[:32]

    def _with(self, **changes: object) -> "Level":
        """A copy with other markers, another name or another scale. The values are not checked."""
        other = copy.copy(self)
        vars(other).pop("_digest", None)
        vars(other).update(changes)
        return other

    def _repr_svg_(self) -> str:
        return draw_level(self, size=NOTEBOOK_SIZE).svg()

    def __repr__(self) -> str:
        left, bottom, right, top = self.bounds
        return f"<Level {self.name!r}: {right - left:g} × {top - bottom:g}, area {self.area:g}>"


def listed(values: Any, name: str) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise LevelError(f"{name} must be a list, not {reprlib.repr(values)}.")
    return list(values)


def pairs_of(values: Any, name: str, form: str) -> list[Any]:
    pairs = listed(values, name)
    for i, pair in enumerate(pairs):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise LevelError(f"{name}[{i}] must be a pair {form}, not {reprlib.repr(pair)}.")
    return pairs


def by_team(values: Any, name: str) -> list[tuple[str, Any]]:
    if values is None:
        return []
    if not isinstance(values, Mapping):
        raise LevelError(f"{name} must be a dict with the keys 'red' and 'blue', not {reprlib.repr(values)}.")
    for team in values:
        if team not in TEAMS:
            raise LevelError(f"There is no team '{team}'. {suggest(str(team), TEAMS)}")
    return [(team, values[team]) for team in TEAMS if team in values]


def check_door_name(door: Door, index: int) -> None:
    if not isinstance(door, Door) or not isinstance(door.name, str) or not door.name:
        raise LevelError(f"doors[{index}] must be a Door(name, shape) with a name, not {reprlib.repr(door)}.")


def checked_doors(doors: Iterable[Door]) -> tuple[Door, ...]:
    found: dict[str, Door] = {}
    for i, door in enumerate(listed(doors, "doors")):
        check_door_name(door, i)
        if door.name in found:
            raise LevelError(f"Two doors are named '{door.name}'. Rename one, or give one door both shapes.")
        shape = merged(door.shape, f"door '{door.name}'")
        if shape.is_empty:
            raise LevelError(f"The door '{door.name}' has no area. Give it a thickness.")
        found[door.name] = Door(door.name, shape, bool(door.open))
    return tuple(found.values())


def checked_link(link: Link, name: str, as_end: Callable[[Any, str], tuple[float, ...]] = as_point) -> Link:
    if not isinstance(link, Link) or not isinstance(link.kind, str) or not isinstance(link.name, str):
        raise LevelError(f"{name} must be a Link(start, end) whose kind and name are texts, not {reprlib.repr(link)}.")
    if not link.kind.strip():
        raise LevelError(f"{name} has an empty kind. Give it a word, such as 'jump'.")
    start, end = as_end(link.start, f"the start of {name}"), as_end(link.end, f"the end of {name}")
    cost = None if link.cost is None else as_positive(link.cost, f"the cost of {name}", or_zero=True)
    return Link(start, end, cost, bool(link.two_way), link.kind, link.name)


def _objects(objects: Iterable[MapObject]) -> tuple[MapObject, ...]:
    found = tuple(listed(objects, "objects"))
    for i, one in enumerate(found):
        if not (
            isinstance(one, MapObject)
            and isinstance(one.shape, BaseGeometry)
            and isinstance(one.properties, dict | Mapping)
            and isinstance(one.id, int | str | None)
            and isinstance(one.name, str)
            and isinstance(one.type, str)
            and isinstance(one.layer, str)
        ):
            raise LevelError(f"objects[{i}] must be a MapObject(name, Shapely geometry), not {reprlib.repr(one)}.")
    if not (shapes := [one.shape for one in found]):
        return ()
    for i in shapely.is_empty(shapes).nonzero()[0][:1]:
        raise LevelError(f"objects[{i}] has an empty shape. Give it a point at least.")
    check_coordinates(shapely.get_coordinates(shapes), "objects")
    return found
