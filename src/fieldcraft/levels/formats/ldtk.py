"""Reads the levels of an LDtk project. Coordinates are pixels, and y runs down."""

import dataclasses
from collections import Counter
from typing import Any, TypeAlias

import numpy as np
import shapely
from numpy.typing import NDArray

from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import LevelError, suggest
from fieldcraft.levels import limits
from fieldcraft.levels.data import MapObject
from fieldcraft.levels.level import Level
from fieldcraft.levels.reading.assembly import assemble
from fieldcraft.levels.reading.cells import GridCells
from fieldcraft.levels.reading.common_names import is_plain, kind_named
from fieldcraft.levels.reading.curves import Matrix, affine, moved, rounded_box
from fieldcraft.levels.reading.options import matching
from fieldcraft.levels.reading.parsed_map import MapFeature, ParsedMap, lowered
from fieldcraft.levels.reading.source_file import SourceFile, number, parse_json, whole, within

Node: TypeAlias = dict[str, Any]

_LISTED = 20
_SUPPLIES = ("health", "ammo", "ammunition")  # a match would refuse another game's keys and swords


def read(source: SourceFile) -> Level:
    return read_json(parse_json(source.text()), source)


def read_json(document: Any, source: SourceFile) -> Level:
    if not isinstance(document, dict) or not ("defs" in document or "layerInstances" in document):
        raise LevelError("this is neither an LDtk project nor one of its levels.")
    is_project = "defs" in document
    levels = _chosen(_levels_of(document) if is_project else [_PlacedLevel(document, "", 0, 0)], source)
    reader = _ProjectReader(document["defs"] if is_project else _definitions_beside(source))
    for placed in levels:
        with within(f"level '{placed.name}'"):
            reader.add_level(_content(placed.node, source), *((placed.x, placed.y) if len(levels) > 1 else (0, 0)))
    level = assemble(reader.finished(), source)
    return level._with(name=levels[0].name) if source.part and len(levels) == 1 else level


@dataclasses.dataclass(frozen=True)
class _PlacedLevel:
    node: Node
    world: str
    x: float
    y: float

    @property
    def name(self) -> str:
        return str(self.node["identifier"])

    @property
    def path(self) -> str:
        return f"{self.world}/{self.name}" if self.world else self.name


def _levels_of(project: Node) -> list[_PlacedLevel]:
    """Every level, with its place in its world. A linear world stores none, and has its levels end to end."""
    found = []
    for world in project.get("worlds") or [project]:
        layout, along = world.get("worldLayout"), 0.0
        for node in world["levels"]:
            x, y = (number(node.get(key, 0), key) for key in ("worldX", "worldY"))
            if layout in ("LinearHorizontal", "LinearVertical"):
                x, y = (along, 0) if layout == "LinearHorizontal" else (0, along)
                along += number(node["pxWid" if layout == "LinearHorizontal" else "pxHei"], "a level's size")
            found.append(_PlacedLevel(node, str(world.get("identifier", "")), x, y))
    return found


def _chosen(levels: list[_PlacedLevel], source: SourceFile) -> list[_PlacedLevel]:
    if not levels:
        raise LevelError("the map has no geometry: the project has no level.")
    names = [level.path for level in levels]
    listed = ", ".join(map(repr, names[:_LISTED])) + (f" and {len(names) - _LISTED} more" * (len(names) > _LISTED))
    if not source.part:
        if len(levels) > 1:
            source.warn(
                f"the project has the levels {listed}, and the first is read. Pick another, as in "
                f"{source.path.name}#{names[1]}, or join them all with {source.path.name}#*"
            )
        return levels[:1]
    picked = set(matching(source.part, [*names, *(level.name for level in levels)]))
    chosen = [level for level in levels if level.name in picked or level.path in picked]
    if not chosen:
        raise LevelError(f"there is no level '{source.part}'. {suggest(source.part, names)}")
    places = {(level.world, level.node.get("worldDepth", 0)) for level in chosen}
    if len(places) > 1:
        raise LevelError(
            f"'{source.part}' picks levels of different worlds or depths, which cannot be joined. Pick among {listed}."
        )
    return chosen


def _content(level: Node, source: SourceFile) -> Node:
    """A level with its layers, which a project may keep in a file of their own."""
    if level.get("layerInstances") is None and level.get("externalRelPath"):
        file = source.beside(level["externalRelPath"], "level file")
        with within(str(file.path)):
            return dict(parse_json(file.text()))
    return level


