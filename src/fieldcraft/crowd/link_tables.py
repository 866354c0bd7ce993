"""These tables hold a `Crowd`'s links. Each link has one queue, which its two directions and all radii share."""

from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.links import MESH_LINK
from fieldcraft.primitives.tables import Row, Table, row_type

HEADWAY = 2.5  # in girths, between the centres of two agents in a line or on a link

# Its own fields go first, or Numba would take it for a subtype of MESH_LINK, and warn the user.
CROWD_LINK = row_type(
    ground=np.int32,  # whose mesh its faces are on
    queue=np.int32,
    side=np.int32,  # 0 from the link's start, 1 from its end
    is_open=np.bool_,  # one that has been taken away is kept for as long as somebody is on it
    **{name: MESH_LINK[name] for name in MESH_LINK.names or ()},
)
LINK_QUEUE = row_type(
    capacity=np.float64,  # how many may be on the link at once
    is_two_way=np.bool_,
    is_animated=np.bool_,  # by the game, which says when a crossing is over
    turn=np.int64,  # the side that may go
    kept_waiting=np.float64,  # seconds, the other side
    landing_taken=np.float64,  # seconds for which somebody at the far end has held the next one up
    # Counted at each step.
    users=np.int64,
    users_side=np.int64,
    is_spaced=np.bool_,  # the last to set off is a headway along
    backlog=np.float64,  # the seconds that all who are on it or on their way to it will take
    first=(np.int64, 2),  # on each side, the agent at the head of the line
    is_ready=(np.int8, 2),  # whether that one is by the link
    length=(np.float64, 2),
)


class LinkTables(NamedTuple):
    rows: Table
    queues: Table


@kernel
def service_time(agent: Row, link: Row, queue: Row) -> float:
    """The seconds by which the agent delays those behind it."""
    return float(max(HEADWAY * agent.girth, link.cost / queue.capacity) / agent.speed)
