"""Whether the ground pays: `commando` against `soldier` and the rivals, with controls, and each ingredient's worth.

    python -m benchmarks.commando [hill] [flag] [look_ahead] [ingredients] [life]

No tuning or setting by hand has seen the 20 generated levels. The MovingAI game maps are in the folder that
FIELDCRAFT_TEST_DATA names. Sides are swapped, a draw counts a half, and the 95% intervals cover the choice of levels.
"""

import itertools
import sys

import numpy as np
import shapely

import fieldcraft as fc
from benchmarks.teams import extended, groups
from fieldcraft.brain.rule_files.team import load_team
from fieldcraft.brain.settings import TICK_SECONDS, gather_settings
from fieldcraft.core.intervals import wilson
from fieldcraft.lab.running.jobs import Entrant, MatchJob, PackedLevel
from fieldcraft.lab.running.runner import open_runner, play_all
from fieldcraft.lab.statistics import over_levels

LEVELS = [f"random:{seed}:{'indoor' if seed % 2 else 'outdoor'}" for seed in range(5000, 5020)]
HILL, FLAG = {"mode": "hill", "combat": "tactical"}, {"mode": "ctf"}
RIVALS = ("veteran", "lurker", "brawler", "hoarder")
STALL_SECONDS = 45  # with no shot and no point

ATTACK = """
[position.attack]
within = 7
unseen = 0
inertia = 0.1
weights = { offence = 1, under_fire = -3, fire_on_way = -1, surprise = 0.4, crossfire = 0.2, near = 0.1, free = 0.3 }
require = { offence = 0.1 }
[[rule]]
name = "take an attack position"
when = "enemy_distance < 33 and not (hill and flag_rank == 0)"
behaviour = "camp"
target = "attack"
shoot = "easiest_enemy"
footwork = { onward = 20 }
before = "fight"
"""
NO_PEEKING = "[footwork]\ncover = 0\n"
CHANGES = {
    "as it ships": "",
    "without peeking in footwork": NO_PEEKING,
    "without peeking in footwork, but with attack positions": NO_PEEKING + ATTACK,
    "without facing the likely approach": "face = false",
    "without holding positions": 'remove = ["hold the zone", "cover the zone"]',
    "without shelter when hurt": 'remove = ["fall back"]',
    "with attack positions": ATTACK,
    "with threat-aware routes": "[tactics]\nthreats = 2",
    "with routes of low exposure": "[tactics]\nexposure = 1",
    "with look-ahead": '[look_ahead]\nwhen = "enemy_distance < 32"\nevery = 1',
}


def results(runner, team, opponent, levels, seeds, settings):
    """[level, match, (score, seconds on the hill, the opponent's, kills, the opponent's)]."""
    own, other = (Entrant.of(load_team(each)) for each in (team, opponent))
    chosen, venues = gather_settings(None, settings), [*map(PackedLevel.of, levels)]
    cases = list(itertools.product(venues, range(seeds), (0, 1)))
    jobs = [MatchJob(*(own, other)[:: 1 - 2 * side], venue, chosen, 2 * seed + side) for venue, seed, side in cases]
    rows = [
        (outcome.points(side), *outcome.hill_seconds[:: 1 - 2 * side], *outcome.kills[:: 1 - 2 * side])
        for (_, _, side), outcome in zip(cases, play_all(runner, jobs, None), strict=True)
    ]
    return np.reshape(rows, (len(levels), 2 * seeds, 5))


def score(rows):
    return over_levels(rows[:, :, 0].mean(axis=1).tolist()).text(".0%")


def share(rows, column):
    ours, theirs = rows[:, :, column].sum(axis=1), rows[:, :, column + 1].sum(axis=1)
    return over_levels((ours / (ours + theirs)).tolist()).text(".0%")


