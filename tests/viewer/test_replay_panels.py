"""What the replay page says beside the map, and how it is worked by keys and by touch."""

import numpy as np
import pytest
from support.replays import deathmatch, recorded

import fieldcraft as fc
from fieldcraft.replay.capture import capture
from fieldcraft.viewer.replay import replay_page

EVERYTHING = """([tick, bot]) => {
    const { player, view } = fieldcraft;
    player.seek(tick);
    player.select(bot);
    player.set({ following: true });
    view.draw();
    const { x, y } = view.camera;
    const drawn = [view.canvas, document.getElementById("behaviours")].map((canvas) => canvas.toDataURL());
    const health = [...document.querySelectorAll("#balance path")].map((p) => p.checkVisibility() && p.outerHTML);
    return [document.querySelector("aside").innerHTML, x, y, health, drawn];
}"""


def written(recording, path):
    path.write_text(replay_page(recording), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def fight(tmp_path_factory):
    recording = capture(deathmatch())
    return written(recording, tmp_path_factory.mktemp("fight") / "page.html"), recording


def test_a_teams_view_is_the_same_whatever_hidden_enemies_do(visit, fight, tmp_path):
    """Blue's view of two recordings, which differ in all that blue does not know of red."""
    path, true = fight
    other = capture(deathmatch())
    frames, events, routes = other.frames, other.tables["events"], other.tables["routes"]
    is_red = np.arange(10) < 5
    hidden = (frames["known"] == 0) & (frames["health"] > 0) & is_red
    frames["x"][hidden] = frames["x"][hidden].mean()
    frames["health"][hidden], frames["behaviour"][hidden], frames["heading"][hidden] = 7, 3, 0
    frames["rounds"][:, is_red], frames["known"][:, ~is_red] = 3, 1
    kinds = np.array(other.header["words"]["events"])[events["kind"]]
    events["rule"][(kinds == "decision") & (events["bot"] < 5)] = 0
    unseen_takes = (kinds == "item") & hidden[events["tick"], events["bot"]]
    events["bot"][unseen_takes] = hidden[events["tick"][unseen_takes]].argmax(axis=1)
    other.tables["waypoints"]["x"][np.repeat(routes["bot"] < 5, routes["count"])] = frames["x"].mean()
    changed = written(other, tmp_path / "other.html")

    lost = np.argwhere(hidden[1:] & (true.frames["known"][:-1] > 0))[0] + (3, 0)
    seen, pick = (
        np.argwhere(true.frames["known"] * is_red)[0],
        [true.tables["picks"][key][0] for key in ("tick", "bot")],
    )
    moments = np.array([(20, 0), lost, seen, pick, (400, 2), (400, 7)]).tolist()
    for team, is_same in (("blue", True), ("all", False)):
        pages = [visit(file, f"#tick=0&team={team}&layers=cones,trails,routes,threat") for file in (path, changed)]
        for moment in moments:
            first, second = (page.evaluate(EVERYTHING, moment) for page in pages)
            assert (first == second) == is_same, moment


def test_a_hidden_enemy_is_listed_and_followed_as_it_was_last_known(visit, fight):
    path, recording = fight
    known, alive = recording.frames["known"][:, 5:], recording.frames["health"][:, 5:] > 0
    tick, lost = np.argwhere((known[:-1] > known[1:]) & alive[1:])[0] + (1, 5)
    page = visit(path, f"#tick={tick}&team=red")
    assert page.inner_text(f"#bot-{lost} .behaviour") == "hidden"
    page.click(f"#bot-{lost}")
    page.click("#follow")
    assert "hidden from red" in page.inner_text("#inspector")
    looked = page.evaluate("fieldcraft.recording.ground.unplace(fieldcraft.view.camera.x, fieldcraft.view.camera.y)")
    assert looked == pytest.approx([recording.frames[axis][tick - 1, lost] for axis in "xy"])
    page.click("#back")
    assert f"{np.ceil(recording.frames['health'][tick - 1, lost]):.0f} health" in page.inner_text("#inspector")


def test_each_death_names_its_own_killer(visit, tmp_path):
    recording = capture(recorded("keep", mode="deathmatch", kill_limit=15))
    page, kills = visit(written(recording, tmp_path / "page.html"), "#tick=0"), recording.events("kill")
    assert np.bincount(kills["other"]).max() > 1
    for k in np.argsort(kills["other"], kind="stable"):
        tick, killer, victim = (int(kills[column][k]) for column in ("tick", "bot", "other"))
        page.evaluate(f"fieldcraft.player.set({{ time: {tick}, selected: {victim} }})")
        name = f"{'Red' if killer < 5 else 'Blue'} {killer}"
        assert page.inner_text("#inspector dd") == f"{name} at {tick // 600}:{tick % 600 / 10:04.1f}"


def test_a_bot_on_footwork_shows_its_steps_and_why(visit, tmp_path):
    recording = capture(recorded("keep", "veteran", "regular", seed=1))
    shots = recording.events("shot")
    k = np.flatnonzero(recording.frames["footwork"][shots["tick"], shots["bot"]])[0]
    tick, bot, target = (int(shots[column][k]) for column in ("tick", "bot", "other"))
    page = visit(written(recording, tmp_path / "page.html"), f"#tick={tick}&bot={bot}&layers=")
    text = " ".join(page.inner_text("#inspector").split())
    for words in ("Rule", "footwork picks each step", f"Fires at Blue {target}", "Route", "set aside"):
        assert words in text
    gold = """([x, y]) => {
        const { view, recording } = fieldcraft;
        view.camera.lookAt(...recording.ground.place(x, y));
        view.zoomBy(20);
        view.draw();
        return [...view.ctx.getImageData(view.camera.width / 2, view.camera.height / 2, 1, 1).data];
    }"""
    track = np.column_stack([recording.frames[axis][tick : tick + 30, bot] for axis in "xy"])
    track = track[np.cumprod(recording.frames["footwork"][tick : tick + 30, bot]) > 0]
    assert page.evaluate(gold, track[np.hypot(*(track - track[0]).T).argmax()].tolist()) == [255, 216, 77, 255]


def test_space_and_the_arrows_work_the_control_that_has_the_focus(visit, fight):
    page = visit(fight[0], "#tick=10")
    state = "[fieldcraft.player.tick, fieldcraft.player.playing, fieldcraft.player.selected, fieldcraft.player.speed]"
    for control, key, expected in (
        ("#forward", "Space", [11, False, None, 1]),
        ("#bot-3", "Space", [11, False, 3, 1]),
        ("#speed", "ArrowRight", [11, False, 3, 2**0.25]),
        ("#speed", "ArrowUp", [11, False, 3, 2**0.5]),
        ("#speed", "Home", [11, False, 3, 1 / 16]),
        ("#scrub", "ArrowUp", [12, False, 3, 1 / 16]),
        ("#scrub", "Shift+ArrowRight", [22, False, 3, 1 / 16]),
        ("#layer-mesh", "ArrowLeft", [21, False, 3, 1 / 16]),
        ("#layer-mesh", "Space", [21, False, 3, 1 / 16]),
        ("#play", "Space", [21, True, 3, 1 / 16]),
    ):
        page.press(control, key)
        assert page.evaluate(state) == pytest.approx(expected), (control, key)
    assert page.get_attribute("#layer-mesh", "aria-pressed") == "true"


@pytest.mark.parametrize("size", [(390, 844), (360, 640), (844, 390)])
def test_on_a_phone_a_tap_near_a_bot_shows_its_panel_beside_the_map(browser, tmp_path, size):
    fc.Replay(recorded("keep", team_size=1)).save(tmp_path / "page.html")
    with browser.new_context(viewport={"width": size[0], "height": size[1]}, has_touch=True, is_mobile=True) as phone:
        page = phone.new_page()
        page.goto((tmp_path / "page.html").as_uri() + "#tick=30")
        page.wait_for_selector("html[data-ready]", state="attached")
        x, y = page.evaluate("fieldcraft.view.camera.toScreen(fieldcraft.scene.bots[0].x, fieldcraft.scene.bots[0].y)")
        page.tap("#map canvas", position={"x": x, "y": y + 20})
        assert page.inner_text("#inspector h2") == "Red 0"
        is_in_sight = """(node) => {
            const { x, y, width, height } = node.getBoundingClientRect();
            return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
        for part in ("#map canvas", "#inspector h2", "#inspector dd b", "#play"):
            assert page.locator(part).evaluate(is_in_sight), part
