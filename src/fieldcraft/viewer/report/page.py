"""Gathers what the level report's template and scripts in `web/report/` need."""

import functools
import math
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from fieldcraft.levels.level import TEAMS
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

    def box(bounds: ArrayLike | None) -> str:
        corners = [] if bounds is None else np.sort(frame.points(bounds), axis=0).ravel().tolist()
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
    falls = np.reshape(play.death_points[:_MOST_FALLS] if play else [], (-1, 3))
    mesh = report.arena.mesh if report.arena else analysis._walking
    return {
        "ground": frame.ground(),
        "walking": frame.mesh(mesh) if len(mesh.weights) <= _MOST_FACES else None,
        **overlays(frame, analysis._graph, analysis._layout, report.reach, fields),
        "bases": [report.bases.get(side) for side in TEAMS],
        "flag": report.flag,
        "zones": {"centres": report.zones, "radius": report.settings.zone_radius},
        "items": report.items,
        "reach": report.settings.return_distance,
        "rooms": [
            {"centre": room.centre, "width": room.width / scale, "area": room.area / scale**2}
            | {"corridor": room.kind == "corridor"}
            for room in analysis.rooms
        ],
        "outlines": [frame.shape(room.shape) for room in analysis.rooms],
        "neighbours": [room.neighbours for room in analysis.rooms],
        "sight": report.sight_lines.tolist(),
        "best": {use: points.tolist() for use, points in report.best_spots.items()},
        "unreachable": frame.shape(shapely.MultiPolygon(report.unreachable)),
        "routes": [route.tolist() for route in balance.routes] if balance else [],
        "falls": {"sides": falls[:, 0].astype("u1"), "points": frame.points(falls[:, 1:])},
    }
