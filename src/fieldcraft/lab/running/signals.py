"""The few numbers that a worker shares with its keeper. They can still be read once it has hung or died."""

import mmap
from typing import BinaryIO

BEAT, SIDE, DOING, COMPILING = range(4)  # the cells; BEAT changes whenever the clock should start again
IDLE, THINKING, LOADING = range(3)

_LOADING_TIMEOUTS = 4


def shared_cells(file: BinaryIO) -> memoryview:
    return memoryview(mmap.mmap(file.fileno(), 0)).cast("q")


def time_limit(doing: int, timeout: float) -> float:
    """Loading has longer, since it may import a large library."""
    return timeout * _LOADING_TIMEOUTS if doing == LOADING else timeout
