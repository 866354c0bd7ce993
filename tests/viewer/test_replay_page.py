import math

import numpy as np
import pytest
import shapely
from support.replays import PICKER, SAMPLES, deathmatch, recorded

import fieldcraft as fc
from fieldcraft.replay.capture import capture

LAYERS = ["cones", "trails", "routes", "threat", "cover", "exposure", "axis", "chokes", "mesh"]
DRAWN = """() => {
    const { view, scene, recording } = fieldcraft;
    view.draw();
    return scene.bots.map((bot) => ({ ...bot, at: recording.ground.unplace(bot.x, bot.y),
        pixel: view.camera.toScreen(bot.x, bot.y),
        cone: bot.cone?.map((point) => recording.ground.unplace(...point)) }));
}"""
PICTURE = "() => (fieldcraft.view.draw(), fieldcraft.view.canvas.toDataURL())"


def saved(match, folder):
    fc.Replay(match).save(folder / "page.html")
    return folder / "page.html"


@pytest.fixture(scope="module")
def ctf(tmp_path_factory):
    match = recorded("keep", "streetsmart", "regular", seed=3)
    return saved(match, tmp_path_factory.mktemp("ctf")), fc.Replay(match), capture(match)


@pytest.fixture(scope="module")
def fight(tmp_path_factory):
    return saved(deathmatch(), tmp_path_factory.mktemp("fight")), capture(deathmatch())


def tick_of(page):
    return int(page.inner_text("#tick").split()[1])


def click_on(page, bot):
    x, y = page.evaluate(DRAWN)[bot]["pixel"]
    page.click("#map canvas", position={"x": x, "y": y})


def test_it_plays_to_the_end_at_any_speed_and_says_who_won(visit, ctf):
    page, result = visit(ctf[0]), ctf[1].result
    page.wait_for_function("fieldcraft.player.time > 0")
    assert page.locator("#verdict").is_hidden()
    page.fill("#speed", "6")
    assert page.inner_text("#rate") == "64×"
    assert page.inner_text("#verdict:visible").lower().startswith(result.winner)
    assert tick_of(page) == result.ticks


@pytest.mark.parametrize("y_down", [False, True])
def test_bots_are_drawn_where_the_simulation_has_them(visit, tmp_path, y_down):
    corner = np.array([5e6, -7e6])  # too far out for a canvas's own numbers
    floor, wall = (
        shapely.box(*corner + 32 * low, *corner + 32 * np.array(high)) for low, high in ((0, (60, 30)), (9, (14, 20)))
    )
    level = fc.Level(floor, [wall], scale=32, y_down=y_down)
    page, live = visit(saved(recorded(level, team_size=2), tmp_path), "#tick=0&layers="), fc.Match(level, team_size=2)
    for tick in (0, 1, 17, 40):
        while live.tick < tick:
            live.step()
        page.fill("#scrub", str(tick))
        bots = page.evaluate(DRAWN)
        assert np.abs(np.array([bot["at"] for bot in bots]) - live.positions).max() < 1e-8
        facings = [(math.cos(bot["heading"]), math.sin(bot["heading"]) * (1 if y_down else -1)) for bot in bots]
        assert np.allclose(facings, live.facings, atol=1e-5)
    for bot, colour in ((0, [255, 122, 77]), (3, [85, 180, 255])):
        x, y = bots[bot]["pixel"]
        patch = page.evaluate(f"[...fieldcraft.view.ctx.getImageData({x} - 6, {y} - 6, 12, 12).data]")
        assert (np.reshape(patch, (-1, 4))[:, :3] == colour).all(axis=1).sum() > 30
    assert (
        np.dot(
            np.subtract(bots[3]["pixel"], bots[0]["pixel"]) * (1, 1 if y_down else -1),
            live.positions[3] - live.positions[0],
        )
        > 0
    )


def test_between_ticks_bots_glide(visit, ctf):
    page = visit(ctf[0], "#tick=0")
    page.evaluate("fieldcraft.player.seek(20.25)")
    before, after = ctf[1].positions[20:22]
    assert np.allclose([bot["at"] for bot in page.evaluate(DRAWN)], 0.75 * before + 0.25 * after)


