"""Replays that a squad recorded in a game of its own: no bases, unequal sides, and bots that come and go."""

import numpy as np
import pytest
from PIL import Image
from shapely import box
from support.stealth import Guards

import fieldcraft as fc

THIEF = "<b>thief</b>"
DRAWN = """() => (fieldcraft.view.draw(), fieldcraft.scene.bots.filter((bot) => bot.shown).map(
    ({ bot, x, y }) => [fieldcraft.recording.nameOf(bot), ...fieldcraft.recording.ground.unplace(x, y)]))"""


@pytest.fixture(scope="module")
def heist():
    """Far from the origin, with one guard on an island. Returns the replay, and who was where on each tick."""
    level = fc.Level(box(1000, 0, 1040, 20) | box(1045, 0, 1055, 20), [box(1018, 0, 1020, 14)], name="vault")
    squad = fc.Squad(fc.Navigator(level, 0.4), "sentry", seed=1, sight_range=12, record=True)
    guards, truth = Guards(squad, {"ann": (1004, 4), "island": (1050, 10)}), []
    for tick in range(60):
        if tick == 10:
            guards.positions[7] = np.array((1010.0, 17.0))
        if tick == 40:
            del guards.positions["ann"]
        enemies = {THIEF: fc.Player((1036, 3))} if 5 <= tick < 50 else {}
        truth.append({str(key): tuple(point) for key, point in guards.positions.items()})
        truth[-1] |= dict.fromkeys(enemies, (1036, 3))
        guards.frame(0.1, enemies, [((1036, 3), 60)] * (tick == 20), hits=[(7, THIEF)] * (tick == 30))
    return fc.Replay(squad), truth


def test_the_page_shows_those_who_are_in_the_game_by_their_keys(visit, heist, tmp_path):
    replay, truth = heist
    replay.save(tmp_path / "a.replay")
    fc.load_replay(tmp_path / "a.replay").save(tmp_path / "page.html")
    page = visit(tmp_path / "page.html", "#tick=0&team=blue&bot=5")
    assert page.inner_text("#subtitle").startswith("A squad in a game · 3 v 1")
    assert page.locator("#roster .key").all_inner_texts() == ["ann", "island", "7", THIEF]
    assert page.locator("#viewpoints button").all_inner_texts() == ["All", "Red"]
    for tick in (0, 9, 10, 39, 40, 55):
        page.evaluate(f"fieldcraft.player.seek({tick})")
        drawn = {name: point for name, *point in page.evaluate(DRAWN)}
        assert drawn == {name: pytest.approx(point) for name, point in truth[tick].items()}
    assert [page.inner_text(f"#{side}-score") for side in ("red", "blue")] == ["2", "0"]
    told = page.locator("#feed .row > span").all_inner_texts()
    assert told == [f"{THIEF} came in", "7 came in", "ann left", f"{THIEF} left", "The recording ends here"]


def test_every_bot_layer_and_view_works_at_every_stage(visit, heist, tmp_path):
    heist[0].save(tmp_path / "page.html")
    page = visit(tmp_path / "page.html", "#tick=0")
    page.evaluate("fieldcraft.layers.set(fieldcraft.layers.all.map(({ id }) => id))")
    said = page.evaluate("""() => [null, 0].flatMap((viewpoint) => [0, 25, 31, 59].flatMap((time) =>
        fieldcraft.recording.members.map((selected) => {
            fieldcraft.player.set({ viewpoint, time, selected, following: true });
            fieldcraft.view.draw();
            return document.getElementById("inspector").innerText;
        })))""")
    said = np.reshape(said, (2, 4, 4))
    assert "not in the game" in said[0, 0, 2]
    assert "Rule" in said[0, 1, 2]
    assert "moved by the game" in said[0, 1, 3]
    assert "hidden from red" in said[1, 1, 3]
    assert not any(word in text for text in said.ravel() for word in ("undefined", "NaN", "null"))


def test_the_command_and_the_gif_take_it_too(command, heist):
    heist[0].save("a.replay")
    assert command("view", "a.replay", "--out", "a.gif", as_json=False).startswith(
        "A squad (sentry) on vault, for 5.9 s"
    )
    with Image.open("a.gif") as gif:
        blue = []
        for frame in (0, gif.n_frames // 3):
            gif.seek(frame)
            blue.append((np.abs(np.asarray(gif.convert("RGB"), int)[40:] - (85, 180, 255)).sum(axis=2) < 60).sum())
    assert blue[0] == 0 < blue[1]


def test_a_squad_that_has_not_begun_or_has_nobody_has_a_page(visit, tmp_path):
    squad = fc.Squad(fc.Navigator(fc.load_level("keep"), 0.4), record=True)
    for _ in range(2):
        fc.Replay(squad).save(tmp_path / "page.html")
        fc.Replay(squad).save(tmp_path / "a.gif")
        page = visit(tmp_path / "page.html")
        page.keyboard.press("ArrowDown")
        assert "0 v 0" in page.inner_text("#subtitle")
        squad.update(0.1, {})
