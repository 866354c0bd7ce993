"""Keeps the objects that one client has made, and offers their methods under the library's own names."""

import inspect
import itertools
import operator
import reprlib
from collections.abc import Callable, Mapping
from typing import Any

import psutil

from fieldcraft.core.errors import ArgumentError
from fieldcraft.server.jsonrpc import ErrorCode, RpcError
from fieldcraft.server.service.limits import ServiceLimits
from fieldcraft.server.service.values import plain

Method = Callable[..., object]
Gives = str | Callable[[Any], object] | None
Readers = Mapping[str, Callable[[Any], Any]]  # for a parameter's name, what turns its JSON into the library's argument

_ROOM_TO_BUILD = 0.75  # of the limit on memory, beyond which nothing new is begun


class ObjectStore:
    """A handle is a text such as "navigator-1", and is never used twice."""

    def __init__(self, limits: ServiceLimits) -> None:
        self.limits = limits
        self._objects: dict[str, Any] = {}
        self._numbers = itertools.count(1)

    def __len__(self) -> int:
        return len(self._objects)

    def check_room(self) -> None:
        self.limits.check("objects", len(self) + 1, "objects")
        if (megabytes := psutil.Process().memory_info().rss / 1e6) > _ROOM_TO_BUILD * self.limits.megabytes:
            near = f"near the limit 'megabytes', {self.limits.megabytes:,}"
            raise RpcError(ErrorCode.OVER_LIMIT, f"This connection takes up {megabytes:,.0f} MB, {near}.")

    def add(self, kind: str, made: object) -> dict[str, Any]:
        handle = f"{kind}-{next(self._numbers)}"
        self._objects[handle] = made
        return {kind: handle}

    def get(self, kind: str, handle: Any) -> Any:
        if isinstance(handle, str) and handle in self._objects and handle.startswith(kind):
            return self._objects[handle]
        raise ArgumentError(
            f"This connection has no {kind} {reprlib.repr(handle)}. Give the handle that {kind}.create returned."
        )

    def close(self, kind: str, handle: Any) -> dict[str, Any]:
        self.get(kind, handle)
        del self._objects[handle]
        return {}


class MethodTable:
    """The methods for one kind of object. A client can pass on only the parameters that are named here."""

    def __init__(self, store: ObjectStore, kind: str, readers: Readers) -> None:
        self._store, self._kind, self._readers = store, kind, readers
        self.methods: dict[str, Method] = {}
        self._add("close", lambda **given: store.close(kind, given[kind]), [kind], [])

    def creator(self, function: Method, names: str, settings: bool = False) -> None:
        """Offer `function` as "create". With `settings` it is handed any other parameter too, and must check those."""

        def create(**given: Any) -> object:
            self._store.check_room()
            return function(**self._read(given))

        self._add("create", create, *_split(function, names), takes_any=settings)

    def offer(self, function: Method, names: str = "", gives: Gives = None) -> None:
        """Offer a method, or a function whose first parameter is the object, under its own name.

        Args:
            names: the parameters, with spaces between.
            gives: the key for what it returns, or a function that makes the result of that. By default there is none.
        """
        self._offer(function.__name__.lstrip("_"), function, *_split(function, names), gives)

    def offer_attributes(self, names: str) -> None:
        """Offer a method for each, which gives it under its own name."""
        for name in names.split():
            self._offer(name, operator.attrgetter(name), [], [], name)

    def _offer(self, name: str, function: Method, required: list[str], optional: list[str], gives: Gives) -> None:
        kind = self._kind

        def call(**given: Any) -> object:
            returned = function(self._store.get(kind, given.pop(kind)), **self._read(given))
            return {gives: plain(returned)} if isinstance(gives, str) else gives(returned) if gives else {}

        self._add(name, call, [kind, *required], optional)

    def _read(self, given: dict[str, Any]) -> dict[str, Any]:
        readers = self._readers
        return {name: readers[name](value) if name in readers else value for name, value in given.items()}

    def _add(self, name: str, call: Any, required: list[str], optional: list[str], takes_any: bool = False) -> None:
        new = inspect.Parameter
        parameters = [new(each, new.KEYWORD_ONLY) for each in required]
        parameters += [new(each, new.KEYWORD_ONLY, default=None) for each in optional]
        parameters += [new("others", new.VAR_KEYWORD)] * takes_any

        def without_nulls(**given: Any) -> object:
            return call(**{key: value for key, value in given.items() if value is not None or key in required})

        without_nulls.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        self.methods[f"{self._kind}.{name}"] = without_nulls


def _split(function: Method, names: str) -> tuple[list[str], list[str]]:
    """Those of `names` that the function needs, and the rest."""
    known = inspect.signature(function).parameters
    required = [name for name in names.split() if name in known and known[name].default is inspect.Parameter.empty]
    return required, [name for name in names.split() if name not in required]


def as_is(result: object) -> object:
    return result
