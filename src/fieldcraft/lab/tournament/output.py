"""Writes a tournament's results as text, as CSV and as an HTML page."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

from fieldcraft.brain.settings import TICK_SECONDS
from fieldcraft.core.files import PathLike
from fieldcraft.core.intervals import Estimate
from fieldcraft.core.system import shell_word
from fieldcraft.lab.running.jobs import Outcome, changed_settings
from fieldcraft.lab.tables import text_table, write_csv
from fieldcraft.lab.tournament.database import Database
from fieldcraft.lab.tournament.schedule import Pairing, Tournament
from fieldcraft.lab.tournament.standings import Standing, WinRecord

_HEADS = ("#", "Team", "Rating (95%)", "Score", "Wins", "Draws", "Losses", "Forfeits", "Kills", "Deaths", "Lifetime")
LEVEL_HEADS = ("#", "Team", "Rating", "Score", "Worst", "Best")

_MATCHES_SHOWN = 2000  # in the page
_WIDEST_PAIRS = 12  # teams; a terminal has no room for more


def standing_heads(tournament: Tournament) -> tuple[str, ...]:
    return (*_HEADS, "Hill held") if tournament.settings.mode == "hill" else _HEADS


def standing_rows(tournament: Tournament, standings: Sequence[Standing]) -> Iterator[tuple[object, ...]]:
    for team in standings:
        lifetime = "-" if team.mean_lifetime is None else f"{team.mean_lifetime:.1f} s"
        rating = _plus_minus(team.rating)
        results = f"{team.record.score.value:.1%}", team.record.wins, team.record.draws, team.record.losses
        held = ["-" if team.hill_share is None else f"{team.hill_share:.1%}"] * (tournament.settings.mode == "hill")
        yield team.rank, team.label, rating, *results, team.forfeits, team.kills, team.deaths, lifetime, *held


def level_rows(tournament: Tournament, standings: Sequence[Standing]) -> Iterator[tuple[object, ...]]:
    """What holds over the choice of levels. There are no rows if there was one level."""
    for team in standings:
        if (rating := team.rating_over_levels) and (score := team.record.score_over_levels):
            scores = list(zip(team.record.level_scores, (level.name for level in tournament.levels), strict=True))
            ends = (f"{share:.0%} on {name}" for share, name in (min(scores), max(scores)))
            same = min(scores)[0] == max(scores)[0]
            yield team.rank, team.label, _plus_minus(rating), score.text(".0%"), *(("-", "-") if same else ends)


def _plus_minus(rating: Estimate) -> str:
    return f"{rating.value:.0f} ± {rating.high - rating.value:.0f}"


def as_text(tournament: Tournament, standings: Sequence[Standing]) -> str:
    parts = [
        text_table(standing_heads(tournament), standing_rows(tournament, standings), left=2),
        _pairs_text("Wins-draws-losses of the row against the column", standings, _WIDEST_PAIRS, str),
    ]
    if rows := list(level_rows(tournament, standings)):
        title = f"With 95% intervals that also cover the choice of these {len(tournament.levels)} levels"
        parts.append(f"{title}\n{text_table(LEVEL_HEADS, rows, left=2)}")
        if len(standings) > 2:
            title = "Score of the row against the column, likewise"
            parts.append(_pairs_text(title, standings, _WIDEST_PAIRS // 2, _score_over_levels))
    faults = [f"{team.label}, {count} ×: {fault}" for team in standings for fault, count in team.faults.items()]
    return "\n\n".join([*parts, "\n".join(["Forfeits", *faults])] if faults else parts)


def _pairs_text(title: str, standings: Sequence[Standing], most: int, cell: Callable[[WinRecord], str]) -> str:
    shown = standings[:most]
    letters = [chr(ord("A") + k) for k in range(len(shown))]
    rows = [
        [letter, team.label, *("" if other is team else cell(team.against[other.label]) for other in shown)]
        for letter, team in zip(letters, shown, strict=True)
    ]
    note = "" if len(shown) == len(standings) else f" (the first {len(shown)}; --report has all)"
    return f"{title}{note}\n{text_table(['', 'Team', *letters], rows, 2)}"


def _score_over_levels(record: WinRecord) -> str:
    score = record.score_over_levels or record.score
    return f"{score.value:.0%} ({100 * score.low:.0f}-{100 * score.high:.0f})"


def write_standings(path: PathLike, standings: Sequence[Standing]) -> None:
    counts = ("wins", "draws", "losses", "forfeits", "kills", "deaths", "mean_lifetime", "source")
    estimated = [f"{name}{end}" for name in ("rating", "score") for end in ("", "_low", "_high")]
    wider = [f"{name}_{end}_over_levels" for name in ("rating", "score") for end in ("low", "high")]
    held, rows = ("hill_seconds", "hill_seconds_against"), []
    for team in standings:
        facts = team.facts()
        row = [team.rank, team.label, facts["rating"], *facts["rating_interval"]]
        row += [facts["score"], *facts["score_interval"], *(facts[key] for key in counts), " ".join(team.faults)]
        for name in ("rating", "score"):
            row += facts[f"{name}_interval_over_levels"] or (None, None)
        rows.append([*row, *(facts[key] for key in held)])
    write_csv(path, ["rank", "team", *estimated, *counts, "fault", *wider, *held], rows)


def write_matches(path: PathLike, results: Iterable[tuple[Pairing, Outcome]]) -> None:
    measures = ("kills", "deaths", "seconds_alive", "fault", "hill_seconds")
    pairs = [f"{side}_{what}" for what in measures for side in ("red", "blue")]
    rows = (
        (
            *(pairing.id, pairing.red.label, pairing.blue.label, pairing.level.name, pairing.seed),
            *(outcome.winner, outcome.reason, outcome.ticks, outcome.hash),
            *(*outcome.kills, *outcome.deaths, *outcome.seconds_alive, *outcome.faults, *outcome.hill_seconds),
        )
        for pairing, outcome in results
    )
    write_csv(path, ("id", "red", "blue", "level", "seed", "winner", "reason", "ticks", "hash", *pairs), rows)


def report_page(tournament: Tournament, standings: Sequence[Standing], database: Database) -> str:
    from fieldcraft.viewer.page import render_page  # most tournaments make no page, and need not load the templates

    return render_page(
        "tournament/page.html",
        tournament=tournament,
        standings=standings,
        heads=standing_heads(tournament),
        rows=standing_rows(tournament, standings),
        level_heads=LEVEL_HEADS,
        level_rows=list(level_rows(tournament, standings)),
        changed=changed_settings(tournament.settings),
        results=list(itertools.islice(tournament.results(database), _MATCHES_SHOWN)),
        tick_seconds=TICK_SECONDS,
        database=shell_word(str(database.path)),
    )
