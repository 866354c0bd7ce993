"""What the tactical teams are worth, and each of their ingredients.

    python -m benchmarks.teams [veteran] [streetsmart] [ingredients]

On 20 generated levels that no tuning has seen, and apart from those on the MovingAI game maps in the folder that
FIELDCRAFT_TEST_DATA names. Sides are swapped, and the 95% intervals come from resampling whole levels.
"""

import os
import sys
from pathlib import Path

import fieldcraft as fc
from fieldcraft.core.toml_files import TomlFile
from fieldcraft.lab import contests
from fieldcraft.lab.experiments.street_smarts import GAMES, LEVELS
from fieldcraft.lab.running.fixtures import Entrant, Venue
from fieldcraft.lab.running.runner import open_runner
from fieldcraft.teams.team import load_team, team_from_sources

DATA = os.environ.get("FIELDCRAFT_TEST_DATA")
GAME_MAPS = ("den312d", "brc202d", "AR0011SR", "AcrosstheCape", "battleground")
MATCHES = 400
CHANGES = {
    "as it ships": "",
    "without threats": "[tactics]\nthreats = 0",
    "without items": "[tactics]\nitems = 0",
    "with cover and exposure, which ship at 0": "[tactics]\ncover = 0.5\nexposure = 1",
    "without position picking": None,
}


def groups():
    sources = {"generated": LEVELS}
    if DATA:
        sources["MovingAI"] = [Path(DATA, "movingai", f"{name}.map") for name in GAME_MAPS]
    return {title: [Venue.of(fc.load_level(source)) for source in each] for title, each in sources.items()}


def play(runner, team, opponent, venues, matches=MATCHES, **settings):
    teams = Entrant.of(team), Entrant.of(load_team(opponent))
    return contests.independent_rows(
        contests.contest(runner, teams, venues, range(matches // 2 // len(venues)), settings)
    )


def veteran(runner):
    print("| Levels | `veteran` beats `regular` | `veteran` beats `rookie` |\n|---|--:|--:|")
    for title, venues in groups().items():
        rates = [
            contests.win_rate(play(runner, load_team("veteran"), other, venues)) for other in ("regular", "rookie")
        ]
        print(f"| {title} | {' | '.join(rate.text('.1%') for rate in rates)} |")


def streetsmart(runner):
    print("| Levels | Game | Matches | Kill ratio | Lifetime ratio | At the time limit |\n|---|---|--:|--:|--:|--:|")
    for title, venues in groups().items():
        for game, settings in GAMES.items():
            matches = MATCHES if title == "generated" else 100
            rows = play(runner, load_team("streetsmart"), "regular", venues, matches, mode="deathmatch", **settings)
            ratios = f"{contests.kill_ratio(rows).text()} | {contests.lifetime_ratio(rows).text()}"
            print(f"| {title} | {game} | {matches} | {ratios} | {rows[:, contests.TIME_LIMIT].mean():.1%} |")


def changed(name, change):
    team = load_team(name)
    text = CHANGES[change]
    if text is None:
        queries = {position.name for position in team.positions}
        text = f"remove = {[rule.name for rule in team.rules if rule.target in queries]!r}"
    return team_from_sources([TomlFile(f"{name}, {change}", text), *team.sources])


def ingredients(runner):
    """The 5 v 5 games go to 25 kills here."""
    print("| Team | `streetsmart`, kills 1 v 1 | `streetsmart`, kills 5 v 5 | `veteran`, wins |\n|---|--:|--:|--:|")
    venues = groups()["generated"]
    for change, text in CHANGES.items():
        team, cells = changed("streetsmart", change), []
        for size in (1, 5):
            game = {"mode": "deathmatch", "team_size": size, "kill_limit": 25}
            cells.append(
                "-" if text is None else contests.kill_ratio(play(runner, team, "regular", venues, **game)).text()
            )
        cells.append(contests.win_rate(play(runner, changed("veteran", change), "regular", venues)).text(".1%"))
        print(f"| {change} | {' | '.join(cells)} |", flush=True)


PARTS = {"veteran": veteran, "streetsmart": streetsmart, "ingredients": ingredients}

if __name__ == "__main__":
    with open_runner(None) as runner:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](runner)
            print(flush=True)
