"""A `WorldTemplate` makes copies of a match's tables from one block of memory, far sooner than filling in new ones."""

from typing import Any

import numpy as np

from fieldcraft.brain.blackboard import changing_tables
from fieldcraft.game.simulation.state import World
from fieldcraft.primitives.tables import Table, lengthened

_ALIGNMENT = 16  # bytes


class WorldTemplate:
    """The world that it is given must have no events in its log, and must not change."""

    def __init__(self, world: World) -> None:
        self._world, self._layout, memory = world, dict[int, tuple[Any, ...]](), bytearray()
        apart = [world.bots, world.log.events, *(board.allies for board in world.boards)]
        for table in changing_tables(world):
            if id(table) not in self._layout and not any(table is other for other in apart):
                self._layout[id(table)] = table.shape, table.dtype, len(memory)
                memory += table.tobytes() + bytes(-table.nbytes % _ALIGNMENT)
        self._memory = np.frombuffer(memory, np.uint8)

    def copy(self) -> World:
        world, memory = self._world, self._memory.copy()
        made = {key: np.ndarray(shape, kind, memory, start) for key, (shape, kind, start) in self._layout.items()}
        bots = made[id(world.bots)] = lengthened(world.bots, len(world.bots))  # a result keeps these, and nothing else
        made[id(world.log.events)], (red, blue) = np.empty_like(world.log.events), world.boards
        made[id(red.allies)], made[id(blue.allies)] = bots[: len(red.allies)], bots[len(red.allies) :]
        copy: World = _rebuilt(world, made)
        return copy


def _rebuilt(state: tuple[Any, ...], made: dict[int, Table]) -> Any:
    parts = [_rebuilt(part, made) if isinstance(part, tuple) else made.get(id(part), part) for part in state]
    return tuple.__new__(type(state), parts)
