"""Writes a tournament's results as text, as CSV and as an HTML page."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from fieldcraft.brain.settings import TICK_SECONDS
from fieldcraft.core.files import PathLike
from fieldcraft.core.system import shell_word
from fieldcraft.lab.running.jobs import Outcome, changed_settings
from fieldcraft.lab.tables import text_table, write_csv
from fieldcraft.lab.tournament.database import Database
from fieldcraft.lab.tournament.schedule import Pairing, Tournament
from fieldcraft.lab.tournament.standings import Standing

HEADS = ("#", "Team", "Rating (95%)", "Score", "Wins", "Draws", "Losses", "Forfeits", "Kills", "Deaths", "Lifetime")

_MATCHES_SHOWN = 2000  # in the page
_WIDEST_PAIRS = 12  # teams; a terminal has no room for more


def standing_rows(standings: Sequence[Standing]) -> Iterator[tuple[object, ...]]:
    for team in standings:
        lifetime = "-" if team.mean_lifetime is None else f"{team.mean_lifetime:.1f} s"
        rating = f"{team.rating.value:.0f} ± {team.rating.high - team.rating.value:.0f}"
        results = f"{team.record.score.value:.1%}", team.record.wins, team.record.draws, team.record.losses
        yield team.rank, team.label, rating, *results, team.forfeits, team.kills, team.deaths, lifetime


def as_text(standings: Sequence[Standing]) -> str:
    parts = [text_table(HEADS, standing_rows(standings), left=2)]
    shown = standings[:_WIDEST_PAIRS]
    letters = [chr(ord("A") + k) for k in range(len(shown))]
    rows = [
        [letter, team.label, *("" if other is team else team.against[other.label] for other in shown)]
        for letter, team in zip(letters, shown, strict=True)
    ]
    note = "" if len(shown) == len(standings) else f" (the first {len(shown)}; --report has all)"
    parts.append(
        f"Wins-draws-losses of the row against the column{note}\n{text_table(['', 'Team', *letters], rows, 2)}"
    )
    faults = [f"{team.label}, {count} ×: {fault}" for team in standings for fault, count in team.faults.items()]
    return "\n\n".join([*parts, "\n".join(["Forfeits", *faults])] if faults else parts)


def write_standings(path: PathLike, standings: Sequence[Standing]) -> None:
    counts = ("wins", "draws", "losses", "forfeits", "kills", "deaths", "mean_lifetime", "source")
    estimated = [f"{name}{end}" for name in ("rating", "score") for end in ("", "_low", "_high")]
    rows = []
    for team in standings:
        facts = team.facts()
        estimates = facts["rating"], *facts["rating_interval"], facts["score"], *facts["score_interval"]
        rows.append([team.rank, team.label, *estimates, *(facts[key] for key in counts), " ".join(team.faults)])
    write_csv(path, ["rank", "team", *estimated, *counts, "fault"], rows)


def write_matches(path: PathLike, results: Iterable[tuple[Pairing, Outcome]]) -> None:
    pairs = [f"{side}_{what}" for what in ("kills", "deaths", "seconds_alive", "fault") for side in ("red", "blue")]
    rows = (
        (
            *(pairing.id, pairing.red.label, pairing.blue.label, pairing.level.name, pairing.seed),
            *(outcome.winner, outcome.reason, outcome.ticks, outcome.hash),
            *(*outcome.kills, *outcome.deaths, *outcome.seconds_alive, *outcome.faults),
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
        heads=HEADS,
        rows=standing_rows(standings),
        changed=changed_settings(tournament.settings),
        results=list(itertools.islice(tournament.results(database), _MATCHES_SHOWN)),
        tick_seconds=TICK_SECONDS,
        database=shell_word(str(database.path)),
    )
