"""The report's page. Its words and tables are plain HTML; `web/report/` adds the maps."""

import math
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import shapely

from fieldcraft.levels.level import TEAMS
from fieldcraft.viewer.geometry import Sheet
from fieldcraft.viewer.overlays import overlays
from fieldcraft.viewer.page import html_table, render_page
from fieldcraft.viewer.report.findings import Finding, address, findings, headline
from fieldcraft.viewer.report.study import Study

_MOST_ROWS = 60
_MOST_FALLS = 3000
_MOST_FACES = 60_000  # of a mesh that is worth its place in the page


def report_page(study: Study) -> str:
    sheet = Sheet(study.level)
    body = f"""<main class="document">
{_header(study, sheet)}
<div class="columns">{_verdict(study, sheet)}{_comparison(study)}</div>
<section id="atlas" class="card">
<div id="floors" class="chips"><span class="eyebrow">Colour</span></div>
<div id="marks" class="chips"><span class="eyebrow">Show</span></div>
<div id="map" class="map"><div id="legend" class="legend"></div></div>
</section>
<div id="gallery"></div>
{_rooms(study, sheet)}
<div class="columns">{_chokepoints(study, sheet)}{_sight_lines(study, sheet)}</div>
</main>"""
    styles, data = ("map/map.css", "report/report.css"), _data(study, sheet)
    return render_page(f"{study.level.name}: level report", body, styles=styles, script="report/main.js", data=data)


def _card(title: str, content: str, note: str = "") -> str:
    aside = f'<p class="muted">{escape(note)}</p>' if note else ""
    return f'<section class="card"><h2>{escape(title)}</h2>{aside}{content}</section>'


def _link(sheet: Sheet, layers: str, bounds: Sequence[float] | None) -> str:
    """The attributes that make a click on an element show something on the map."""
    corners = np.sort(sheet.points(bounds), axis=0).ravel().tolist() if bounds is not None else []
    return f' tabindex="0" data-layers="{layers}" data-box="{",".join(f"{value:.2f}" for value in corners)}"'


def _header(study: Study, sheet: Sheet) -> str:
    analysis, square = study.analysis, study.level.scale**2
    corridors = sum(room.kind == "corridor" for room in analysis.rooms)
    stats = {
        "across": "{:,.0f} × {:,.0f} m".format(*sheet.size),
        "of floor": f"{study.level.area / square:,.0f} m²",
        "rooms": len(analysis.rooms) - corridors,
        "corridors": corridors,
        "choke points": len(analysis.chokepoints),
        "out of reach": f"{sum(part.area for part in study.unreachable) / square:,.0f} m²",
    }
    cells = "".join(f"<span><b>{value}</b>{name}</span>" for name, value in stats.items())
    title = f'<div><p class="eyebrow">Level report</p><h1>{escape(study.level.name)}</h1></div>'
    return f'<header>{title}<div class="stats">{cells}</div></header>'


def _verdict(study: Study, sheet: Sheet) -> str:
    title, support = headline(study)
    parts = [f'<h2 id="verdict" class="{study.verdict or ""}">{escape(title)}</h2><p>{escape(support)}</p>']

    def item(finding: Finding) -> str:
        return f"<li{_link(sheet, finding.layers, finding.bounds)}>{escape(finding.text)}</li>"

    parts += [_win_rates(study), f'<ul id="findings">{"".join(map(item, findings(study)))}</ul>']
    return f'<section class="card">{"".join(parts)}</section>'


def _win_rates(study: Study) -> str:
    if (batch := study.batch) is None:
        return ""
    rows = []
    for side, name in enumerate(TEAMS):
        rate, low, high = batch.win_rate(side)
        bar = f'<i style="width:{rate:.1%}"></i><u style="left:{low:.1%};right:{1 - high:.1%}"></u>'
        rows.append(
            f'<span class="{name}">{name.title()} wins</span><span class="rate {name}">{bar}</span>'
            f'<span><b>{rate:.0%}</b> <span class="muted">({low:.0%} to {high:.0%})</span></span>'
        )
    settings, size = study.settings, study.settings.team_size
    game = "deathmatch" if settings.mode == "deathmatch" else "capture the flag"
    endings = ", ".join(f"{count} by {reason.replace('_', ' ')}" for reason, count in batch.reasons.most_common())
    note = (
        f"{batch.matches} of {size} v {size} {game} from seed {batch.first_seed}, "
        f"{batch.seconds / batch.matches:.0f}&nbsp;s on average: {endings}; {batch.draws} drawn."
    )
    return f'<div class="rates">{"".join(rows)}</div><p class="muted small">Matches: {note}</p>'


