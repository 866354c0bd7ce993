"""Reads glTF 2 and GLB files through trimesh, with their node transforms, and their empty nodes as objects.

trimesh is handed a copy of the document that holds only triangles and nodes, and buffers that are read here. So it
opens no file, fetches no URL and decodes no image.
"""

import base64
import io
import json
import os
import re
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import shapely
from trimesh import load_scene as trimesh_scene

from fieldcraft.core.errors import LevelError
from fieldcraft.core.files import decode_text, read_bytes
from fieldcraft.levels import limits
from fieldcraft.levels.reading.options import as_axis
from fieldcraft.levels.reading.source_file import SourceFile, number, parse_json, too_deep, whole
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.parsed import EXPORTED, MAX_TRIANGLES, ParsedScene, SceneObject, ScenePart

_TRIANGLES, _STRIP = 4, 5
_PACKING = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:")
_TRANSFORM = ("matrix", "translation", "rotation", "scale")


def read(source: SourceFile) -> ParsedScene:
    document, binary = _unpack(source.data())
    for packing in set(_PACKING).intersection(document.get("extensionsRequired", ())):
        raise LevelError(f"its meshes are packed with {packing}. Export it again without compression.")
    plain = _PlainDocument(document)
    buffers = [_buffer(one, binary, source) for one in document.get("buffers", ())]
    try:
        loaded = trimesh_scene(
            io.BytesIO(json.dumps(plain.document(len(buffers))).encode()),
            file_type="gltf",
            resolver={f"{i}.bin": data for i, data in enumerate(buffers)},
        )
    except AssertionError:
        raise LevelError("an accessor reaches past the end of its buffer. Is the file cut off?") from None

    parsed, pieces = ParsedScene(np.zeros((0, 3, 3)), options=_exported_settings(document)), []
    for node, part in plain.parts.items():
        matrix, name = loaded.graph[str(node)]
        pieces.append(_placed(loaded.geometry[name], matrix, part))
        parsed.parts.append(part)
    for node, (name, layer, properties) in plain.empties.items():
        place = [number(value, f"the place of '{name}'") for value in loaded.graph[str(node)][0][:3, 3]]
        parsed.empties.append(SceneObject(name, shapely.Point(place), layer=layer, properties=properties))
    parsed.triangles = np.concatenate([parsed.triangles, *pieces])
    parsed.part_of = np.repeat(np.arange(len(pieces), dtype=np.int32), [len(piece) for piece in pieces])
    return parsed


def _unpack(data: bytes) -> tuple[dict[str, Any], bytes]:
    """The document, and the binary chunk of a GLB file."""
    chunks: dict[bytes, bytes] = {}
    if not data.strip():
        raise LevelError("the file is empty.")
    if data.startswith(b"glTF"):
        version, length = struct.unpack("<II", data[4:12].ljust(8, b"\xff"))
        if length > len(data):
            raise LevelError(f"byte {len(data)}: the file ends too soon. It seems to be cut off.")
        if version != 2:
            raise LevelError(f"this is GLB version {version}, and only 2 can be read. Export it again.")
        at = 12
        while at + 8 <= length and len(chunks) < 2:
            size, kind = struct.unpack_from("<I4s", data, at)
            chunks[kind], at = data[at + 8 : at + 8 + size], at + 8 + size
        data = chunks.get(b"JSON", b"").rstrip(b"\0")
    document = parse_json(decode_text(data))
    if not isinstance(document, dict) or not isinstance(document.get("asset"), dict):
        raise LevelError("this is no glTF file: it has no 'asset'.")
    if not str(version_named := document["asset"].get("version")).startswith("2"):
        raise LevelError(f"this is glTF version {version_named}, and only 2 can be read. Export it again.")
    return document, chunks.get(b"BIN\0", b"")


def _buffer(buffer: dict[str, Any], binary: bytes, source: SourceFile) -> bytes:
    uri = buffer.get("uri")
    if uri is None:
        return binary
    if uri.startswith("data:"):
        return base64.b64decode(uri.partition(",")[2])
    name, folder = unquote(uri), source.path.parent
    if _SCHEME.match(name) or name.startswith(("\\\\", "//")):
        raise LevelError(
            f"the buffer '{name}' is a URL, and nothing is fetched. Save it beside the file, or use a .glb."
        )
    _refuse_outside(folder / name.replace("\\", "/"), folder, name)  # before looking, so as not to tell what is there
    path = source.beside(name, "buffer").path
    _refuse_outside(path, folder, name)  # the file that was found may differ in its letter case, and be a link
    return read_bytes(path, limits.FILE_BYTES)


def _refuse_outside(path: Path, folder: Path, name: str) -> None:
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
        raise LevelError(f"the buffer '{name}' lies outside the file's folder, and is not read. Move it in there.")


def _exported_settings(document: dict[str, Any]) -> dict[str, Any]:
    """What `Scene.save` noted of the scene that a navmesh came from."""
    noted = _extras(document["asset"]).get("fieldcraft", {})
    given = {name: noted[name] for name in EXPORTED if name in noted}
    return {name: as_axis(value) if name == "up" else number(value, name) for name, value in given.items()}


def _placed(mesh: Any, matrix: Floats, part: ScenePart) -> Floats:
    if len(mesh.faces) and not 0 <= mesh.faces.min() <= mesh.faces.max() < len(mesh.vertices):
        raise LevelError(f"a triangle of '{part.name}' has a corner that is not among its vertices.")
    faces = np.asarray(mesh.faces).reshape(-1, 3)
    triangles: Floats = (np.asarray(mesh.vertices) @ matrix[:3, :3].T + matrix[:3, 3])[faces]
    return triangles[:, ::-1] if np.linalg.det(matrix[:3, :3]) < 0 else triangles  # a mirror turns faces over


