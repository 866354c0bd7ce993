"""Turns the tile layers and object layers of a Tiled map into features."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from fieldcraft.core.errors import LevelError
from fieldcraft.levels import limits
from fieldcraft.levels.data import MapObject
from fieldcraft.levels.formats.tiled.documents import (
    Node,
    class_of,
    decode_tiles,
    instance_of,
    properties_of,
    read_document,
)
from fieldcraft.levels.formats.tiled.layouts import layout_of
from fieldcraft.levels.formats.tiled.objects import TiledView, shape_of, size_of
from fieldcraft.levels.formats.tiled.tilesets import Tile, Tileset, Tilesets, read_template
from fieldcraft.levels.level import Level
from fieldcraft.levels.reading.assembly import assemble
from fieldcraft.levels.reading.cells import GridCells
from fieldcraft.levels.reading.curves import Matrix, affine, moved, transformed
from fieldcraft.levels.reading.parsed_map import MapFeature, ParsedMap, lowered
from fieldcraft.levels.reading.source_file import SourceFile, number, too_deep, whole, within

_FARTHEST_TILE = 2**31


class _TiledLayer(NamedTuple):
    """A layer, with what it takes from the groups round it."""

    node: Node
    place: str
    names: tuple[str, ...]  # its own, its class, and then those of its groups
    path: str
    properties: dict[str, Any]
    offset: Matrix


def read(source: SourceFile) -> Level:
    return read_json(read_document(source), source)


def read_json(document: Node, source: SourceFile) -> Level:
    if document.get("type", "map") != "map":
        raise LevelError(f"this is a '{document['type']}', not a map. Give the Tiled map that uses it.")
    if document.get("orientation") == "hexagonal" and source.options.smooth:
        source.warn("hexagons have no stair-steps, so --smooth changes nothing.")
    return assemble(_MapReader(document, source).parsed, source)


class _MapReader:
    def __init__(self, document: Node, source: SourceFile) -> None:
        self.source = source
        self.isometric = document.get("orientation") == "isometric"
        self.tile = whole(document["tilewidth"], "tilewidth", 1), whole(document["tileheight"], "tileheight", 1)
        self.view = TiledView.of(self.isometric, *self.tile)
        self.layout = layout_of(document, *self.tile)
        self.parsed = ParsedMap(scale=self.layout.scale)
        self._loaded: dict[Any, Tileset] = {}
        self._templates: dict[str, tuple[Node, Tilesets]] = {}
        self.tilesets = Tilesets(document.get("tilesets", []), source, self._loaded)

        layers = list(self._flattened(document, _TiledLayer(document, "", (), "", {}, affine())))
        chunks = self._chunks(layers)
        left, top, right, bottom = self._extent(document, [chunk for some in chunks for chunk in some])
        limits.check_limit((right - left) * (bottom - top), limits.CELLS, "tiles in the map's rectangle")
        limits.check_limit(
            (right - left) * (bottom - top) * sum(map(bool, chunks)), limits.TILES, "tiles in all layers"
        )
        for layer, some in zip(layers, chunks, strict=True):
            if some:
                grid = np.zeros((bottom - top, right - left), np.uint32)
                for x, y, tiles in some:
                    grid[y - top : y - top + tiles.shape[0], x - left : x - left + tiles.shape[1]] = tiles
                with within(layer.place):
                    self._add_tiles(layer, grid, left, top)
            for obj in layer.node.get("objects", []):
                place = f"{obj.get('place') or layer.place}, object {obj.get('id', '')}".strip()
                with within(place):
                    self._add_object(layer, obj, place)

        self.parsed.page = self.layout.cells(np.ones((bottom - top, right - left), np.uint8), left, top)
        if _is_infinite(document) and (
            drawn := [p.shape for p in self.parsed.features if not isinstance(p.shape, GridCells)]
        ):
            frame = self.layout.bounding_box(left, top, right, bottom)
            if not frame.covers(everything := shapely.envelope(shapely.GeometryCollection([frame, *drawn]))):
                self.parsed.page = everything

    def _flattened(self, group: Node, outer: _TiledLayer, depth: int = 0) -> Iterator[_TiledLayer]:
        if depth > limits.NESTING:
            raise too_deep()
        for node in group.get("layers", []):
            name = str(node.get("name") or "unnamed")
            place = ", ".join(filter(None, [node.get("place"), f"layer '{name}'"]))
            with within(place):
                shift = [[number(node.get(key, 0), key) for key in ("offsetx", "offsety")]]
                x, y = moved(np.array(shift), self.view.from_screen)[0]
                properties = outer.properties | lowered(properties_of(node))
            layer = _TiledLayer(
                node,
                place,
                (name, *filter(None, [str(node.get("class", ""))]), *outer.names),
                f"{outer.path}/{name}" if outer.path else name,
                properties,
                affine(x=x, y=y) @ outer.offset,
            )
            yield layer
            yield from self._flattened(node, layer, depth + 1)

    def _chunks(self, layers: list[_TiledLayer]) -> list[list[tuple[int, int, NDArray[np.uint32]]]]:
        """For each layer, its blocks of tiles that are not blank, each with its column and row."""
        found: list[list[tuple[int, int, NDArray[np.uint32]]]] = []
        total = 0
        for layer in layers:
            found.append([])
            with within(layer.place):
                for chunk in layer.node.get("chunks") or ([layer.node] if layer.node.get("data") else []):
                    total += whole(chunk["width"], "width") * whole(chunk["height"], "height")
                    limits.check_limit(total, limits.TILES, "tiles in all layers")
                    x, y = (whole(chunk.get(key, 0), key, -_FARTHEST_TILE, _FARTHEST_TILE) for key in "xy")
                    tiles = decode_tiles(chunk, layer.node)
                    rows, columns = (np.flatnonzero(tiles.any(axis=axis)).tolist() for axis in (1, 0))
                    if rows:
                        used = tiles[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
                        found[-1].append((x + columns[0], y + rows[0], used))
        return found

    def _extent(self, document: Node, chunks: list[tuple[int, int, NDArray[np.uint32]]]) -> tuple[int, int, int, int]:
        """The map's rectangle, in tiles. An infinite map reaches as far as its tiles do."""
        boxes = [(x, y, x + tiles.shape[1], y + tiles.shape[0]) for x, y, tiles in chunks]
        if not (boxes and _is_infinite(document)):
            boxes.append((0, 0, whole(document["width"], "width"), whole(document["height"], "height")))
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return min(lefts), min(tops), max(rights), max(bottoms)

    def _add_tiles(self, layer: _TiledLayer, grid: NDArray[np.uint32], left: int, top: int) -> None:
        gids = np.unique(grid[grid != 0])
        limits.check_limit(len(gids), limits.SHAPES, "different tiles")
        cells = self.layout.cells(grid, left, top)
        frame = layer.offset @ cells.frame
        for gid in gids.tolist():
            tileset, tile, properties = self.tilesets.find(gid, self.tile)
            shape = GridCells(cells.grid, gid, frame, cells.bend)
            feature = MapFeature(shape, layer.place, layer.names, tile.names, "", layer.properties | properties)
            feature.may_block = not tile.shapes
            self.parsed.add(feature)
            if not tile.shapes:
                continue
            # An image stands on the bottom left corner of the box round its cell.
            width, height = self.tile if tileset.fits_grid else tile.size
            corner = affine(x=-self.tile[0] / 2 if self.isometric else 0, y=self.tile[1] - height)
            fitted = tileset.fitted(gid, width, height, tile, hexagonal=self.layout.is_hexagonal)
            places = self.layout.corners(np.argwhere(grid == gid)[:, ::-1] + np.array([left, top]))
            self._add_collisions(feature, tile, self.view.from_screen @ corner @ fitted, moved(places, layer.offset))

    def _add_collisions(self, owner: MapFeature, tile: Tile, matrix: Matrix, places: NDArray[np.float64]) -> None:
        for shape, obj in tile.shapes:
            vertices = int(shapely.get_num_coordinates(shape)) * len(places)
            limits.check_limit(self.parsed.vertices + vertices, limits.VERTICES, "vertices or more")
            copies = np.full(len(places), transformed(shape, matrix), dtype=object)
            shifts = np.repeat(places, vertices // len(places), axis=0)
            copies = shapely.set_coordinates(copies, shapely.get_coordinates(copies) + shifts)
            classes = (*filter(None, [class_of(obj), str(obj.get("name") or "")]), *owner.classes)
            properties = {**owner.properties, **lowered(properties_of(obj))}
            together = shapely.GeometryCollection(list(copies))
            feature = MapFeature(together, owner.place, owner.layers, classes, owner.name, properties, owner.has_type)
            feature.fallback = "wall"
            self.parsed.add(feature)

    def _add_object(self, layer: _TiledLayer, obj: Node, place: str) -> None:
        tilesets = self.tilesets
        if obj.get("template"):
            template, its_tilesets = self._template(obj["template"])
            tilesets = self.tilesets if obj.get("gid") else its_tilesets
            obj = instance_of(template, obj)
        name, classes, properties = str(obj.get("name") or ""), tuple(filter(None, [class_of(obj)])), properties_of(obj)
        tile, matrix = None, layer.offset
        inherited: dict[str, Any] = {}
        if gid := whole(obj.get("gid", 0), "gid"):
            tileset, tile, inherited = tilesets.find(gid, self.tile)
            matrix = layer.offset @ self._placing(obj, gid, tileset, tile)
            classes, properties = (*tile.names, *classes), tile.properties | properties
        elif "text" in obj:
            properties = {"text": (obj["text"] or {}).get("text", "")} | properties
        shape: BaseGeometry = transformed(shapely.box(0, 0, *tile.size) if tile else shape_of(obj, self.view), matrix)
        if not shape.is_empty:
            own_id = whole(obj["id"], "id") if str(obj.get("id")).isdecimal() else None
            self.parsed.objects.append(MapObject(name, shape, "".join(classes[-1:]), layer.path, properties, own_id))
        if "text" in obj and not tile:
            return
        labels = layer.properties | inherited | lowered(properties)
        feature = MapFeature(shape, place, layer.names, classes, name, labels, has_type=bool(classes))
        self.parsed.add(feature)
        if tile:
            feature.may_block = not tile.shapes
            self._add_collisions(feature, tile, matrix, np.zeros((1, 2)))

    def _placing(self, obj: Node, gid: int, tileset: Tileset, tile: Tile) -> Matrix:
        """From the pixels of a tile object's image to its layer."""
        width, height = (given or natural for given, natural in zip(size_of(obj), tile.size, strict=True))
        anchor = (
            tileset.alignment if tileset.alignment != "unspecified" else "bottom" if self.isometric else "bottomleft"
        )
        x = 0 if "left" in anchor else width if "right" in anchor else width / 2
        y = 0 if "top" in anchor else height if "bottom" in anchor else height / 2
        return self.view.placing(obj) @ affine(x=-x, y=-y) @ tileset.fitted(gid, width, height, tile)

    def _template(self, reference: str) -> tuple[Node, Tilesets]:
        if reference not in self._templates:
            document, file = read_template(reference, self.source)
            with within(f"template {file.path}"):
                tilesets = Tilesets([document["tileset"]] if "tileset" in document else [], file, self._loaded)
            self._templates[reference] = document["object"], tilesets
        return self._templates[reference]


def _is_infinite(document: Node) -> bool:
    return document.get("infinite") in (True, "1")
