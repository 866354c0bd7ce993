import json
import re

import numpy as np
import pytest
import shapely
from shapely import box
from shapely.geometry import shape

import fieldcraft as fc
from fieldcraft.brain.settings import Settings, gather_settings
from fieldcraft.viewer.report.export import summary, to_geojson
from fieldcraft.viewer.report.findings import findings, headline
from fieldcraft.viewer.report.level_report import LevelReport
from fieldcraft.viewer.report.page import report_page

NAME = "</script><b>"
PICTURE = "() => (fieldcraft.view.draw(), fieldcraft.view.canvas.toDataURL())"


def halls(flag=(45, 10), scale=1, **more):
    """Three halls in a row with doors 3 m wide, and a sealed vault."""
    walls = [box(x, y, x + 1, y + 8.5) for x in (29.5, 59.5) for y in (0, 11.5)]
    floor, *walls = shapely.transform([box(0, 0, 90, 20) | box(40, 22, 50, 28), *walls], lambda xy: xy * scale)
    bases = {"red": (5 * scale, 10 * scale), "blue": (85 * scale, 10 * scale)}
    return fc.Level(floor, walls, bases=bases, flag=np.multiply(flag, scale), scale=scale, **more)


@pytest.fixture(scope="module")
def lopsided():
    return LevelReport(halls(flag=(15, 10), name=NAME), Settings(), "regular", 30)


def test_a_flag_by_one_base_favours_that_side_and_the_report_says_why(lopsided):
    assert headline(lopsided)[0] == "The level favours red"
    fairness = summary(lopsided)["fairness"]
    assert fairness["red"]["seconds_to_carry"] == pytest.approx(10 / 2.5)
    assert fairness["blue"]["seconds_to_carry"] == pytest.approx(70 / 2.5)
    assert (fairness["red"]["route_chokepoints"], fairness["blue"]["route_chokepoints"]) == (0, 2)
    assert fairness["red"]["ground_share"] == pytest.approx(0.5, abs=0.03)
    texts = [finding.text for finding in findings(lopsided)]
    assert "Red carries the flag home sooner: 4.0 s against 28.0 s." in texts
    assert "Bots cannot reach 60 m² of the floor. It is at (45.0, 25.0)." in texts


def test_a_symmetric_level_gives_neither_side_anything():
    report = LevelReport(fc.load_level("keep"), Settings(), "regular", 5)
    assert [measure.key for measure in report.balance.measures if measure.favours is not None] == []
    for wins, verdict in (((3, 2), "unclear"), ((205, 195), "fair"), ((170, 230), "blue"), ((0, 0), "unclear")):
        report.play.wins[:], report.play.matches = wins, 400
        assert report.verdict == verdict
    report.play.wins[:], report.play.matches = (81, 182), 263
    assert report.play.win_rate(0)[1:] == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe (1998), method 3


