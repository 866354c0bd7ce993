"""Runners play fixtures in any order, holding only a few at a time. Which one is used never changes an outcome."""

import contextlib
import itertools
import queue
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeAlias

from fieldcraft.core.system import core_count
from fieldcraft.lab.progress import progress
from fieldcraft.lab.running.fixtures import Fixture, Outcome, play
from fieldcraft.lab.running.supervisor import Supervisor

_LARGEST_BATCH = 16
_GATHER_SECONDS = 0.03  # waking and storing for each short match alone would cost a tenth of the match

Finished: TypeAlias = list[tuple[Fixture, Outcome]]


class Runner(Protocol):
    def play(self, fixtures: Iterable[Fixture], count: int) -> Iterator[Finished]:
        """Each of the `count` fixtures once, with its outcome, a few at a time as they finish."""

    def close(self) -> None: ...


def open_runner(workers: int | None = None, cluster: str | None = None) -> contextlib.closing[Runner]:
    """For a `with` statement. By default there is a worker for each core."""
    if cluster is not None:
        from fieldcraft.lab.running.cluster import ClusterRunner

        return contextlib.closing(ClusterRunner(cluster))
    return contextlib.closing(LocalRunner(workers or core_count()))


def play_all(runner: Runner, fixtures: Sequence[Fixture], what: str | None = None) -> list[Outcome]:
    """The outcomes in the order of the fixtures. With `what`, progress is shown under that name."""
    outcomes = {}
    with progress(what, len(fixtures)) if what else contextlib.nullcontext(lambda: None) as advance:
        for fixture, outcome in itertools.chain.from_iterable(runner.play(fixtures, len(fixtures))):
            outcomes[id(fixture)] = outcome
            advance()
    return [outcomes[id(fixture)] for fixture in fixtures]


def batches(fixtures: Iterable[Fixture], count: int, workers: int) -> Iterator[list[Fixture]]:
    """They get smaller towards the end, so that the workers finish together."""
    source = iter(fixtures)
    while batch := list(itertools.islice(source, max(1, min(_LARGEST_BATCH, count // (4 * workers))))):
        count -= len(batch)
        yield batch


class LocalRunner:
    """A thread for each worker. The first plays rule files in this process; all else is played in worker processes."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._keepers: list[Supervisor] = []
        self._threads: list[threading.Thread] = []
        self._batches: queue.SimpleQueue[list[Fixture] | None] = queue.SimpleQueue()
        self._results: queue.SimpleQueue[tuple[Fixture, Outcome] | BaseException] = queue.SimpleQueue()
        self._compiled, self._closed = threading.Event(), False

    def play(self, fixtures: Iterable[Fixture], count: int) -> Iterator[Finished]:
        while len(self._threads) < min(self._workers, count):
            is_first = not self._threads
            self._keepers.append(Supervisor(announces=is_first))
            self._threads.append(threading.Thread(target=self._serve, args=(self._keepers[-1], is_first), daemon=True))
            self._threads[-1].start()
        waiting, source = 0, batches(fixtures, count, self._workers)
        while True:
            while waiting < 4 * _LARGEST_BATCH * self._workers and (batch := next(source, None)):
                self._batches.put(batch)
                waiting += len(batch)
            if not waiting:
                return
            if waiting > _LARGEST_BATCH:
                time.sleep(_GATHER_SECONDS)
            results = [self._results.get(), *(self._results.get() for _ in range(self._results.qsize()))]
            waiting -= len(results)
            yield [result for result in results if not isinstance(result, BaseException)]
            for result in results:
                if isinstance(result, BaseException):
                    raise result

    def _serve(self, keeper: Supervisor, is_first: bool) -> None:
        try:
            if not is_first:
                keeper.start()
                self._compiled.wait()  # the kernels are compiled once, and the others then read them from the cache
            while batch := self._batches.get():
                is_here = is_first and not any(fixture.runs_python for fixture in batch)
                for fixture, outcome in zip(batch, map(play, batch) if is_here else keeper.play(batch), strict=True):
                    if self._closed:
                        return
                    if outcome.hash or fixture.runs_python:
                        self._compiled.set()
                    self._results.put((fixture, outcome))
        except BaseException as error:
            self._results.put(error)

    def close(self) -> None:
        self._closed = True
        self._compiled.set()
        for keeper in self._keepers:
            keeper.close()
            self._batches.put(None)
        for thread in self._threads:
            thread.join(1.0)
