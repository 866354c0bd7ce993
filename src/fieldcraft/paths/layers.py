"""This module defines costs beside the terrain's: a cost layer, and the cost model that a Navigator plans under."""

import reprlib
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from fieldcraft.core.errors import ArgumentError
from fieldcraft.paths.nav_data import NavData
from fieldcraft.paths.planners import Planner
from fieldcraft.paths.route import ExposureFinder
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats

LEAST_FACTOR, MOST_FACTOR = 1e-3, 1e6


class CostLayer(Protocol):
    """Takes an array of n points and returns n factors for the cost there: 1 is no change, `math.inf` forbids."""

    def __call__(self, points: Floats, /) -> ArrayLike: ...


class CostPlanner(Planner, Protocol):
    """Finds routes under a model's costs."""

    @property
    def find_exposure(self) -> ExposureFinder: ...

    def best_end(self, start: Point, goal: Point, reach: float, ends: Floats, steps: int | None) -> Point | None:
        """Where to enter a circle about the goal, as in `FieldPlanner.within`; None if where the shortest way does."""


class CostModel(Protocol):
    """What `tactics=` takes."""

    def _planner(self, nav_data: NavData, name: Any, /) -> CostPlanner: ...


def planner_under(model: CostModel, nav_data: NavData, name: Any) -> CostPlanner:
    if isinstance(model, type) or not hasattr(model, "_planner"):
        raise ArgumentError(
            f"tactics must be a Tactics, such as Tactics(threats=[(30, 12)]), not {reprlib.repr(model)}."
        )
    return model._planner(nav_data, name)


def layer_factors(layers: Sequence[CostLayer], points: Floats) -> Floats:
    """The product of the layers' factors at each point, kept within limits that leave a search sound."""
    product = np.ones(len(points))
    for i, layer in enumerate(layers):
        answer = layer(points.copy())
        try:
            factors = np.asarray(answer)
        except (TypeError, ValueError):
            factors = np.asarray(None)
        if factors.dtype.kind not in "iuf" or factors.shape not in ((), product.shape):
            raise ArgumentError(
                f"layers[{i}] must return a number for each of the {len(points)} points, not {reprlib.repr(answer)}."
            )
        factors = np.broadcast_to(factors, product.shape)
        if not (factors > 0).all():
            bad = int((factors > 0).argmin())
            where = ", ".join(map("{:g}".format, points[bad]))
            raise ArgumentError(
                f"layers[{i}] gave {factors[bad]:g} at ({where}). A factor must be "
                "above zero: 1 changes nothing, and math.inf forbids."
            )
        product = _bounded(product * _bounded(factors.astype(float)))
    return product


def _bounded(factors: Floats) -> Floats:
    return np.where(factors < np.inf, factors.clip(LEAST_FACTOR, MOST_FACTOR), np.inf)
