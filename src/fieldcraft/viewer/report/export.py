"""Exports a level report as a JSON summary and as GeoJSON, both in the level's own units.

GeoJSON has the height last, so there a scene's points have z up, whatever its own frame.
"""

import math
from collections.abc import Iterator
from typing import Any

import shapely
from shapely.geometry import mapping

from fieldcraft.levels.level import TEAMS
from fieldcraft.viewer.report.level_report import LevelReport

VERSION = 1
_SCORES = ("exposure", "cover", "ambush", "watch", "hiding")


def summary(report: LevelReport) -> dict[str, Any]:
    facts = {
        "area": report.level.area,
        "chokepoints": _chokepoints(report),
        "rooms": _rooms(report),
        "sight_lines": [{"ends": line, "length": math.dist(*line)} for line in report.sight_lines.tolist()],
        "best_spots": {use: points.tolist() for use, points in report.best_spots.items()},
        "unreachable_area": report.unreachable_area,
        "bases": report.bases,
        "flag": report.flag,
        "zones": report.zone_facts,
        "unplayable": report.unplayable,
    }
    return facts | {"fairness": _fairness(report)}


def _chokepoints(report: LevelReport) -> list[dict[str, Any]]:
    keys = ("position", "width", "ends", "rooms", "traffic")
    return [{key: getattr(choke, key) for key in keys} for choke in report.chokepoints]


def _rooms(report: LevelReport) -> list[dict[str, Any]]:
    return [
        {"kind": room.kind, "centre": room.centre, "area": room.area, "exits": room.exits}
        | {"neighbours": room.neighbours, "exposure": exposure}
        for room, exposure in zip(report.analysis.rooms, report.room_exposure.tolist(), strict=True)
    ]


def _fairness(report: LevelReport) -> dict[str, Any] | None:
    if (play := report.play) is None:
        return None
    facts: dict[str, Any] = {
        "verdict": report.verdict,
        "team": play.team,
        "matches": play.matches,
        "draws": play.draws,
    }
    for side, name in enumerate(TEAMS):
        rate = play.win_rate(side)
        facts[name] = {
            "wins": int(play.wins[side]),
            "win_rate": rate.value,
            "win_rate_interval": [rate.low, rate.high],
        }
        facts[name] |= {measure.key: measure.values[side] for measure in report.measures}
    return facts


def to_geojson(report: LevelReport) -> dict[str, Any]:
    return {
        "type": "FeatureCollection",
        "name": report.level.name,
        "fieldcraft_analysis": {"version": VERSION, "scale": report.level.scale, "fairness": _fairness(report)},
        "features": [
            {"type": "Feature", "properties": {"kind": kind, **properties}, "geometry": geometry}
            for kind, geometry, properties in (*_shapes(report), *_points(report))
        ],
    }


def _line(points: Any) -> dict[str, Any]:
    return {"type": "LineString", "coordinates": points}


def _point(point: Any) -> dict[str, Any]:
    return {"type": "Point", "coordinates": point}


def _shapes(report: LevelReport) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    analysis, deaths = report.analysis, report.room_deaths.T.tolist()
    for number, (room, facts) in enumerate(zip(analysis.rooms, _rooms(report), strict=True)):
        fell = {"red_deaths": deaths[number][0], "blue_deaths": deaths[number][1]} if report.play else {}
        yield room.kind, mapping(shapely.orient_polygons(room.shape)), {"number": number, **facts, **fell}
    for choke in _chokepoints(report):
        yield "chokepoint", _line(report.inner(choke.pop("ends")).tolist()), choke
    for branch in analysis.medial_axis:
        if len(branch.points) > 1:
            yield "medial_axis", _line(report.inner(branch.points).tolist()), {"widths": branch.widths.tolist()}
    for line in report.sight_lines.tolist():
        yield "sight_line", _line(report.inner(line).tolist()), {"length": math.dist(*line)}
    for part in report.unreachable:
        yield "unreachable", mapping(shapely.orient_polygons(part)), {"area": part.area}
    for k, route in enumerate(report.balance.routes if report.balance else ()):
        kind, goal = ("zone_route", {"zone": k // 2 + 1}) if report.zones else ("flag_route", {})
        yield kind, _line(report.inner(route).tolist()), {"team": TEAMS[k % 2], **goal}
    for number, facts in enumerate(report.zone_facts, 1):
        radius = report.settings.zone_radius * report.level.scale
        yield "zone", _point(report.inner(facts["position"])[0].tolist()), {"number": number, "radius": radius, **facts}


def _points(report: LevelReport) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    for use, points in report.best_spots.items():
        for rank, point in enumerate(report.inner(points).tolist(), 1):
            yield f"{use}_spot", _point(point), {"rank": rank}
    spots, play = report.analysis.spots, report.play
    columns: dict[str, Any] = {"area": spots.area, "room": spots.room}
    columns |= {name: getattr(spots, name).round(3) for name in (*_SCORES, *report.uses_of_height)}
    if report.balance:
        columns["red_lead"] = report.balance.lead.round(2)
    if play:
        for side, team in enumerate(TEAMS):
            columns[f"{team}_seconds"] = (play.presence[side] / play.matches).round(4)
            columns[f"{team}_deaths"] = play.deaths[side]
    for point, *values in zip(
        report.inner(spots.points).tolist(), *(column.tolist() for column in columns.values()), strict=True
    ):
        yield "spot", _point(point), dict(zip(columns, values, strict=True))
    for side, *point in play.death_points if play else ():
        yield "death", _point(point), {"team": TEAMS[side]}
