"""Writes and reads ZIP archives of JSON and NumPy arrays, which `numpy.load` opens too."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from tokenize import TokenError
from typing import Any

import numpy as np

# What a damaged archive raises, and a damaged array or JSON in it.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, TypeError, SyntaxError, TokenError, OverflowError, MemoryError),
)


def pack(members: Mapping[str, Any], level: int | None = None) -> bytes:
    """Of bytes and arrays. The same members always give the same bytes."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            if isinstance(content, np.ndarray):
                np.save(array := io.BytesIO(), content)
                content = array.getvalue()
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, level)
    return file.getvalue()


def unpacked_size(archive: zipfile.ZipFile) -> int:
    return sum(member.file_size for member in archive.infolist())


def read_array(archive: zipfile.ZipFile, name: str, dtype: Any) -> Any:
    array = np.lib.format.read_array(io.BytesIO(archive.read(f"{name}.npy")))
    if array.dtype != dtype:
        raise ValueError(f"{name} holds {array.dtype}")
    return array


def read_json(archive: zipfile.ZipFile, name: str) -> Any:
    """None if there is no such member. Every number in it is finite."""
    if name not in archive.namelist():
        return None
    return json.loads(archive.read(name), parse_float=_finite, parse_constant=_finite)


def describe_damage(error: Exception) -> str:
    if isinstance(error, zipfile.BadZipFile | zlib.error | EOFError):
        return "it is cut short or garbled"
    return str(error.args[0] if isinstance(error, KeyError) else error).rstrip(".")


def _finite(text: str) -> float:
    if not math.isfinite(float(text)):
        raise ValueError(f"it holds the number {text}")
    return float(text)
