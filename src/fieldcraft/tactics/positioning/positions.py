"""This module turns a position query from Python into a row, and returns the best answers with their scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fieldcraft.core.errors import ArgumentError
from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats, Ints, Table
from fieldcraft.scenes.points import Coordinates, outer_point
from fieldcraft.tactics.occluders import Occluders
from fieldcraft.tactics.players import MOST_WEIGHT, as_weights
from fieldcraft.tactics.positioning.query import explain, leader, rank_positions
from fieldcraft.tactics.positioning.terms import QUERY, SUBJECTS, TERMS
from fieldcraft.tactics.spatial.inputs import AnalysisInputs
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, SpotScratch


@dataclass(frozen=True)
class Position:
    """A place to stand, and why.

    Attributes:
        point: in the level's units.
        score: the sum of each term's weight times its value.
        terms: the value, from 0 to 1, of each term that was weighted or required.
    """

    point: Coordinates
    score: float
    terms: dict[str, float]


def as_query(within: float, weights: Any, require: Any, preferred: float | None, **given: Any) -> Table:
    weights = as_weights(weights, "weights", TERMS, -MOST_WEIGHT, MOST_WEIGHT)
    if isinstance(require, list | tuple | set | frozenset) and all(isinstance(term, str) for term in require):
        require = dict.fromkeys(require, 1.0)
    least = as_weights(require, "require", TERMS, 0.0, 1.0)
    for term in (term for asked in (weights, least) for term, value in asked.items() if value):
        if term in SUBJECTS and given[SUBJECTS[term]] is None:
            raise ArgumentError(f"The term '{term}' needs a point to judge by. Give it as {SUBJECTS[term]}=(x, y).")
        if term == "range" and preferred is None:
            raise ArgumentError("The term 'range' needs the distance to keep from the enemy. Give preferred_range.")
    query = np.zeros(1, QUERY)
    query["weights"], query["least"] = ([numbers.get(term, 0.0) for term in TERMS] for numbers in (weights, least))
    query["within"], query["range"], query["exact"] = within, preferred or 0.0, True
    return query


def best_positions(
    graph: SpotGraph,
    inputs: AnalysisInputs,
    scratch: SpotScratch,
    query: Table,
    origin: Point,
    face: int,
    rows: Table,
    count: int,
) -> list[Position]:
    count = min(count, len(graph.spots))
    chosen, terms = np.empty(count, np.int32), np.empty((count, len(TERMS)))
    found = _rank(graph, (inputs.walking, inputs.sight), scratch, query, origin, face, rows, chosen, terms)
    weights = query["weights"][0]
    in_use = ((weights != 0) | (query["least"][0] > 0)).tolist()
    return [
        Position(
            outer_point(inputs.level, (mark.x, mark.y, mark.z)),
            float(values @ weights),
            {name: value for name, value, used in zip(TERMS, values.tolist(), in_use, strict=True) if used},
        )
        for mark, values in zip(scratch.marks[chosen[:found]], terms, strict=False)
    ]


@entry
def _rank(
    graph: SpotGraph,
    meshes: tuple[Mesh, Occluders],
    scratch: SpotScratch,
    query: Table,
    origin: Point,
    face: int,
    influences: Table,
    chosen: Ints,
    terms: Floats,
) -> int:
    count = rank_positions(graph, meshes, scratch, query[0], origin, face, influences)
    for k in range(len(chosen)):
        best = leader(scratch, count)
        if best == NONE:
            return k
        chosen[k] = scratch.order[best]
        explain(graph, scratch, query[0], influences, best, terms[k])
        scratch.marks[chosen[k]].score = -np.inf
    return len(chosen)
