"""This module checks that a recording from a file is whole, so that nothing that shows it need check again."""

from typing import Any

import numpy as np

from fieldcraft.core.checks import MAX_COORDINATE
from fieldcraft.replay.recording import TABLES, Recording

# The shape of the header. A list holds any number of its one entry, a tuple exactly its entries, a set one of its own.
_POSITIVE = "positive"
_NUMBERS = ("bot_radius", "view_angle", "shoot_range", "max_health", "return_distance")
_RULE = {"name": str, "when": str, "behaviour": str, "target": str, "targets_bot": bool}
_TEAM = {"name": str, "roles": [str], "rules": [_RULE], "plans": [str]}
_HEADER = {
    "tick_seconds": _POSITIVE,
    "settings": {"mode": str, "seed": int, "sight_range": float, **dict.fromkeys(_NUMBERS, _POSITIVE)},
    "teams": (_TEAM, _TEAM),
    "bases": object,
    "flag": object,
    "names": object,
    "weapons": [{"name": str, "range": _POSITIVE}],
    "words": {"behaviours": [str], "events": [str], "triggers": [str], "terms": [str], "crossings": [str]},
    "result": object,
}
_HILL = {"zone_radius": _POSITIVE, "zone_time": _POSITIVE}
_RESULT = {"winner": {"red", "blue", None}, "reason": str, "ticks": int, "hash": str, "fault": str | None}


def find_fault(recording: Recording) -> str | None:
    """What is wrong, if anything is."""
    header, point = recording.header, (float,) * len(recording.axes)
    for key, shape in (_HEADER | {"zones": [point], "items": [{"item": str, "position": point}]}).items():
        if key not in header or not _fits(header[key], shape):
            return f"its '{key}' is missing or malformed"
    for key, shape in (("bases", (point, point)), ("flag", point), ("names", [str | None]), ("result", _RESULT)):
        if header[key] is not None and not _fits(header[key], shape):
            return f"its '{key}' is malformed"
    if not all(_fits(header["settings"].get(name, 1), _POSITIVE) for name in ("eye_height", "crouch_height")):
        return "its 'settings' is missing or malformed"
    return _fault_in_shapes(recording) or _fault_in_codes(recording)


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(key in value and _fits(value[key], shape[key]) for key in shape)
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(entry, shape[0]) for entry in value)
    if isinstance(shape, tuple):
        return isinstance(value, list) and len(value) == len(shape) and all(map(_fits, value, shape))
    if isinstance(shape, set):
        return value in list(shape)
    if shape in (float, _POSITIVE):
        return isinstance(value, int | float) and abs(value) <= 10 * MAX_COORDINATE and (shape is float or value > 0)
    return isinstance(value, shape)


def _fault_in_shapes(recording: Recording) -> str | None:
    tables = recording.tables
    for table, columns in tables.items():
        shapes = {column.shape for column in columns.values()}
        if len(shapes) > 1 or len(shapes.pop()) != (2 if table == "frames" else 1):
            return f"the columns of its {table} do not match"
        if not all((abs(column) <= 10 * MAX_COORDINATE).all() for column in columns.values()):
            return f"its {table} hold impossible numbers"
    ticks, bots = recording.frames["x"].shape
    if ticks == 0 or bots == 0 or bots % 2:
        return f"it has {ticks} frames of {bots} bots"
    if recording.header["names"] is not None and len(recording.header["names"]) != bots:
        return "its names do not match its bots"
    if recording.header["zones"] and not _fits(recording.header["settings"], _HILL):
        return "its 'settings' is missing or malformed"
    for owner, owned, name in (("routes", "waypoints", "x"), ("picks", "scores", "term")):
        counts = tables[owner]["count"]
        if (counts < 0).any() or counts.sum(dtype=np.int64) != len(tables[owned][name]):
            return f"its {owner} and {owned} do not match"
    return None


def _fault_in_codes(recording: Recording) -> str | None:
    header, words, (ticks, bots) = recording.header, recording.header["words"], recording.frames["x"].shape
    ranges = {
        ("frames", "behaviour"): (-1, len(words["behaviours"])),
        ("frames", "weapon"): (-1, max(1, len(header["weapons"]))),
        ("frames", "crossing"): (-1, len(words["crossings"])),
        ("events", "kind"): (0, len(words["events"])),
        ("events", "other"): (-1, max(bots, len(header["items"]))),
        ("scores", "term"): (0, len(words["terms"])),
        ("hill", "zone"): (0, len(header["zones"])),
        ("hill", "holder"): (-1, 2),
        ("plans", "side"): (0, 2),
        ("plans", "plan"): (0, max(len(team["plans"]) for team in header["teams"])),
        **{(table, "bot"): (0, bots) for table, columns in TABLES.items() if "bot" in columns},
        **{(table, "tick"): (0, ticks) for table, columns in TABLES.items() if "tick" in columns},
    }
    for (table, name), (least, end) in ranges.items():
        column = recording.tables[table][name]
        if len(column) and (int(column.min()) < least or int(column.max()) >= end):
            return f"{table}/{name} is out of range"
        if name == "tick" and (np.diff(column) < 0).any():
            return f"its {table} are out of order"
    for kind, least, end in (("shot", -1, bots), ("kill", 0, bots), ("item", 0, len(header["items"]))):
        others = recording.events(kind)["other"]
        if ((others < least) | (others >= end)).any():
            return "events/other is out of range"
    return None
