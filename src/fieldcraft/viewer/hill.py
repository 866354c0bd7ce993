"""Works out from a recording which zone of the hill is live on each tick, who holds it, and the scores."""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.primitives.tables import Floats, Ints
from fieldcraft.replay.recording import Recording


class HillHistory(NamedTuple):
    """The first three are indexed by tick."""

    zone: Ints  # the one that is live when the tick is over
    holder: Ints  # the side that scored on the tick, or -1
    scores: Floats  # red's and blue's seconds so far
    period: int  # the ticks for which a zone is live
    moves: Ints  # the ticks at whose end the next zone went live
    held: Floats  # indexed [zone, side]: the seconds for which that side held that zone


def hill_history(recording: Recording) -> HillHistory | None:
    """None if the recording is of another mode."""
    header, rows, ticks = recording.header, recording.tables["hill"], np.arange(recording.ticks + 1, dtype=np.int32)
    if not header["zones"]:
        return None
    period = max(1, math.ceil(round(min(header["settings"]["zone_time"] / header["tick_seconds"], 1e9), 6)))
    moves = ticks[period::period]
    moves = moves[moves < recording.ticks] if header["result"] else moves
    # A move is the last row of its tick. It comes after that tick's point, so it counts from the next.
    is_move = np.isin(rows["tick"], moves) & (np.diff(rows["tick"], append=-1) != 0)
    zones, holders = np.append(0, rows["zone"]), np.append(-1, rows["holder"])
    scoring = np.searchsorted(rows["tick"] + is_move, ticks, "right")
    points = (holders[scoring, None] == (0, 1)) * header["tick_seconds"]
    held = np.zeros((len(header["zones"]), 2))
    np.add.at(held, zones[scoring], points)
    live = zones[np.searchsorted(rows["tick"], ticks, "right")]
    return HillHistory(live, holders[scoring], points.cumsum(axis=0).round(6), period, moves, held)
