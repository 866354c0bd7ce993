"""A study for other programs: a JSON summary, and everything as GeoJSON. Both are in the level's own units."""

import math
from collections.abc import Iterator
from typing import Any

import shapely
from shapely.geometry import mapping

from fieldcraft.levels.level import TEAMS
from fieldcraft.viewer.report.study import Study

VERSION = 1
_SCORES = ("exposure", "cover", "ambush", "watch", "hiding")


def summary(study: Study) -> dict[str, Any]:
    facts = {
        "area": study.level.area,
        "chokepoints": _chokepoints(study),
        "rooms": _rooms(study),
        "sight_lines": [{"ends": line, "length": math.dist(*line)} for line in study.sight_lines.tolist()],
        "best_spots": {use: points.tolist() for use, points in study.best_spots.items()},
        "unreachable_area": sum(part.area for part in study.unreachable),
        "bases": study.bases,
        "flag": study.flag,
        "unplayable": study.obstacle,
    }
    return facts | {"fairness": _fairness(study)}


def _chokepoints(study: Study) -> list[dict[str, Any]]:
    keys = ("position", "width", "ends", "rooms", "traffic")
    return [{key: getattr(choke, key) for key in keys} for choke in study.analysis.chokepoints]


def _rooms(study: Study) -> list[dict[str, Any]]:
    return [
        {"kind": room.kind, "centre": room.centre, "area": room.area, "exits": room.exits}
        | {"neighbours": room.neighbours, "exposure": exposure}
        for room, exposure in zip(study.analysis.rooms, study.room_exposure.tolist(), strict=True)
    ]


def _fairness(study: Study) -> dict[str, Any] | None:
    if (batch := study.batch) is None:
        return None
    facts: dict[str, Any] = {
        "verdict": study.verdict,
        "team": batch.team,
        "matches": batch.matches,
        "draws": batch.draws,
    }
    for side, name in enumerate(TEAMS):
        rate = batch.win_rate(side)
        facts[name] = {
            "wins": int(batch.wins[side]),
            "win_rate": rate.value,
            "win_rate_interval": [rate.low, rate.high],
        }
        facts[name] |= {measure.key: measure.values[side] for measure in study.measures}
    return facts


def to_geojson(study: Study) -> dict[str, Any]:
    return {
        "type": "FeatureCollection",
        "name": study.level.name,
        "fieldcraft_analysis": {"version": VERSION, "scale": study.level.scale, "fairness": _fairness(study)},
        "features": [
            {"type": "Feature", "properties": {"kind": kind, **properties}, "geometry": geometry}
            for kind, geometry, properties in (*_shapes(study), *_points(study))
        ],
    }


def _line(points: Any) -> dict[str, Any]:
    return {"type": "LineString", "coordinates": points}


def _point(point: Any) -> dict[str, Any]:
    return {"type": "Point", "coordinates": point}


def _shapes(study: Study) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    analysis, deaths = study.analysis, study.room_deaths.T.tolist()
    for number, (room, facts) in enumerate(zip(analysis.rooms, _rooms(study), strict=True)):
        fell = {"red_deaths": deaths[number][0], "blue_deaths": deaths[number][1]} if study.batch else {}
        yield room.kind, mapping(shapely.orient_polygons(room.shape)), {"number": number, **facts, **fell}
    for choke in _chokepoints(study):
        yield "chokepoint", _line(choke.pop("ends")), choke
    for branch in analysis.medial_axis:
        if len(branch.points) > 1:
            yield "medial_axis", _line(branch.points.tolist()), {"widths": branch.widths.tolist()}
    for line in study.sight_lines.tolist():
        yield "sight_line", _line(line), {"length": math.dist(*line)}
    for part in study.unreachable:
        yield "unreachable", mapping(shapely.orient_polygons(part)), {"area": part.area}
    for team, route in zip(TEAMS, study.sides.routes if study.sides else (), strict=False):
        yield "flag_route", _line(route.tolist()), {"team": team}


def _points(study: Study) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    for use, points in study.best_spots.items():
        for rank, point in enumerate(points.tolist(), 1):
            yield f"{use}_spot", _point(point), {"rank": rank}
    spots, batch = study.analysis.spots, study.batch
    columns: dict[str, Any] = {"area": spots.area, "room": spots.room}
    columns |= {name: getattr(spots, name).round(3) for name in _SCORES}
    if study.sides:
        columns["red_lead"] = study.sides.lead.round(2)
    if batch:
        for side, team in enumerate(TEAMS):
            columns[f"{team}_seconds"] = (batch.presence[side] / batch.matches).round(4)
            columns[f"{team}_deaths"] = batch.deaths[side]
    for point, *values in zip(spots.points.tolist(), *(column.tolist() for column in columns.values()), strict=True):
        yield "spot", _point(point), dict(zip(columns, values, strict=True))
    for side, *point in batch.falls if batch else ():
        yield "death", _point(point), {"team": TEAMS[side]}
