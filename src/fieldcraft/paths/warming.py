"""Compiling in the background. This module imports nothing heavy, so `warm_up` returns at once."""

import atexit
import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path

_POLL_SECONDS = 0.05


def warm_up() -> Future[None]:
    """Get the Navigator's machine code ready in the background, so that no query has to wait for it.

    The first time on a machine this compiles, in a process of its own, so that the game's frames keep coming. Ask the
    result `.done()`, or wait with `.result()`.
    """
    future: Future[None] = Future()
    future.set_running_or_notify_cancel()
    leaving = threading.Event()
    thread = threading.Thread(target=_work, args=(future, leaving), name="fieldcraft-warm-up", daemon=True)

    @atexit.register
    def leave() -> None:  # the interpreter must not be torn down under the compiler
        leaving.set()
        thread.join()

    thread.start()
    return future


def _work(future: Future[None], leaving: threading.Event) -> None:
    try:
        _compile_elsewhere(leaving)
        steps = _rehearsal()  # loads what the other process compiled; if that failed, compiles it here
        while not leaving.is_set() and next(steps, None) is not None:
            pass
    except Exception as error:
        future.set_exception(error)
    else:
        future.set_result(None)


def _compile_elsewhere(leaving: threading.Event) -> None:
    if getattr(sys, "frozen", False) or not Path(sys.executable or "").name.lower().startswith("python"):
        return  # the executable is the game itself
    with contextlib.suppress(OSError):
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        while process.poll() is None:
            if leaving.wait(_POLL_SECONDS):
                process.terminate()
                process.wait()


def _rehearsal() -> Iterator[object]:
    """Every kind of query once, the most used first."""
    from fieldcraft.levels.level import Level
    from fieldcraft.paths.navigator import Navigator
    from fieldcraft.paths.planners import PLANNERS

    start, goal = (1.0, 1.0), (9.0, 9.0)
    yield (nav := Navigator(Level([(0, 0), (10, 0), (10, 10), (0, 10)], [[(3, 3), (7, 3), (7, 7), (3, 7)]])))
    yield nav.path(start, goal)
    yield nav.snap((5.0, 5.0))
    yield nav.line_of_sight(start, goal)
    yield nav.bake()
    yield nav.path(start, goal)
    yield nav.add_terrain([(0, 4), (10, 4), (10, 6), (0, 6)], 2.0)
    for planner in PLANNERS:
        yield nav.path(start, goal, planner=planner)
    yield (plan := nav.plan(goal)).path(start)
    yield nav.add_obstacle([(1, 2), (2, 2), (2, 3)])
    yield plan.path(start)
    yield nav.visibility_polygon(start)
    yield nav.random_points(1, near=start, within=1.0)


if __name__ == "__main__":
    list(_rehearsal())
