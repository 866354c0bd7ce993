"""The JavaScript client and its example, in Chromium, by real keys, against a server of our own."""

import sys
from pathlib import Path

import pytest
from support.serving import PATIENCE, eventually, running_server

PAGE = Path(__file__).parents[2] / "examples" / "browser" / "index.html"
# The page gets a frame of 0.1 s whenever the test says so, and so plays alike on any machine.
OWN_CLOCK = """() => {
    let [now, asked] = [0, Promise.withResolvers()];
    window.requestAnimationFrame = (show) => asked.resolve(show);
    window.showFrames = async (count) => {
        for (let k = 0; k < count; k++) {
            const show = await asked.promise;
            asked = Promise.withResolvers();
            show((now += 100));
        }
        await asked.promise;
    };
    const failed = new MutationObserver(() => form.hidden || asked.reject(document.querySelector("#status").innerText));
    failed.observe(form, { attributes: true });
}"""


@pytest.fixture(scope="module")
def open_to_files():
    with running_server("--allow-origin", "null") as running:
        yield running


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(viewport={"width": 1200, "height": 820}), []
    page.set_default_timeout(1000 * PATIENCE)
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.goto(PAGE.as_uri())
    yield page
    page.close()
    assert faults == []


def join(page, url):
    page.fill("input", url)
    page.keyboard.press("Enter")


def run_for(page, seconds):
    page.evaluate("(count) => showFrames(count)", round(10 * seconds))


def test_the_squad_hunts_the_player_down(page, open_to_files, tmp_path):
    assert page.inner_text("#command") == "fieldcraft serve --allow-origin null"
    page.screenshot(path=tmp_path / "form.png")
    page.evaluate(OWN_CLOCK)
    join(page, open_to_files.url)
    run_for(page, 0.2)
    assert page.inner_text("#status") == "Collect the coins. Coins: 0 of 5. Health: 100%."
    page.keyboard.press("b")
    page.keyboard.down("s")
    run_for(page, 5)
    page.keyboard.up("s")
    assert page.evaluate("game.you.position") == pytest.approx([2, 15.6])  # against a wall
    page.screenshot(path=tmp_path / "hunting.png")
    for _ in range(45):
        run_for(page, 2)
        if page.evaluate("outcome()"):
            break
    assert page.inner_text("#status") == "They got you. Coins: 0 of 5. Health: 0%."
    assert page.evaluate("game.belief.points.some((point) => apart(point, game.you.position) < 2)")
    page.screenshot(path=tmp_path / "caught.png")

    page.keyboard.press("r")
    run_for(page, 0.3)
    assert "Health: 100%" in page.inner_text("#status")
    page.evaluate("game.coins = [[7, 2]]")
    page.keyboard.down("ArrowRight")
    run_for(page, 2)
    assert "You got away with it." in page.inner_text("#status")
    page.goto("about:blank")
    if sys.platform == "linux":
        eventually(lambda: not open_to_files.workers())


def test_a_page_from_an_origin_that_is_not_allowed_is_refused(page, server):
    join(page, server.url)
    page.wait_for_selector("#status:has-text('Cannot connect')")
    assert page.is_visible("form")


def test_the_client_gives_results_in_order_and_every_failure_as_an_error(page, open_to_files):
    script = """async (url) => {
        const server = await Fieldcraft.connect(url);
        const failure = (promise) => promise.then(() => "no error", (error) => `${error.code}: ${error.message}`);
        const { navigator } = await server.call("navigator.create", { level: "keep" });
        const path = (x) => ["navigator.path", { navigator, start: [48, 30], goal: [x, 30] }];
        const [mistake, tooMany, routes] = await Promise.all([
            failure(server.call("navigator.pat")),
            failure(server.batch(Array(1001).fill(["server.ping"]))),
            server.batch([path(49), path(50)]),
        ]);
        const cutOff = await failure(server.call("server.ping", { padding: "x".repeat(2 ** 23) }));
        const later = await failure(server.call("server.ping"));
        return [routes.map((route) => route.length), mistake, tooMany, cutOff, later];
    }"""
    lengths, mistake, too_many, cut_off, later = page.evaluate(script, open_to_files.url)
    assert lengths == [1, 2]
    assert mistake.startswith("-32601: There is no method 'navigator.pat'.")
    assert too_many == "-32000: A batch may hold at most 1000 requests."
    assert "is closed" in cut_off
    assert later == cut_off
