"""Holds a value that is left out of pickles, such as what an object keeps only to draw itself in a notebook."""

from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Transient(Generic[T]):
    """Pickles as None, so that a route or a result that goes to another process does not take its level along."""

    __slots__ = ("value",)

    def __init__(self, value: T) -> None:
        self.value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()