def test_keys_buttons_and_the_timeline_move_through_the_match(visit, ctf):
    page, recording = visit(ctf[0], "#tick=10"), ctf[2]
    marks = recording.events("kill", "pickup", "drop", "capture")["tick"]
    for key, tick in (
        ("ArrowRight", 11),
        ("Shift+ArrowRight", 21),
        ("ArrowLeft", 20),
        ("n", marks[0]),
        ("End", recording.ticks),
        ("Home", 0),
    ):
        page.keyboard.press(key)
        assert tick_of(page) == tick
    page.click("#forward")
    page.keyboard.press("Space")  # plays, and does not press that button again
    page.wait_for_function("fieldcraft.player.time > 2")
    page.keyboard.press("Space")
    assert page.get_attribute("#play", "aria-pressed") == "false"
    assert page.locator("#marks i").count() == len(marks)
    page.locator("#feed .row").first.click()
    assert tick_of(page) == marks[0]
    page.click("#scrub", position={"x": page.locator("#scrub").bounding_box()["width"] / 10, "y": 20})
    assert tick_of(page) == pytest.approx(recording.ticks / 10, abs=1)


def test_the_map_pans_and_zooms_about_the_pointer(visit, ctf):
    page = visit(ctf[0], "#tick=30")
    box, first = page.locator("#map canvas").bounding_box(), np.array([bot["pixel"] for bot in page.evaluate(DRAWN)])
    pointer = first[0].round()
    page.mouse.move(*pointer + np.array([box["x"], box["y"]]))
    page.mouse.wheel(0, -300)
    page.wait_for_function("fieldcraft.view.framed === null")
    zoomed = np.array([bot["pixel"] for bot in page.evaluate(DRAWN)])
    assert np.allclose(zoomed - pointer, (first - pointer) * math.exp(0.6), atol=1.5)
    page.mouse.down()
    page.mouse.move(*pointer + np.array([box["x"] - 50, box["y"] + 30]))
    page.mouse.up()
    assert np.allclose([bot["pixel"] for bot in page.evaluate(DRAWN)], zoomed + np.array([-50, 30]), atol=0.5)
    assert page.locator("#inspector").is_hidden()  # a drag is no click


def test_a_click_on_a_bot_tells_why_it_acts_and_the_link_keeps_it(visit, fight):
    path, recording = fight
    picks, scores, header = recording.tables["picks"], recording.tables["scores"], recording.header
    tick, bot, decisions = int(picks["tick"][0]), int(picks["bot"][0]), recording.events("decision")
    triggers = int(decisions["amount"][(decisions["tick"] == tick) & (decisions["bot"] == bot)][0])
    page = visit(path, f"#tick={tick}")
    click_on(page, bot)
    text = page.inner_text("#inspector")
    fired = [name.replace("_", " ") for bit, name in enumerate(header["words"]["triggers"]) if triggers >> bit & 1]
    for words in (f"Red {bot}", "camp", "take a perch", "enemies_known > 0", "perch", "Route", "Shortest", *fired):
        assert words in text
    assert page.inner_text(".scores").split("\n")[:3] == ["line of fire", f"{scores['score'][0]:.2f}", "× 2"]

    page.click("#known-red")
    page.click("#layer-mesh")
    page.wait_for_function("location.hash.includes('mesh')")
    assert page.url.endswith(f"#tick={tick}&bot={bot}&team=red&layers=cones,trails,mesh")
    again = visit(path, page.url[page.url.index("#") :])
    assert (tick_of(again), again.inner_text("#inspector")) == (tick, page.inner_text("#inspector"))
    assert again.evaluate(PICTURE) == page.evaluate(PICTURE)
    assert tick_of(visit(path, "#tick=-5&bot=99&team=green&layers=nonsense")) == 0


