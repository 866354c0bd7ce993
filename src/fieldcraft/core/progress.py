"""Shows progress on stderr: as a bar in a terminal, and as a line now and then in a log."""

import contextlib
import logging
import sys
import time
from collections.abc import Callable, Iterator

log = logging.getLogger("fieldcraft")


@contextlib.contextmanager
def progress(
    what: str, total: int, done: int = 0, *, as_bar: bool | None = None, line_seconds: float = 10.0
) -> Iterator[Callable[[], None]]:
    """Yields a function to call after each piece of work.

    Lines go to the "fieldcraft" logger as INFO. Unless `as_bar` says, a terminal gets a bar if that logger shows them.
    """
    if as_bar is None:
        as_bar = log.isEnabledFor(logging.INFO) and sys.stderr.isatty()
    if done < total and as_bar:
        from rich import progress as rich
        from rich.console import Console

        columns = rich.TextColumn(what), rich.BarColumn(), rich.MofNCompleteColumn(), rich.TimeRemainingColumn()
        console = Console(stderr=True)
        with rich.Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
            task = bar.add_task(what, total=total, completed=done)
            yield lambda: bar.advance(task)
        return

    noted = time.monotonic()

    def advance() -> None:
        nonlocal done, noted
        done += 1
        if done == total or time.monotonic() - noted >= line_seconds:
            noted = time.monotonic()
            log.info("%s: %d/%d", what, done, total)

    yield advance
