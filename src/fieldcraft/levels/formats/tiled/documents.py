"""Parses Tiled's maps, tilesets and templates into the shape of its JSON, whichever way they were saved."""

import base64
import binascii
import contextlib
from typing import Any, TypeAlias
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from fieldcraft.core.errors import LevelError
from fieldcraft.levels import limits
from fieldcraft.levels.reading.source_file import SourceFile, XmlDocument, inflate, parse_json, parse_xml, whole

Node: TypeAlias = dict[str, Any]

_LAYERS = {"layer": "tilelayer", "objectgroup": "objectgroup", "group": "group"}


def read_document(source: SourceFile) -> Node:
    text = source.text()
    if text.lstrip().startswith("<"):
        xml = parse_xml(text)
        return _converted(xml.root, xml) | {"type": xml.root.tag}
    document = parse_json(text)
    if not isinstance(document, dict):
        raise LevelError("this is not a Tiled file.")
    return document


def _converted(element: Element, xml: XmlDocument) -> Node:
    """Numbers stay as text; whoever uses one checks it."""
    node: Node = {**element.attrib, "place": xml.place(element)}
    for child in element:
        tag = child.tag
        if tag == "properties":
            node[tag] = [{"name": one.get("name", ""), "value": _value(one)} for one in child]
        elif tag in _LAYERS and element.tag != "tile":
            node.setdefault("layers", []).append(_converted(child, xml) | {"type": _LAYERS[tag]})
        elif tag in ("tileset", "object", "tile") and element.tag != "template":
            node.setdefault(f"{tag}s", []).append(_converted(child, xml))
        elif tag == "data":
            node |= child.attrib
            node["chunks"] = [chunk.attrib | {"data": _tiles(chunk, child)} for chunk in child.findall("chunk")]
            node |= {} if node["chunks"] else {"data": _tiles(child, child)}
        elif tag == "image":
            node |= {f"image{side}": child.get(side) for side in ("width", "height") if side in child.attrib}
        elif tag in ("polygon", "polyline"):
            pairs = (pair.partition(",") for pair in child.get("points", "").split())
            node[tag] = [{"x": x, "y": y} for x, _, y in pairs]
        elif tag == "text":
            node[tag] = {"text": child.text or ""}
        elif tag != "wangsets":
            node[tag] = _converted(child, xml)
    return node


def _value(element: Element) -> Any:
    """A property's value, of the type that it has in JSON."""
    kind, text = element.get("type"), element.get("value", element.text)
    if kind == "class":
        return {one.get("name", ""): _value(one) for one in element.iterfind("properties/property")}
    if kind == "list":
        return [_value(one) for one in element.iterfind("item")]
    if kind == "bool" and text in ("true", "false"):
        return text == "true"
    with contextlib.suppress(TypeError, ValueError):
        if kind in ("int", "object", "float"):
            return float(str(text)) if kind == "float" else int(str(text))
    return text


def _tiles(element: Element, data: Element) -> Any:
    if data.get("encoding") == "base64":
        return element.text or ""
    if "encoding" in data.attrib:
        return (element.text or "").replace(",", " ").split()
    return [tile.get("gid", "0") for tile in element]


def properties_of(node: Node) -> dict[str, Any]:
    written = node.get("properties") or {}
    return dict(written) if isinstance(written, dict) else {one["name"]: one.get("value") for one in written}


def instance_of(template: Node, obj: Node) -> Node:
    """An object, with all that it leaves to its template."""
    own = {"class": class_of(obj) or class_of(template), "properties": properties_of(template) | properties_of(obj)}
    return template | obj | own


def class_of(node: Node) -> str:
    """An object's or a tile's class, which most versions of Tiled call its type."""
    return str(node.get("class") or node.get("type") or "")


def decode_tiles(chunk: Node, layer: Node) -> NDArray[np.uint32]:
    """The tile numbers of a layer, or of one chunk of it, indexed [y, x]."""
    width, height = whole(chunk["width"], "width"), whole(chunk["height"], "height")
    limits.check_limit(width * height, limits.CELLS, "tiles")
    if isinstance(chunk["data"], str):
        raw = _unpacked(chunk["data"], layer.get("compression") or "", 4 * width * height)
        tiles = np.frombuffer(raw, "<u4", len(raw) // 4)
    else:
        try:
            tiles = np.array(chunk["data"], np.int64).astype(np.uint32)
        except (TypeError, ValueError, OverflowError):
            tiles = np.array([whole(tile, f"tile {i}") for i, tile in enumerate(chunk["data"], 1)], np.uint32)
    if tiles.shape != (width * height,):
        raise LevelError(f"there are {tiles.size} tiles, but {width} × {height} are needed. Is the data cut off?")
    return tiles.reshape(height, width)


def _unpacked(text: str, compression: str, size: int) -> bytes:
    try:
        data = base64.b64decode("".join(text.split()), validate=True)
    except (binascii.Error, ValueError):
        raise LevelError("the tile data is not valid Base64.") from None
    if compression in ("zlib", "gzip"):
        return inflate(data, size)
    if compression == "zstd":
        import zstandard

        try:
            return zstandard.ZstdDecompressor().stream_reader(data).read(size + 4)
        except zstandard.ZstdError as error:
            raise LevelError(f"the compressed data is damaged ({error}).") from None
    if compression:
        raise LevelError(f"there is no compression '{compression}'. Save the map with zlib, gzip or zstd.")
    return data
