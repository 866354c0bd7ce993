"""A tournament as one HTML page, with no script."""

import itertools
from collections.abc import Sequence
from html import escape

from fieldcraft.core.system import shell_word
from fieldcraft.game.settings import TICK_SECONDS
from fieldcraft.lab.running.fixtures import changed_settings
from fieldcraft.lab.tournament.database import Database
from fieldcraft.lab.tournament.output import HEADS, standing_rows
from fieldcraft.lab.tournament.schedule import Tournament
from fieldcraft.lab.tournament.standings import Standing
from fieldcraft.viewer.page import html_table, render_page

_MATCHES_SHOWN = 2000
_STYLE = """<style>
.standings td:nth-child(2), .standings th:nth-child(2), .prose td, .prose th { text-align: left; }
.prose td:last-child { white-space: normal; overflow-wrap: anywhere; }
.pairs td, .pairs th { text-align: center; }
.pairs tr > :first-child { position: sticky; left: 0; text-align: left; background: var(--panel); }
.range { display: grid; grid-template-columns: fit-content(35%) 1fr; gap: 4px 14px; align-items: center; }
.range span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.range svg { width: 100%; height: 18px; overflow: visible; }
.interval { stroke: var(--blue); stroke-width: 3; }
summary { cursor: pointer; }
</style>"""


def report_page(tournament: Tournament, standings: Sequence[Standing], database: Database) -> str:
    changed = [f"{name}={value}" for name, value in changed_settings(tournament.settings).items()]
    levels = ", ".join(venue.name for venue in tournament.venues)
    counts = {"teams": len(standings), "matches": len(tournament), "levels": len(tournament.venues)}
    counts |= {"seeds": len(tournament.seeds), "forfeits": sum(team.forfeits for team in standings)}
    faults = [(team.label, count, fault) for team in standings for fault, count in team.faults.items()]
    parts = [
        '<header><p class="eyebrow">Fieldcraft</p><h1>Tournament</h1>',
        f'<p class="muted">On {escape(levels)}, with {escape(", ".join(changed)) or "the default settings"}.</p>',
        "</header>",
        f'<div class="stats">{"".join(f"<span><b>{n:,}</b>{what}</span>" for what, n in counts.items())}</div>',
        _card("standings", "Standings", "A draw scores a half.", html_table(HEADS, standing_rows(standings))),
        _card("", "Ratings", "With 95% intervals. A lead of 200 points means a score of 76%.", _ranges(standings)),
        _card(
            "pairs", "Pairs", "The row's wins, draws and losses. Colour marks a clear difference.", _pairs(standings)
        ),
        _card("prose", "Forfeits", "", html_table(("Team", "Matches", "Reason"), faults)) if faults else "",
        _matches(tournament, database),
    ]
    return render_page("Tournament", f'{_STYLE}<main class="document">{"".join(parts)}</main>')


def _card(kind: str, title: str, note: str, body: str) -> str:
    return f'<section class="card {kind}"><h2>{title}</h2><p class="muted">{note}</p>{body}</section>'


def _ranges(standings: Sequence[Standing]) -> str:
    least, most = min(team.rating.low for team in standings), max(team.rating.high for team in standings)

    def x(rating: float) -> str:
        return f"{100 * (rating - least) / (most - least):.2f}%"

    lines = [
        f'<span>{escape(team.label)}</span><svg role="img" aria-label="{team.rating.text(".0f")}">'
        f"<title>{team.rating.text('.0f')}</title>"
        f'<line x1="{x(1500)}" x2="{x(1500)}" y1="-4" y2="22" stroke="var(--line)"/>'
        f'<line x1="{x(team.rating.low)}" x2="{x(team.rating.high)}" y1="9" y2="9" class="interval"/>'
        f'<circle cx="{x(team.rating.value)}" cy="9" r="5" fill="var(--text)"/></svg>'
        for team in standings
    ]
    marks = ((least, "start"), (1500, "middle"), (most, "end"))
    axis = "".join(f'<text x="{x(v)}" y="14" text-anchor="{at}">{v:.0f}</text>' for v, at in marks)
    return f'<div class="range">{"".join(lines)}<span></span><svg fill="var(--muted)">{axis}</svg></div>'


def _pairs(standings: Sequence[Standing]) -> str:
    def cell(team: Standing, other: Standing) -> str:
        if team is other:
            return "<td></td>"
        record = team.against[other.label]
        colour = "#5fdcae38" if record.score.low > 0.5 else "#ff7a4d38" if record.score.high < 0.5 else "none"
        title = escape(f"{team.label} against {other.label}: {record.score.text('.0%')}")
        return f'<td style="background:{colour}" title="{title}">{record}</td>'

    heads = "".join(f'<th title="{escape(team.label)}">{k}</th>' for k, team in enumerate(standings, 1))
    rows = "".join(
        f"<tr><td>{k}. {escape(team.label)}</td>{''.join(cell(team, other) for other in standings)}</tr>"
        for k, team in enumerate(standings, 1)
    )
    return f'<div class="scroll"><table><thead><tr><th></th>{heads}</tr></thead><tbody>{rows}</tbody></table></div>'


def _matches(tournament: Tournament, database: Database) -> str:
    rows = (
        (
            *(pairing.id, pairing.red.label, pairing.blue.label, pairing.venue.name, pairing.seed),
            *(outcome.winner or "none", outcome.reason, f"{outcome.ticks * TICK_SECONDS:.1f} s", outcome.hash),
        )
        for pairing, outcome in itertools.islice(tournament.results(database), _MATCHES_SHOWN)
    )
    table = html_table(("Id", "Red", "Blue", "Level", "Seed", "Winner", "Reason", "Time", "Hash"), rows)
    which = (
        "All matches" if len(tournament) <= _MATCHES_SHOWN else f"The first {_MATCHES_SHOWN:,}; --matches-csv has all"
    )
    note = f"Watch any of them with <code>fieldcraft rematch {escape(shell_word(str(database.path)))} ID</code>."
    return _card("prose", "Matches", note, f"<details><summary>{which}</summary>{table}</details>")
