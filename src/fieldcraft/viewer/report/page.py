"""Gathers what the level report's template and scripts in `web/report/` need."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from fieldcraft.levels.level import TEAMS
from fieldcraft.scenes.scene import Scene
from fieldcraft.scenes.storeys import storeys_at
from fieldcraft.viewer.map_data import PageFrame, overlays
from fieldcraft.viewer.page import render_page
from fieldcraft.viewer.report.findings import coordinates, findings, headline
from fieldcraft.viewer.report.level_report import LevelReport

_MOST_ROWS = 60
_MOST_FALLS = 3000
_MOST_FACES = 60_000  # of a mesh that is worth its place in the page


def report_page(report: LevelReport) -> str:
    frame, play = PageFrame(report.level), report.play
    traffic = np.zeros(len(report.analysis.rooms))
    if play:
        traffic = report.by_room(play.presence.sum(axis=0)) / play.presence.sum()

    def box(bounds: Sequence[float] | None) -> str:
        corners = [] if bounds is None else np.sort(frame.points(bounds[:4]), axis=0).ravel().tolist()
        corners += [z / report.level.scale for z in (bounds or ())[4:]]
        return ",".join(f"{value:.2f}" for value in corners)

    return render_page(
        "report/page.html",
        report=report,
        data=_data(report, frame),
        headline=headline(report),
        findings=findings(report),
        traffic=traffic,
        room_order=np.lexsort((-traffic, -report.room_deaths.sum(axis=0))).tolist(),
        most_rows=_MOST_ROWS,
        box=box,
        at=functools.partial(coordinates, report),
        distance=math.dist,
    )


def _data(report: LevelReport, frame: PageFrame) -> dict[str, Any]:
    analysis, play, balance, scale = report.analysis, report.play, report.balance, report.level.scale
    fields: dict[str, Any] = {}
    if balance:
        fields["lead"] = balance.lead.astype("f2").astype("f4")  # fewer digits compress
    if play:
        fields["traffic"] = play.presence.sum(axis=0).astype("f4")
        fields["red_deaths"], fields["blue_deaths"] = play.deaths.astype("i4")
    falls = np.reshape(play.death_points[:_MOST_FALLS] if play else [], (-1, 1 + analysis.spots.points.shape[1]))
    mesh = report.arena.mesh if report.arena else analysis._walking
    storeys = storeys_at(report.level.storeys if isinstance(report.level, Scene) else (), analysis._graph.spots["z"])

    def inner(point: Sequence[float] | None) -> Any:
        return point and report.inner(point)[0].tolist()

    return {
        "ground": frame.ground(report.settings.bot_radius * scale),
        "walking": frame.mesh(mesh) if len(mesh.weights) <= _MOST_FACES else None,
        **overlays(frame, analysis._graph, analysis._layout, report.choke_portals, fields),
        "bases": [inner(report.bases.get(side)) for side in TEAMS],
        "flag": inner(report.flag),
        "zones": {"centres": report.inner(report.zones).tolist(), "radius": report.settings.zone_radius},
        "items": [(item, inner(point)) for item, point in report.items],
        "reach": report.settings.return_distance,
        "rooms": [
            {"centre": inner(room.centre), "width": room.width / scale, "area": room.area / scale**2}
            | {"corridor": room.kind == "corridor", "storeys": np.unique(storeys[analysis.spots.room == k]).tolist()}
            for k, room in enumerate(analysis.rooms)
        ],
        "outlines": [frame.shape(room.shape) for room in analysis.rooms],
        "neighbours": [room.neighbours for room in analysis.rooms],
        "sight": [report.inner(line).tolist() for line in report.sight_lines],
        "best": {use: report.inner(points).tolist() for use, points in report.best_spots.items()},
        "unreachable": frame.shape(shapely.MultiPolygon(report.unreachable)),
        "routes": [report.inner(route).tolist() for route in balance.routes] if balance else [],
        "falls": {"sides": falls[:, 0].astype("u1"), "points": frame.points(falls[:, 1:3])}
        | {"heights": frame.heights(falls[:, -1])},
    }
