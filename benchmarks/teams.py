"""What the tactical teams are worth, and each of their ingredients.

    python -m benchmarks.teams [veteran] [streetsmart] [ingredients]

On 20 generated levels that no tuning has seen, and apart from those on the MovingAI game maps in the folder that
FIELDCRAFT_TEST_DATA names. Sides are swapped, and the 95% intervals come from resampling whole levels.
"""

import os
import sys
from pathlib import Path

import fieldcraft as fc
from fieldcraft.brain.rule_files.team import load_team, team_from_sources
from fieldcraft.core.toml_files import TomlFile
from fieldcraft.lab import contests
from fieldcraft.lab.experiments.street_smarts import GAMES, LEVELS
from fieldcraft.lab.running.jobs import Entrant, PackedLevel
from fieldcraft.lab.running.runner import open_runner

DATA = os.environ.get("FIELDCRAFT_TEST_DATA")
GAME_MAPS = ("den312d", "brc202d", "AR0011SR", "AcrosstheCape", "battleground")
MATCHES = 400
CHANGES = {
    "as it ships": "",
    "without threats": "[tactics]\nthreats = 0",
    "without items": "[tactics]\nitems = 0",
    "with cover and exposure, which ship at 0": "[tactics]\ncover = 0.5\nexposure = 1",
    "without position picking": "remove = {picking}",
    "without footwork": "footwork = false",
}


def groups(generated=LEVELS):
    sources = {"generated": generated}
    if DATA:
        sources["MovingAI"] = [Path(DATA, "movingai", f"{name}.map") for name in GAME_MAPS]
    return {title: [*map(fc.load_level, each)] for title, each in sources.items()}


def play(runner, team, opponent, levels, **settings):
    teams, venues = (Entrant.of(team), Entrant.of(load_team(opponent))), [*map(PackedLevel.of, levels)]
    return contests.independent_rows(
        contests.contest(runner, teams, venues, range(MATCHES // 2 // len(venues)), settings)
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
            rows = play(runner, load_team("streetsmart"), "regular", venues, mode="deathmatch", **settings)
            ratios = f"{contests.kill_ratio(rows).text()} | {contests.lifetime_ratio(rows).text()}"
            print(f"| {title} | {game} | {MATCHES} | {ratios} | {rows[:, contests.TIME_LIMIT].mean():.1%} |")


def extended(name, text):
    return team_from_sources([TomlFile(f"{name}, changed", text), *load_team(name).sources])


def changed(name, change):
    """None if that changes nothing in the team."""
    team = load_team(name)
    queries = {position.name for position in team.positions}
    text = CHANGES[change].format(picking=[rule.name for rule in team.rules if rule.target in queries])
    other = extended(name, text)
    return None if text and (other.rules, other.tactics) == (team.rules, team.tactics) else other


def ingredients(runner):
    """The deathmatches go to 25 kills here. `veteran` also meets a team against which it has something to lose."""
    print(
        "| Team | `streetsmart`, kills 1 v 1 | `streetsmart`, kills 5 v 5 | `veteran`, wins "
        "| `veteran`, wins against `regular` with footwork |\n|---|--:|--:|--:|--:|"
    )
    venues, nimble = groups()["generated"], extended("regular", "footwork = true")
    for change in CHANGES:
        team, cells = changed("streetsmart", change), []
        for size in (1, 5):
            game = {"mode": "deathmatch", "team_size": size, "kill_limit": 25}
            cells.append(contests.kill_ratio(play(runner, team, "regular", venues, **game)).text() if team else "-")
        for opponent in ("regular", nimble):
            cells.append(contests.win_rate(play(runner, changed("veteran", change), opponent, venues)).text(".1%"))
        print(f"| {change} | {' | '.join(cells)} |", flush=True)


PARTS = {"veteran": veteran, "streetsmart": streetsmart, "ingredients": ingredients}

if __name__ == "__main__":
    with open_runner(None) as runner:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](runner)
            print(flush=True)
