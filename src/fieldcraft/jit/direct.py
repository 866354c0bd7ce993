"""Calling an entry point without Numba's dispatcher, which spends up to a microsecond on the type of each array."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numba

R = TypeVar("R")


class Direct(Generic[R]):
    """`call` is the machine code for the first call's types. It checks nothing: later calls must pass the same."""

    def __init__(self, entry: Callable[..., R]) -> None:
        self._entry: Any = entry
        self.call: Callable[..., R] = entry if numba.config.DISABLE_JIT else self._first_call

    def _first_call(self, *arguments: Any) -> R:
        self.call = self._entry.compile(tuple(map(numba.typeof, arguments)))
        result: R = self.call(*arguments)
        return result