def _comparison(study: Study) -> str:
    if not study.measures:
        return ""
    rows = [(m.name, m.text(0), m.text(1), "even" if m.favours is None else TEAMS[m.favours]) for m in study.measures]
    marks = [f' data-favours="{row[-1]}"' for row in rows]
    return _card("Side by side", html_table(("", "Red", "Blue", "Favours"), rows, marks))


def _listing(title: str, note: str, heads: Sequence[str], rows: list[Any], links: list[str], total: int) -> str:
    note += f" These are {len(rows)} of {total}; --geojson exports them all." if total > len(rows) else ""
    return _card(title, html_table(heads, rows, links), note) if rows else _card(title, "", "There are none.")


def _rooms(study: Study, sheet: Sheet) -> str:
    rooms, batch, deaths = study.analysis.rooms, study.batch, study.room_deaths
    heads = ["Space", "At", "Area", "Exits", "Exposure"]
    traffic = np.zeros(len(rooms))
    if batch:
        heads += ["Traffic", "Red fell", "Blue fell"]
        traffic = study.by_room(batch.presence.sum(axis=0)) / batch.presence.sum()
    rows, links = [], []
    for k in np.lexsort((-traffic, -deaths.sum(axis=0)))[:_MOST_ROWS].tolist():
        room, area = rooms[k], rooms[k].area / study.level.scale**2
        row = [
            f"{room.kind} {k}",
            address(study, room.centre),
            f"{area:,.0f} m²",
            "dead end" if room.dead_end else room.exits,
        ]
        rows.append([*row, f"{study.room_exposure[k]:.0%}", f"{traffic[k]:.0%}", *deaths[:, k]][: len(heads)])
        links.append(_link(sheet, "deaths,rooms" if batch else "exposure,rooms", room.shape.bounds))
    note = f"The {'deadliest' if batch else 'largest'} first. Click a row to see it on the map."
    return _listing("Rooms and corridors", note, heads, rows, links, len(rooms))


def _chokepoints(study: Study, sheet: Sheet) -> str:
    chokes = study.analysis.chokepoints[:_MOST_ROWS]
    rows = [
        (
            address(study, c.position),
            f"{c.width / study.level.scale:.1f} m",
            " and ".join(map(str, dict.fromkeys(c.rooms))),
            f"{c.traffic:.0%}",
        )
        for c in chokes
    ]
    links = [_link(sheet, "chokes,rooms", np.ravel(choke.ends).tolist()) for choke in chokes]
    note = "First those that lie most on the ways between the bases, the flag and the items."
    heads = ("At", "Width", "Spaces", "Likely use")
    return _listing("Choke points", note, heads, rows, links, len(study.analysis.chokepoints))


def _sight_lines(study: Study, sheet: Sheet) -> str:
    lines = study.sight_lines.tolist()
    rows = [(address(study, a), address(study, b), f"{math.dist(a, b) / study.level.scale:.0f} m") for a, b in lines]
    links = [_link(sheet, "exposure,sight", [*a, *b]) for a, b in lines]
    note = "The longest that differ from each other, whatever the bots' range."
    return _listing("Lines of sight", note, ("From", "To", "Length"), rows, links, len(rows))


def _data(study: Study, sheet: Sheet) -> dict[str, Any]:
    analysis, batch, sides, scale = study.analysis, study.batch, study.sides, study.level.scale
    fields: dict[str, Any] = {}
    if sides:
        fields["lead"] = sides.lead.astype("f2").astype("f4")  # fewer digits compress
    if batch:
        fields["traffic"] = batch.presence.sum(axis=0).astype("f4")
        fields["red_deaths"], fields["blue_deaths"] = batch.deaths.astype("i4")
    falls = np.reshape(batch.falls[:_MOST_FALLS] if batch else [], (-1, 3))
    mesh = study.arena.mesh if study.arena else analysis._walking
    return {
        "ground": sheet.ground(),
        "walking": sheet.mesh(mesh) if len(mesh.weights) <= _MOST_FACES else None,
        **overlays(sheet, analysis._graph, analysis._layout, fields),
        "bases": [study.bases.get(side) for side in TEAMS],
        "flag": study.flag,
        "items": study.items,
        "reach": study.settings.return_distance,
        "rooms": [
            {"centre": room.centre, "width": room.width / scale, "area": room.area / scale**2}
            | {"corridor": room.kind == "corridor"}
            for room in analysis.rooms
        ],
        "outlines": [sheet.shape(room.shape) for room in analysis.rooms],
        "neighbours": [room.neighbours for room in analysis.rooms],
        "sight": study.sight_lines.tolist(),
        "best": {use: points.tolist() for use, points in study.best_spots.items()},
        "unreachable": sheet.shape(shapely.MultiPolygon(study.unreachable)),
        "routes": [route.tolist() for route in sides.routes] if sides else [],
        "falls": {"sides": falls[:, 0].astype("u1"), "points": sheet.points(falls[:, 1:])},
    }
