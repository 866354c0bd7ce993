"""`fieldcraft analyze` reports a level's rooms, choke points and sight lines, and whether it is fair."""

import contextlib
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fieldcraft.cli.level_options import LevelArgument, LevelLoader, with_level_options
from fieldcraft.cli.options import SetOption, SettingsOption
from fieldcraft.cli.output import JsonFlag, NoOpenFlag, check_output, offer_page, report
from fieldcraft.core.checks import as_index
from fieldcraft.core.errors import ArgumentError
from fieldcraft.core.files import write_atomically

if TYPE_CHECKING:
    from fieldcraft.viewer.report.level_report import LevelReport

_MATCHES = 400
_MATCHES_HELP = f"How many to play; 0 for none. Default: {_MATCHES}, or none if --json is all that is asked for."


@with_level_options
def analyze(
    load: LevelLoader,
    level: LevelArgument,
    page: Annotated[Path | None, typer.Option("--report", metavar="FILE.html", help="Write the report here.")] = None,
    geojson: Annotated[Path | None, typer.Option(metavar="FILE", help="Export the same data as GeoJSON.")] = None,
    matches: Annotated[int | None, typer.Option(metavar="N", help=_MATCHES_HELP)] = None,
    team: Annotated[str, typer.Option("--team", metavar="TEAM", help="The team that plays both sides.")] = "regular",
    assignments: SetOption = None,
    settings: SettingsOption = None,
    no_open: NoOpenFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Report on a level: its rooms, choke points, sight lines and cover, and whether it is fair."""
    if page is not None and page.suffix.lower() not in (".html", ".htm"):
        raise ArgumentError(f"--report {page}: the name must end in .html. For the data, use --geojson.")
    check_output(page, level)
    check_output(geojson, level, settings, team, team.rpartition(":")[0], page)
    wants_page = page is not None or not (as_json or geojson)
    usual = _MATCHES if wants_page or geojson else 0
    count = usual if matches is None else as_index(matches, "--matches", 0, 10**6)

    from fieldcraft.brain.settings import gather_settings, parse_assignments
    from fieldcraft.viewer.browser import keep_page
    from fieldcraft.viewer.report import export
    from fieldcraft.viewer.report.level_report import LevelReport
    from fieldcraft.viewer.report.page import report_page

    chosen = gather_settings(settings, parse_assignments(assignments or ()))
    with contextlib.redirect_stdout(sys.stderr):  # a Python team may print
        found = LevelReport(load(level), chosen, team, count)
    lines = [] if as_json else _describe(found)
    if geojson is not None:
        write_atomically(geojson, json.dumps(export.to_geojson(found), allow_nan=False, separators=(",", ":")))
        lines.append(f"GeoJSON: {geojson}")
    if wants_page:
        html = report_page(found)
        if page is None:
            page = keep_page(html, f"{found.level.name} report")
        else:
            write_atomically(page, html)
        lines.append(offer_page(page, "Report", no_open or as_json))
    report(as_json, export.summary(found), "\n".join(lines))


def _describe(found: "LevelReport") -> list[str]:
    from fieldcraft.viewer.report.findings import findings, headline

    level, analysis = found.level, found.analysis
    return [
        f"{level.name}: {level.area / level.scale**2:,.0f} m² of floor; rooms and corridors: {len(analysis.rooms)}; "
        f"choke points: {len(found.chokepoints)}.",
        "{}. {}".format(*headline(found)),
        *(f"- {finding.text}" for finding in findings(found)),
    ]
