"""Compiling while a game goes on. This module imports nothing heavy, so `warm_up` returns at once."""

import atexit
import contextlib
import threading
from concurrent.futures import Future

from fieldcraft.core.errors import FieldcraftError
from fieldcraft.core.system import can_start_python
from fieldcraft.warming.elsewhere import compile_elsewhere
from fieldcraft.warming.parts import chosen_parts, rehearse


def warm_up(*parts: str) -> Future[None]:
    """Get machine code ready in the background, so that no call has to wait for it.

    The first time on a machine this compiles, in a process of its own, so that the game's frames keep coming. Ask the
    result `.done()`, or wait with `.result()`.

    Args:
        *parts: any of "paths", "crowds", "analysis", "tactics", "matches" and "env". By default, all there are.
    """
    chosen = chosen_parts(parts)
    future: Future[None] = Future()
    future.set_running_or_notify_cancel()
    leaving = threading.Event()
    thread = threading.Thread(target=_work, args=(chosen, future, leaving), name="fieldcraft-warm-up", daemon=True)

    @atexit.register
    def leave() -> None:  # the interpreter must not be torn down under the compiler
        leaving.set()
        thread.join()

    thread.start()
    return future


def _work(parts: list[str], future: Future[None], leaving: threading.Event) -> None:
    try:
        if can_start_python():
            with contextlib.suppress(OSError, FieldcraftError):
                compile_elsewhere(parts, leaving)
        steps = rehearse(parts)  # loads what the other process compiled; if that failed, compiles it here
        while not leaving.is_set() and next(steps, steps) is not steps:
            pass
    except Exception as error:
        future.set_exception(error)
    else:
        future.set_result(None)
