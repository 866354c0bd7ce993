"""Repeats Cook's experiment: the same bots with and without tactical path costs in deathmatch, and his heuristic."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fieldcraft.brain.rule_files.team import load_team
from fieldcraft.lab import contests
from fieldcraft.lab.contests import COLUMNS, KILLS, OPPONENT_KILLS, TIME_LIMIT
from fieldcraft.lab.experiments.harness import COLOURS, ExperimentOptions, ExperimentResult
from fieldcraft.lab.experiments.heuristics import compare_heuristics
from fieldcraft.lab.running.jobs import Entrant, PackedLevel
from fieldcraft.lab.running.runner import open_runner
from fieldcraft.lab.statistics import Estimate
from fieldcraft.lab.tables import text_table
from fieldcraft.levels.level import Level
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.scene import Scene

LEVELS = tuple(f"random:{seed}" for seed in range(101, 121))  # none was used in tuning
GAMES = {"1 v 1": {"team_size": 1, "kill_limit": 25}, "5 v 5": {"team_size": 5, "kill_limit": 100}}
# Pairs are the plain bots' and then the tactical ones'.
PUBLISHED: dict[str, dict[str, Any]] = {
    "1 v 1": {"matches": 20, "kills": (17, 25), "lifetime": (16.5, 20.2), "kill_ratio": 1.47, "lifetime_ratio": 1.22},
    "5 v 5": {"matches": 5, "kills": (90, 100), "lifetime": (11.4, 12.6), "kill_ratio": 1.11, "lifetime_ratio": 1.11},
}

_SEEDS = 10
_HEURISTIC_LEVELS, _QUERIES = 5, 60
_RATIOS = {"kill_ratio": "Kills", "lifetime_ratio": "Mean lifetime"}


def run(options: ExperimentOptions) -> ExperimentResult:
    options.refuse("mode", "team_size")
    levels, seeds = options.levels_or(LEVELS), options.seeds_or(_SEEDS)
    teams = Entrant.of(load_team("streetsmart")), Entrant.of(load_team("regular"))
    packed, summary, rows = [PackedLevel.of(level) for level in levels], {}, []
    with open_runner(options.workers) as runner:
        for game, settings in GAMES.items():
            table = contests.contest(
                runner, teams, packed, seeds, {"mode": "deathmatch", **settings, **options.overrides}
            )
            matches = table.reshape(-1, len(COLUMNS))
            few = matches[: PUBLISHED[game]["matches"]]
            summary[game] = {
                "published": PUBLISHED[game],
                "at_cooks_size": _summarise(few, few),
                "in_full": _summarise(matches, contests.independent_rows(table)),
            }
            for (seed, level, side), numbers in zip(np.ndindex(table.shape[:3]), matches.tolist(), strict=True):
                case = {"game": game, "level": levels[level].name, "seed": seeds[seed], "side": ("red", "blue")[side]}
                rows.append(case | dict(zip(COLUMNS, numbers, strict=True)))
    heuristic = _heuristics(levels[:_HEURISTIC_LEVELS])
    facts = {"games": summary, "thick_line": heuristic}
    return ExperimentResult(
        _text(summary, heuristic), _finite(facts), rows, functools.partial(_draw, summary, heuristic)
    )


def _summarise(matches: Floats, independent: Floats) -> dict[str, Any]:
    means = matches.mean(axis=0)
    return {
        "matches": len(matches),
        "kills": (means[OPPONENT_KILLS], means[KILLS]),
        "lifetime": contests.lifetimes(means)[::-1],
        "kill_ratio": contests.kill_ratio(independent)._asdict(),
        "lifetime_ratio": contests.lifetime_ratio(independent)._asdict(),
        "time_limit_share": means[TIME_LIMIT],
    }


def _heuristics(levels: Sequence[Level | Scene]) -> dict[str, Any]:
    """Pairs are for the admissible heuristic and then the thick line."""
    found = [compare_heuristics(Navigator(level, 0.4 * level.scale), _QUERIES, 0) for level in levels]
    expansions, costs = (np.concatenate(column) for column in zip(*found, strict=True))
    usable = np.isfinite(costs).all(axis=1) & (costs[:, 0] > 0)
    excess = costs[usable, 1] / costs[usable, 0]
    return {
        "queries": int(usable.sum()),
        "expansions": expansions[usable].mean(axis=0).tolist(),
        "mean_cost_ratio": excess.mean(),
        "worst_cost_ratio": excess.max(),
    }


def _finite(facts: Any) -> Any:
    """JSON has no infinity, which is the lifetime of a team that never died."""
    if isinstance(facts, dict):
        return {key: _finite(value) for key, value in facts.items()}
    if isinstance(facts, tuple | list):
        return [_finite(value) for value in facts]
    return (float(facts) if math.isfinite(facts) else None) if isinstance(facts, float) else facts


def _text(summary: Mapping[str, Any], heuristic: Mapping[str, Any]) -> str:
    parts = []
    for game, samples in summary.items():
        lines = []
        for title, sample in zip(("Cook", "Ours, at his size", "Ours, in full"), samples.values(), strict=True):
            ratios = [Estimate(**r).text() if isinstance(r, dict) else f"{r:.2f}" for r in map(sample.get, _RATIOS)]
            kills, lifetime = ("{:.1f} : {:.1f}".format(*sample[key]) for key in ("kills", "lifetime"))
            lines.append((title, str(sample["matches"]), kills, ratios[0], lifetime, ratios[1]))
        table = text_table(("", "Matches", "Kills", "Ratio (95%)", "Lifetime, s", "Ratio (95%)"), lines)
        timed_out = samples["in_full"]["time_limit_share"]
        parts.append(f"{game}, regular : streetsmart. {timed_out:.1%} of ours reached the time limit.\n{table}")
    admissible, thick = heuristic["expansions"]
    costs = f"{heuristic['mean_cost_ratio']:.3f}", f"{heuristic['worst_cost_ratio']:.3f}"
    lines = [("admissible", f"{admissible:.0f}", "1", "1"), ("thick line", f"{thick:.0f}", *costs)]  # type: ignore[list-item]
    table = text_table(("Heuristic", "Expansions", "Mean cost", "Worst cost"), lines)
    return "\n\n".join([*parts, f"A* along mesh edges under tactical costs, {heuristic['queries']} queries\n{table}"])


def _draw(summary: Mapping[str, Any], heuristic: Mapping[str, Any], figure: Any) -> None:
    *panels, last = figure.subplots(1, 3, width_ratios=(2, 2, 1))
    for panel, (ratio, title) in zip(panels, _RATIOS.items(), strict=True):
        for k, (sample, label) in enumerate({"at_cooks_size": "ours, at his size", "in_full": "ours, in full"}.items()):
            value, low, high = np.array([list(game[sample][ratio].values()) for game in summary.values()]).T
            with np.errstate(invalid="ignore"):  # a team that never died has infinite ratios
                margins = np.nan_to_num(np.abs([value - low, high - value]), posinf=0)
            panel.errorbar(np.arange(2) + 0.15 * k, value, margins, fmt="o", capsize=4, color=COLOURS[k], label=label)
        panel.plot(np.arange(2) - 0.15, [game[ratio] for game in PUBLISHED.values()], "D", color="#444", label="Cook")
        panel.axhline(1, color="#999", linewidth=1)
        panel.set(
            title=f"{title}: streetsmart over regular", xticks=(0, 1), xticklabels=list(summary), xlim=(-0.5, 1.5)
        )
    last.bar(("admissible", "thick line"), heuristic["expansions"], color=COLOURS[2:4])
    last.set(title="Expansions of A*", xlabel=f"thick line: cost × {heuristic['mean_cost_ratio']:.3f}")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, title="95% intervals")
