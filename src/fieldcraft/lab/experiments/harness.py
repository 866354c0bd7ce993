"""Runs an experiment by name with the user's options, and writes its result as CSV and as a plot."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from fieldcraft.core.errors import ArgumentError
from fieldcraft.core.extras import require
from fieldcraft.core.files import PathLike, write_atomically
from fieldcraft.lab.tables import write_csv
from fieldcraft.levels.level import Level
from fieldcraft.levels.load import load_level
from fieldcraft.scenes.scene import Scene

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00")  # told apart by the colour-blind too


@dataclass(frozen=True)
class ExperimentOptions:
    """What the user chose. Whatever is empty or None is up to the experiment."""

    levels: Sequence[Level | Scene] = ()
    seeds: int | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)  # of settings
    workers: int | None = None

    def levels_or(self, names: Sequence[str]) -> Sequence[Level | Scene]:
        return self.levels or [load_level(name) for name in names]

    def seeds_or(self, count: int) -> range:
        first = self.overrides.get("seed", 0)
        return range(first, first + (self.seeds or count))

    def refuse(self, *settings: str) -> None:
        """For the settings that the experiment itself varies or fixes."""
        for name in set(settings) & set(self.overrides):
            raise ArgumentError(f"--set {name}: this experiment sets that itself. Leave it out.")


@dataclass(frozen=True)
class ExperimentResult:
    """The results of an experiment.

    Attributes:
        text: its tables, with the published figures beside ours.
        summary: the same for `--json`.
        rows: the measurements, for the CSV file and `--json`. All have the same keys.
        draw: plots them on an empty Matplotlib `Figure`.
    """

    text: str
    summary: Mapping[str, Any]
    rows: Sequence[Mapping[str, Any]]
    draw: Callable[[Any], None]

    def write_csv(self, path: PathLike) -> None:
        write_csv(path, list(self.rows[0]), (list(row.values()) for row in self.rows))

    def write_plot(self, path: PathLike) -> None:
        style = {
            "axes.spines.top": False,
            "axes.spines.right": False,
            "text.parse_math": False,
            "legend.frameon": False,
        }
        picture = io.BytesIO()
        with require("matplotlib", "lab", "The plot").rc_context(style):
            figure = import_module("matplotlib.figure").Figure(figsize=(12, 7), dpi=120, layout="constrained")
            self.draw(figure)
            figure.savefig(picture, format="png")
        write_atomically(path, picture.getvalue())


def run_experiment(name: str, options: ExperimentOptions) -> ExperimentResult:
    findings: ExperimentResult = import_module(f"fieldcraft.lab.experiments.{name.replace('-', '_')}").run(options)
    return findings
