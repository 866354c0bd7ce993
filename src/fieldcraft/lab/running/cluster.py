"""Plays matches on a Dask cluster. Each task carries its teams and its level, so no disk is shared."""

import contextlib
import logging
import pickle
import queue
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any

from fieldcraft.core.errors import ArgumentError, FieldcraftError
from fieldcraft.core.extras import require
from fieldcraft.lab.running.jobs import Finished, MatchJob, Outcome, batches, engine_digest, play
from fieldcraft.lab.running.supervisor import Supervisor

_CONNECT_SECONDS = 10
_FETCH_SECONDS = 10
_WORKER_SECONDS = 60
_POLL_SECONDS = 1.0
_ATTEMPTS = 3

_thread = threading.local()
log = logging.getLogger("fieldcraft")


class ClusterRunner:
    def __init__(self, address: str) -> None:
        self._dask, self._address = require("distributed", "cluster", "--cluster"), address
        try:
            self._client = self._dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise ArgumentError(
                f"--cluster {address}: no Dask scheduler answers there ({error}). Start one with 'dask scheduler'."
            ) from None

    def play(self, jobs: Iterable[MatchJob], count: int) -> Iterator[Finished]:
        try:
            if count:
                yield from self._play(jobs, count)
        except (OSError, self._dask.CancelledError, self._dask.KilledWorker) as error:
            raise FieldcraftError(
                f"--cluster {self._address}: the cluster failed ({type(error).__name__}: {error}). Run this again."
            ) from None

    def _play(self, jobs: Iterable[MatchJob], count: int) -> Iterator[Finished]:
        threads = self._threads()
        source, finished = batches(jobs, count, threads), queue.SimpleQueue[Any]()
        running: dict[Any, tuple[list[MatchJob], int]] = {}

        def submit(batch: list[MatchJob], attempt: int) -> None:
            # As bytes, so that another version of Fieldcraft is noticed before it has to read them.
            future = self._client.submit(_play_batch, engine_digest(), pickle.dumps(batch), pure=False)
            running[future] = batch, attempt
            future.add_done_callback(finished.put)

        while True:
            while len(running) < 3 * threads and (batch := next(source, None)):
                submit(batch, 1)
            if not running:
                return
            try:
                future = finished.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                threads = self._threads()
                continue
            batch, attempt = running.pop(future)
            try:
                outcomes = future.result(timeout=_FETCH_SECONDS)
            except TimeoutError:  # it was lost with its worker, and waits for another
                threads, running[future] = self._threads(), (batch, attempt)
                finished.put(future)
                continue
            except self._dask.KilledWorker:  # the scheduler has lost several workers under it, and given up
                if attempt == _ATTEMPTS:
                    raise
                submit(batch, attempt + 1)
                continue
            yield list(zip(batch, outcomes, strict=True))
            threads = max(1, self._count_threads())  # workers come and go

    def _threads(self) -> int:
        """How many the cluster has. If it has none, this says so and waits a while for some."""
        fact, advice = f"--cluster {self._address}: it has no workers", f"'dask worker {self._address}'"
        for poll in range(round(_WORKER_SECONDS / _POLL_SECONDS)):
            if threads := self._count_threads():
                return threads
            if not poll:
                log.warning("%s. Waiting up to %d s; start one with %s.", fact, _WORKER_SECONDS, advice)
            time.sleep(_POLL_SECONDS)
        raise FieldcraftError(f"{fact}. Start some with {advice} and run this again, which goes on where it stopped.")

    def _count_threads(self) -> int:
        if self._client.status != "running":
            raise ConnectionError("the scheduler has gone")
        return sum(self._client.nthreads().values())

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._client.close()


def _play_batch(engine: str, packed: bytes) -> list[Outcome]:
    """Runs on a Dask worker. Python teams get a process of their own, so that they cannot take the worker down."""
    if engine != engine_digest():
        raise FieldcraftError(f"A Dask worker has Fieldcraft {engine_digest()}, not {engine}. Install the same on all.")
    batch: list[MatchJob] = pickle.loads(packed)
    if not any(job.runs_python for job in batch):
        return [play(job) for job in batch]
    kept: dict[str, Any] = vars(_thread)
    return list(kept.setdefault("supervisor", Supervisor()).play(batch))
