"""Cook's experiment in Doom: `commando` beside `soldier` and `rookie`, all with one aim, against the built-in bots.

    python -m benchmarks.doom [--games N] [--picture FILE]

It needs ViZDoom. `--picture` draws a game on each map in place of the table.
"""

import argparse
import io
import itertools
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.peers.detour import MissingPeerError
from fieldcraft.lab.statistics import bootstrap, mean_of
from fieldcraft.levels.picture import draw_level

try:
    from examples import doom
except ModuleNotFoundError as error:
    raise MissingPeerError(f"it needs {error.name}. Run: python -m pip install {error.name}") from error

MAPS, TEAMS = ("map01", "map02"), ("commando", "soldier", "rookie")
MINUTES, FIRST_SEED = 3, 1000  # the driver was developed on seeds below 100
FRAGS, BEST, KILLS, DEATHS, ALIVE = range(5)
COLOURS = ("#d7263d", "#1b6ca8", "#1a936f", "#e07a00", "#7b2cbf")


def game(team, name, seed):
    """Doom counts kills less suicides, so the kills are the rises of that count."""
    scores, track = doom.play(team, name, MINUTES, seed)
    kills = np.diff([body.frags for body in track]).clip(0).sum()
    alive = sum(body.health > 0 for body in track[1:]) * doom.FRAME / doom.TICS
    print(team, name, seed, scores, f"{kills} kills, {alive:.1f} s alive", file=sys.stderr, flush=True)
    return scores["frags"], max(scores["others"]), kills, scores["deaths"], alive


def row(*cells):
    print(f"| {' | '.join(cells)} |")


def table(games):
    """Each array is [seed, map, column]. Intervals resample seeds, so both maps always count alike."""
    seeds = range(FIRST_SEED, FIRST_SEED + games)
    played = {team: np.array([[game(team, name, seed) for name in MAPS] for seed in seeds]) for team in TEAMS}
    parts = {name: [k] for k, name in enumerate(MAPS)} | {"both": [0, 1]}
    row("Map", "Team", "Frags", "Best bot's frags", "Times the best bot's", "Kills", "Lifetime, s")
    print("|---|---|--:|--:|--:|--:|--:|")
    for (name, maps), team in itertools.product(parts.items(), TEAMS):
        rows = played[team][:, maps].mean(axis=1)
        row(
            name,
            f"`{team}`",
            f"{rows[:, FRAGS].mean():.1f}",
            f"{rows[:, BEST].mean():.1f}",
            bootstrap(rows, lambda means: means[FRAGS] / means[BEST]).text(".2f"),
            mean_of(rows[:, KILLS]).text(".1f"),
            bootstrap(rows, lifetime).text(".1f"),
        )
    print("\n| Regular against enhanced | Kills | Mean lifetime |\n|---|--:|--:|")
    row("Cook, 1 v 1", "× 1.47", "× 1.22")
    row("Cook, 5 v 5", "× 1.11", "× 1.11")
    for regular, (name, maps) in itertools.product(TEAMS[1:], parts.items()):
        pairs = np.hstack([played[team][:, maps].mean(axis=1) for team in ("commando", regular)])
        row(f"`{regular}` against `commando`, {name}", gain(pairs, lambda means: means[KILLS]), gain(pairs, lifetime))


def lifetime(means):
    return means[ALIVE] / means[DEATHS]


def gain(pairs, measure):
    """The measure of the first half of the columns over that of the second."""
    return "× " + bootstrap(pairs, lambda means: np.divide(*map(measure, means.reshape(2, -1)))).text(".2f")


def picture(path):
    panels = []
    for name in MAPS:
        (level, _), (_, track) = doom.survey(name), doom.play("commando", name, 1, FIRST_SEED)
        drawing = draw_level(level, size=640)
        lives = itertools.groupby((body for body in track if body.health > 0), lambda body: body.deaths)
        for (_, life), colour in zip(lives, itertools.cycle(COLOURS)):
            points = [doom.xy(body.at) for body in life]
            drawing.line(points, colour, 1.5)
            drawing.point(points[0], colour)
        drawing.caption(name)
        panels.append(Image.open(io.BytesIO(drawing.png())))
    size = sum(panel.width for panel in panels), max(panel.height for panel in panels)
    sheet = Image.new("RGB", size, drawing.background)
    for panel, left in zip(panels, (0, panels[0].width), strict=True):
        sheet.paste(panel, (left, 0))
    sheet.quantize(128).save(path, optimize=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.doom", description=__doc__.partition("\n")[0])
    parser.add_argument("--games", type=int, default=20, help="for each team on each map; at least 2")
    parser.add_argument("--picture", type=Path, metavar="FILE")
    options = parser.parse_args()
    if options.games < 2:
        parser.error("an interval needs --games of 2 or more")
    picture(options.picture) if options.picture else table(options.games)
