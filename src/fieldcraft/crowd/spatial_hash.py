"""A spatial hash finds each agent's neighbours. Its square of cells wraps round, so its size follows the crowd's."""

import math

import numpy as np

from fieldcraft.crowd.state import CONTACTS_PER_AGENT, DRIVEN, NEIGHBOURS, CrowdScratch, is_afoot, same_storey
from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.geometry import distance_squared
from fieldcraft.primitives.tables import Row, Table, position, wide

_LOOK_AHEAD = 8.0  # in girths, between bodies


@kernel
def _neighbour_range(agent: Row) -> float:
    """The widest gap across which the agent heeds another."""
    return float(max(_LOOK_AHEAD * agent.girth, 4.0 * agent.separation))


@kernel
def index_agents(agents: Table, scratch: CrowdScratch, longest_step: float) -> tuple[int, float]:
    """Sort the agents into cells. Returns how many agents there are, and how long a step the cells allow for."""
    widest = max(1e-300, 4.0 * longest_step)
    for i in range(len(agents)):
        if is_afoot(agents[i]):
            widest = max(widest, _neighbour_range(agents[i]) + 2.0 * agents[i].radius)
    density = 1.0 / widest

    starts, side = scratch.starts, int(math.sqrt(len(scratch.starts)))
    for cell in range(len(starts)):
        starts[cell] = 0
    for i in range(len(agents)):
        if is_afoot(agents[i]):
            starts[_cell(agents[i], density, side)] += 1
    for cell in range(1, len(starts)):
        starts[cell] += starts[cell - 1]
    for i in range(len(agents) - 1, -1, -1):
        agent = agents[i]
        if is_afoot(agent):
            cell = _cell(agent, density, side)
            starts[cell] -= 1
            entry = scratch.entries[starts[cell]]
            entry.x, entry.y, entry.z = agent.x, agent.y, agent.z
            entry.radius, entry.agent, entry.cell = agent.radius, i, cell
    return starts[len(starts) - 1], widest / 4.0


@kernel
def _cell(agent: Row, density: float, side: int) -> int:
    column: int = math.floor(agent.x * density)
    row: int = math.floor(agent.y * density)
    return (row & (side - 1)) * side + (column & (side - 1))


@kernel
def find_neighbours(
    agent: Row, scratch: CrowdScratch, k: int, touching: float, contacts: int, layered: Table | None
) -> tuple[int, int]:
    """List the nearest to entry k, nearest first, and add a contact for each later entry within a gap of `touching`.

    Returns the number of neighbours and the new number of contacts. `layered` is the agents, if they have layers, and
    then those on a layer that this one ignores are left out, as those on another storey always are.
    """
    me, count, room = scratch.entries[k], 0, contacts + CONTACTS_PER_AGENT
    reach = 0.0 if agent.state == DRIVEN and layered is None else _neighbour_range(agent)  # a driven bot heeds nobody
    is_indexed = len(scratch.starts) > 2  # a few agents are all in one cell
    for listed in range(_list_within(scratch, k, max(reach, touching)) if is_indexed else wide(scratch.starts[1])):
        other = wide(scratch.listed[listed]) if is_indexed else listed
        it = scratch.entries[np.uint64(other)]
        squared, bodies = distance_squared(position(me), position(it)), it.radius + me.radius
        if squared >= (max(reach, touching) + bodies) ** 2 or other == k or not same_storey(agent, me.z, it.z):
            continue
        if layered is not None and agent.ignores != 0 and agent.ignores & layered[it.agent].layer:
            continue
        gap = math.sqrt(squared) - bodies
        if (gap < touching) & (other > k) and contacts < room and bodies > 0.0:
            scratch.contacts[contacts].a, scratch.contacts[contacts].b = me.agent, it.agent
            contacts += 1
        if gap < reach:
            count = _insert(scratch.neighbours, count, gap, it.agent)
            if count == NEIGHBOURS:
                reach = scratch.neighbours[count - 1].gap
    return count, contacts


@kernel
def _list_within(scratch: CrowdScratch, k: int, gap: float) -> int:
    """Put the other entries within a gap of entry k in `listed`, without a branch for each. Returns their number."""
    entries, starts, me, count = scratch.entries, scratch.starts, scratch.entries[k], np.uint64(0)
    side, here, radius = int(math.sqrt(len(starts))), position(me), me.radius
    row, column = me.cell // side, me.cell & (side - 1)
    for y in range(row - 1, row + 2):
        x = column - 1
        while x <= column + 1:  # the cells of a row lie side by side, up to where it wraps round
            cell, cells = (y & (side - 1)) * side + (x & (side - 1)), min(column + 1, x | (side - 1)) + 1 - x
            for other in range(np.uint64(starts[cell]), np.uint64(starts[cell + cells])):
                it, scratch.listed[count] = entries[other], other
                is_near = distance_squared(here, position(it)) < (gap + (it.radius + radius)) ** 2
                count += np.uint64(is_near & (other != np.uint64(k)))
            x += cells
    return int(np.int64(count))


@kernel
def _insert(nearest: Table, count: int, gap: float, agent: int) -> int:
    """It looks at every row, which is quicker than to have the processor guess where to stop."""
    hole = last = min(count, NEIGHBOURS - 1)
    for k in range(last):
        row = np.uint64(last - k)
        moves = nearest[row - np.uint64(1)].gap > gap
        source = nearest[row - np.uint64(moves)]
        nearest[row].gap, nearest[row].agent = source.gap, source.agent
        hole -= moves
    nearest[hole].gap, nearest[hole].agent = gap, agent
    return min(count + 1, NEIGHBOURS)
