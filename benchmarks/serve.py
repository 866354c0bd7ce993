"""A request to `fieldcraft serve` beside an empty one and the work itself, and memory over an hour's frames.

python -m benchmarks.serve [requests] [memory]
"""

import contextlib
import itertools
import json
import socket
import statistics
import subprocess
import sys
import time

import numpy as np
import psutil
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

import fieldcraft as fc

LEVEL, RADIUS, FRAME_RATE, BOTS = "keep", 0.4, 60, 10
SETTINGS = {"skill": "normal", "speed": 4, "sight_range": 15, "view_angle": 100, "seed": 1}


class Client:
    """It has no thread and no event loop, whose delays would pad the empty request and so flatter the ratio."""

    def __init__(self, url):
        uri = parse_uri(url)
        self._socket, self._protocol = socket.create_connection((uri.host, uri.port)), ClientProtocol(uri)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._protocol.send_request(self._protocol.connect())
        self._exchange()

    def _exchange(self):
        while True:
            for data in self._protocol.data_to_send():
                self._socket.sendall(data)
            if not (data := self._socket.recv(2**16)):
                raise ConnectionError("The server has hung up.")
            self._protocol.receive_data(data)
            for event in self._protocol.events_received():
                if not isinstance(event, Frame) or event.opcode is Opcode.TEXT:
                    return event

    def timed(self, method, **params):
        """The result, and the seconds from a message ready to send to its answer. The client's own JSON is left out."""
        message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        began = time.perf_counter()
        self._protocol.send_text(message)
        frame = self._exchange()
        seconds = time.perf_counter() - began
        return json.loads(bytes(frame.data))["result"], seconds

    def make(self, kind, **params):
        return self.timed(f"{kind}.create", **params)[0][kind]


@contextlib.contextmanager
def connected():
    command = [sys.executable, "-m", "fieldcraft", "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield Client(json.loads(server.stdout.readline())["url"]), psutil.Process(server.pid)
        finally:
            server.terminate()


class Game:
    """Ten guards and a thief, who runs from place to place, makes a noise every 5 s, and is replaced every minute."""

    def __init__(self, nav):
        self._nav, self._frames, self._way = nav, 0, iter(())
        *starts, self._thief = nav.random_points(BOTS + 1, seed=0, near=nav.level.flag).tolist()
        self._bots = {f"guard {k}": {"position": at, "facing": [1.0, 0.0]} for k, at in enumerate(starts)}

    def frame(self):
        while (at := next(self._way, None)) is None:
            goal = self._nav.random_points(1, seed=self._frames, near=self._nav.level.flag)[0]
            legs = itertools.pairwise(self._nav.path(self._thief, goal, snap=True).points)
            self._way = (p for a, b in legs for p in np.linspace(a, b, 2 + int(np.linalg.norm(b - a) * 12)).tolist())
        self._thief, self._frames = at, self._frames + 1
        enemies = {f"thief {self._frames // (60 * FRAME_RATE)}": {"position": at}}
        noises = [[at, 30]] * (self._frames % (5 * FRAME_RATE) == 0)
        return {"dt": 1 / FRAME_RATE, "bots": self._bots, "enemies": enemies, "noises": noises}

    def carry_out(self, intents):
        for key, intent in intents.items():
            (x, y), (vx, vy) = self._bots[key]["position"], intent["velocity"]
            self._bots[key] = {"position": [x + vx / FRAME_RATE, y + vy / FRAME_RATE], "facing": intent["facing"]}


def timed(function, *arguments, **keywords):
    began = time.perf_counter()
    return function(*arguments, **keywords), time.perf_counter() - began


def requests(count=3000, warming=60):
    """The three are timed in turn, so that they meet the same machine. The answers must be those of the library."""
    nav, times = fc.Navigator(fc.load_level(LEVEL), RADIUS), {"a path": [], f"a frame of {BOTS} bots": []}
    paths, frames = times.values()
    with connected() as (client, _):
        navigator = client.make("navigator", level=LEVEL, radius=RADIUS)
        for start, goal in nav.random_points(2 * count, seed=1, near=nav.level.flag).reshape(-1, 2, 2).tolist():
            route, work = timed(nav.path, start, goal)
            _, empty = client.timed("server.ping")
            result, whole = client.timed("navigator.path", navigator=navigator, start=start, goal=goal)
            assert result["points"] == route.points.tolist()
            paths.append((empty, work, whole))
        game, own = Game(nav), fc.Squad(nav, **SETTINGS)
        squad = client.make("squad", navigator=navigator, **SETTINGS)
        for _ in range(count):
            frame = game.frame()
            players = {side: {k: fc.Player(**each) for k, each in frame[side].items()} for side in ("bots", "enemies")}
            intents, work = timed(own.update, **frame | players)
            _, empty = client.timed("server.ping")
            result, whole = client.timed("squad.update", squad=squad, **frame)
            assert all(result["intents"][key]["velocity"] == list(each.velocity) for key, each in intents.items())
            game.carry_out(result["intents"])
            frames.append((empty, work, whole))
    print("| Request | Empty, µs | The work, µs | Round trip, µs | 99% | Worst | (Round trip − work) ÷ empty |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, rows in times.items():
        empty, work, whole = 1e6 * np.array(rows[warming:]).T
        figures = [*map(statistics.median, (empty, work, whole)), np.quantile(whole, 0.99), whole.max()]
        ratio = statistics.median(whole - work) / statistics.median(empty)
        print(f"| {name} | {' | '.join(f'{each:,.0f}' for each in figures)} | {ratio:.2f} |")


def memory(minutes=(1, 15, 30, 45, 60)):
    """Resident memory. Beside each frame there is a path once a second, and a crate comes or goes every 10 s."""
    nav, crate = fc.Navigator(fc.load_level(LEVEL), RADIUS), None
    print("| Minutes of frames | The server, MB | Its other processes, MB |\n|--:|--:|--:|")
    with connected() as (client, server):
        navigator, game = client.make("navigator", level=LEVEL, radius=RADIUS), Game(nav)
        squad = client.make("squad", navigator=navigator, **SETTINGS)
        for second, (x, y) in enumerate(nav.random_points(60 * minutes[-1], seed=2).tolist(), 1):
            for _ in range(FRAME_RATE):
                game.carry_out(client.timed("squad.update", squad=squad, **game.frame())[0]["intents"])
            client.timed("navigator.path", navigator=navigator, start=[x, y], goal=nav.level.flag, snap=True)
            if second % 20 == 10:
                shape = [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1]]
                crate = client.timed("navigator.add_obstacle", navigator=navigator, shape=shape)[0]["handle"]
            elif second % 20 == 0:
                client.timed("navigator.remove", navigator=navigator, handle=crate)
            if second / 60 in minutes:
                others = sum(each.memory_info().rss for each in server.children(recursive=True))
                print(f"| {second // 60} | {server.memory_info().rss / 1e6:.1f} | {others / 1e6:.1f} |", flush=True)


PARTS = {"requests": requests, "memory": memory}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
        print()
