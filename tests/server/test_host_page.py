"""The live page in Chromium, played by key and mouse events."""

import time

import pytest
from support.hosting import new_room, send_to, served

SIZE = {"width": 700, "height": 500}  # small, because frames are drawn without a graphics card


@pytest.fixture
def enter(browser):
    """Opens a URL in a browser context of its own. The test fails if a page complains on the console."""
    contexts, complaints = [], []

    def open_url(url):
        contexts.append(context := browser.new_context(viewport=SIZE))
        context.set_default_timeout(60_000)
        context.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        context.on("weberror", lambda error: complaints.append(error.error.stack))
        page = context.new_page()
        page.goto(url)
        return page

    open_url.leave = lambda: [context.close() for context in contexts]
    yield open_url
    assert complaints == []


@pytest.fixture
def host(enter):
    """Serves a room, and closes the pages before the server."""
    servers = []

    def serve(room):
        servers.append(served(room))
        return servers[-1].__enter__()

    yield serve
    enter.leave()
    servers.pop().__exit__(None, None, None)


def until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def start(page, room, between_ticks):
    """The countdown is cut short, and the bots of sides without people stand still."""

    def hurry():
        peopled = {avatar.side for avatar in room.game.avatars}
        for bot in range(2 * room.choice.team_size):
            if bot // room.choice.team_size not in peopled:
                room.game.match.drive(bot)
        while room.phase == "countdown":
            room.tick()

    page.click("#start")
    until(lambda: room.is_under_way)
    between_ticks(hurry)
    page.wait_for_function("fieldcraft.menus.isRunning && fieldcraft.game.me")
    return room.game.match


def point_at(page, x, y):
    """The camera leans towards the pointer, so the pointer follows until the bot faces the place."""
    error = """([x, y]) => {
        const { me } = fieldcraft.game;
        return Math.abs(Math.sin((Math.atan2(y - me.y, x - me.x) - me.heading) / 2));
    }"""

    def is_on():
        page.mouse.move(*page.evaluate("([x, y]) => fieldcraft.game.view.camera.toScreen(x, y)", [x, y]))
        page.wait_for_timeout(100)
        return page.evaluate(error, [x, y]) < 0.005

    until(is_on)


def hold(page, key, is_done):
    page.keyboard.down(key)
    until(is_done)
    page.keyboard.up(key)


def test_a_person_joins_moves_misses_kills_dies_finishes_and_opens_the_replay(host, enter):
    room = new_room(team_size=1, kill_limit=2, min_damage=300, max_damage=300, respawn_delay=0.5)
    url, between_ticks = host(room)
    page = enter(url)
    page.fill("#name", "<i>Ann</i>")
    page.select_option("#choose-skill", label="expert")
    until(lambda: room.game and room.game.skill == "expert")
    match = start(page, room, between_ticks)

    hold(page, "KeyA", lambda: match.positions[0, 0] < 7.45)
    assert page.evaluate("fieldcraft.game.me.x") == pytest.approx(7.4, abs=0.1)  # the wall stops the page's bot too

    point_at(page, 20, 7)
    page.mouse.down()
    page.mouse.up()
    until(lambda: match._engine.world.bots["next_shot"][0] > 1)
    assert match.health[1] == 100

    point_at(page, 20, 10)
    page.mouse.down()
    until(lambda: match.kills[0] == 1)
    page.mouse.up()
    page.wait_for_selector("#feed p:has-text('<i>Ann</i> killed Blue 1')")

    between_ticks(lambda: match.release(1))
    page.wait_for_selector("#notice:has-text('Blue 1 killed you')", state="attached")
    between_ticks(lambda: [room.tick() for _ in range(3000) if not room.game.avatars[0].resume()])
    page.wait_for_selector("#verdict:has-text('You lose')")
    assert (page.inner_text("#red-score"), page.inner_text("#blue-score")) == ("1", "2")

    with page.context.expect_page() as opened:
        page.click("#why")
    replay = opened.value
    replay.wait_for_selector("html[data-ready]", state="attached")
    assert "bot=1" in replay.url
    assert "yard" in replay.title()
    replay.close()

    page.click("#again")
    page.wait_for_selector("#red-score:has-text('0')")
    assert room.game.match is not match


def test_two_people_play_in_two_browsers_and_one_reloads(host, enter):
    room = new_room(team_size=2, max_health=10**5)
    url, between_ticks = host(room)
    ann = enter(url)
    ann.wait_for_selector("#red-people .own")
    bob = enter(url)
    bob.click("#join-blue")
    ann.wait_for_selector("#blue-people:has-text('Player 2')")
    match = start(ann, room, between_ticks)
    bob.wait_for_function("fieldcraft.game.me?.bot === 2")

    ann.keyboard.press("Digit2")
    until(lambda: match.behaviours[1] == "camp" and match.rules[1] is None)

    y = match.positions[2, 1]
    hold(bob, "ArrowUp", lambda: match.positions[2, 1] > y + 1)
    ann.wait_for_function("(y) => fieldcraft.game.bots.some((each) => each.bot === 2 && each.y < y)", arg=19.1 - y)

    ann.keyboard.press("Escape")
    bob.wait_for_selector("#paused-by:has-text('Paused by Player 1')")
    bob.click("#resume")

    bob.goto("about:blank")
    until(lambda: match.rules[2] is not None)
    bob.goto(url)
    bob.wait_for_function("window.fieldcraft?.game?.me?.bot === 2")
    bob.reload()
    bob.wait_for_function("window.fieldcraft?.game?.me?.bot === 2 && fieldcraft.menus.isRunning")
    x = match.positions[2, 0]
    hold(bob, "KeyD", lambda: match.positions[2, 0] > x + 1)
    assert match.behaviours[2] is None
    assert len(room.members) == 2


def test_a_person_shoots_down_from_a_bridge_drops_and_crouches(host, enter):
    def call_the_enemy():
        match.order(1, "camp", (27, 24, 0), shoot=0, face=0)
        for _ in range(200):
            room.game.avatars[0].resume()
            room.tick()

    room = new_room("foundry", team_size=1, max_health=10**5)
    url, between_ticks = host(room)
    page = enter(url)
    match = start(page, room, between_ticks)
    between_ticks(lambda: send_to(room, (37.5, 24, 4)))
    page.wait_for_function("fieldcraft.game.ground.storeys.shown === 1")
    between_ticks(call_the_enemy)
    point_at(page, 27, 24)
    hold(page, "Space", lambda: match.health[1] < 10**5)
    hold(page, "KeyA", lambda: match.crossing[0] or match.positions[0, 2] < 3)
    page.wait_for_function("fieldcraft.game.ground.storeys.shown === 0")
    hold(page, "ShiftLeft", lambda: match.crouching[0] and page.evaluate("fieldcraft.game.me.crouching"))
    y = match.positions[0, 1]
    hold(page, "KeyW", lambda: match.positions[0, 1] > y + 1)
    assert not match.crouching[0]
    assert match.positions[0, 2] == pytest.approx(0, abs=0.1)

    page.keyboard.press("Escape")
    page.click("#end")
    with page.context.expect_page() as opened:
        page.click("#replay")
    opened.value.wait_for_selector("#storey-1")
