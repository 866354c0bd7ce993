"""Puts a level report into words: the verdict, and what a designer should look at."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from fieldcraft.levels.level import TEAMS
from fieldcraft.primitives.tables import Table
from fieldcraft.scenes.scene import Scene
from fieldcraft.viewer.report.level_report import LevelReport


class Finding(NamedTuple):
    text: str
    layers: str = ""  # those of the page that show it
    bounds: Sequence[float] | None = None  # as `LevelReport.bounds` gives them


def coordinates(report: LevelReport, point: Sequence[float]) -> str:
    """A point in the level's units, to about a tenth of a metre."""
    digits = min(8, max(0, 1 - round(math.log10(report.level.scale))))
    return ", ".join(f"{value:.{digits}f}" for value in point)


def headline(report: LevelReport) -> tuple[str, str]:
    """The verdict, and a sentence in support."""
    play, verdict = report.play, report.verdict
    if report.unplayable:
        return "No match can be played here", report.unplayable
    if play is None:
        return "No matches were played", "Give --matches N, or ask for a report, to learn whether the level is fair."
    decided = play.matches - play.draws
    if not decided:
        return "Every match was a draw", "Raise time_limit, or try another --team."
    side = int(verdict == "blue")
    share = play.share(side)
    facts = (
        f"With {play.team} on both sides, {TEAMS[side]} won {share.value:.0%} of {decided} decided "
        f"{'match' if decided == 1 else 'matches'} (95% interval: {share.low:.0%} to {share.high:.0%})."
    )
    if verdict == "unclear":
        return "Too close to call", f"{facts} More --matches would narrow that."
    return "No side is favoured" if verdict == "fair" else f"The level favours {verdict}", facts


def findings(report: LevelReport) -> list[Finding]:
    return [
        *_placed(report),
        *_advantages(report),
        *_zones(report),
        *_fights(report),
        *_traffic(report),
        *_ground(report),
    ]


def _placed(report: LevelReport) -> Iterator[Finding]:
    """A verdict on markers that the designer did not choose must say so."""
    if report.placed:
        places = "; ".join(f"{name} at ({coordinates(report, point)})" for name, point in report.placed.items())
        yield Finding(f"Not marked in the level, and so placed for it: {places}.", "routes")


def _advantages(report: LevelReport) -> Iterator[Finding]:
    measures = {measure.key: measure for measure in report.measures}
    goal = "the zones" if report.zones else "the flag"
    wordings = (
        ("hill_seconds", "holds the hill for longer", "balance,routes"),
        ("seconds_to_zones", "gets to the zones sooner, on average", "territory,routes"),
        ("first_kills", "makes the first kill more often", "balance"),
        ("first_pickups", "is first to take the flag more often", "balance,routes"),
        ("seconds_to_flag", "gets to the flag sooner", "territory,routes"),
        ("seconds_to_carry", "carries the flag home sooner", "territory,routes"),
        ("route_exposure", f"is less exposed on its way to {goal}", "exposure,routes"),
        ("route_chokepoints", f"passes fewer choke points on its way to {goal}", "chokes,routes"),
        ("spawn_exposure", "starts on less exposed ground", "exposure"),
        ("ground_share", "is first to more of the ground", "territory"),
        ("ground_cover", "has more cover on its own ground", "cover"),
        ("items_first", "is first to more of the items", "territory"),
    )
    # Those of the side that wins come first: they are the likely causes.
    losers = {key for key, measure in measures.items() if TEAMS[measure.favours or 0] != report.verdict}
    for key, wording, layers in sorted(wordings, key=lambda entry: entry[0] in losers):
        if (measure := measures.get(key)) and (side := measure.favours) is not None:
            yield Finding(
                f"{TEAMS[side].title()} {wording}: {measure.text(side)} against {measure.text(1 - side)}.", layers
            )