class _PlainDocument:
    """The nodes of the chosen scene, named by their numbers, with a child and a mesh for each primitive."""

    def __init__(self, document: dict[str, Any]) -> None:
        self._given = document
        self._nodes: list[dict[str, Any]] = []
        self._accessors: list[dict[str, Any]] = []
        self._meshes: list[dict[str, Any]] = []
        self._mesh_numbers: dict[tuple[int, int], int] = {}
        self._seen: set[int] = set()
        self._triangles = 0
        self.parts: dict[int, ScenePart] = {}
        self.empties: dict[int, tuple[str, str, dict[str, Any]]] = {}
        if document.get("scenes"):
            roots = self._item("scenes", document.get("scene", 0)).get("nodes", ())
        else:
            children = {child for node in document.get("nodes", ()) for child in node.get("children", ())}
            roots = [i for i in range(len(document.get("nodes", ()))) if i not in children]
        self._roots = [self._add_node(root, ()) for root in roots]

    def document(self, buffers: int) -> dict[str, Any]:
        return {
            "asset": {"version": "2.0"},
            "buffers": [{"uri": f"{i}.bin"} for i in range(buffers)],
            "bufferViews": self._given.get("bufferViews", []),
            "accessors": self._accessors,
            "meshes": self._meshes,
            "nodes": self._nodes,
            "scenes": [{"nodes": self._roots}],
        }

    def _item(self, table: str, index: Any) -> dict[str, Any]:
        rows = self._given.get(table, ())
        row: dict[str, Any] = rows[whole(index, f"an index into the {len(rows)} {table}", 0, len(rows) - 1)]
        return row

    def _new_node(self, **members: Any) -> int:
        self._nodes.append({"name": str(len(self._nodes)), **members})
        return len(self._nodes) - 1

    def _add_node(self, index: int, parents: tuple[str, ...]) -> int:
        node = self._item("nodes", index)
        if index in self._seen:
            raise LevelError(f"node {index} has two parents, or is its own ancestor.")
        if len(parents) > limits.NESTING:
            raise too_deep()
        self._seen.add(index)
        name, properties = str(node.get("name", "")), _extras(node)
        if "EXT_mesh_gpu_instancing" in node.get("extensions", ()):
            raise LevelError(f"'{name}' uses EXT_mesh_gpu_instancing. Export it again without GPU instances.")
        children: list[int] = []
        own = self._new_node(children=children, **{key: node[key] for key in _TRANSFORM if key in node})
        children += [self._add_node(child, (name, *parents)) for child in node.get("children", ())]
        if "mesh" in node:
            mesh = self._item("meshes", node["mesh"])
            for k, primitive in enumerate(mesh["primitives"]):
                if primitive.get("mode", _TRIANGLES) >= _TRIANGLES and "POSITION" in primitive["attributes"]:
                    material = self._item("materials", primitive["material"]) if "material" in primitive else {}
                    labels = str(material.get("name", "")), str(mesh.get("name", "")), *parents
                    children.append(self._new_node(mesh=self._add_mesh((node["mesh"], k), primitive, name)))
                    self.parts[children[-1]] = ScenePart(name, labels, _extras(material) | _extras(mesh) | properties)
        elif name and not children:
            self.empties[own] = name, "/".join(filter(None, reversed(parents))), properties
        return own

    def _add_mesh(self, key: tuple[int, int], primitive: dict[str, Any], name: str) -> int:
        mode, position = primitive.get("mode", _TRIANGLES), primitive["attributes"]["POSITION"]
        if mode not in (_TRIANGLES, _STRIP):
            raise LevelError(f"'{name}' is drawn in mode {mode}, and not as triangles or strips. Export it again.")
        count = whole(self._item("accessors", primitive.get("indices", position))["count"], "an accessor's count", 1)
        self._triangles += count // 3 if mode == _TRIANGLES else count
        limits.check_limit(self._triangles, MAX_TRIANGLES, "triangles or more", "Use the level's collision geometry.")
        if key not in self._mesh_numbers:
            plain = {"mode": mode, "attributes": {"POSITION": self._add_accessor(position, "VEC3", name)}}
            if "indices" in primitive:
                plain["indices"] = self._add_accessor(primitive["indices"], "SCALAR", name)
            self._mesh_numbers[key] = len(self._meshes)
            self._meshes.append({"name": str(len(self._meshes)), "primitives": [plain]})
        return self._mesh_numbers[key]

    def _add_accessor(self, index: Any, kind: str, name: str) -> int:
        """trimesh would read the kinds that are refused here without a word, and wrongly."""
        accessor = self._item("accessors", index)
        if "bufferView" not in accessor or "sparse" in accessor or accessor.get("normalized"):
            raise LevelError(f"the mesh of '{name}' is sparse, quantised or packed. Export it again without that.")
        if accessor["type"] != kind:
            raise LevelError(f"accessor {index} holds {accessor['type']}, where {kind} is needed.")
        self._item("buffers", self._item("bufferViews", accessor["bufferView"])["buffer"])
        self._accessors.append(accessor)
        return len(self._accessors) - 1


def _extras(row: dict[str, Any]) -> dict[str, Any]:
    """Custom properties, as Blender and Godot write them."""
    return row["extras"] if isinstance(row.get("extras"), dict) else {}
