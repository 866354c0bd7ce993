"""`fieldcraft serve` lets in only whom it should, and no client can harm another. Each server here is our own."""

import contextlib
import json
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import psutil
import pytest
from support.serving import PATIENCE, ROOM, RefusedError, eventually, request, running_server
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from fieldcraft.core.errors import ArgumentError
from fieldcraft.server.access import Access
from fieldcraft.server.service.limits import read_limits

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="workers are found by way of the fork server")
PING = json.dumps(request("server.ping", {}))


@pytest.fixture(scope="module")
def strict():
    limits = {"connections": 3, "message_bytes": 200_000, "messages_per_second": 100, "answer_bytes": 500_000}
    with running_server(**limits) as running:
        yield running


def refusal(url, **options):
    with pytest.raises(InvalidStatus) as caught, connect(url, proxy=None, **options):
        pass
    return caught.value.response.status_code, caught.value.response.body.decode()


def closing(client):
    """Reads on until the server hangs up, and gives its last word, if that came through."""

    def read_on():
        while True:
            client.socket.recv(PATIENCE)

    with pytest.raises(ConnectionClosed) as caught:
        read_on()
    return caught.value.rcvd


def endless_work(client):
    """A batch that would take many minutes."""
    nav = client.make("navigator", level="keep", radius=0.4)
    crowd = client.make("crowd", navigator=nav)
    points = client("navigator.random_points", navigator=nav, count=300, seed=1)["points"]
    adding = [request("crowd.add", {"crowd": crowd, "position": point, "speed": 0.1}) for point in points]
    client.exchange(json.dumps(adding))
    client("crowd.send", crowd=crowd, agents=list(range(300)), goal=points[0])
    client("crowd.step", crowd=crowd, dt=0.01)
    return json.dumps([request("crowd.step", {"crowd": crowd, "dt": 10}, k) for k in range(1000)])