def _zones(report: LevelReport) -> Iterator[Finding]:
    """Names the zones that a match never gets to, and those that nobody holds for a tenth of their time."""
    settings, radius = report.settings, report.settings.zone_radius * report.level.scale
    for k, facts in enumerate(report.zone_facts):
        held = facts.get("red_seconds_held", math.inf) + facts.get("blue_seconds_held", 0)
        bounds, left = report.bounds([facts["position"]], radius), settings.time_limit - k * settings.zone_time
        if left <= 0:
            yield Finding(f"A match ends before zone {k + 1} goes live. Raise time_limit.", "routes", bounds)
            return
        if held < 0.1 * min(left, settings.zone_time):
            yield Finding(f"Zone {k + 1} is hardly ever held: {held:.1f} s in a match.", "traffic,routes", bounds)


def _fights(report: LevelReport) -> Iterator[Finding]:
    deaths, rooms, play = report.room_deaths, report.analysis.rooms, report.play
    if play is None or not deaths.any():
        return

    spots = report.analysis.spots

    def locate(room: int, counts: Table) -> tuple[str, list[float]]:
        """A room in words, and the bounds of where `counts` are high in it."""
        counts = np.where(spots.room == room, counts, 0)
        dense = spots.points[[counts.argmax(), *np.flatnonzero(counts >= counts.max() / 4)]]
        words = f"{rooms[room].kind} {room}, most of all at ({coordinates(report, spots.points[counts.argmax()])})"
        return words, report.bounds(dense)

    if report.verdict in TEAMS:
        loser = 1 - TEAMS.index(report.verdict)
        excess = deaths[loser] - deaths[1 - loser]
        for room in np.argsort(-excess, kind="stable")[:2].tolist():
            if excess[room] > 0.2 * excess.clip(0).sum():
                where, bounds = locate(room, play.deaths[loser])
                yield Finding(
                    f"{TEAMS[loser].title()} loses the fights in {where}: {deaths[loser, room]:,} of its bots fell "
                    f"in that {rooms[room].kind}, and {deaths[1 - loser, room]:,} of {report.verdict}'s.",
                    "balance,rooms",
                    bounds,
                )
    worst = int(deaths.sum(axis=0).argmax())
    if len(rooms) > 1:
        where, bounds = locate(worst, play.deaths.sum(axis=0))
        text = f"{deaths[:, worst].sum():,} of the {deaths.sum():,} deaths are in {where}."
        yield Finding(text, "deaths,rooms", bounds)


def _traffic(report: LevelReport) -> Iterator[Finding]:
    if (play := report.play) is None:
        return
    area = report.analysis.spots.area / report.level.scale**2
    used, whole = area[play.presence.sum(axis=0) > 0].sum(), area[report.is_reached].sum()
    if used < 0.7 * whole:
        share = f"only {used / whole:.0%}" if used >= 0.01 * whole else "less than 1%"
        text = f"Bots set foot on {share} of the ground that they can reach: {used:,.0f} of {whole:,.0f} m²."
        yield Finding(text, "traffic")


def _ground(report: LevelReport) -> Iterator[Finding]:
    scale, lost = report.level.scale, report.unreachable
    if lost:
        area, middle = report.unreachable_area, lost[0].representative_point().coords[0]
        if isinstance(report.level, Scene):  # a point in plan does not say which storey
            spots = report.analysis.spots
            is_inside = shapely.dwithin(lost[0], shapely.points(report.inner(spots.points)), spots.spacing)
            middle = spots.points[(~report.is_reached * (1 + is_inside)).argmax()]
        where = "It is" if len(lost) == 1 else f"The largest of {len(lost)} parts is"
        text = f"Bots cannot reach {area / scale**2:,.0f} m² of the floor. {where} at ({coordinates(report, middle)})."
        yield Finding(text, "unreachable", lost[0].bounds)
    if len(report.sight_lines):
        longest, seen = math.dist(*report.sight_lines[0]) / scale, report.settings.sight_range
        yield Finding(f"The longest line of sight runs {longest:.0f} m; bots see {seen:g} m.", "exposure,sight")
