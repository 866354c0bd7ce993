"""Zones, misses, beliefs and plans are shown as the match had them."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.replays import recorded

import fieldcraft as fc
from fieldcraft.replay.capture import capture
from fieldcraft.viewer.hill import hill_history

PLANNER = Path(__file__).with_name("planner.toml")
GAME = {"mode": "hill", "combat": "tactical", "shot_noise": 30, "zone_time": 20, "time_limit": 60}
PICTURE = "() => (fieldcraft.view.draw(), fieldcraft.view.canvas.toDataURL())"
COLOURS = """(points) => {
    const { view, recording } = fieldcraft;
    view.draw();
    const pixels = points.map((point) => view.camera.toScreen(...recording.ground.place(...point)));
    return pixels.map((pixel) => [...view.ctx.getImageData(...pixel, 1, 1).data].slice(0, 3));
}"""


@pytest.fixture(scope="module")
def hill(tmp_path_factory):
    match, path = recorded("keep", PLANNER, "regular", **GAME), tmp_path_factory.mktemp("hill") / "page.html"
    fc.Replay(match).save(path)
    return path, capture(match), match


@pytest.mark.parametrize(("count", "seconds", "limit"), [(5, 20, 60), (1, 0.25, 20), (3, 9.95, 45), (3, 500, 20)])
def test_the_history_of_the_hill_is_that_of_the_live_match(count, seconds, limit):
    settings = {"zone_count": count, "zone_time": seconds, "time_limit": limit}
    match = fc.Match("keep", "regular", "rookie", mode="hill", record=True, **settings)
    live = [(*match.scores.values(), match.zones.index(match.flag))]
    while not match.done:
        match.step()
        live.append((*match.scores.values(), match.zones.index(match.flag)))
        if match.tick % 50 == 0:  # also of a match that is not over
            assert hill_history(capture(match)).scores[-1].tolist() == list(live[-1][:2])
    history = hill_history(capture(match))
    assert np.column_stack([history.scores, history.zone]).tolist() == [list(row) for row in live]
    assert history.held.sum(axis=0) == pytest.approx(live[-1][:2])
    assert max(live[-1][:2]) > 0


def test_scores_zones_and_plans_are_those_of_the_live_match(visit, hill):
    page, live = visit(hill[0], "#tick=0"), fc.Match("keep", PLANNER, "regular", **GAME)
    read = """() => Array.from({ length: fieldcraft.recording.ticks }, (_, tick) => {
        fieldcraft.player.seek(tick + 1);
        return [...document.querySelectorAll(".side b, #status, #plans .chosen")].map((node) => node.textContent);
    })"""
    plans, holders = set(), set()
    for red, blue, status, plan in page.evaluate(read):
        before = live.scores
        live.step()
        holder = next((side.title() for side in before if live.scores[side] > before[side]), "Nobody")
        holder = "Nobody" if live.tick in (200, 400) else holder
        assert [int(red), int(blue)] == [int(seconds) for seconds in live.scores.values()]
        left = 0 if live.done else 20 - live.tick % 200 // 10
        assert status == f"{holder} holds zone {live.zones.index(live.flag) + 1} · {left} s left"
        assert plan == live.plans["red"].replace("_", " ")
        plans, holders = plans | {plan}, holders | {holder}
    assert (len(plans), len(holders)) == (2, 3)
    assert "{1:.1f} s to {0:.1f} s".format(*sorted(live.scores.values())) in page.inner_text("#verdict")
    assert page.locator("#feed .zone").all_inner_texts()[1].split() == ["0:40.0", "Zone", "3", "goes", "live"]
    page.click("#known-blue")
    assert page.locator("#plans").is_hidden()


def test_the_live_zone_has_its_holders_colour_on_the_page_and_in_a_gif(visit, hill, tmp_path):
    path, recording, match = hill
    history, page, pictures = hill_history(recording), visit(path, "#tick=0&layers="), []
    angles = np.linspace(0, 2 * np.pi, 24)
    for side in (0, 1):
        ticks = np.flatnonzero(history.holder == side)
        tick = int(next(tick for tick in ticks if tick % 200))
        page.fill("#scrub", str(tick))
        ring = match.zones[history.zone[tick]] + 3.5 * np.column_stack([np.cos(angles), np.sin(angles)])
        red, _, blue = np.median(page.evaluate(COLOURS, ring.tolist()), axis=0)
        assert red > blue + 10 if side == 0 else blue > red + 50
        fc.Replay(match).save_gif(tmp_path / "a.gif", start=tick, end=tick)
        with Image.open(tmp_path / "a.gif") as gif:
            pictures.append(np.asarray(gif.convert("RGB"), int))
    for side, colour in enumerate(((255, 122, 77), (85, 180, 255))):
        own, other = ((np.abs(pictures[k] - colour).sum(axis=2) < 60).sum() for k in (side, 1 - side))
        assert own > other + 100


def test_a_miss_is_drawn_and_counted_apart_from_a_hit(visit, hill):
    shots = hill[1].events("shot")
    k = np.flatnonzero(shots["amount"] == 0)[0]
    tick, bot = int(shots["tick"][k]), int(shots["bot"][k])
    page, own = visit(hill[0], f"#tick={tick}&bot={bot}"), shots["amount"][: k + 1][shots["bot"][: k + 1] == bot]
    assert f"{np.count_nonzero(own)} hit, 1 missed" in page.inner_text("#inspector")
    as_recorded = page.evaluate(PICTURE)
    page.evaluate("for (const shot of fieldcraft.recording.shots) shot.missed = false")
    assert page.evaluate(PICTURE) != as_recorded


def test_a_belief_is_drawn_where_it_was_recorded_and_only_for_its_own_team(visit, hill):
    belief, known = hill[1].tables["belief"], hill[1].frames["known"]
    tick = int(belief["tick"][belief["tick"] > 20][0])
    guesses = np.column_stack([belief[axis][belief["tick"] == tick] for axis in "xy"]).tolist()
    for team, is_drawn in (("red", True), ("blue", False)):
        page = visit(hill[0], f"#tick={tick}&team={team}&layers=")
        plain = np.array(page.evaluate(COLOURS, guesses))
        page.keyboard.press("b")
        assert (np.array(page.evaluate(COLOURS, guesses)) != plain).any(axis=1).mean() == pytest.approx(
            float(is_drawn), abs=0.1
        )
    found, bot = np.argwhere(known[:, 5:])[0] + (0, 5)
    counts = [page.evaluate(f"fieldcraft.scene.beliefs.of({bot}, {then}).length") for then in (found - 1, found)]
    assert counts[0] > counts[1] == 0


def test_a_noise_is_drawn_only_for_the_team_that_heard_it(visit, hill):
    tick, bot = (int(hill[1].tables["noises"][column][0]) for column in ("tick", "bot"))
    for side, team in enumerate(("red", "blue")):
        page = visit(hill[0], f"#tick={tick}&team={team}&layers=")
        page.evaluate("fieldcraft.recording.noises.length = 1")
        plain = page.evaluate(PICTURE)
        page.click("#layer-noises")
        assert (page.evaluate(PICTURE) != plain) == (side == bot // 5)


def test_play_and_view_give_the_scores(command, hill):
    options = [f"--set={key}={value}" for key, value in GAME.items()]
    assert command("play", "--red", PLANNER, *options, "--replay", "a.replay")["scores"] == hill[2].scores
    assert command("view", "a.replay")["scores"] == hill[2].scores
    text = command("view", "a.replay", "--no-open", as_json=False)
    assert "on the hill, by {1:.1f} s to {0:.1f} s".format(*sorted(hill[2].scores.values())) in text