def test_it_listens_on_loopback_alone(server):
    listening = [each.laddr for each in server.process.net_connections() if each.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", urlsplit(server.url).port)]
    assert server.facts["protocol"] == 1


def test_it_needs_the_token(server):
    bare, _, token = server.url.partition("?token=")
    assert len(token) >= 20
    for query in ("", "?token=", f"?token={token[:-1]}", f"?token={token}x", "?token=%C3%A9"):
        status, reason = refusal(bare + query)
        assert status == 403
        assert "token" in reason


def test_it_refuses_pages_from_other_origins(server):
    for origin in ("http://other.test", "null", "http://game.test:81", "https://game.test", "http://127.0.0.1:1"):
        status, reason = refusal(server.url, origin=origin)
        assert status == 403
        assert "--allow-origin" in reason
    with server.client(origin="http://game.test") as client:
        assert client("server.ping") == {}


def test_it_refuses_a_host_header_that_names_another_machine(server):
    parts = urlsplit(server.url)
    with socket.create_connection((parts.hostname, parts.port)) as ours:
        status, reason = refusal(server.url.replace("127.0.0.1", "other.test"), sock=ours)
    assert status == 403
    assert "Host" in reason


def test_a_malformed_request_gets_an_error_and_the_connection_goes_on(server):
    with server.client() as careless, server.client() as other:
        nav = other.make("navigator", level=ROOM)
        for message in (
            "",
            "{",
            "[]",
            "null",
            b"\xff\x00",
            "[" * 50_000,
            '{"jsonrpc":"2.0","id":1,"method":"\\ud800"}',
        ):
            assert json.loads(careless.exchange(message))["error"]["code"] in (-32700, -32600, -32601)
        with pytest.raises(RefusedError, match="has no navigator"):
            careless("navigator.close", navigator=nav)
        assert other("navigator.reachable", navigator=nav, start=[1, 1], goal=[19, 1]) == {"reachable": True}


def test_there_is_a_limit_on_connections(strict):
    with strict.client(), strict.client(), strict.client():
        status, reason = refusal(strict.url)
        assert (status, reason) == (503, "The server is full: it takes 3 connections.\n")
    with strict.client() as client:
        assert client("server.info")["limits"]["connections"] == 3


def test_there_is_a_limit_on_the_size_of_a_message_and_of_an_answer(strict):
    with strict.client() as client:
        assert "result" in json.loads(client.exchange(PING.ljust(200_000)))
        asking = request("navigator.random_points", {"navigator": client.make("navigator", level=ROOM), "count": 9999})
        assert [
            "answer_bytes" in each["error"]["message"] for each in json.loads(client.exchange(json.dumps([asking] * 2)))
        ] == [True, True]
        client.socket.send(PING.ljust(200_001))
        assert closing(client).code == 1009


def test_a_flood_is_cut_off_but_a_client_that_waits_for_each_answer_is_not(strict):
    with strict.client() as hasty, strict.client() as patient:
        assert all(patient("server.ping") == {} for _ in range(600))
        with contextlib.suppress(ConnectionClosed):
            for _ in range(50_000):
                hasty.socket.send(PING)
        farewell = closing(hasty)
        assert (farewell.code, farewell.reason) == (1008, "More than 100 messages a second.")
        assert patient("server.ping") == {}


@pytest.mark.parametrize("frame", [b"\x89\x80\0\0\0\0", b"\x00\x80\0\0\0\0"], ids=["pings", "empty fragments"])
def test_frames_that_make_no_message_have_a_rate_too(strict, frame):
    with strict.client() as hasty, strict.client() as other:
        hasty.socket.socket.sendall(b"\x01\x80\0\0\0\0" + frame * 5000)
        assert closing(hasty) is None
        other.socket.send(iter(PING))  # a fragment for each character
        assert "result" in json.loads(other.socket.recv(PATIENCE))


def test_sockets_that_say_nothing_neither_pile_up_nor_keep_a_client_out(server):
    parts = urlsplit(server.url)
    with server.client() as earlier, contextlib.ExitStack() as idlers:
        oldest, *_ = (idlers.enter_context(socket.create_connection((parts.hostname, parts.port))) for _ in range(140))
        oldest.settimeout(20)  # sooner than a handshake's own time runs out
        assert oldest.recv(1) == b""
        with server.client() as later:
            assert earlier("server.ping") == later("server.ping") == {}


@on_linux
def test_a_client_that_reads_nothing_stalls_nobody_and_is_dropped(strict):
    eventually(lambda: not strict.workers())
    with strict.client(max_queue=1) as deaf, strict.client() as other:
        asking = request("navigator.random_points", {"navigator": deaf.make("navigator", level=ROOM), "count": 9999})
        with contextlib.suppress(ConnectionClosed):
            for _ in range(150):
                deaf.socket.send(json.dumps(asking))
        eventually(lambda: other("server.ping") == {} and len(strict.workers()) == 1)


@on_linux
def test_long_work_stalls_nobody_and_ends_when_its_client_leaves(server):
    eventually(lambda: not server.workers())
    with server.client() as other:
        with server.client() as busy:
            busy.socket.send(endless_work(busy))
            assert all(other("server.ping") == {} for _ in range(20))
            with pytest.raises(TimeoutError):
                busy.socket.recv(0)
            assert len(server.workers()) == 2
        eventually(lambda: len(server.workers()) == 1)
    eventually(lambda: not server.workers())


@on_linux
def test_connections_leave_nothing_behind_even_if_they_are_cut(server):
    def visit(politely):
        with server.client() as client:
            assert client("server.info")["objects"] == 0
            if not politely:
                client.socket.socket.shutdown(socket.SHUT_RDWR)

    visit(politely=True)
    eventually(lambda: not server.workers())
    before = server.process.num_fds()
    for k in range(6):
        visit(politely=k % 2)
    eventually(lambda: not server.workers() and server.process.num_fds() <= before)


@on_linux
def test_a_worker_that_dies_takes_only_its_own_connection(server):
    eventually(lambda: not server.workers())
    with server.client() as unlucky:
        unlucky("server.ping")
        (worker,) = server.workers()
        with server.client() as other:
            worker.kill()
            assert closing(unlucky).code == 1011
            assert other("server.ping") == {}


def test_work_is_cut_short_at_the_limit_on_time():
    with running_server(seconds=2) as running, running.client() as client:
        answers = json.loads(client.exchange(endless_work(client)))
        assert [each["id"] for each in answers] == list(range(1000))
        assert "the limit 'seconds'" in answers[0]["error"]["message"]
        assert closing(client).code == 1008


@on_linux
def test_memory_has_a_limit_and_ctrl_c_ends_every_process():
    with running_server(megabytes=20) as running:
        with running.client() as client:
            client("server.ping")
            assert "the limit 'megabytes'" in closing(client).reason
        family = [running.process, *running.process.children(recursive=True)]
        running.process.send_signal(signal.SIGINT)
        assert running.process.wait(60) == 0

    def is_gone(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    eventually(lambda: all(map(is_gone, family)))


def test_a_port_that_is_taken_is_named(server):
    port = str(urlsplit(server.url).port)
    done = subprocess.run([sys.executable, "-m", "fieldcraft", "serve", "--port", port], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"port {port}: Address already in use" in " ".join(done.stderr.split())


def test_options_are_checked():
    assert Access(origins=("HTTP://Game.test:80/",)).origins == ("http://game.test",)
    for wrong in ({"token": "short"}, {"address": ""}, {"origins": ("game.test",)}):
        with pytest.raises(ArgumentError):
            Access(**wrong)
    for wrong in ("conections=4", "connections", "connections=0", "connections=1.5"):
        with pytest.raises(ArgumentError, match="connections"):
            read_limits([wrong])
