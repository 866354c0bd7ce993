"""A worker process reads lists of requests from stdin, and writes an answer to stdout for each request."""

import contextlib
import logging
import os
import pickle
import queue
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from fieldcraft.core.errors import FieldcraftError, TeamError
from fieldcraft.jit.events import on_compile
from fieldcraft.lab.running.jobs import Entrant, MatchJob, play
from fieldcraft.lab.running.processes import (
    BEAT,
    COMPILING,
    DOING,
    IDLE,
    LOADING,
    SIDE,
    THINKING,
    shared_cells,
)

_MATCH_TIMEOUTS = 20  # a team's thinking in one match, in timeouts


class TeamClock:
    """Tells the supervisor whose code is running. Time in Numba's compiler is nobody's."""

    def __init__(self, cells: memoryview) -> None:
        self._cells, self._since = cells, 0.0
        self.reset(0.0)

    def reset(self, timeout: float) -> None:
        self._timeout, self._spent = timeout, [0.0, 0.0]

    @contextlib.contextmanager
    def watch(self, side: int, loading: bool) -> Iterator[None]:
        self._restart()
        self._cells[SIDE], self._cells[DOING] = side, LOADING if loading else THINKING
        try:
            yield
        finally:
            self._cells[DOING] = IDLE
        self._spent[side] += 0.0 if loading else time.monotonic() - self._since
        if self._spent[side] > _MATCH_TIMEOUTS * self._timeout:
            raise TimeoutError(f"it thought for over {_MATCH_TIMEOUTS * self._timeout:g} s in one match")

    def on_start(self) -> None:
        self._cells[COMPILING] += 1

    def on_end(self) -> None:
        self._restart()
        self._cells[COMPILING] -= 1

    def _restart(self) -> None:
        self._cells[BEAT] += 1
        self._since = time.monotonic()


def _listen(pipe: BinaryIO, requests: "queue.SimpleQueue[Any]") -> None:
    try:
        while True:
            for request in pickle.load(pipe):
                requests.put(request)
    except EOFError:
        os._exit(0)  # the supervisor has gone
    except Exception:
        traceback.print_exc()
        os._exit(1)


def _answer(request: MatchJob | tuple[Entrant, float], clock: TeamClock) -> object:
    try:
        if isinstance(request, MatchJob):
            clock.reset(request.timeout)
            return play(request, clock.watch)
        clock.reset(request[1])
        return request[0].load(0, clock.watch).name
    except TeamError as error:
        return TeamError(str(error))
    except FieldcraftError as error:
        return error


def main(cells_file: str, announces: str) -> None:
    pipe_in, pipe_out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):  # teams print, and may ask for input
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    if announces == "True":
        logging.basicConfig(format="%(message)s")
        logging.getLogger("fieldcraft").setLevel(logging.INFO)
    with Path(cells_file).open("r+b") as file:
        clock = TeamClock(shared_cells(file))
    with contextlib.suppress(OSError):  # Windows will not while it is mapped; the supervisor tries again
        Path(cells_file).unlink()

    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(pipe_in, requests), daemon=True).start()
    answer: object = "ready"
    while True:
        try:
            pipe_out.write(pickle.dumps(answer))
            pipe_out.flush()
        except OSError:
            os._exit(0)
        with on_compile(clock.on_start, clock.on_end, or_load=True):
            answer = _answer(requests.get(), clock)


if __name__ == "__main__":
    main(*sys.argv[1:])
