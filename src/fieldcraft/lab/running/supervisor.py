"""A supervisor gives one worker process its jobs, notices when a team hangs or kills it, and starts another."""

import contextlib
import dataclasses
import logging
import pickle
import queue
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from typing import IO, Any

from fieldcraft.core.errors import FieldcraftError, TeamError
from fieldcraft.lab.running.jobs import Entrant, MatchJob, Outcome, forfeit
from fieldcraft.lab.running.processes import (
    BEAT,
    COMPILING,
    DOING,
    IDLE,
    LOADING,
    SIDE,
    WorkerProcess,
    take_worker,
    time_limit,
)

_POLL_SECONDS = 0.05
_ATTEMPTS = 3
_GONE = object()


class _LostError(Exception):
    def __init__(self, cause: str, side: int, hung: bool = False) -> None:
        self.cause, self.side, self.hung = cause, side, hung


class Supervisor:
    """For one thread at a time, though any may call `close`."""

    def __init__(self, announces: bool = False) -> None:
        self._announces = announces and logging.getLogger("fieldcraft").isEnabledFor(logging.INFO)
        self._worker: WorkerProcess | None = None
        self._lock, self._closed = threading.Lock(), False

    def start(self) -> None:
        """Have a worker ready."""
        for _ in range(_ATTEMPTS):
            if self._worker is not None:
                return
            self._spawn()
            with contextlib.suppress(_LostError):
                self._receive(0.0)
        if self._worker is None:
            raise FieldcraftError("A worker process could not start. Its own message, if it had one, is above.")

    def play(self, jobs: Sequence[MatchJob]) -> Iterator[Outcome]:
        """An outcome for each, in order."""
        waiting = deque(jobs)
        for answer in self._answers(deque(jobs), [job.timeout for job in jobs]):
            job = waiting.popleft()
            if isinstance(answer, _LostError):
                entrants = job.red, job.blue
                if not job.runs_python:
                    raise FieldcraftError(f"Workers keep ending during a match on {job.level.name}. Is memory short?")
                side = answer.side if entrants[answer.side].is_python else 1 - answer.side
                answer = forfeit({side: f"{entrants[side].sources[0].name}: {answer.cause}"})
            if isinstance(answer, FieldcraftError):
                self._stop()
                raise answer
            yield answer

    def examine(self, entrant: Entrant, timeout: float) -> Entrant:
        """A Python team with the name that it gives itself, or with the reason why it does not load."""
        (answer,) = self._answers(deque([(entrant, timeout)]), [timeout])
        if isinstance(answer, _LostError):
            answer = TeamError(f"{entrant.sources[0].name}: {answer.cause}")
        if isinstance(answer, str):
            return dataclasses.replace(entrant, name=answer)
        return dataclasses.replace(entrant, fault=str(answer))

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _answers(self, requests: deque[Any], timeouts: Sequence[float]) -> Iterator[Any]:
        """A worker can be killed from outside, so a request is blamed only if it ends several in a row."""
        sent, losses = False, 0
        while requests:
            if not sent:
                self.start()
                self._send(list(requests))
            try:
                answer, sent = self._receive(timeouts[-len(requests)]), True
            except _LostError as lost:
                answer, sent, losses = lost, False, losses + 1
                if not lost.hung and losses < _ATTEMPTS - 1:
                    continue
            requests.popleft()
            losses = 0
            yield answer

    def _spawn(self) -> None:
        with self._lock:
            if self._closed:
                raise FieldcraftError("The workers have been stopped.")
            self._worker = take_worker(self._announces)
            self._cells = self._worker.cells
            self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
            threading.Thread(target=_collect, args=(self._worker.process.stdout, self._inbox), daemon=True).start()

    def _send(self, requests: list[Any]) -> None:
        with self._lock:
            process = None if (worker := self._worker) is None else worker.process
            if worker and any(not isinstance(request, MatchJob) or request.runs_python for request in requests):
                worker.tie_to_parent()
        if process is not None and process.stdin is not None:
            with contextlib.suppress(OSError, ValueError):  # it has gone, as `_receive` will find
                process.stdin.write(pickle.dumps(requests))
                process.stdin.flush()

    def _receive(self, timeout: float) -> Any:
        """Waiting is counted in polls and not by the clock, so that a suspended machine costs nobody a match."""
        cells, beat, waited = self._cells, -1, 0.0
        while True:
            try:
                answer = self._inbox.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                if (worker := self._worker) is None or worker.process.poll() is not None:
                    break  # a team's own child can hold the pipe open
                doing = cells[DOING]
                is_same_call = doing != IDLE and not cells[COMPILING] and cells[BEAT] == beat
                beat, waited = cells[BEAT], waited + _POLL_SECONDS if is_same_call else 0.0
                if waited > (limit := time_limit(doing, timeout)):
                    self._stop()
                    what = "load" if doing == LOADING else "answer"
                    raise _LostError(f"timed out: it did not {what} within {limit:g} s.", cells[SIDE], True) from None
                continue
            if answer is _GONE:
                break
            return answer
        code = self._stop(grace=1.0)
        raise _LostError(
            f"it killed its process ({f'signal {-code}' if code < 0 else f'exit code {code}'}).", cells[SIDE]
        )

    def _stop(self, grace: float = 0.0) -> int:
        with self._lock:
            worker, self._worker = self._worker, None
            return 0 if worker is None else worker.stop(grace)


def _collect(pipe: IO[bytes], inbox: "queue.SimpleQueue[Any]") -> None:
    with pipe, contextlib.suppress(Exception):  # a message that was cut short can raise anything
        while True:
            inbox.put(pickle.load(pipe))
    inbox.put(_GONE)
