"""A level: polygons and markers in the user's own coordinates."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import shapely
from shapely import MultiPolygon

from fieldcraft.core.checks import as_point, as_positive
from fieldcraft.core.errors import LevelError, suggest
from fieldcraft.levels.shapes import Shape, Shapes, merged, precision_for, without

TEAMS = ("red", "blue")


@dataclass(frozen=True)
class Door:
    """A shape that stops bots and sight while it is shut."""

    name: str
    shape: Shape
    open: bool = True


class Level:
    """The ground that bots move on. A level does not change once it is made.

    Shapes are lists of points or Shapely polygons; ones that overlap, touch or cross themselves are repaired.

    Args:
        floor: where bots may be.
        walls: stop bots and sight.
        pits: stop bots only.
        terrain: (shape, cost) pairs. Cost is time for a unit of distance, 1 on plain ground. Later ones lie on top.
        doors: `Door`s, each with its own name.
        bases: a point for "red" and for "blue".
        spawns: a list of points for "red" and for "blue".
        flag: where the flag starts.
        items: (item, point) pairs.
        scale: the level's units in a metre.
        y_down: whether y runs down the picture.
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
        name: str = "level",
        scale: float = 1.0,
        y_down: bool = False,
    ) -> None:
        self.name = name
        self.scale = as_positive(scale, "scale")
        self.y_down = y_down
        self.floor = merged(floor, "floor")
        self.walls = merged(walls, "walls")
        self.pits = merged(pits, "pits")
        self.terrain = tuple(
            (merged(shape, f"terrain[{i}]"), as_positive(cost, f"the cost of terrain[{i}]"))
            for i, (shape, cost) in enumerate(terrain)
        )
        self.doors = tuple(Door(door.name, merged(door.shape, f"door '{door.name}'"), door.open) for door in doors)
        self.bases = {_team(team): as_point(point, f"{team}'s base") for team, point in (bases or {}).items()}
        self.spawns = {
            _team(team): tuple(as_point(point, f"a spawn of {team}") for point in points)
            for team, points in (spawns or {}).items()
        }
        self.flag = None if flag is None else as_point(flag, "the flag")
        self.items = tuple((item, as_point(point, f"the item '{item}'")) for item, point in items)

        if self.floor.is_empty:
            raise LevelError(f"{name}: the floor has no area.")
        self.bounds: tuple[float, float, float, float] = self.floor.bounds
        self._precision = precision_for(self.bounds)
        blocked = self.walls if self.pits.is_empty else shapely.union(self.walls, self.pits)
        self.walkable: MultiPolygon = without(self.floor, blocked, self._precision)
        if self.walkable.is_empty:
            raise LevelError(f"{name}: walls and pits cover the whole floor.")

    @property
    def area(self) -> float:
        """The walkable area, with every door open."""
        return self.walkable.area

    @cached_property
    def _see_through(self) -> MultiPolygon:
        """Where sight passes: the walkable ground and the pits."""
        return self.walkable if self.pits.is_empty else without(self.floor, self.walls, self._precision)

    def __repr__(self) -> str:
        left, bottom, right, top = self.bounds
        return f"<Level {self.name!r}: {right - left:g} × {top - bottom:g}, area {self.area:g}>"


def _team(name: str) -> str:
    if name not in TEAMS:
        raise LevelError(f"There is no team '{name}'. {suggest(str(name), TEAMS)}")
    return name
