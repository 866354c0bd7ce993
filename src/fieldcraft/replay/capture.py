"""From a recorded match to a `Recording`. Only this module knows how the engine lays out what it records."""

from typing import Any

import numpy as np

from fieldcraft.core.errors import ReplayError
from fieldcraft.core.tables import Table
from fieldcraft.game.engine import Engine
from fieldcraft.game.match import Match
from fieldcraft.game.state import EVENT_KINDS
from fieldcraft.replay.recording import RESULT_FIELDS, TABLES, Columns, Recording
from fieldcraft.teams.knowledge import TICK_SECONDS
from fieldcraft.teams.vocabulary import BEHAVIOURS, TRIGGERS


def capture(match: Match) -> Recording:
    """The match so far."""
    engine = match._engine
    if not len(engine.frames):
        raise ReplayError("This match was not recorded. Make it with Match(..., record=True).")
    frames, events = engine.recording()
    tables: dict[str, Columns] = {
        "frames": _frames(frames),
        "events": {name: events[name] for name in TABLES["events"]},
    }
    typed = {
        table: {name: np.array(tables.get(table, {}).get(name, ()), kind) for name, kind in columns.items()}
        for table, columns in TABLES.items()
    }
    return Recording(engine.level, _header(match, engine), typed)


def _frames(frames: Table) -> Columns:
    columns = {name: frames[name] for name in ("x", "y", "health", "behaviour")}
    columns["heading"] = np.arctan2(frames["facing_y"], frames["facing_x"])
    return columns | {name: np.zeros(frames.shape) for name in ("known", "weapon", "ammo", "adrenaline", "boost")}


def _header(match: Match, engine: Engine) -> dict[str, Any]:
    markers, result = engine.arena.markers, match.result
    return {
        "tick_seconds": TICK_SECONDS,
        "settings": dict(match.settings),
        "teams": [_team(team) for team in engine.teams],
        "bases": [list(base.point) for base in markers.bases],
        "flag": list(markers.flag.point),
        "items": [],
        "weapons": [],
        "words": {"behaviours": list(BEHAVIOURS), "events": list(EVENT_KINDS), "triggers": list(TRIGGERS), "terms": []},
        "result": result and {name: getattr(result, name) for name in RESULT_FIELDS},
    }


def _team(team: Any) -> dict[str, Any]:
    rules = [
        {"name": rule.name, "when": rule.when, "behaviour": rule.behaviour, "target": rule.target, "shoot": rule.shoot}
        for rule in team.rules
    ]
    return {"name": team.name, "rules": rules}
