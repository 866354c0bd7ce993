"""This module runs A* over the ends of links, and asks for the cost of a walk between two only when that matters.

Until then a walk counts as the straight line, which is a lower bound: this is lazy A*.
A link that costs less than that line, such as a teleporter, would make the usual
heuristic overestimate, so the heuristic is the cheapest way to the goal through open space and such short cuts.
"""

import math

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import distance
from fieldcraft.primitives.tables import Floats, Table, row_type

# A row for each direction of each link, then one for the goal and one for the start. The cost of a walk is 0 until it
# is known, here and in the matrix of walks from the end of each link to the start of each.
LINK_NODE = row_type(
    x=np.float64,
    y=np.float64,
    end_x=np.float64,
    end_y=np.float64,
    toll=np.float64,  # the link's own cost
    gap=np.float64,  # no walk from its end to the goal costs less
    estimate=np.float64,  # no route from its end does; infinite if there is none
    from_start=np.float64,  # the walk to its start
    to_goal=np.float64,  # the walk from its end
    cost=np.float64,  # of the best way to its end so far
    part=np.int32,  # the components of its ends
    end_part=np.int32,
    parent=np.int32,
    may_finish=np.bool_,  # whether its end may be in a component with the goal
    is_exact=np.bool_,  # whether the walk from its parent is known
    is_closed=np.bool_,
)
LEAST_WALK = 1e-300  # stands for a known cost of 0


@entry
def advance(nodes: Table, walks: Floats, rate: float, asked: int) -> int:
    """Search on, after the walk to node `asked` was filled in; or from the beginning if that is NONE.

    Returns the node whose walk from its parent is needed next, or the goal once that is exact, or NONE if there is no
    way. No walk costs less than `rate` for a unit of distance.
    """
    goal, start = len(nodes) - 2, len(nodes) - 1
    if asked == NONE:
        _estimate(nodes, rate)
        _close(nodes, walks, rate, start)
    else:
        nodes[asked].cost = math.inf
        for i in range(start, -1, -1):
            if nodes[i].is_closed:
                _relax(nodes, walks, rate, i, asked)
    while True:
        best, least = goal, nodes[goal].cost * (1.0 - 1e-12)  # a link that gains nothing is not taken
        for j in range(goal):
            if not nodes[j].is_closed and nodes[j].cost + nodes[j].estimate < least:
                best, least = j, nodes[j].cost + nodes[j].estimate
        if least == math.inf:
            return NONE
        if best == goal or not nodes[best].is_exact:
            return best
        _close(nodes, walks, rate, best)


@kernel
def _estimate(nodes: Table, rate: float) -> None:
    """Dijkstra's search back from the goal, over the short cuts. It borrows `is_exact` to mark those that are done."""
    links = nodes[:-2]
    while True:
        best, least = NONE, math.inf
        for k in range(len(links)):
            link = links[k]
            if not link.is_exact and link.estimate < least:
                if link.toll < rate * distance((link.x, link.y), (link.end_x, link.end_y)):
                    best, least = k, link.estimate
                else:
                    link.is_exact = True
        if best == NONE:
            return
        cut = links[best]
        cut.is_exact = True
        for link in links:
            if link.estimate < math.inf:
                through = rate * distance((link.end_x, link.end_y), (cut.x, cut.y)) + cut.toll + least
                link.estimate = min(link.estimate, through)


@kernel
def _close(nodes: Table, walks: Floats, rate: float, i: int) -> None:
    nodes[i].is_closed = True
    for j in range(len(nodes) - 1):
        if not nodes[j].is_closed and nodes[j].estimate < math.inf:
            _relax(nodes, walks, rate, i, j)


@kernel
def _relax(nodes: Table, walks: Floats, rate: float, i: int, j: int) -> None:
    source, node, is_goal = nodes[i], nodes[j], j == len(nodes) - 2
    if not (source.may_finish if is_goal else source.end_part == node.part):
        return
    known = source.to_goal if is_goal else node.from_start if i == len(nodes) - 1 else walks[i, j]
    walk = known
    if known == 0.0:
        walk = source.gap if is_goal else rate * distance((source.end_x, source.end_y), (node.x, node.y))
    if source.cost + walk + node.toll < node.cost:
        node.cost, node.parent, node.is_exact = source.cost + walk + node.toll, i, known > 0.0
