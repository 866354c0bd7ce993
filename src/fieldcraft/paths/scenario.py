"""This module reads MovingAI's scenario files, which list queries with their answers (Sturtevant, 2012)."""

import math
import reprlib
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from fieldcraft.core.checks import MAX_COORDINATE
from fieldcraft.core.errors import FileError
from fieldcraft.core.files import PathLike, read_text
from fieldcraft.primitives.tables import Floats

_COLUMNS = "bucket, map, width, height, start x, start y, goal x, goal y, answer"
_RELATIVE_SLACK = 1e-6


class Scenario(NamedTuple):
    starts: Floats
    goals: Floats
    answers: Floats
    slack: Floats  # a cost this near its answer agrees with it


def read_scenario(path: PathLike) -> Scenario:
    rows, answers = [], []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        words = line.split()
        if words and not words[0].startswith("#") and words[0].lower() != "version":
            rows.append(_row(words, f"{path}, line {number}"))
            answers.append(Decimal(words[-1]))
    if not rows:
        raise FileError(f"{path}: there are no queries in it. Each line of a scenario is: {_COLUMNS}.")
    table = np.array(rows)
    return Scenario(
        table[:, :2], table[:, 2:4], table[:, 4], np.maximum(_RELATIVE_SLACK * table[:, 4], _rounding(answers))
    )


def _row(words: list[str], place: str) -> list[float]:
    """Read from the right, as a map's name may hold spaces."""
    if len(words) < 9:
        raise FileError(f"{place}: there are {len(words)} columns, where a scenario has 9: {_COLUMNS}.")
    values = []
    for word, name in zip(words[-7:], _COLUMNS.split(", ")[-7:], strict=True):
        try:
            value = float(word)
        except ValueError:
            value = math.nan
        if not (0.0 if name == "answer" else -MAX_COORDINATE) <= value <= MAX_COORDINATE:
            raise FileError(f"{place}: {reprlib.repr(word)} cannot be the {name}. The columns are: {_COLUMNS}.")
        values.append(value)
    return values[2:]


def _rounding(answers: list[Decimal]) -> Floats:
    """A unit in the last place of each answer. Files round to so many decimals or digits, and drop trailing zeros."""
    decimals = max(2, *(len(answer.as_tuple().digits) - 1 - answer.adjusted() for answer in answers))
    digits = max(6, *(len(answer.as_tuple().digits) for answer in answers))
    return np.array([10.0 ** max(-decimals, min(answer.adjusted(), 12) + 1 - digits, -300) for answer in answers])
