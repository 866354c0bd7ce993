"""The right of way decides which of two agents goes first, and so breaks the deadlocks that ORCA leaves."""

import math

from fieldcraft.crowd.state import DRIVEN, MOVING, STUCK_SECONDS
from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.geometry import dot, sub
from fieldcraft.primitives.tables import Row, position

_YIELDING = 1e6  # seconds: behind any traveller
_TURN_SECONDS = 2.0


@kernel
def rank_of(agent: Row) -> float:
    """The lower wins. Winning only improves a rank, so a contest stays settled.

    Travellers go by time to their goals. After them come those who were pushed off theirs, longest away first.
    """
    if agent.state != MOVING:
        return 0.0 if agent.state == DRIVEN else math.inf
    # Whatever order brought this about, try others. One that yields must have its turn too, or it may plug the way.
    if agent.waited >= STUCK_SECONDS:
        shuffled = (agent.tiebreak + 0.618) * int(agent.waited / _TURN_SECONDS) % 1.0
        return float(0.5 * _YIELDING + shuffled)
    return float(_YIELDING - agent.away if agent.yields else agent.remaining / agent.speed)


@kernel
def goes_first(a: Row, b: Row) -> bool:
    """A leader goes before its follower, so that queues do not press. Rank decides where each is in the other's way."""
    if a.priority > b.priority or a.priority < b.priority:
        return bool(a.priority > b.priority)
    if a.state == MOVING and b.state == MOVING and not (a.yields or b.yields):
        offset = sub(position(b), position(a))
        a_blocked, b_blocked = dot((a.way_x, a.way_y), offset) > 0.0, dot((b.way_x, b.way_y), offset) < 0.0
        if a_blocked != b_blocked:
            return b_blocked
    return bool(a.rank < b.rank)
