"""A replay file is a ZIP archive of `replay.json`, the level, and one NumPy array for each column."""

import io
import json
import zipfile
from typing import Any

import numpy as np

from fieldcraft.core import archives
from fieldcraft.core.errors import ArgumentError, LevelError, ReplayError
from fieldcraft.core.files import PathLike, read_bytes
from fieldcraft.levels.formats.geojson import from_geojson
from fieldcraft.levels.geojson_writer import to_geojson
from fieldcraft.replay.checks import find_fault
from fieldcraft.replay.recording import NEW_IN_VERSION_2, NEW_IN_VERSION_3, TABLES, Recording
from fieldcraft.scenes import archive as scene_archive
from fieldcraft.scenes.scene import Scene

FORMAT, VERSION = "fieldcraft-replay", 3

_MOST_BYTES = 2**31  # once unpacked
_FLAT, _SCENE = "level.geojson", "level.scene"


def encode(recording: Recording) -> bytes:
    """The same recording always gives the same bytes."""
    header = {"format": FORMAT, "version": VERSION, **recording.header}
    members: dict[str, Any] = {"replay.json": json.dumps(header).encode()}
    if isinstance(recording.level, Scene):
        members[_SCENE] = scene_archive.encode(recording.level)
    else:
        members[_FLAT] = json.dumps(to_geojson(recording.level), separators=(",", ":")).encode()
    for table, columns in recording.tables.items():
        for name, column in columns.items():
            members[f"{table}/{name}.npy"] = np.asfortranarray(column)  # a bot's ticks side by side compress better
    return archives.pack(members)


def read_recording(path: PathLike) -> Recording:
    data = read_bytes(path)
    if not data.startswith(b"PK"):
        raise ReplayError(f"{path}: {_what_else(data)}")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            recording = _unpack(archive, path)
        fault = find_fault(recording)
    except (*archives.DAMAGE, KeyError, LevelError, ArgumentError) as error:
        fault = archives.describe_damage(error).removesuffix(". Copy or build it again")
    if fault is not None:
        raise ReplayError(f"{path}: the replay is damaged: {fault.rstrip('.')}. Copy or record it again.")
    return recording


def _unpack(archive: zipfile.ZipFile, path: PathLike) -> Recording:
    if archives.unpacked_size(archive) > _MOST_BYTES:
        raise ReplayError(f"{path}: the replay unpacks to more than the limit of {_MOST_BYTES / 2**30:g} GB.")
    header: Any = archives.read_json(archive, "replay.json")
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
        if version < 3 and name in NEW_IN_VERSION_3:
            return np.full(column(table, "x").shape, NEW_IN_VERSION_3[name], TABLES[table][name])
        return archives.read_array(archive, f"{table}/{name}", TABLES[table][name])

    if version == 1:
        header = {"zones": [], "names": None} | header
        for team in header["teams"]:
            team["plans"] = []
    if version < 3:
        header["words"]["crossings"] = []
    tables = {table: {name: column(table, name) for name in columns} for table, columns in TABLES.items()}
    if _SCENE in archive.namelist():
        return Recording(scene_archive.decode(archive.read(_SCENE)), header, tables)
    return Recording(from_geojson(json.loads(archive.read(_FLAT))), header, tables)


_HOW_TO_MAKE = "Make one with `fieldcraft play --replay match.replay`."


def _what_else(data: bytes) -> str:
    if data.lstrip().lower().startswith(b"<!doctype html"):
        return "this is a web page, not a replay file. Open it in a browser."
    return f"this {'is no replay file' if data else 'file is empty'}. {_HOW_TO_MAKE}"
