"""The roster keeps a crowd's tables. An agent stays in its row for life, and a free row goes to the next newcomer."""

import bisect
import heapq
import numbers
from typing import Any

import numpy as np

from fieldcraft.core.errors import ArgumentError
from fieldcraft.crowd.members import MEMBER, blank_member
from fieldcraft.crowd.planning.lattice import new_lattice
from fieldcraft.crowd.state import ROUTE_WINDOW, WAYPOINT, CrowdState, new_scratch
from fieldcraft.primitives.heap import HEAP_ENTRY
from fieldcraft.primitives.tables import Floats, Ints, Row, Table

_BLANK = blank_member()
_PLAIN_MEMBER = np.dtype((np.void, MEMBER))
_MADE_AGAIN = "state", "plain", "scratch", "lattice", "queue"


class Roster:
    """Attributes:
    handles: of the agents, oldest first.
    guides: the rows that are formations, not agents.
    plain: the agents, as rows that have no attributes, and so are several times quicker to index from Python.
    outlines: the sides of the areas that are goals, as `crowd.areas` reads them.
    """

    def __init__(self, steering: Table) -> None:
        self.handles: list[int] = []
        self.guides: list[int] = []
        self.issued = 0
        self.outlines = np.zeros((0, 6))
        self._row_of: dict[int, int] = {}
        self._free: list[int] = []
        self._used = 0
        self._table, self._routes = np.zeros(0, MEMBER), np.zeros((0, ROUTE_WINDOW), WAYPOINT)
        self._steering = steering
        self._rows: Ints | None = None
        self._grow(16)

    def __getstate__(self) -> dict[str, Any]:
        """A copy of a view is no view, so `state` is made again."""
        return {key: value for key, value in vars(self).items() if key not in _MADE_AGAIN}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._grow(len(self._table))

    def enrol(self) -> tuple[int, Row]:
        """A new handle, and its blank row."""
        handle, self.issued = self.issued, self.issued + 1
        row = self._row_of[handle] = self.take_row()
        self.handles.append(handle)
        self._rows = None
        return handle, self._table[row]

    def dismiss(self, handle: int) -> None:
        index = self.index(handle)
        if self._rows is not None:
            self._rows[index:-1] = self._rows[index + 1 :]
            self._rows = self._rows[:-1]
        self.free_row(self._row_of.pop(self.handles.pop(index)))

    def take_row(self) -> int:
        if self._free:
            row = heapq.heappop(self._free)
        else:
            row, self._used = self._used, self._used + 1
            self._grow(2 * row) if row == len(self._table) else self._view()
        self._blank(row)
        return row

    def free_row(self, row: int) -> None:
        self._blank(row)
        heapq.heappush(self._free, row)

    def row_of(self, handle: Any) -> int:
        row = self._row_of.get(handle) if type(handle) is int else None
        return self._row_of[self.handles[self.index(handle)]] if row is None else row

    def agent(self, handle: Any) -> Row:
        return self._table[self.row_of(handle)]

    def index(self, handle: Any) -> int:
        if isinstance(handle, numbers.Integral) and not isinstance(handle, bool):
            index = bisect.bisect_left(self.handles, handle)
            if self.handles[index : index + 1] == [handle]:
                return index
            if 0 <= int(handle) < self.issued:
                raise ArgumentError(f"Agent {handle} has been removed from the crowd.")
        raise ArgumentError(f"{handle!r} is not an agent of this crowd. Use a handle that `Crowd.add` returned.")

    @property
    def rows(self) -> Ints:
        """The row of each handle."""
        if self._rows is None:
            self._rows = np.fromiter(self._row_of.values(), np.int32, len(self._row_of))
        return self._rows

    def columns(self, *names: str) -> Floats:
        """A new array of these columns, with a row for each handle."""
        rows = self.rows
        found = np.empty((len(rows), len(names)))
        for k, name in enumerate(names):
            found[:, k] = self._table[name][rows]
        return found

    def widen(self, waypoints: int) -> None:
        """Make room for a route this long."""
        if waypoints > self._routes.shape[1]:
            self._routes = _enlarged(self._routes, (len(self._routes), waypoints + waypoints // 2))
            self._view()

    def add_outline(self, sides: Floats) -> tuple[int, int]:
        """Keep an area's sides, and drop those that no agent needs now. Returns the stretch of `outlines` they fill."""
        starts, ends = self.state.agents["area"], self.state.agents["area_end"]
        old_ends, kept, size, found = ends.copy(), [], 0, None
        for end in np.unique(old_ends[old_ends > 0]).tolist():
            users = old_ends == end
            kept.append(self.outlines[starts[users][0] : end])
            starts[users], ends[users] = stretch = size, size + len(kept[-1])
            size, found = stretch[1], stretch if np.array_equal(kept[-1], sides) else found
        self.outlines = np.concatenate(kept if found else [*kept, sides])
        return found or (size, size + len(sides))

    def _blank(self, row: int) -> None:
        self._table[row : row + 1].view(np.uint8)[:] = _BLANK.view(np.uint8)

    def _grow(self, rows: int) -> None:
        self._table = _enlarged(self._table, (rows,), MEMBER)
        self._routes = _enlarged(self._routes, (rows, self._routes.shape[1]))
        self.scratch, self.lattice = new_scratch(rows), new_lattice(rows)
        self.queue = np.empty(rows, HEAP_ENTRY)
        self._view()

    def _view(self) -> None:
        self.state = CrowdState(self._table[: self._used], self._routes[: self._used], self._steering)
        self.plain = self.state.agents.view(_PLAIN_MEMBER)


def _enlarged(table: Table, shape: tuple[int, ...], dtype: np.dtype[Any] = WAYPOINT) -> Table:
    larger, raw = np.zeros(shape, dtype), np.dtype((np.void, dtype.itemsize))  # NumPy copies records field by field
    larger.view(raw)[tuple(map(slice, table.shape))] = table.view(raw)
    return larger
