"""Reads Tiled's tilesets, which say what each tile is called, how large it is and where it collides."""

from dataclasses import dataclass, field
from typing import Any

from shapely.geometry.base import BaseGeometry

from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import LevelError
from fieldcraft.levels.formats.tiled.documents import Node, class_of, instance_of, properties_of, read_document
from fieldcraft.levels.formats.tiled.objects import TiledView, shape_of
from fieldcraft.levels.reading.curves import Matrix, affine, rotation, transformed
from fieldcraft.levels.reading.parsed_map import lowered
from fieldcraft.levels.reading.source_file import SourceFile, number, whole, within

_MIRRORED, _UPSIDE_DOWN, _TRANSPOSED = 1 << 31, 1 << 30, 1 << 29
_TURNED_60, _TURNED_120 = 1 << 29, 1 << 28  # in a hexagonal map
_NUMBER = (1 << 28) - 1


@dataclass
class Tile:
    size: tuple[float, float]
    names: tuple[str, ...] = ()
    properties: dict[str, Any] = field(default_factory=dict)
    shapes: list[tuple[BaseGeometry, Node]] = field(default_factory=list)  # in the pixels of its image


class Tileset:
    def __init__(self, node: Node, source: SourceFile) -> None:
        self._source = source
        self._templates: dict[str, Node] = {}
        self.name = str(node.get("name", ""))
        self.size = _size(node, "tilewidth", "tileheight")
        offset = node.get("tileoffset") or {}
        self.offset = number(offset.get("x", 0), "tileoffset"), number(offset.get("y", 0), "tileoffset")
        self.alignment = str(node.get("objectalignment", "unspecified"))
        self.fits_grid = node.get("tilerendersize") == "grid"
        self.keeps_aspect = node.get("fillmode") == "preserve-aspect-fit"
        self._grid = node.get("grid") or {}
        listed = node.get("tiles") or []
        if isinstance(listed, dict) or "tileproperties" in node:  # before Tiled 1.2
            shapes, properties = dict(listed), node.get("tileproperties", {})
            listed = [shapes.get(i, {}) | {"id": i, "properties": properties.get(i)} for i in {*shapes, *properties}]
        self._tiles = {whole(tile["id"], "a tile's id"): self._tile(tile) for tile in listed}

    def __getitem__(self, index: int) -> Tile:
        return self._tiles.get(index) or Tile(self.size)

    def _tile(self, node: Node) -> Tile:
        sides = next((keys for keys in (("width", "height"), ("imagewidth", "imageheight")) if node.get(keys[0])), None)
        tile = Tile(_size(node, *sides) if sides else self.size, tuple(filter(None, [class_of(node)])))
        tile.properties = properties_of(node)
        view, to_image = TiledView.of(False, 1, 1), affine()
        if self._grid.get("orientation") == "isometric":
            width, height = _size(self._grid, "width", "height")
            view = TiledView.of(True, width, height)
            to_image = affine(x=width / 2, y=tile.size[1] - height) @ view.to_screen
        for obj in (node.get("objectgroup") or {}).get("objects", []):
            if reference := obj.get("template"):
                if reference not in self._templates:
                    self._templates[reference] = read_template(reference, self._source)[0]["object"]
                obj = instance_of(self._templates[reference], obj)
            if "text" not in obj and (shape := shape_of(obj, view)).length:
                tile.shapes.append((transformed(shape, to_image), obj))
        return tile

    def fitted(self, gid: int, width: float, height: float, tile: Tile, *, hexagonal: bool = False) -> Matrix:
        """From a tile's pixels to a box of this size, with the flips in `gid` applied."""
        across, down = width / tile.size[0], height / tile.size[1]
        if self.keeps_aspect:
            across = down = min(across, down)
        matrix = affine(across, 0, 0, down) @ affine(x=-tile.size[0] / 2, y=-tile.size[1] / 2)
        middle = width / 2, height / 2
        if gid & _TRANSPOSED and not hexagonal:  # the image turns, and keeps its bottom left corner
            matrix, middle = affine(0, 1, 1, 0) @ matrix, (height / 2, height - width / 2)
        flips = affine(-1 if gid & _MIRRORED else 1, 0, 0, -1 if gid & _UPSIDE_DOWN else 1, *middle)
        if hexagonal:
            flips = rotation(60 * bool(gid & _TURNED_60) + 120 * bool(gid & _TURNED_120), *middle) @ flips
        return affine(x=self.offset[0] * across, y=self.offset[1] * down) @ flips @ matrix


class Tilesets:
    """The tilesets of a map or a template, by the numbers that it gives their tiles."""

    def __init__(self, nodes: list[Node], source: SourceFile, loaded: dict[Any, Tileset]) -> None:
        self._source = source
        self._sets = []
        for node in nodes:
            reference = node.get("source")
            if reference is None:
                with within(f"tileset '{node.get('name', '')}'"):
                    tileset = Tileset(node, source)
            elif reference.startswith((":/", "qrc:")):  # built into Tiled
                tileset = Tileset({"tilewidth": 32, "tileheight": 32}, source)
            else:
                file = source.beside(reference, "tileset")
                if file.path.resolve() not in loaded:
                    with within(f"tileset {file.path}"):
                        loaded[file.path.resolve()] = Tileset(read_document(file), file)
                tileset = loaded[file.path.resolve()]
            self._sets.append((whole(node["firstgid"], "firstgid"), tileset))
        self._sets.sort(key=lambda pair: -pair[0])

    def find(self, gid: int, default_size: tuple[float, float]) -> tuple[Tileset, Tile, dict[str, Any]]:
        """A tile's set, the tile, and its properties in lower case, among them `tile`, its number in the map."""
        first, tileset = next((pair for pair in self._sets if pair[0] <= gid & _NUMBER), (0, None))
        tileset = tileset or Tileset({"tilewidth": default_size[0], "tileheight": default_size[1]}, self._source)
        tile = tileset[(gid & _NUMBER) - first]
        return tileset, tile, {"tile": gid & _NUMBER, "tileset": tileset.name} | lowered(tile.properties)


def read_template(reference: str, source: SourceFile) -> tuple[Node, SourceFile]:
    file = source.beside(reference, "template")
    with within(f"template {file.path}"):
        document = read_document(file)
        return document | {"object": dict(document["object"])}, file


def _size(node: Node, *keys: str) -> tuple[float, float]:
    if keys[0] not in node:
        raise LevelError(f"'{keys[0]}' is missing, so this is no tileset. Save it again from Tiled.")
    width, height = (as_positive(number(node[key], key) or 1, key) for key in keys)
    return width, height