def test_the_batch_adds_up_to_the_matches_played_one_by_one():
    level, wins, falls, seconds = halls(), [0, 0], [], 0.0
    for seed in (7, 8, 9):
        match = fc.Match(level, seed=seed, team_size=3)
        seconds += 0.1 * match.alive.sum()
        while not match.done:
            match.step()
            seconds += 0.1 * match.alive.sum()
        falls += [(bot // 3, *match.positions[bot]) for bot in np.flatnonzero(~match.alive)]
        if match.result.winner:
            wins[match.result.winner == "blue"] += 1
    report = LevelReport(level, Settings(seed=7, team_size=3), "regular", 3)
    assert report.play.wins.tolist() == wins
    assert sorted(report.play.death_points) == sorted(falls)
    assert report.play.presence.sum() == pytest.approx(seconds)
    middle = next(k for k, room in enumerate(report.analysis.rooms) if room.shape.contains(shapely.Point(45, 10)))
    assert report.room_deaths[:, middle].sum() == pytest.approx(sum(30 < x < 60 for _, x, _ in falls), abs=2)


def test_the_export_is_in_the_levels_own_units():
    report = LevelReport(halls(scale=32), Settings(), "regular", 2)
    features = json.loads(json.dumps(to_geojson(report), allow_nan=False))["features"]

    def of(kind):
        return [(shape(f["geometry"]), f["properties"]) for f in features if f["properties"]["kind"] == kind]

    assert all(shape(feature["geometry"]).is_valid for feature in features)
    chokes = sorted((*line.centroid.coords[0], facts["width"]) for line, facts in of("chokepoint"))
    assert np.array(chokes) / 32 == pytest.approx(np.array([(30, 10, 3), (60, 10, 3)]), abs=0.5)
    assert [part.area / 32**2 for part, _ in of("unreachable")] == pytest.approx([60])
    assert sum(room.area for room, _ in of("room") + of("corridor")) == pytest.approx(report.level.area)
    assert sum(facts["red_deaths"] + facts["blue_deaths"] for _, facts in of("spot")) == len(of("death")) > 0
    assert max(line.length for line, _ in of("sight_line")) >= 85 * 32
    assert all(of(kind) for kind in ("medial_axis", "flag_route", "cover_spot", "ambush_spot"))


def test_every_layer_and_link_of_the_page_works(visit, lopsided, tmp_path):
    (tmp_path / "report.html").write_text(report_page(lopsided), encoding="utf-8")
    page = visit(tmp_path / "report.html")
    assert (page.inner_text("h1"), page.inner_text("#verdict")) == (NAME, "The level favours red")
    assert page.locator("#gallery canvas").count() == 6
    page.evaluate("fieldcraft.layers.set([])")
    pictures = [page.evaluate(PICTURE)]
    for layer in (
        "traffic",
        "territory",
        "cover",
        "exposure",
        "rooms",
        "axis",
        "chokes",
        "mesh",
        "sight",
        "spots",
        "routes",
        "unreachable",
    ):
        page.click(f"#layer-{layer}")
        pictures.append(page.evaluate(PICTURE))
        page.click(f"#layer-{layer}")
    assert len(set(pictures)) == len(pictures)
    page.click("#findings li:has-text('cannot reach')")
    assert page.evaluate("[[...fieldcraft.layers.on], fieldcraft.map.focus]") == [["unreachable"], [40, 0, 50, 6]]


def test_heat_lies_where_bots_fell(visit, tmp_path):
    report = LevelReport(halls(), Settings(mode="deathmatch", kill_limit=5), "regular", 2)
    (tmp_path / "report.html").write_text(report_page(report), encoding="utf-8")
    page = visit(tmp_path / "report.html", size=(360, 700))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    colours = """([layer, points]) => {
        const { view, layers, map } = fieldcraft;
        layers.set([layer]);
        view.draw();
        const pixels = points.map((point) => view.camera.toScreen(...map.place(point)));
        return pixels.map((pixel) => view.ctx.getImageData(...pixel, 1, 1).data.join());
    }"""
    points = [*(fall[1:] for fall in report.play.death_points), (45, 25)]
    plain = page.evaluate(colours, ["", points])
    for layer in ("deaths", "balance", "falls"):
        changed = np.array(page.evaluate(colours, [layer, points])) != plain
        assert changed[:-1].mean() > 0.5
        assert not changed[-1]


@pytest.mark.parametrize(
    ("level", "title"),
    [
        (halls(flag=(45, 25), name=NAME), "No match can be played here"),
        (fc.Level(box(0, 0, 20, 20)), "No matches were played"),
    ],
)
def test_a_report_without_matches_says_why(visit, tmp_path, level, title):
    report = LevelReport(level, Settings(), "regular", 3 if level.flag else 0)
    (tmp_path / "report.html").write_text(report_page(report), encoding="utf-8")
    page = visit(tmp_path / "report.html")
    assert page.inner_text("#verdict") == title
    assert (f"{NAME}: nobody can reach the flag" in page.inner_text("main")) == bool(level.flag)
    assert summary(report)["fairness"] is None


def test_a_report_says_which_markers_the_level_left_to_it():
    level = fc.Level(box(0, 0, 60, 20), bases={"red": (5, 10)})
    report = LevelReport(level, Settings(), "regular", 0)
    assert list(report.placed) == ["blue base", "flag"]
    assert "placed for it: blue base at" in findings(report)[0].text
    assert list(LevelReport(level, Settings(mode="deathmatch"), "regular", 0).placed) == ["blue base"]
    assert not LevelReport(fc.load_level("keep"), Settings(), "regular", 0).placed


def test_what_is_recommended_lies_on_ground_that_the_bases_reach(visit, tmp_path):
    """Beside the halls lies a larger maze that nobody can enter, with doors and longer lines of its own."""
    walls = [box(x, y, x + 1, y + 8.5) for x in (29.5, 59.5) for y in (0, 11.5)]
    maze = [box(x, y, x + 1, y + 17) for x in range(10, 200, 10) for y in (30, 50)]
    bases = {"red": (5, 10), "blue": (85, 10)}
    level = fc.Level(box(0, 0, 90, 20) | box(0, 30, 200, 67), walls + maze, bases=bases, flag=(45, 10))
    report = LevelReport(level, Settings(), "regular", 2)
    assert len(report.analysis.chokepoints) > 10
    assert report.analysis.best_spots("hiding", 3)[:, 1].max() > 30
    facts = summary(report)
    assert [choke["position"][1] for choke in facts["chokepoints"]] == pytest.approx([10, 10])
    assert all(points and max(y for _, y in points) < 20 for points in facts["best_spots"].values())
    assert max(y for line in facts["sight_lines"] for _, y in line["ends"]) <= 20.001

    (tmp_path / "report.html").write_text(report_page(report), encoding="utf-8")
    page = visit(tmp_path / "report.html")
    assert page.evaluate("[fieldcraft.map.data.best, fieldcraft.map.data.chokes.length]") == [facts["best_spots"], 8]
    assert page.locator("[data-layers='chokes,rooms']").count() == 2
    share, used, whole = re.search(
        r"only (\d+)% .* reach: ([\d,]+) of ([\d,]+) m²", page.inner_text("#findings")
    ).groups()
    assert 1500 < int(whole.replace(",", "")) < 1800
    assert int(share) == pytest.approx(100 * int(used) / int(whole.replace(",", "")), abs=0.6)
    page.press("#findings li:has-text('cannot reach')", "Space")
    assert page.evaluate("[...fieldcraft.layers.on]") == ["unreachable"]


def test_a_tiny_share_of_the_ground_is_not_rounded_to_nothing():
    level = fc.Level(box(0, 0, 200, 200), bases={"red": (5, 5), "blue": (15, 5)}, flag=(10, 5))
    texts = [
        finding.text for finding in findings(LevelReport(level, Settings(sight_range=10, team_size=1), "rookie", 1))
    ]
    assert any(text.startswith("Bots set foot on less than 1% of the ground") for text in texts)


def test_a_hill_whose_zones_lie_by_one_base_favours_that_side(visit, tmp_path):
    level, given = halls(zones=[(15, 10), (45, 10), (10, 5)]), {"mode": "hill", "combat": "tactical", "time_limit": 50}
    report = LevelReport(level, gather_settings(None, given), "regular", 20)
    held = np.zeros((20, 2, 2))
    for seed in range(20):
        match = fc.Match(level, seed=seed, **given)
        for zone, until in enumerate((300, 500)):
            while match.tick < until:
                match.step()
            held[seed, zone] = list(match.scores.values()) - held[seed].sum(axis=0)
    facts = summary(report)
    assert (facts["flag"], [zone["position"] for zone in facts["zones"]]) == (None, list(level.zones))
    for side, team in enumerate(("red", "blue")):
        by_zone = [zone[f"{team}_seconds_held"] for zone in facts["zones"]]
        assert by_zone == pytest.approx([*held[..., side].mean(axis=0), 0])
        assert facts["fairness"][team]["hill_seconds"] == pytest.approx(sum(by_zone))
    assert facts["zones"][0]["blue_seconds_to_reach"] == pytest.approx(70 / 5, abs=0.5)
    kinds = [feature["properties"]["kind"] for feature in to_geojson(report)["features"]]
    assert [kinds.count(kind) for kind in ("zone", "zone_route", "flag_route")] == [3, 6, 0]

    (tmp_path / "report.html").write_text(report_page(report), encoding="utf-8")
    page = visit(tmp_path / "report.html")
    for words in ("Red holds the hill for longer", "Red gets to the zones sooner", "ends before zone 3 goes live"):
        assert words in page.inner_text("#findings")
    assert "flag" not in page.inner_text("main")
    page.click(".zones tbody tr >> nth=1")
    assert page.evaluate("fieldcraft.map.focus") == [40, 13, 50, 23]


def test_a_zone_that_nobody_can_reach_is_named():
    report = LevelReport(halls(zones=[(15, 10), (45, 25)]), gather_settings(None, {"mode": "hill"}), "regular", 2)
    assert "zone 2" in report.unplayable
    assert "zone 2" in report_page(report)
