"""A `Tactics` turns what a bot knows and needs into costs for a Navigator's paths."""

import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.jit.decorators import interpreted
from fieldcraft.paths.layers import CostLayer
from fieldcraft.paths.nav_data import NavData
from fieldcraft.scenes.points import Coordinates, as_coordinates
from fieldcraft.tactics.players import (
    MOST_WEIGHT,
    Place,
    Player,
    as_list,
    as_number,
    as_points_or_players,
    as_weights,
)
from fieldcraft.tactics.routing.costs import CONSIDERATIONS, caution
from fieldcraft.tactics.routing.planning import CostInputs, TacticalPlanner

DEFAULT_WEIGHTS = {"threats": 4.0, "allies": 0.25, "items": 60.0, "exposure": 0.0, "cover": 0.0}
_HEURISTICS = ("admissible", "thick_line")
_PLANNERS = ("field", "edges", "shortest")


class Tactics:
    """Costs for `Navigator.path` that keep a route out of fire, near friends, and past the items that it needs.

    It never changes: make another when the situation does. One that is used again need not weigh the ground again.

    Args:
        threats: enemies, as points or `Player`s. The ground that they have a line of fire to costs more.
        allies: friends, as points or `Player`s. The ground near them costs less.
        items: (kind, point) pairs, as in `level.items`. A route goes by way of one if that is worth the detour.
        health, ammunition: how much the bot has, from 0 to 1. The less, the more it fears threats, up to twice as
            much, and the more it needs items of these two kinds.
        needs: how much the bot wants each kind of item, from 0 to 1, such as {"rifle": 0.8}.
        weights: changes to {"threats": 4, "allies": 0.25, "items": 60, "exposure": 0, "cover": 0}.
        layers: your own costs. Each takes an array of points, and returns a factor for the cost at each.
        heuristic: "thick_line" guesses the players' costs ahead, and may miss the best route. It needs planner "edges".
    """

    def __init__(
        self,
        *,
        threats: Iterable[Place | Player] = (),
        allies: Iterable[Place | Player] = (),
        items: Iterable[tuple[str, Place]] = (),
        health: float = 1.0,
        ammunition: float = 1.0,
        needs: Mapping[str, float] | None = None,
        weights: Mapping[str, float] | None = None,
        layers: Iterable[CostLayer] = (),
        heuristic: str = "admissible",
    ) -> None:
        if not isinstance(heuristic, str) or heuristic not in _HEURISTICS:
            raise ArgumentError(
                f"There is no heuristic {reprlib.repr(heuristic)}. {suggest(str(heuristic), _HEURISTICS)}"
            )
        lacks = {
            "health": 1 - as_number(health, "health", 0, 1),
            "ammunition": 1 - as_number(ammunition, "ammunition", 0, 1),
        }
        chosen = dict(DEFAULT_WEIGHTS)
        if weights is not None:
            chosen |= as_weights(weights, "weights", CONSIDERATIONS, 0.0, MOST_WEIGHT)
            as_number(chosen["allies"], "weights['allies']", 0.0, 0.5)
        chosen["threats"] *= interpreted(caution)(1 - lacks["health"], 1 - lacks["ammunition"])
        if needs is not None:
            lacks |= as_weights(needs, "needs", None, 0.0, 1.0)
        self._inputs = CostInputs(
            as_points_or_players(threats, "threats"),
            as_points_or_players(allies, "allies"),
            [(kind, point, lacks[kind]) for kind, point in _as_items(items) if lacks.get(kind)],
            chosen,
            _as_layers(layers),
            heuristic == "thick_line",
        )
        self._latest: TacticalPlanner | None = None

    def _planner(self, nav_data: NavData, name: Any, /) -> TacticalPlanner:
        is_thick = self._inputs.is_thick
        name = ("edges" if is_thick else "field") if name is None else name
        if not isinstance(name, str) or name not in _PLANNERS:
            raise ArgumentError(
                f"There is no planner {reprlib.repr(name)} for tactics. {suggest(str(name), _PLANNERS)}"
            )
        if is_thick and name != "edges":
            raise ArgumentError(f"The heuristic 'thick_line' is for the planner 'edges', not '{name}'. Leave one out.")
        latest = self._latest
        if latest is None or latest.nav_data is not nav_data or latest.name != name:
            latest = self._latest = TacticalPlanner(nav_data, name, self._inputs)
        return latest

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_latest": None}

    def __repr__(self) -> str:
        threats, allies, items = len(self._inputs.threats), len(self._inputs.allies), len(self._inputs.items)
        return f"<Tactics: threats {threats}, allies {allies}, items needed {items}>"


def _as_items(items: Any) -> list[tuple[str, Coordinates]]:
    found = []
    for i, item in enumerate(items if type(items) is tuple else as_list(items, "items", "[('health', (3, 4))]")):
        if not isinstance(item, tuple | list) or len(item) != 2 or not isinstance(item[0], str):
            raise ArgumentError(
                f"items[{i}] must be a kind and a point, such as ('health', (3, 4)), not {reprlib.repr(item)}."
            )
        found.append((item[0], as_coordinates(item[1], f"the point of items[{i}]")))
    return found


def _as_layers(layers: Any) -> list[CostLayer]:
    found = list(layers) if type(layers) is tuple else as_list(layers, "layers", "[fire]")
    for i, layer in enumerate(found):
        if not callable(layer):
            raise ArgumentError(f"layers[{i}] must be a function from points to factors, not {reprlib.repr(layer)}.")
    return found