def _definitions_beside(source: SourceFile) -> Node:
    """LDtk saves the levels of NAME.ldtk in the folder NAME, and only the project says what their values are called."""
    folder = source.path.absolute().parent
    for suffix in (".ldtk", ".json"):
        if (path := folder.parent / f"{folder.name}{suffix}").is_file():
            with within(str(path)):
                return dict(parse_json(SourceFile(path).text())["defs"])
    source.warn(f"its project {folder.name}.ldtk is not beside its folder, so the IntGrid values have no names.")
    return {}


class _ProjectReader:
    def __init__(self, definitions: Node) -> None:
        self.parsed = ParsedMap()
        self._layers, self._entities, self._tilesets = (
            {node["uid"]: node for node in definitions.get(key, [])} for key in ("layers", "entities", "tilesets")
        )
        self._pages: list[shapely.Polygon] = []
        self._sizes: Counter[tuple[bool, float]] = Counter()  # of the layers' cells, by whether they are an IntGrid's
        self._cells = 0

    def add_level(self, level: Node, x: float, y: float) -> None:
        width, height = (whole(level[key], key, 1) for key in ("pxWid", "pxHei"))
        self._pages.append(shapely.box(x, y, x + width, y + height))
        layers = level["layerInstances"]
        has_values = any(any(layer.get("intGridCsv") or ()) for layer in layers)
        for layer in reversed(layers):  # the topmost comes first
            name = str(layer["__identifier"])
            with within(place := f"layer '{name}'"):
                size = as_positive(number(layer["__gridSize"], "the grid's size"), "the grid's size")
                dx, dy = (number(layer.get(key, 0), key) for key in ("__pxTotalOffsetX", "__pxTotalOffsetY"))
                frame = affine(size, 0, 0, size, x + dx, y + dy)
                self._sizes[layer["__type"] == "IntGrid", size] += 1
                if layer["__type"] == "IntGrid":
                    self._add_values(layer, MapFeature(shapely.Point(), place, (name,)), frame)
                elif tiles := layer.get("gridTiles") or layer.get("autoLayerTiles"):
                    # Where an IntGrid says what the ground is, tiles only show it.
                    self._add_tiles(layer, tiles, MapFeature(shapely.Point(), place, (name,), is_art=has_values), frame)
                for entity in layer.get("entityInstances") or ():
                    with within(f"entity '{entity['__identifier']}'"):
                        self._add_entity(entity, name, frame)

    def finished(self) -> ParsedMap:
        parsed, page = self.parsed, shapely.union_all(self._pages)
        # A metre is the cell of the IntGrids, or failing those of any layer: the commonest, and then the largest.
        parsed.scale = size = max(self._sizes, key=lambda key: (key[0], self._sizes[key], key[1]), default=(0, 1.0))[1]
        _, _, width, height = page.bounds
        parsed.page = page
        if len(self._pages) == 1 and width % size == height % size == 0 and width * height <= limits.CELLS * size**2:
            grid = np.zeros((round(height / size), round(width / size)), np.uint8)
            parsed.page = GridCells(grid, 0, affine(size, 0, 0, size))
        return parsed

    def _grid_shape(self, layer: Node) -> tuple[int, int]:
        width, height = (whole(layer[key], key) for key in ("__cWid", "__cHei"))
        limits.check_limit(width * height, limits.CELLS, "cells")
        self._cells += width * height
        limits.check_limit(self._cells, limits.TILES, "cells in all layers")
        return height, width

    def _add_values(self, layer: Node, blank: MapFeature, frame: Matrix) -> None:
        height, width = self._grid_shape(layer)
        grid = np.array(layer["intGridCsv"])
        if grid.shape != (width * height,):
            raise LevelError(f"there are {grid.size} values, but {width} × {height} are needed. Is the data cut off?")
        if grid.dtype.kind != "i":
            grid = np.array([whole(value, f"value {i}") for i, value in enumerate(layer["intGridCsv"], 1)], np.int64)
        definition = self._layers.get(layer.get("layerDefUid"), {})
        meanings = {node.get("value", i): node for i, node in enumerate(definition.get("intGridValues", []), 1)}
        groups = {node["uid"]: node.get("identifier") for node in definition.get("intGridValuesGroups", [])}
        grid = grid.reshape(height, width)
        values = np.unique(grid[grid != 0])
        limits.check_limit(len(values), limits.SHAPES, "different values")
        for value in values.tolist():
            meaning = meanings.get(value, {})
            name, group = str(meaning.get("identifier") or ""), groups.get(meaning.get("groupUid"))
            feature = dataclasses.replace(blank, shape=GridCells(grid, value, frame), is_counted=True)
            feature.layers = (str(group), *blank.layers) if group else blank.layers
            feature.classes, feature.colour = (name,) if name else (), str(meaning.get("color", "")).lower() or None
            # A value called "floor" is floor even in the layer "Collisions".
            feature.properties = {"value": value} | (
                {name: True} if kind_named(name) == "floor" and is_plain(name) else {}
            )
            self.parsed.add(feature)

    def _add_tiles(self, layer: Node, tiles: list[Node], blank: MapFeature, frame: Matrix) -> None:
        limits.check_limit(len(tiles), limits.TILES, "tiles")
        tags: dict[int, list[str]] = {}
        for tag in self._tilesets.get(layer.get("__tilesetDefUid"), {}).get("enumTags", []):
            for tile in tag["tileIds"]:
                tags.setdefault(tile, []).append(str(tag["enumValueId"]))
        for grid in self._stacked(layer, tiles, frame[0, 0]):
            for value in np.unique(grid[grid != 0]).tolist():
                shape, classes = GridCells(grid, value, frame), tuple(tags.get(value - 1, ()))
                properties = {"tile": value - 1}
                self.parsed.add(
                    dataclasses.replace(blank, shape=shape, classes=classes, properties=properties, is_counted=True)
                )

    def _stacked(self, layer: Node, tiles: list[Node], size: float) -> list[NDArray[Any]]:
        """Grids of the tiles' numbers plus one: as many as the most tiles that lie in one cell."""
        x, y, numbers = np.array([(*tile["px"], tile["t"]) for tile in tiles], np.int64).T
        columns, rows = (np.floor(at / size + 0.5).astype(np.int64) for at in (x, y))
        grids = [np.zeros(shape := self._grid_shape(layer), np.int64)]
        inside = (columns >= 0) & (rows >= 0) & (columns < shape[1]) & (rows < shape[0]) & (numbers >= 0)
        cells, numbers = (rows * shape[1] + columns)[inside], numbers[inside]
        while True:
            limits.check_limit(len(grids), limits.NESTING, "tiles or more in one cell")
            grids[-1].flat[cells] = numbers + 1
            covered = grids[-1].flat[cells] != numbers + 1
            if not covered.any():
                return grids
            cells, numbers = cells[covered], numbers[covered]
            grids.append(np.zeros(self._grid_shape(layer), np.int64))

    def _add_entity(self, entity: Node, layer: str, frame: Matrix) -> None:
        width, height = (number(entity.get(key, 0), key) for key in ("width", "height"))
        x, y, across, down = (number(value, "px or __pivot") for value in (*entity["px"], *entity["__pivot"]))
        radius = np.inf if self._entities.get(entity.get("defUid"), {}).get("renderMode") == "Ellipse" else 0
        outline = rounded_box(x - across * width, y - down * height, width, height, radius, radius) + frame[:2, 2]
        shape = shapely.Polygon(outline) if width > 0 and height > 0 else shapely.Point(outline[0])
        kind, tags = str(entity["__identifier"]), tuple(map(str, entity.get("__tags", ())))
        fields = {
            str(field["__identifier"]): _field(field["__value"], frame) for field in entity.get("fieldInstances", ())
        }
        labels = lowered(fields)
        name = labels["name"] if isinstance(labels.get("name"), str) else ""
        if kind_named(kind) == "item" and str(labels.get("type")).lower() in _SUPPLIES:
            labels.setdefault("item", labels["type"].lower())
        place = f"layer '{layer}', entity '{kind}' at ({x:g}, {y:g})"
        self.parsed.add(MapFeature(shape, place, (layer,), (kind, *tags), name, labels, has_type=True, is_counted=True))
        own_id = str(entity["iid"]) if "iid" in entity else None
        self.parsed.objects.append(MapObject(name, shape, kind, layer, fields, own_id))


def _field(value: Any, frame: Matrix) -> Any:
    """A point becomes the middle of its cell in the level, and a reference the `id` of the entity that it names."""
    values = [
        one["entityIid"]
        if isinstance(one, dict) and "entityIid" in one
        else moved(np.array([[one["cx"], one["cy"]]], float) + 0.5, frame)[0].tolist()
        if isinstance(one, dict) and "cx" in one
        else one
        for one in (value if isinstance(value, list) else [value])
    ]
    return values if isinstance(value, list) else values[0]
