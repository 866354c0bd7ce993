"""Writes small glTF, GLB and OBJ files, without the code that reads or exports them."""

import base64
import json
import struct

import numpy as np


def gltf_document(meshes, nodes=None):
    """The document and its buffer. `meshes` maps names to triangles, and by default each has a node of its name."""
    document = {"asset": {"version": "2.0"}, "meshes": [], "accessors": [], "bufferViews": []}
    binary = b""
    for name, triangles in meshes.items():
        points, corners = np.unique(np.reshape(triangles, (-1, 3)), axis=0, return_inverse=True)
        first = len(document["accessors"])
        for array, code, kind in ((points.astype("<f4"), 5126, "VEC3"), (corners.astype("<u2"), 5123, "SCALAR")):
            view = len(document["bufferViews"])
            document["accessors"].append({"bufferView": view, "componentType": code, "count": len(array), "type": kind})
            document["bufferViews"].append({"buffer": 0, "byteOffset": len(binary), "byteLength": array.nbytes})
            binary += array.tobytes() + bytes(-array.nbytes % 4)
        primitive = {"attributes": {"POSITION": first}, "indices": first + 1}
        document["meshes"].append({"name": name, "primitives": [primitive]})
    document["nodes"] = [{"name": name, "mesh": k} for k, name in enumerate(meshes)] if nodes is None else nodes
    document["buffers"] = [{"byteLength": len(binary)}]
    return document, binary


def gltf_bytes(document, binary, uri=None):
    """The buffer is in the text, unless `uri` says where else."""
    uri = uri or "data:application/octet-stream;base64," + base64.b64encode(binary).decode()
    return json.dumps(document | {"buffers": [{"byteLength": len(binary), "uri": uri}]}, indent=1).encode()


def glb_bytes(document, binary):
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(binary), b"BIN\0") + binary
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def write_glb(path, meshes, nodes=None, empties=()):
    document, binary = gltf_document(meshes, nodes)
    path.write_bytes(glb_bytes(document | {"nodes": [*document["nodes"], *empties]}, binary))
    return path


def obj_text(objects):
    lines = []
    for name, triangles in objects.items():
        lines.append(f"o {name}")
        for triangle in np.asarray(triangles).tolist():
            lines += [*(f"v {x:g} {y:g} {z:g}" for x, y, z in triangle), "f -3 -2 -1"]
    return "\n".join([*lines, ""])
