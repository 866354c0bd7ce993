"""This module makes a `Recording` of a match or a squad. Only it knows how they lay out what they record."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fieldcraft.brain.event_log import DECISION, EVENT_KINDS, GUESSED, HEARD, PLAN, TAKE, TERM, WAYPOINT, ZONE
from fieldcraft.brain.items import Weapon
from fieldcraft.brain.opening import range_of
from fieldcraft.brain.rule_files.team import RuleTeam
from fieldcraft.brain.settings import TICK_SECONDS, Settings
from fieldcraft.brain.squad.squad import Squad
from fieldcraft.brain.vocabulary import ALLY_TARGETS, BEHAVIOURS, ENEMY_TARGETS, TRIGGERS
from fieldcraft.core.errors import ReplayError
from fieldcraft.game.engine import Engine
from fieldcraft.game.match import Match
from fieldcraft.game.simulation.state import WEAPONS
from fieldcraft.navmesh.links import ARC, FALL, INSTANT, STRAIGHT, UPRIGHT
from fieldcraft.primitives.tables import Table
from fieldcraft.replay.recording import RESULT_FIELDS, TABLES, Columns, Recording
from fieldcraft.scenes.scene import Scene
from fieldcraft.tactics.positioning.terms import TERMS

_CROSSINGS = {STRAIGHT: "link", ARC: "jump", FALL: "drop", UPRIGHT: "lift or ladder", INSTANT: "teleporter"}


def capture(match: Match | Squad) -> Recording:
    """What has happened so far."""
    if isinstance(match, Squad):
        return _capture_squad(match)
    engine = match._engine
    if not len(engine.frames):
        raise ReplayError("This match was not recorded. Make it with Match(..., record=True).")
    frames, log = engine.recording()
    log["amount"][log["kind"] == TAKE] = engine.situation["item_respawn"]
    return Recording(engine.level, _header(match, engine), _tables(frames, log, engine.teams))


def _capture_squad(squad: Squad) -> Recording:
    """The squad is red, and the game's enemies are blue."""
    if squad._recorder is None:
        raise ReplayError("This squad was not recorded. Make it with Squad(..., record=True).")
    (frames, log, names), host = squad._recorder.recording(), squad._host
    teams = host.team, RuleTeam("enemies", "", ())
    header = _common_header(host.settings, teams, host.weapons if len(host.weapons) > 1 else ())
    header["settings"]["team_size"] = len(names) // 2
    header |= {"bases": None, "flag": None, "zones": [], "names": names, "items": [], "result": None}
    return Recording(host.nav.level, header, _tables(frames, log, teams))


def _tables(frames: Table, log: Table, teams: Sequence[RuleTeam]) -> dict[str, Columns]:
    size, (zones, plans) = frames.shape[1] // 2, (log[log["kind"] == kind] for kind in (ZONE, PLAN))
    tables: dict[str, Any] = {
        "frames": _frames(frames),
        "events": log[log["kind"] < len(EVENT_KINDS)],
        **_routes(log),
        **_picks(log, teams, size),
        "hill": {"tick": zones["tick"], "zone": zones["other"], "holder": zones["amount"]},
        "plans": {"tick": plans["tick"], "side": plans["bot"] // size, "plan": plans["other"]}
        | {"score": plans["amount"], "chosen": plans["x"]},
        "belief": log[log["kind"] == GUESSED],
        "noises": log[log["kind"] == HEARD],
    }
    return {
        table: {name: np.array(tables[table][name], kind) for name, kind in columns.items()}
        for table, columns in TABLES.items()
    }


def _frames(frames: Table) -> Columns:
    columns = {name: frames[name] for name in TABLES["frames"] if name != "heading"}
    return columns | {"heading": np.arctan2(frames["facing_y"], frames["facing_x"]), "crossing": frames["crossing"] - 1}


def _runs(rows: Table, starts: Table) -> Columns:
    """The first row of each run, and how many rows it has."""
    firsts = {name: rows[name][starts] for name in ("tick", "bot", "x", "y", "z")}
    return firsts | {"count": np.diff(starts, append=len(rows))}


def _routes(log: Table) -> dict[str, Any]:
    waypoints = log[log["kind"] == WAYPOINT]
    return {"routes": _runs(waypoints, np.flatnonzero(waypoints["other"] == 0)), "waypoints": waypoints}


def _picks(log: Table, teams: Sequence[RuleTeam], size: int) -> dict[str, Any]:
    is_term = log["kind"] == TERM
    terms, decision = log[is_term], np.cumsum(log["kind"] == DECISION)[is_term]
    weights = []
    for bot, rule, term in terms[["bot", "rule", "other"]].tolist():
        team = teams[bot // size]
        weights.append(next(p for p in team.positions if p.name == team.rules[rule].target).weights[term])
    return {
        "picks": _runs(terms, np.flatnonzero(np.diff(decision, prepend=-1))),
        "scores": {"term": terms["other"], "score": terms["amount"], "weight": weights},
    }


def _header(match: Match, engine: Engine) -> dict[str, Any]:
    markers, settings, result = engine.arena, engine.settings, match.result
    axes = 3 if isinstance(engine.level, Scene) else 2
    return _common_header(settings, engine.teams, WEAPONS if settings.items else ()) | {
        "bases": [list(base.point[:axes]) for base in markers.bases],
        "flag": list(markers.flag.point[:axes]) if settings.mode == "ctf" else None,
        "zones": [list(zone.point[:axes]) for zone in markers.zones],
        "names": None,
        "items": [{"item": item, "position": list(marker.point[:axes])} for item, marker in engine.arena.items],
        "result": result and {name: getattr(result, name) for name in RESULT_FIELDS},
    }


def _common_header(settings: Settings, teams: Sequence[RuleTeam], weapons: Sequence[Weapon]) -> dict[str, Any]:
    return {
        "tick_seconds": TICK_SECONDS,
        "settings": dict(vars(settings)),
        "teams": [_team(team) for team in teams],
        "weapons": [{"name": weapon.name, "range": range_of(weapon, settings)} for weapon in weapons],
        "words": {
            "behaviours": list(BEHAVIOURS),
            "events": list(EVENT_KINDS),
            "triggers": list(TRIGGERS),
            "terms": list(TERMS),
            "crossings": [word for _, word in sorted(_CROSSINGS.items())],
        },
    }


def _team(team: RuleTeam) -> dict[str, Any]:
    rules = [
        {
            "name": rule.name,
            "when": rule.when,
            "behaviour": rule.behaviour,
            "target": rule.target if isinstance(rule.target, str) else ", ".join(map("{:g}".format, rule.target)),
            "targets_bot": rule.target in ENEMY_TARGETS or rule.target in ALLY_TARGETS,
        }
        for rule in team.rules
    ]
    roles = [role.name for role in team.roles]
    return {"name": team.name, "roles": roles, "rules": rules, "plans": list(team.look_ahead.plans)}