def table(runner, pairs, settings):
    found = groups(LEVELS)
    print(f"| Team | Against | {' | '.join(found)} |\n|---|---|{'--:|' * len(found)}")
    for team, opponent in pairs:
        cells = [score(results(runner, team, opponent, each, 100 // len(each), settings)) for each in found.values()]
        print(f"| `{team}` | `{opponent}` | {' | '.join(cells)} |", flush=True)


def hill(runner):
    table(runner, [("commando", "soldier"), *(("soldier", rival) for rival in RIVALS)], HILL)
    print()
    for width, height in ((100, 60), (60, 60)):
        rows = results(runner, "commando", "soldier", [fc.Level(shapely.box(0, 0, width, height))], 100, HILL)
        wins = wilson(round(rows[0, :, 0].sum()), rows.shape[1]).text(".0%")
        print(f"On an empty rectangle of {width} × {height} m, `commando` scores {wins} against `soldier`.")


def flag(runner):
    table(runner, [("commando", rival) for rival in (*RIVALS, "soldier")], FLAG)


def look_ahead(runner):
    print("| Classic combat | Against | Score | Without look-ahead | Share of the kills | Without look-ahead |")
    print("|---|---|--:|--:|--:|--:|")
    levels, blind = groups(LEVELS)["generated"], extended("commando", "[look_ahead]\nbudget = 0")
    for mode, rival, seeds in (("ctf", "brawler", 5), ("ctf", "soldier", 5), ("deathmatch", "soldier", 3)):
        both = [results(runner, team, rival, levels, seeds, {"mode": mode}) for team in ("commando", blind)]
        cells = [*map(score, both), *(share(rows, 3) for rows in both)]
        print(f"| {mode} | `{rival}` | {' | '.join(cells)} |", flush=True)


def ingredients(runner):
    """Against `soldier` nearly every variant wins, so each also meets `commando` as it ships."""
    print("| `commando` | Score against `soldier` | Share of the points | Share of the points against `commando` |")
    print("|---|--:|--:|--:|")
    levels = groups(LEVELS)["generated"]
    for title, change in CHANGES.items():
        team, seeds = extended("commando", change), 1 if "look_ahead" in change else 2
        rows, own = (results(runner, team, other, levels, seeds, HILL) for other in ("soldier", "commando"))
        print(f"| {title} | {score(rows)} | {share(rows, 1)} | {share(own, 1)} |", flush=True)


def cells_of(level):
    left, bottom, right, top = level.bounds
    x, y = np.meshgrid(np.arange(left // 2, right / 2), np.arange(bottom // 2, top / 2))
    inside = shapely.contains_xy(level.walkable, 2 * x + 1, 2 * y + 1)
    return set(zip(x[inside].tolist(), y[inside].tolist(), strict=True))


def signs_of_life(level, seed):
    """Of `commando` against itself: the 2 m cells that it enters, its reversals, its seconds of life, and a stall."""
    match = fc.Match(level, "commando", "commando", seed=seed, **HILL)
    tracks, alive, quiet, longest, scores = [match.positions], [match.alive], 0, 0, match.scores
    while not match.done:
        match.step()
        tracks.append(match.positions)
        alive.append(match.alive)
        quiet = 0 if match.scores != scores or match.shots else quiet + 1
        longest, scores = max(longest, quiet), match.scores
    tracks, alive, reversals = np.array(tracks), np.array(alive), 0
    for steps, lives in zip(np.diff(tracks, axis=0).swapaxes(0, 1), (alive[1:] & alive[:-1]).T, strict=True):
        taken = steps[lives & steps.any(axis=1)]  # a pause between two steps does not excuse a reversal
        reversals += ((taken[1:] * taken[:-1]).sum(axis=1) < 0).sum()
    cells = set(map(tuple, (tracks[alive] // 2).tolist()))
    return cells, reversals, alive.sum() * TICK_SECONDS, longest * TICK_SECONDS >= STALL_SECONDS


def life(_):
    print("| Levels | 2 m cells used over 16 seeds | Reversals a second of life | Stalls |\n|---|--:|--:|--:|")
    for title, levels in groups(LEVELS).items():
        used, rates, stalls = [], [], []
        for level in levels:
            cells, reversals, seconds, stalled = zip(*(signs_of_life(level, seed) for seed in range(16)), strict=True)
            used.append(len(set().union(*cells) & cells_of(level)) / len(cells_of(level)))
            rates.append(sum(reversals) / sum(seconds))
            stalls += stalled
        spread = f"{over_levels(used).text('.0%')}; the least is {min(used):.0%}"
        print(f"| {title} | {spread} | {over_levels(rates).text()} | {sum(stalls)} of {len(stalls)} |", flush=True)


PARTS = {"hill": hill, "flag": flag, "look_ahead": look_ahead, "ingredients": ingredients, "life": life}

if __name__ == "__main__":
    with open_runner(None) as runner:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](runner)
            print(flush=True)
