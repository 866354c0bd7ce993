"""Repeats Talbot's flocking experiment: how closely team mates keep together in real matches, for each method."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fieldcraft.core.errors import ArgumentError
from fieldcraft.core.progress import progress
from fieldcraft.crowd.flocking_defaults import METHODS
from fieldcraft.game.match import Match
from fieldcraft.lab.experiments.harness import COLOURS, ExperimentOptions, ExperimentResult
from fieldcraft.lab.tables import text_table
from fieldcraft.lab.walking_trials import group_distances
from fieldcraft.levels.level import Level
from fieldcraft.scenes.scene import Scene

LEVELS = ("keep", "quarry", "marsh", "random:1:indoor", "random:2:outdoor", "random:3:indoor")
SQUADS = (("regular", 5), ("rookie", 8))  # each plays itself on each level
MEASURES = {"centroid": "to the centroid", "neighbour": "to the nearest neighbour"}
# The share of Talbot's 10 scenarios, with avoidance off. For the rest he gives a trend and no count.
PUBLISHED = {
    "centroid": {"none_tightest": None, "particles_between": None, "deflect_sparsest": 0.8},
    "neighbour": {"none_tightest": 0.8, "particles_between": None, "deflect_sparsest": 0.8},
}

_CLAIMS = {"none_tightest": ("none", 0), "particles_between": ("particles", 1), "deflect_sparsest": ("deflect", 2)}
_SEEDS = 8
_AVOIDANCE = {"off": False, "on": True}


def run(options: ExperimentOptions) -> ExperimentResult:
    options.refuse("flocking", "avoidance")
    if options.overrides.get("team_size") == 1:
        raise ArgumentError("--set team_size=1: one bot is no flock. Make it 2 or more.")
    scenarios, seeds, rows = list(itertools.product(options.levels_or(LEVELS), SQUADS)), options.seeds_or(_SEEDS), []
    cases = list(itertools.product(enumerate(scenarios, 1), _AVOIDANCE, METHODS))
    with progress("Matches", len(cases) * len(seeds)) as advance:
        for (number, (level, (team, size))), avoidance, method in cases:
            settings = {"team_size": size, "time_limit": 120, **options.overrides}
            settings |= {"flocking": method, "avoidance": _AVOIDANCE[avoidance]}
            means = []
            for seed in seeds:
                means.append(_watch(level, team, settings | {"seed": seed}))
                advance()
            row = {"scenario": number, "level": level.name, "team": team, "team_size": settings["team_size"]}
            measured = dict(zip(MEASURES, np.mean(means, axis=0).round(4).tolist(), strict=True))
            rows.append(row | {"avoidance": avoidance, "method": method} | measured)
    summary = {
        f"avoidance_{avoidance}": {measure: _summarise(_grid(rows, avoidance, measure)) for measure in MEASURES}
        for avoidance in _AVOIDANCE
    }
    facts = {"scenarios": len(scenarios), **summary, "published": PUBLISHED}
    return ExperimentResult(_text(rows, summary), facts, rows, functools.partial(_draw, rows))


def _watch(level: Level | Scene, team: str, settings: Mapping[str, Any]) -> tuple[float, float]:
    """The two distances in metres, averaged over the living bots of both sides and every tick."""
    match = Match(level, team, team, **settings)
    positions, alive = [match.positions], [match.alive]
    while not match.done:
        match.step()
        positions.append(match.positions)
        alive.append(match.alive)
    size = settings["team_size"]
    centroid, neighbour = group_distances(np.reshape(positions, (-1, size, 2)), np.reshape(alive, (-1, size)))
    return float(centroid.mean() / level.scale), float(neighbour.mean() / level.scale)


def _grid(rows: Sequence[Mapping[str, Any]], avoidance: str, measure: str) -> Any:
    """[scenario, method]."""
    return np.reshape([row[measure] for row in rows if row["avoidance"] == avoidance], (-1, len(METHODS)))


def _summarise(grid: Any) -> dict[str, Any]:
    """The mean of each method, and in how many scenarios each of Talbot's findings holds. A tie does not count."""
    facts: dict[str, Any] = {"mean": dict(zip(METHODS, grid.mean(axis=0).round(4).tolist(), strict=True))}
    for claim, (method, place) in _CLAIMS.items():
        own = grid[:, METHODS.index(method), None]
        facts[claim] = int((((grid < own).sum(axis=1) == place) & ((grid == own).sum(axis=1) == 1)).sum())
    return facts


def _text(rows: Sequence[Mapping[str, Any]], summary: Mapping[str, Any]) -> str:
    names, parts = _names(rows), []
    heads = ["Scenario", *(f"{m[0].upper()}: {method}" for m in MEASURES for method in METHODS)]
    for avoidance in _AVOIDANCE:
        grid = np.hstack([_grid(rows, avoidance, measure) for measure in MEASURES])
        lines = zip([*names, "Mean"], [*grid, grid.mean(axis=0)], strict=True)
        table = text_table(heads, ([name, *(f"{value:.2f}" for value in line)] for name, line in lines))
        parts.append(f"Avoidance {avoidance}: mean metres to the centroid (C) and the nearest neighbour (N)\n{table}")
    findings = [
        [
            f"{claim.replace('_', ' is ')}, by distance {MEASURES[measure]}",
            "the trend" if share is None else f"{share * 10:.0f} of 10",
            *(f"{summary[f'avoidance_{state}'][measure][claim]} of {len(names)}" for state in _AVOIDANCE),
        ]
        for measure, claims in PUBLISHED.items()
        for claim, share in claims.items()
    ]
    return "\n\n".join([*parts, text_table(("Finding", "Talbot", "Avoidance off", "Avoidance on"), findings)])


def _names(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    return list(
        {r["scenario"]: f"{r['scenario']}. {r['level']}, {r['team_size']} × {r['team']}" for r in rows}.values()
    )


def _draw(rows: Sequence[Mapping[str, Any]], figure: Any) -> None:
    panels = figure.subplots(2, 2, sharey="row")
    for (measure, avoidance), panel in zip(itertools.product(MEASURES, _AVOIDANCE), panels.flat, strict=True):
        grid = _grid(rows, avoidance, measure)
        places = np.arange(1, len(grid) + 1)
        for k, method in enumerate(METHODS):
            panel.bar(places + 0.27 * (k - 1), grid[:, k], 0.27, color=COLOURS[k], label=method)
        panel.set(title=f"Distance {MEASURES[measure]}, avoidance {avoidance}", xlabel="scenario", xticks=places)
        panel.set_ylabel("metres")
    note = "Talbot, with avoidance off: none is tightest, and deflect is sparsest in 8 scenarios of 10"
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3, title=note)
