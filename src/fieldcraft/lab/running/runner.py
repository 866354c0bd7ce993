"""Runners play jobs in any order, holding only a few at a time. Which one is used never changes an outcome."""

import contextlib
import itertools
import queue
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from fieldcraft.core.progress import progress
from fieldcraft.core.system import core_count
from fieldcraft.lab.running.cluster import ClusterRunner
from fieldcraft.lab.running.jobs import LARGEST_BATCH, Finished, MatchJob, Outcome, batches, play
from fieldcraft.lab.running.supervisor import Supervisor

_GATHER_SECONDS = 0.03  # waking and storing for each short match alone would cost a tenth of the match


class Runner(Protocol):
    def play(self, jobs: Iterable[MatchJob], count: int) -> Iterator[Finished]:
        """Each of the `count` jobs once, with its outcome, a few at a time as they finish."""

    def close(self) -> None: ...


def open_runner(workers: int | None = None, cluster: str | None = None) -> contextlib.closing[Runner]:
    """For a `with` statement. By default there is a worker for each core."""
    return contextlib.closing(LocalRunner(workers or core_count()) if cluster is None else ClusterRunner(cluster))


def play_all(runner: Runner, jobs: Sequence[MatchJob], what: str | None = None) -> list[Outcome]:
    """The outcomes in the order of the jobs. With `what`, progress is shown under that name."""
    outcomes = {}
    with progress(what, len(jobs)) if what else contextlib.nullcontext(lambda: None) as advance:
        for job, outcome in itertools.chain.from_iterable(runner.play(jobs, len(jobs))):
            outcomes[id(job)] = outcome
            advance()
    return [outcomes[id(job)] for job in jobs]


class LocalRunner:
    """A thread for each worker. The first plays rule files in this process; all else is played in worker processes."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._supervisors: list[Supervisor] = []
        self._threads: list[threading.Thread] = []
        self._batches: queue.SimpleQueue[list[MatchJob] | None] = queue.SimpleQueue()
        self._results: queue.SimpleQueue[tuple[MatchJob, Outcome] | BaseException] = queue.SimpleQueue()
        self._compiled, self._closed = threading.Event(), False

    def play(self, jobs: Iterable[MatchJob], count: int) -> Iterator[Finished]:
        while len(self._threads) < min(self._workers, count):
            is_first = not self._threads
            self._supervisors.append(Supervisor(announces=is_first))
            self._threads.append(
                threading.Thread(target=self._serve, args=(self._supervisors[-1], is_first), daemon=True)
            )
            self._threads[-1].start()
        waiting, source = 0, batches(jobs, count, self._workers)
        while True:
            while waiting < 4 * LARGEST_BATCH * self._workers and (batch := next(source, None)):
                self._batches.put(batch)
                waiting += len(batch)
            if not waiting:
                return
            if waiting > LARGEST_BATCH:
                time.sleep(_GATHER_SECONDS)
            results = [self._results.get(), *(self._results.get() for _ in range(self._results.qsize()))]
            waiting -= len(results)
            yield [result for result in results if not isinstance(result, BaseException)]
            for result in results:
                if isinstance(result, BaseException):
                    raise result

    def _serve(self, supervisor: Supervisor, is_first: bool) -> None:
        try:
            if not is_first:
                supervisor.start()
                self._compiled.wait()  # the kernels are compiled once, and the others then read them from the cache
            while batch := self._batches.get():
                is_here = is_first and not any(job.runs_python for job in batch)
                for job, outcome in zip(batch, map(play, batch) if is_here else supervisor.play(batch), strict=True):
                    if self._closed:
                        return
                    if outcome.hash or job.runs_python:
                        self._compiled.set()
                    self._results.put((job, outcome))
        except BaseException as error:
            self._results.put(error)

    def close(self) -> None:
        self._closed = True
        self._compiled.set()
        for supervisor in self._supervisors:
            supervisor.close()
            self._batches.put(None)
        for thread in self._threads:
            thread.join(1.0)