def test_score_and_rules_are_those_of_the_live_match(visit, fight):
    page, live = visit(fight[0], "#tick=0"), fc.Match("quarry", PICKER, "streetsmart", **deathmatch().settings)
    read = """() => Array.from({ length: fieldcraft.recording.ticks }, (_, tick) => {
        fieldcraft.player.seek(tick + 1);
        return [...document.querySelectorAll(".side b, .behaviour, .rule")].map((node) => node.textContent);
    })"""
    kills, was_alive = [0, 0], live.alive
    for shown in page.evaluate(read):
        live.step()
        for event in live.events:
            kills[event.bot // 5] += event.kind == "kill"
        assert shown[:2] == [str(count) for count in kills]
        for bot in np.flatnonzero(live.alive & was_alive):
            assert shown[2 + 2 * bot : 4 + 2 * bot] == [live.behaviours[bot], live.rules[bot]]
        was_alive = live.alive
    assert sum(kills) > 2


def test_each_layer_draws_something_of_its_own_and_goes_away_again(visit, fight):
    page = visit(fight[0], "#tick=150&layers=")
    assert page.locator("#layers button").count() == len(LAYERS)
    pictures = [page.evaluate(PICTURE)]
    for on, off in [
        *((f"#layer-{layer}",) * 2 for layer in LAYERS),
        *((f"#known-{side}", "#known-all") for side in ("red", "blue")),
    ]:
        page.click(on)
        pictures.append(page.evaluate(PICTURE))
        page.click(off)
    assert page.evaluate(PICTURE) == pictures[0]
    assert len(set(pictures)) == len(pictures)


def test_a_team_is_shown_only_what_it_knows(visit, fight):
    path, recording = fight
    known, alive = recording.frames["known"][:, 5:], recording.frames["health"][:, 5:] > 0
    tick, lost = np.argwhere((known[:-1] > known[1:]) & alive[1:])[0] + (1, 0)
    page = visit(path, f"#tick={tick}&team=red")
    assert [bot["shown"] for bot in page.evaluate(DRAWN)] == [True] * 5 + ((known[tick] > 0) | ~alive[tick]).tolist()
    ghosts = page.evaluate(
        "fieldcraft.scene.ghosts().map((g) => [g.bot, ...fieldcraft.recording.ground.unplace(g.x, g.y), g.age])"
    )
    assert pytest.approx([5 + lost, *(recording.frames[axis][tick - 1, 5 + lost] for axis in "xy"), 0.1]) in ghosts


def test_view_cones_are_what_the_navigator_sees(visit, ctf):
    page, nav = visit(ctf[0], "#tick=0"), fc.Navigator(ctf[1].level)
    for tick in (5, 45, 75):
        page.fill("#scrub", str(tick))
        for bot in page.evaluate(DRAWN):
            if bot["alive"]:
                angles = ctf[2].frames["heading"][tick, bot["bot"]] + np.radians(np.linspace(-60, 60, 9))
                sector = shapely.Polygon(
                    [bot["at"], *bot["at"] + 99 * np.column_stack([np.cos(angles), np.sin(angles)])]
                )
                true = nav.visibility_polygon(bot["at"]) & sector & shapely.Point(bot["at"]).buffer(40)
                drawn = shapely.make_valid(shapely.Polygon(bot["cone"]), method="structure")
                assert drawn.symmetric_difference(true).area < 0.02 * true.area


@pytest.mark.parametrize("name", ["keep", "marsh", "movingai/den312d.map", "mesh/scene_mp_2p_01.mesh"])
def test_the_shortest_route_is_the_navigators_and_the_page_is_small(visit, tmp_path, request, name):
    level = fc.load_level(request.getfixturevalue("data") / name if "/" in name else name)
    match = recorded(level)
    path, nav = saved(match, tmp_path), fc.Navigator(level, 0.4)
    assert path.stat().st_size < 1_000_000
    ends = nav.random_points(60, near=match.flag, within=70, seed=1).reshape(-1, 2, 2)
    lengths = visit(path, "#tick=0").evaluate(
        """(ends) => ends.map((pair) => {
            const { scene, recording } = fieldcraft;
            const points = scene.intents.shortest({ parts: pair.map((point) => recording.ground.place(...point)) });
            return points.slice(1).reduce((sum, [x, y], k) => sum + Math.hypot(x - points[k][0], y - points[k][1]), 0);
        })""",
        ends.tolist(),
    )
    assert lengths == pytest.approx(nav.paths(ends[:, 0], ends[:, 1], planner="shortest").lengths, abs=1e-3)


def test_a_match_that_runs_to_the_time_limit_with_no_bot_at_rest_fits_in_two_megabytes(tmp_path):
    match, rng = fc.Match("keep", record=True, carrier_speed=0.01), np.random.default_rng(0)
    while not match.done:
        for bot in range(match.tick % 5, 10, 5):
            match.order(bot, "move", rng.uniform((0, 0), (96, 60)))
        match.step()
    replay = fc.Replay(match)
    assert match.tick == 3000
    assert np.diff(replay.positions, axis=0).any(axis=2).mean() > 0.9
    assert len(capture(match).tables["routes"]["tick"]) > 4000
    assert saved(match, tmp_path).stat().st_size < 2_000_000


def test_a_very_large_level_is_analysed_only_round_the_action(visit, tmp_path):
    level = fc.Level(shapely.box(0, 0, 900, 200), bases={"red": (20, 20), "blue": (60, 20)}, flag=(40, 20))
    page = visit(saved(recorded(level, team_size=1, time_limit=2), tmp_path), "#tick=5&bot=0&layers=mesh")
    assert 100 <= page.evaluate("Math.max(...fieldcraft.scene.overlays.walking().x)") <= 132
    assert "near the action only" in page.inner_text("#legend")
    assert "Shortest" in page.inner_text("#inspector")


def test_names_stay_text(visit, tmp_path):
    name = "</script><b>"
    (tmp_path / "team.toml").write_text(PICKER.read_text().replace('"picker"', f'"{name}"').replace("press on", name))
    level = fc.Level(shapely.box(0, 0, 40, 20), name=f"</title>{name}")
    page = visit(
        saved(recorded(level, tmp_path / "team.toml", time_limit=0.5, sight_range=0), tmp_path), "#tick=2&bot=0"
    )
    assert page.title() == f"{name} v regular on </title>{name}"
    assert [page.inner_text(part) for part in ("#red-name", "#level", "#inspector dd b")] == [
        name,
        f"</title>{name}",
        name,
    ]
    assert page.locator("script").count() == 2


def test_a_narrow_window_has_everything_and_no_sideways_scrolling(visit, fight):
    page = visit(fight[0], "#tick=150&bot=1", size=(340, 700))
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    for part in ("#map canvas", "#play", "#scrub", "#layer-mesh", "#inspector", "#feed"):
        box = page.locator(part).bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 340


def test_matches_without_rules_or_without_ticks_play_too(visit, tmp_path):
    match = fc.Match("keep", record=True)
    assert visit(saved(match, tmp_path), "#bot=0").inner_text("#verdict") == "The recording ends here"
    match.step()
    match.drive(0, move=(1, 0))
    match.order(1, "camp", "enemy_base")
    match.step()
    page = visit(saved(match, tmp_path), "#tick=2&bot=0")
    assert "driven by hand" in page.inner_text("#inspector")
    page.keyboard.press("ArrowDown")
    assert "an order from code" in page.inner_text("#inspector")


def test_the_oldest_sample_plays_in_a_notebooks_frame(visit, tmp_path):
    (tmp_path / "cell.html").write_text(
        fc.load_replay(SAMPLES / "version-1.replay")._repr_html_(), encoding="utf-8-sig"
    )
    frame = visit(tmp_path / "cell.html", ready=False).frame_locator("iframe")
    frame.locator("#feed .end").click()
    assert frame.locator("#verdict").inner_text() == "Blue (regular) wins at the kill limit"


def test_a_damaged_page_says_so(visit, ctf, tmp_path):
    text = ctf[0].read_text(encoding="utf-8")
    cut = text.index("octet-stream") + 2000
    (tmp_path / "page.html").write_text(text[:cut] + text[cut + 400 :], encoding="utf-8")
    assert "may be damaged" in visit(tmp_path / "page.html").inner_text("body")
    visit.complaints.clear()
