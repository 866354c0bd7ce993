"""Starts `fieldcraft serve` on loopback, and speaks to it, or to its methods in this process."""

import contextlib
import copy
import itertools
import json
import subprocess
import sys
import time

import psutil
import pytest
from websockets.sync.client import connect

from fieldcraft.server.jsonrpc import Dispatcher
from fieldcraft.server.service.limits import ServiceLimits
from fieldcraft.server.service.methods import all_methods

PATIENCE = 600  # seconds, since a first call may compile
ROOM = {"floor": [[0, 0], [20, 0], [20, 10], [0, 10]], "walls": [[[9, 0], [11, 0], [11, 7], [9, 7]]]}
ODD = [None, True, -1, 1e308, 10**30, "", "x", [], [[]], [None, None], ["1", "2"], [[1, 2], [3]], {}, {"a": {}}]


class RefusedError(Exception):
    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")


def as_json(value):
    return json.loads(json.dumps(value, default=lambda array: array.tolist()))


def damaged(node):
    """Copies of some JSON, each with one odd value in it."""
    for key in node if isinstance(node, dict) else range(min(len(node), 1)) if isinstance(node, list) else ():
        for value in [*ODD, *damaged(node[key])]:
            other = copy.copy(node)
            other[key] = value
            yield other


def request(method, params, identifier=1):
    return {"jsonrpc": "2.0", "id": identifier, "method": method, "params": params}


class Caller:
    """`exchange` turns a message into its answer."""

    def __init__(self, exchange):
        self.exchange, self._numbers = exchange, itertools.count(1)

    def __call__(self, method, /, **params):
        answer = json.loads(self.exchange(json.dumps(request(method, params, number := next(self._numbers)))))
        assert answer["id"] == number
        if "error" in answer:
            raise RefusedError(**answer["error"])
        return answer["result"]

    def make(self, kind, /, **params):
        return self(f"{kind}.create", **params)[kind]


def in_process(**limits):
    """The limit on memory is for a connection's own process, and this one also holds whatever other tests have made."""
    dispatcher = Dispatcher(all_methods(ServiceLimits(**{"megabytes": 10**6} | limits)))
    return Caller(lambda message: dispatcher.answer(message.encode()))


def levels_that_fault(call, levels):
    """Those that get an internal error, where a Navigator or a clear refusal is due."""
    faults = []
    for level in levels:
        try:
            call("navigator.close", navigator=call.make("navigator", level=level))
        except RefusedError as error:
            faults += [level] * str(error).startswith("-32603")
    return faults


class RunningServer:
    def __init__(self, process):
        self.process, self.facts = psutil.Process(process.pid), json.loads(process.stdout.readline())
        self.url = self.facts["url"]

    @contextlib.contextmanager
    def client(self, **options):
        with connect(self.url, proxy=None, max_size=None, close_timeout=1, **options) as socket:
            caller = Caller(lambda message: socket.send(message) or socket.recv(PATIENCE))
            caller.socket = socket
            yield caller

    def workers(self):
        """On Linux they are the children of the fork server."""
        return [worker for child in self.process.children() for worker in child.children()]


@contextlib.contextmanager
def running_server(*options, **limits):
    command = [sys.executable, "-m", "fieldcraft", "serve", "--port", "0", "--json", *options]
    command += [f"--limit={name}={value}" for name, value in limits.items()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield RunningServer(process)
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def server():
    """With the usual limits. It lets in the pages of `http://game.test`, an origin that is only ever named."""
    with running_server("--allow-origin", "http://game.test") as running:
        yield running


def eventually(is_so, seconds=60):
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)
