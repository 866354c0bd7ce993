"""The dispatcher follows JSON-RPC 2.0, and the token bucket keeps its rate."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.serving import request

from fieldcraft.core.errors import ArgumentError
from fieldcraft.server.connection import TokenBucket
from fieldcraft.server.jsonrpc import MAX_BATCH, Dispatcher


def refuse():
    raise ArgumentError("Not so.")


METHODS = {"subtract": lambda a, b=1: a - b, "refuse": refuse, "crash": lambda: {}["a secret"]}


def answer(message):
    text = Dispatcher(METHODS).answer(message if isinstance(message, bytes) else json.dumps(message).encode())
    return text and json.loads(text)


@pytest.mark.parametrize("identifier", [0, "a", 1.5, None])
@pytest.mark.parametrize("params", [[5, 2], {"b": 2, "a": 5}, [4]])
def test_parameters_go_by_name_or_by_position(params, identifier):
    assert answer(request("subtract", params, identifier)) == {"jsonrpc": "2.0", "id": identifier, "result": 3}


@pytest.mark.parametrize(
    ("message", "code", "words"),
    [
        (b"", -32700, "not JSON"),
        (b"\xff\xfe", -32700, "not JSON"),
        (b'{"id": NaN}', -32700, "NaN"),
        pytest.param(b"[" * 100_000, -32700, "not JSON", id="deep"),
        ([], -32600, "at least one"),
        (7, -32600, "an object"),
        ({"id": 1, "method": "subtract"}, -32600, "jsonrpc"),
        (request("subtract", "5"), -32600, "params"),
        (request("subtract", [5], [1]), -32600, "An id"),
        (request("subtrakt", []), -32601, "subtract"),
        (request("subtract", {"b": 1}), -32602, "needs 'a'"),
        (request("subtract", {"a": 1, "c": 1}), -32602, "no parameter 'c'"),
        (request("subtract", [1, 2, 3]), -32602, "at most 2"),
        (request("refuse", []), -32602, "Not so."),
        (request("crash", []), -32603, "log"),
        ([request("subtract", [1])] * (MAX_BATCH + 1), -32000, "at most"),
    ],
)
def test_each_fault_has_its_code(message, code, words):
    error = answer(message)["error"]
    assert error["code"] == code
    assert words in error["message"]
    assert "secret" not in error["message"]


def test_a_batch_is_answered_in_order_but_for_its_notifications():
    quiet = {"jsonrpc": "2.0", "method": "refuse"}
    first, second, third = answer([request("subtract", [3], "x"), quiet, 1, request("subtract", [9], "y")])
    assert (first["result"], second["error"]["code"], third["id"]) == (2, -32600, "y")
    assert answer(quiet) is answer([quiet, quiet]) is None


@given(st.binary(max_size=40))
def test_any_bytes_get_an_error(message):
    answers = answer(message)
    assert all("error" in each for each in (answers if isinstance(answers, list) else [answers]))


def test_a_bucket_allows_its_burst_and_then_its_rate():
    now = 0.0
    bucket = TokenBucket(10, 20, lambda: now)
    taken = []
    for now in (0.0, 0.5, 100.0):  # noqa: B007 (the clock reads it)
        taken.append(sum(bucket.take() for _ in range(50)))
    assert taken == [20, 5, 20]
