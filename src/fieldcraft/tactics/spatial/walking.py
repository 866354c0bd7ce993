"""This module finds walking distances from spot to spot, by a bounded Dijkstra search."""

import math

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.heap import pop, push
from fieldcraft.primitives.tables import Row
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, SpotScratch


@kernel
def spread(graph: SpotGraph, scratch: SpotScratch, spot: int, limit: float) -> int:
    """List the spots within a walk of `limit` in `scratch.order`, nearest first, and return how many there are.

    They and their neighbours get fresh marks, with `walk` and `before` filled in.
    """
    marks, heap, search = scratch.marks, scratch.heap, scratch.search[0].number + 1
    least = most = spot
    _wipe(marks[spot], search)
    marks[spot].walk, marks[spot].before = 0.0, NONE
    size, count = push(heap, 0, 0.0, spot), 0
    while size > 0:
        walk, here = heap[0].key, heap[0].value
        size = pop(heap, size)
        if walk > marks[here].walk:
            continue
        scratch.order[count] = here
        count += 1
        for k in range(graph.spots[here].first_step, graph.spots[here].end_step):
            step = graph.steps[k]
            mark, further = marks[step.spot], walk + step.length
            if mark.search != search:
                _wipe(mark, search)
                least, most = min(least, step.spot), max(most, step.spot)
            if further < mark.walk and further <= limit:
                mark.walk, mark.before = further, here
                size = push(heap, size, further, step.spot)
    scratch.search[0].number, scratch.search[0].first, scratch.search[0].end = search, least, most + 1
    return count


@kernel
def _wipe(mark: Row, search: int) -> None:
    mark.search, mark.walk, mark.seen, mark.score = search, math.inf, 0.0, 0.0
    mark.seen_crouching = mark.offence = mark.surprise = mark.under_fire = 0.0
    mark.sees_target = mark.sees_place = mark.checked = False
