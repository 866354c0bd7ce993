"""A `SquadRecorder` keeps a squad's ticks for a replay, in which every key that there has been has its own column."""

from collections.abc import Hashable, Sequence

import numpy as np

from fieldcraft.brain.event_log import DECISION, EVENT, FRAME, SHOT
from fieldcraft.brain.squad.tables import SquadState
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Table


class SquadRecorder:
    def __init__(self) -> None:
        self._numbers: tuple[dict[Hashable, int], dict[Hashable, int]] = {}, {}  # of the bots, and of the enemies
        self._ticks: list[tuple[Table, Table, list[int]]] = []  # a slot's number is below 0 for an enemy
        self._orders: list[Table] = []

    def note_order(self, event: Table) -> None:
        self._orders.append(event)

    def note_tick(self, state: SquadState, bots: Sequence[Hashable], enemies: Sequence[Hashable]) -> None:
        ours, theirs = (
            [numbers.setdefault(key, len(numbers)) for key in keys or [None]]
            for numbers, keys in zip(self._numbers, (bots, enemies), strict=True)
        )
        events = [state.log.events[: state.log.cursor[0]["used"]], *self._orders]
        self._ticks.append((state.frames.copy(), np.concatenate(events, dtype=EVENT), [*ours, *(~k for k in theirs)]))
        self._orders = []

    def recording(self) -> tuple[Table, Table, list[str | None]]:
        """The frames, [tick, column], all events, and each column's name. The smaller side is padded with None."""
        size = max(1, *map(len, self._numbers))
        frames, logs = np.zeros((max(1, len(self._ticks)), 2 * size), FRAME), [np.zeros(0, EVENT)]
        frames["behaviour"] = NONE
        for tick, (rows, events, numbers) in enumerate(self._ticks):
            columns, log = np.array([k if k >= 0 else size + ~k for k in numbers]), events.copy()
            if tick > 0:  # whoever is gone stays where it was
                frames[tick] = frames[tick - 1]
                frames["health"][tick] = 0
            frames[tick, columns[rows["health"] > 0]] = rows[rows["health"] > 0]
            about = np.isin(log["kind"], (DECISION, SHOT)) & (log["other"] != NONE)
            log["bot"], log["other"][about] = columns[log["bot"]], columns[log["other"][about]]
            logs.append(log[log["tick"] < len(frames)])
        log = np.concatenate(logs, dtype=EVENT)
        names = [[None if key is None else str(key) for key in side] for side in self._numbers]
        return (
            frames,
            log[np.argsort(log["tick"], kind="stable")],
            [n for side in names for n in side + [None] * (size - len(side))],
        )
