"""A replay file is a ZIP archive of `replay.json`, `level.geojson` and one NumPy array for each column."""

import io
import json
import math
import zipfile
import zlib
from tokenize import TokenError
from typing import Any

import numpy as np

from fieldcraft.core.errors import ArgumentError, LevelError, ReplayError
from fieldcraft.core.files import PathLike, read_bytes
from fieldcraft.levels.formats.geojson import from_geojson
from fieldcraft.levels.geojson_writer import to_geojson
from fieldcraft.replay.checks import find_fault
from fieldcraft.replay.recording import NEW_IN_VERSION_2, TABLES, Recording

FORMAT, VERSION = "fieldcraft-replay", 2

_MOST_BYTES = 2**31  # once unpacked
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),  # in the archive
    *(ValueError, TypeError, SyntaxError, TokenError, OverflowError, MemoryError),  # in an array or the JSON
    *(LevelError, ArgumentError),
)


def encode(recording: Recording) -> bytes:
    """The same recording always gives the same bytes."""
    members = {
        "replay.json": json.dumps({"format": FORMAT, "version": VERSION, **recording.header}).encode(),
        "level.geojson": json.dumps(to_geojson(recording.level), separators=(",", ":")).encode(),
    }
    for table, columns in recording.tables.items():
        for name, column in columns.items():
            array = io.BytesIO()
            np.save(array, np.asfortranarray(column))  # a bot's ticks side by side compress better
            members[f"{table}/{name}.npy"] = array.getvalue()
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def read_recording(path: PathLike) -> Recording:
    data = read_bytes(path)
    if not data.startswith(b"PK"):
        raise ReplayError(f"{path}: {_what_else(data)}")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            recording = _unpack(archive, path)
        fault = find_fault(recording)
    except KeyError as error:
        fault = str(error.args[0])
    except _DAMAGE as error:
        fault = "it is cut short or garbled" if isinstance(error, zipfile.BadZipFile | zlib.error) else str(error)
    if fault is not None:
        raise ReplayError(f"{path}: the replay is damaged: {fault.rstrip('.')}. Copy or record it again.")
    return recording


def _unpack(archive: zipfile.ZipFile, path: PathLike) -> Recording:
    if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
        raise ReplayError(f"{path}: the replay unpacks to more than the limit of {_MOST_BYTES / 2**30:g} GB.")
    header: Any = (
        json.loads(archive.read("replay.json"), parse_float=_finite, parse_constant=_finite)
        if "replay.json" in archive.namelist()
        else None
    )
    if not isinstance(header, dict) or header.pop("format", None) != FORMAT:
        raise ReplayError(f"{path}: this archive is no replay, or is damaged. {_HOW_TO_MAKE}")
    version = header.pop("version", None)
    if not isinstance(version, int) or version < 1:
        raise ValueError(f"its version is {version!r}")
    if version > VERSION:
        raise ReplayError(
            f"{path}: this replay has format version {version}, which is newer than the {VERSION} that this "
            "Fieldcraft reads. Upgrade Fieldcraft."
        )

    def column(table: str, name: str) -> Any:
        if version == 1 and table in NEW_IN_VERSION_2:
            return np.zeros(0, TABLES[table][name])
        array = np.lib.format.read_array(io.BytesIO(archive.read(f"{table}/{name}.npy")))
        if array.dtype != TABLES[table][name]:
            raise ValueError(f"{table}/{name} holds {array.dtype}")
        return array

    if version == 1:
        header = {"zones": [], "names": None} | header
        for team in header["teams"]:
            team["plans"] = []
    tables = {table: {name: column(table, name) for name in columns} for table, columns in TABLES.items()}
    return Recording(from_geojson(json.loads(archive.read("level.geojson"))), header, tables)


def _finite(text: str) -> float:
    if not math.isfinite(float(text)):
        raise ValueError(f"it holds the number {text}")
    return float(text)


_HOW_TO_MAKE = "Make one with `fieldcraft play --replay match.replay`."


def _what_else(data: bytes) -> str:
    if data.lstrip().lower().startswith(b"<!doctype html"):
        return "this is a web page, not a replay file. Open it in a browser."
    return f"this {'is no replay file' if data else 'file is empty'}. {_HOW_TO_MAKE}"
