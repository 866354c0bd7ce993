"""Answers JSON-RPC 2.0 messages (jsonrpc.org/specification) by calling plain functions. It knows no transport."""

import inspect
import json
import logging
import math
import reprlib
from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import Any

from fieldcraft.core.errors import FieldcraftError, suggest

_LOG = logging.getLogger(__name__)
MAX_BATCH = 1000
_LONGEST_MESSAGE = 2000  # of an error, which may quote what the client sent


class ErrorCode(IntEnum):
    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    INTERNAL_ERROR = -32603
    OVER_LIMIT = -32000


class RpcError(FieldcraftError):
    """An error with a code of its own. Any other `FieldcraftError` is reported as invalid parameters."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


_decode = json.JSONDecoder(parse_constant=_refuse_constant).decode
# `tolist` turns NumPy's arrays and scalars into Python's.
encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, default=lambda value: value.tolist()).encode


def notification(method: str, params: Mapping[str, object]) -> str:
    """A message that expects no answer. A server tells its clients the news with these."""
    return encode({"jsonrpc": "2.0", "method": method, "params": params})


def failure(identifier: object, code: ErrorCode, message: str) -> str:
    error = {"code": code, "message": message[:_LONGEST_MESSAGE]}
    return encode({"jsonrpc": "2.0", "id": identifier, "error": error})


def refusal(message: bytes, code: ErrorCode, reason: str) -> str | None:
    """The same error for each request in a message, or None if there is none that expects an answer."""
    try:
        parsed = _parse(message)
    except (ValueError, RecursionError):
        return None
    requests = parsed[:MAX_BATCH] if isinstance(parsed, list) else [parsed]
    identifiers = [request["id"] for request in requests if isinstance(request, dict) and "id" in request]
    answers = ",".join(failure(each, code, reason) for each in identifiers if _is_identifier(each))
    return (f"[{answers}]" if isinstance(parsed, list) else answers) if answers else None


def _parse(message: bytes) -> Any:
    return _decode(message.decode().removeprefix("\ufeff"))


class _Method:
    """A function, with the names of its parameters, which are checked before it is called."""

    def __init__(self, name: str, function: Callable[..., object]) -> None:
        every = inspect.signature(function).parameters.values()
        named = [each for each in every if each.kind is not each.VAR_KEYWORD]
        self._name, self._function = name, function
        self._names = dict.fromkeys(each.name for each in named).keys()
        self._required = {each.name for each in named if each.default is each.empty}
        self._takes_any = len(named) < len(every)

    def call(self, params: dict[str, Any] | list[Any]) -> object:
        if isinstance(params, list):
            if len(params) > len(self._names):
                raise RpcError(ErrorCode.INVALID_PARAMS, f"{self._name} takes at most {len(self._names)} parameters.")
            params = dict(zip(self._names, params, strict=False))
        if not (self._takes_any or params.keys() <= self._names):
            unknown = min(params.keys() - self._names)[:80]
            advice = suggest(unknown, self._names) if self._names else "It takes none."
            raise RpcError(ErrorCode.INVALID_PARAMS, f"{self._name} has no parameter {unknown!r}. {advice}")
        if not params.keys() >= self._required:
            missing = " and ".join(repr(name) for name in self._names if name in self._required - params.keys())
            raise RpcError(ErrorCode.INVALID_PARAMS, f"{self._name} needs {missing}.")
        return self._function(**params)


class Dispatcher:
    """Calls `methods` with a request's parameters as keywords. Their values are the client's, and must be checked."""

    def __init__(self, methods: Mapping[str, Callable[..., object]]) -> None:
        self._methods = {name: _Method(name, function) for name, function in methods.items()}

    def answer(self, message: bytes) -> str | None:
        """The response to a request or a batch, or None if it held only notifications. It never raises."""
        try:
            parsed = _parse(message)
        except (ValueError, RecursionError) as error:
            return failure(None, ErrorCode.PARSE_ERROR, f"The message is not JSON: {error}.")
        if not isinstance(parsed, list):
            return self._answer_one(parsed)
        if not parsed:
            return failure(None, ErrorCode.INVALID_REQUEST, "A batch needs at least one request.")
        if len(parsed) > MAX_BATCH:
            return failure(None, ErrorCode.OVER_LIMIT, f"A batch may hold at most {MAX_BATCH} requests.")
        answers = [answer for request in parsed if (answer := self._answer_one(request))]
        return f"[{','.join(answers)}]" if answers else None

    def _answer_one(self, request: Any) -> str | None:
        if not isinstance(request, dict):
            return failure(None, ErrorCode.INVALID_REQUEST, "A request must be an object.")
        identifier, name, params = request.get("id"), request.get("method"), request.get("params", {})
        if not _is_identifier(identifier):
            return failure(None, ErrorCode.INVALID_REQUEST, "An id must be a string, a number or null.")
        if request.get("jsonrpc") != "2.0" or not isinstance(name, str) or not isinstance(params, dict | list):
            message = 'A request needs "jsonrpc": "2.0" and a "method". Its "params" are an object or an array.'
            return failure(identifier, ErrorCode.INVALID_REQUEST, message)
        answer = self._call(identifier, name, params)
        return answer if "id" in request else None

    def _call(self, identifier: object, name: str, params: dict[str, Any] | list[Any]) -> str:
        if name not in self._methods:
            message = f"There is no method {reprlib.repr(name)}. {suggest(name[:80], self._methods)}"
            return failure(identifier, ErrorCode.METHOD_NOT_FOUND, message)
        try:
            return encode({"jsonrpc": "2.0", "id": identifier, "result": self._methods[name].call(params)})
        except RpcError as error:
            return failure(identifier, error.code, str(error))
        except FieldcraftError as error:
            return failure(identifier, ErrorCode.INVALID_PARAMS, str(error))
        except MemoryError:
            return failure(identifier, ErrorCode.OVER_LIMIT, f"{name} needs more memory than there is.")
        except Exception:
            _LOG.exception("%s failed.", name)
            return failure(identifier, ErrorCode.INTERNAL_ERROR, f"{name} failed. The server's log has the cause.")


def _is_identifier(value: object) -> bool:
    return value is None or type(value) in (str, int) or (isinstance(value, float) and math.isfinite(value))
