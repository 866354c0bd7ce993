"""`fieldcraft host` over a real socket on loopback: whom it lets in, and what it does with bad requests."""

import codecs
import contextlib
import http.client
import json
from urllib.parse import urlsplit

import pytest
from support.hosting import new_room, served
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from benchmarks.host import hosted
from fieldcraft.core.errors import ArgumentError
from fieldcraft.server.host.hosting import LIMITS


@pytest.fixture(scope="module")
def url():
    with hosted("--port", "0", "--no-open", "--red", "rookie", "--allow-origin", "http://game.test") as address:
        yield address


def socket_to(url, **options):
    return connect(url.replace("http", "ws", 1), proxy=None, max_size=None, max_queue=None, close_timeout=1, **options)


def status_of(url):
    parts = urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(parts.netloc)) as connection:
        connection.request("GET", f"{parts.path}?{parts.query}")
        return connection.getresponse().status


def wait_for(socket, is_wanted):
    while not is_wanted(message := json.loads(socket.recv(60))):
        pass
    return message


def ask(socket, method, **params):
    socket.send(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
    return wait_for(socket, lambda message: "id" in message)


def test_it_listens_on_loopback_and_wants_the_token_and_a_known_origin(url):
    assert urlsplit(url).hostname == "127.0.0.1"
    assert [status_of(each) for each in (url, url[:-1], url.partition("?")[0])] == [200, 403, 403]
    assert [status_of(url.replace("/?", f"/{path}?")) for path in ("replay", "pyproject.toml")] == [404, 404]
    for address, origin in ((url[:-1], None), (url, "http://other.test"), (url, "null")):
        with pytest.raises(InvalidStatus, match="403"):
            socket_to(address, origin=origin)
    with socket_to(url, origin="http://game.test") as socket:
        assert wait_for(socket, lambda message: message["method"] == "room")["params"]["choice"]["red"] == "rookie"


def test_a_page_can_name_no_file_and_no_setting(url, tmp_path):
    (team := tmp_path / "team.py").write_text("open(__file__ + '.ran', 'w')")
    (rules := tmp_path / "team.toml").write_text('extends = "rookie"')
    choices = [{"red": f"{team}:Team"}, {"blue": str(rules)}, {"level": str(rules)}, {"settings": str(rules)}]
    with socket_to(url) as socket:
        for choice in (*choices, {"level": "random:1:indoor:9999x9999"}, {"team_size": 200}, {"team_size": True}):
            assert ask(socket, "choose", **choice)["error"]["code"] == -32602
    assert sorted(tmp_path.iterdir()) == [team, rules]


def test_too_much_is_refused_at_once_and_the_others_play_on(url):
    request = json.dumps({"jsonrpc": "2.0", "method": "fire", "params": [0]})
    floods = [
        (["x" * (LIMITS.message_bytes + 1)], "1009"),
        ([request] * 2000, "More than 120 messages a second"),
        ([f"[{request}]"], "one request"),
        ([codecs.BOM_UTF8 + f"[{request}]".encode()], "one request"),
    ]
    with socket_to(url) as other:
        for messages, reason in floods:
            with socket_to(url) as socket:
                with contextlib.suppress(ConnectionClosed):
                    for message in messages:
                        socket.send(message)
                with pytest.raises(ConnectionClosed, match=reason):
                    wait_for(socket, lambda _: False)
        with contextlib.ExitStack() as stack, pytest.raises(InvalidStatus, match="503"):  # noqa: PT012
            for _ in range(LIMITS.connections):
                stack.enter_context(socket_to(url))
        assert "result" in ask(other, "rename", name="still here")


def test_malformed_requests_get_errors_and_the_match_goes_on():
    odd = [None, True, -1, 1e308, 10**30, "x", [], [1e308, -1e308], [[1, 2], 3], {"a": 1}]
    good = {
        "steer": {"epoch": 10**6, "number": 1, "at": [10, 10], "heading": 0, "way": [1, 0], "crouch": False},
        "fire": {"heading": 0, "enemy": 2, "offset": [10, 0]},
        "order": {"kind": "go", "at": [3, 3], "height": 0},
        "join": {"side": "red"},
        "rename": {"name": "ann"},
    }
    room = new_room(team_size=2, max_health=10**6)
    with served(room) as (url, between_ticks), socket_to(url) as socket:
        ask(socket, "start")
        between_ticks(lambda: [room.tick() for _ in range(20)])
        for method, params in good.items():
            for name, value in ((name, value) for name in params for value in odd):
                answer = ask(socket, method, **params | {name: value})
                assert "result" in answer or answer["error"]["code"] == -32602, (method, name, value)
                between_ticks(room.tick)
        for text in ("", "{", "7", '{"jsonrpc": "2.0", "id": 1, "method": "_room"}', b"\xff"):
            socket.send(text)
            assert "error" in wait_for(socket, lambda message: "id" in message)
        assert wait_for(socket, lambda message: message["method"] == "frame")["params"]["tick"] > 100


def test_the_lobby_sets_up_what_is_chosen_last():
    room = new_room()
    with served(room) as (url, _), socket_to(url) as socket:
        for choice in ({"mode": "hill"}, {"team_size": 2}, {"blue": "rookie", "skill": "easy"}):
            ask(socket, "choose", **choice)
        ask(socket, "start")
        frame = wait_for(socket, lambda message: message.get("method") == "frame")["params"]
        assert ("hill" in frame, len(frame["alive"]), room.game.skill) == (True, 4, "easy")
        assert room.game.match._names == ("regular", "rookie")


def test_an_unknown_skill_is_refused_before_anything_listens():
    with pytest.raises(ArgumentError, match="easy, normal, hard, expert"):
        new_room(skill="godlike")
