"""Walking distances from spot to spot."""

import math

from fieldcraft.core.heap import pop, push
from fieldcraft.core.kernel import kernel
from fieldcraft.core.tables import Row
from fieldcraft.tactics.survey import Scratch, Survey


@kernel
def spread(survey: Survey, scratch: Scratch, spot: int, limit: float) -> int:
    """List the spots within a walk of `limit` in `scratch.order`, nearest first, and return how many there are.

    They and their neighbours get fresh marks, with `walk` filled in.
    """
    scratch.searches[0] += 1
    search, marks, heap = scratch.searches[0], scratch.marks, scratch.heap
    _wipe(marks[spot], search)
    marks[spot].walk = 0.0
    size, count = push(heap, 0, 0.0, spot), 0
    while size > 0:
        walk, here = heap[0].key, heap[0].value
        size = pop(heap, size)
        if walk > marks[here].walk:
            continue
        scratch.order[count] = here
        count += 1
        for k in range(survey.spots[here].first_step, survey.spots[here].end_step):
            step = survey.steps[k]
            mark, further = marks[step.spot], walk + step.length
            if mark.search != search:
                _wipe(mark, search)
            if further < mark.walk and further <= limit:
                mark.walk = further
                size = push(heap, size, further, step.spot)
    return count


@kernel
def _wipe(mark: Row, search: int) -> None:
    mark.search, mark.walk, mark.seen, mark.score = search, math.inf, 0.0, 0.0
    mark.sees_target = mark.sees_place = mark.checked = False
