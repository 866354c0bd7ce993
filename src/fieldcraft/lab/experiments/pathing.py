"""Repeats Talbot's pathing experiment: the track that a bot walks with Field D*, against other routes."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fieldcraft.core.errors import LevelError
from fieldcraft.core.progress import progress
from fieldcraft.game.match import Match
from fieldcraft.lab.experiments.harness import COLOURS, ExperimentOptions, ExperimentResult
from fieldcraft.lab.statistics import bootstrap
from fieldcraft.lab.tables import text_table
from fieldcraft.lab.walking_trials import draw_ends
from fieldcraft.levels.level import Level
from fieldcraft.paths.astar.grid import grid_planner
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats

LEVELS = ("keep", "quarry", "marsh", "random:1:indoor", "random:2:outdoor", "random:3:indoor")
RIVALS = {
    "shortest": "the shortest path",
    "grid-4": "A*, 4-connected grid",
    "grid": "A*, 8-connected grid",
    "edges": "A*, mesh edges",
}
PUBLISHED = {"talbot_mean": 0.8999, "talbot_best": 0.7296, "talbot_shorter": 14 / 15, "ferguson_stentz_mean": 0.96}

_PAIRS = 5  # on each level
_CELL = 0.5  # metres
_MOST_CELLS = 2048  # across
# The bot is alone: it neither sees nor meets the other, and does not trip over the flag.
_ALONE = {
    **{"mode": "ctf", "team_size": 1, "sight_range": 0, "flocking": "none", "avoidance": False},
    **{"pickup_distance": 0.05, "return_distance": 0.05, "time_limit": 3600},
}


def run(options: ExperimentOptions) -> ExperimentResult:
    options.refuse(*_ALONE)
    levels, seeds, rows = options.levels_or(LEVELS), options.seeds_or(_PAIRS), []
    with progress("Walks", len(levels) * len(seeds)) as advance:
        for level in levels:
            if not isinstance(level, Level) or level.links:
                raise LevelError(f"{level.name}: this experiment compares with grids, which have no storeys or links.")
            plain = level._with(terrain=())  # Talbot used no weights
            for seed in seeds:
                rows.append(_measure(plain, seed, {**options.overrides, **_ALONE, "seed": seed}))
                advance()
    summary = {name: _compare(rows, name) for name in RIVALS}
    facts = {"pairs": len(rows), "walked_over": summary, "published": PUBLISHED}
    return ExperimentResult(_text(rows, summary), facts, rows, functools.partial(_draw, rows, summary))


@functools.lru_cache(maxsize=1)
def _navigator(level: Level, radius: float) -> Navigator:
    return Navigator(level, radius)


def _measure(level: Level, seed: int, settings: Mapping[str, Any]) -> dict[str, Any]:
    match = Match(level, "rookie", "rookie", **settings)
    nav, (left, bottom, right, top) = _navigator(level, match.settings["bot_radius"] * level.scale), level.bounds
    cell = max(_CELL * level.scale, max(right - left, top - bottom) / _MOST_CELLS)
    grids = [grid_planner(nav._nav_data(), cell, diagonals) for diagonals in (False, True)]
    home = tuple(match.positions[0].tolist())
    # The ends are moved to cell centres, so that all five go between the same two points.
    for attempt in range(20):
        route = grids[0].route(*draw_ends(nav, seed + attempt * 2**32, home))
        ends = [(x, y) for x, y in route.points[[0, -1]].tolist()] if route else []
        if route and route.length > 0 and all(nav.reachable(home, end) for end in ends):
            break
    else:
        raise LevelError(f"{level.name}: a grid of {cell:g} units finds no way across it. Choose another level.")

    start, goal = ends
    match.order(1, "camp", "here")
    walk(match, start)
    track = np.vstack([start, walk(match, goal), goal])  # any gap at either end counts against the bot
    lengths = {
        # Round a corner, not across it: straight lines between ticks would flatter the bot.
        "walked": float(nav.paths(track[:-1], track[1:], planner="shortest", snap=True, threads=1).lengths.sum()),
        "shortest": nav.path(start, goal, planner="shortest").length,
        "grid-4": grids[0].route(start, goal).length,
        "grid": grids[1].route(start, goal).length,
        "edges": nav.path(start, goal, planner="edges").length,
    }
    places = dict(zip(("start_x", "start_y", "goal_x", "goal_y"), (*start, *goal), strict=True))
    return {"level": level.name, "seed": seed, **places, **{k: round(v / level.scale, 4) for k, v in lengths.items()}}


def walk(match: Match, goal: Point) -> Floats:
    """Send bot 0 to `goal`. Returns where it stood on every tick until it came to rest there."""
    match.order(0, "move", goal)
    track, near = [match.positions[0]], match.settings["bot_radius"] * match.level.scale
    while len(track) < 2 or math.dist(track[-1], goal) > near or math.dist(track[-1], track[-2]) > 1e-3 * near:
        if match.done:
            raise LevelError(f"{match.level.name}: the bot did not reach ({goal[0]:g}, {goal[1]:g}) within an hour.")
        match.step()
        track.append(match.positions[0])
    return np.array(track)


def _compare(rows: Sequence[Mapping[str, Any]], rival: str) -> dict[str, Any]:
    ratios = np.array([row["walked"] / row[rival] for row in rows])
    mean, low, high = bootstrap(ratios)
    extremes = {"best": float(ratios.min()), "worst": float(ratios.max())}
    return {"mean": mean, "interval": [low, high], **extremes, "shorter": int((ratios < 1).sum())}


def _text(rows: Sequence[Mapping[str, Any]], summary: Mapping[str, Mapping[str, Any]]) -> str:
    pairs = [[row["level"], row["seed"], *(f"{row[name]:.2f}" for name in ("walked", *RIVALS))] for row in rows]
    ours = [
        [
            *(RIVALS[name], f"{found['mean']:.2%}", "{:.2%} to {:.2%}".format(*found["interval"])),
            *(f"{found['best']:.2%}", f"{found['worst']:.2%}", f"{found['shorter']} of {len(rows)}"),
        ]
        for name, found in summary.items()
    ]
    published = [
        ["Talbot: his A*", f"{PUBLISHED['talbot_mean']:.2%}", "", f"{PUBLISHED['talbot_best']:.2%}", "", "14 of 15"],
        ["Ferguson and Stentz: D* on a grid", f"{PUBLISHED['ferguson_stentz_mean']:.0%}", "", "", "", ""],
    ]
    reached = [RIVALS[name] for name, found in summary.items() if found["mean"] <= PUBLISHED["talbot_mean"]]
    return "\n\n".join(
        [
            "Lengths in metres\n"
            + text_table(("Level", "Seed", "Walked", "Shortest", "Grid 4", "Grid 8", "Edges"), pairs),
            text_table(
                ("Walked, as a share of", "Mean", "95% interval", "Best", "Worst", "Shorter in"), ours + published
            ),
            f"Talbot's mean is reached against: {'; '.join(reached) or 'none of them'}.",
        ]
    )


def _draw(rows: Sequence[Mapping[str, Any]], summary: Mapping[str, Mapping[str, Any]], figure: Any) -> None:
    each, means = figure.subplots(1, 2, width_ratios=(3, 2))
    names = {"walked": "walked with Field D*", **{name: RIVALS[name] for name in list(RIVALS)[1:]}}
    for (name, label), colour, marker in zip(names.items(), COLOURS, "os^D", strict=False):
        excess = [100 * row[name] / row["shortest"] for row in rows]
        each.plot(range(1, len(rows) + 1), excess, marker, color=colour, label=label)
    each.axhline(100, color="grey", linewidth=0.8, zorder=0)
    each.set(title="Each way against the shortest", xlabel="start and goal pair", ylabel="% of the shortest path")
    figure.legend(loc="outside lower left", ncols=4)

    for k, (name, colour) in enumerate(zip(list(RIVALS)[1:], COLOURS[1:], strict=False)):
        ratios = [100 * row["walked"] / row[name] for row in rows]
        means.plot(k + np.linspace(-0.2, 0.2, len(rows)), ratios, ".", color=colour)
        means.hlines(100 * summary[name]["mean"], k - 0.3, k + 0.3, color="black")
        means.annotate(f" {summary[name]['mean']:.1%}", (k + 0.3, 100 * summary[name]["mean"]), va="center")
    means.axhline(100 * PUBLISHED["talbot_mean"], color="grey", linestyle="--", label="Talbot, 89.99%")
    means.axhline(
        100 * PUBLISHED["ferguson_stentz_mean"], color="grey", linestyle=":", label="Ferguson and Stentz, 96%"
    )
    means.set_xticks(range(3), ["4-connected", "8-connected", "mesh edges"])
    means.set(title="The walked track against each A*", ylabel="% of the length of A*", xlim=(-0.5, 2.7))
    means.legend(loc="lower right")
