"""This module is Cook's thick-line heuristic for A*, which counts the players in range of the line to the goal.

It cannot know that a wall hides the line from a threat, or that the route will go round, so it may overestimate. With
no players to count it is the admissible heuristic, which lets one search measure both.
"""

import numpy as np

from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.paths.astar.edges import EdgePlanner, Heuristic
from fieldcraft.paths.route import Route
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats, Table
from fieldcraft.tactics.routing.costs import LADDER, force_of

_FELT = 0.5  # the share of a player's force that a route through its range is guessed to feel


def search_edges(
    mesh: Mesh,
    start: Point,
    goal: Point,
    steps: int | None,
    slope: float,
    players: Table,
    weighting: Table,
) -> tuple[Route, int]:
    """The route, and how many vertices were expanded. `slope` is the heuristic's cost for a unit of distance."""
    discs = np.empty((len(players), 4))
    _describe_players(players, weighting, discs)
    heuristic = Heuristic(float(slope), discs, float(LADDER[0]))
    return EdgePlanner(mesh).route_under(heuristic, start, goal, steps)


@entry
def _describe_players(players: Table, weighting: Table, discs: Floats) -> None:
    for k in range(len(players)):
        discs[k, 0], discs[k, 1], discs[k, 2] = players[k].x, players[k].y, players[k].range
        discs[k, 3] = _FELT * force_of(players[k], weighting[0])
