"""Replays and reports of levels with storeys, links or low walls."""

import functools
import io
import json

import numpy as np
import pytest
import shapely
from PIL import Image
from support.replays import recorded
from support.scenes import bridge_geometry, y_up

import fieldcraft as fc
from fieldcraft.navmesh.bvh_rays import clear_shares
from fieldcraft.viewer.cutaway import bands_of, level_slices

TOP_AT = "([x, y]) => { const { ground } = fieldcraft.view; return ground.storeys.topAt(...ground.place(x, y)); }"
CONE = """([x, y, z]) => {
  const { ground } = fieldcraft.view;
  return ground.storeys.walls.viewCone(...ground.place(x, y), z, 30).map((point) => ground.unplace(...point));
}"""


@functools.cache
def fight():
    return recorded("foundry", "commando", "soldier", mode="hill", combat="tactical", time_limit=90)


@pytest.fixture(scope="module")
def page_file(tmp_path_factory):
    fc.Replay(fight()).save(path := tmp_path_factory.mktemp("pages") / "foundry.html")
    return path


def bridge_with_y_up():
    bases = {"red": y_up((3, 3, 0)), "blue": y_up((27, 17, 0))}
    return fc.load_scene(y_up(bridge_geometry()), height=1.8, climb=0.4, bases=bases, flag=y_up((15, 10, 3)))


def test_the_bands_cover_the_ground_and_tell_walls_from_parapets_and_ledges():
    scene = fight().level
    bands = bands_of(scene)
    assert sum(band.shape.area for band in bands) == pytest.approx(scene.area)

    def rim_near(x, y):
        rims = bands[-1].rims.items()
        return [name for name, lines in rims if shapely.dwithin(lines, shapely.Point(x, y), 0.3).any()]

    assert bands[-1].z == pytest.approx(4, abs=0.05)
    assert [rim_near(*point) for point in [(40, 48), (38.4, 14), (34.5, 24)]] == [["walls"], ["low"], ["ledges"]]


def test_a_storey_can_be_picked_or_follows_the_selected_bot(page_file, visit):
    frames = fc.Replay(fight())._recording.frames
    tick, bot = np.argwhere((frames["z"] > 3.9) & (frames["health"] > 0))[-1]
    page = visit(page_file, f"#tick={tick}&bot={bot}")
    assert page.evaluate("fieldcraft.view.ground.storeys.shown") == 1
    assert "storey 1, 4.0 m" in page.inner_text("#inspector")
    assert page.evaluate(TOP_AT, [40, 24]) == pytest.approx(4, abs=0.1)
    page.keyboard.press("Home")
    assert page.evaluate(TOP_AT, [40, 24]) == pytest.approx(0, abs=0.1)

    page = visit(page_file, f"#tick={tick}&storey=0&layers=cones,threat,links,crouch,high_ground,mesh,axis,chokes")
    assert page.evaluate(f"fieldcraft.scene.bots[{bot}].depth") == {"rise": 1, "hidden": True}
    page.click("#storey-all")
    assert page.evaluate(TOP_AT, [40, 24]) == pytest.approx(4, abs=0.1)


def test_the_side_view_puts_a_bot_on_the_upper_storey_higher(page_file, visit):
    frames = fc.Replay(fight())._recording.frames
    tick = np.argwhere((frames["z"][:, :5] > 3.9) & (frames["health"][:, :5] > 0))[-1, 0]

    def top_of_red(tick):
        shot = visit(page_file, f"#tick={tick}&layers=side").locator("#map canvas").screenshot()
        corner = np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"))[:75, :290]
        return np.flatnonzero((corner == (255, 122, 77)).all(axis=2).any(axis=1))[0]

    assert top_of_red(0) - top_of_red(tick) > 30


def test_a_view_cone_ends_where_the_geometry_stops_a_level_ray(page_file, visit):
    page = visit(page_file, "#tick=0")
    for eye in [(40, 24, 1.6), (40, 24, 5.6), (40, 14, 4.85), (12, 30, 1.6)]:
        rays = np.pad(np.array(page.evaluate(CONE, eye)) - eye[:2], ((0, 0), (0, 1)))
        lengths, eyes = np.linalg.norm(rays, axis=1), np.tile(np.array(eye, float), (len(rays), 1))
        true = 30 * clear_shares(fight().level._bvh, eyes, eyes + 30 * rays / lengths[:, None])
        assert (np.abs(lengths - true) < 0.3).mean() > 0.93


@pytest.mark.parametrize("is_open", [True, False])
def test_a_shut_door_stops_view_cones_on_its_own_storey(is_open):
    gate = fc.Door("gate", [(15, 8, 3), (15, 12, 3)], is_open)
    first, step, slices = level_slices(fc.load_scene(bridge_geometry(), up="z", height=1.8, doors=[gate]), 0.02)
    ray = shapely.LineString([(13, 10), (17, 10)])
    stopped = [shapely.MultiLineString(slices[round((z - first) / step)].tolist()).intersects(ray) for z in (1.6, 4.6)]
    assert stopped == [False, not is_open]


def test_a_flat_level_shows_its_links_and_low_walls(tmp_path, visit):
    level = fc.Level(
        shapely.box(0, 0, 40, 16),
        [shapely.box(19, 0, 21, 16)],
        low_walls=[shapely.box(8, 4, 9, 12)],
        links=[fc.Link((17, 8), (23, 8), 1.0, two_way=True, kind="teleporter")],
        bases={"red": (3, 8), "blue": (37, 8)},
        flag=(30, 8),
    )
    replay = fc.Replay(recorded(level, mode="deathmatch", time_limit=20, team_size=2))
    replay.save(tmp_path / "flat.html")
    tick, bot = np.argwhere(replay._recording.frames["crossing"] >= 0)[0]
    page = visit(tmp_path / "flat.html", f"#tick={tick}&bot={bot}")
    assert "on a teleporter" in page.inner_text("#inspector")
    assert page.evaluate("fieldcraft.view.ground.describe(8.5, 8)") == "low wall, 1.1 m"
    assert page.is_visible("#layer-links")
    assert page.is_visible("#layer-crouch")
    assert not page.is_visible(".storeys")


def test_an_animation_shows_the_upper_storey_lighter(tmp_path):
    fc.Replay(fight()).save_gif(tmp_path / "fight.gif", width=320, end=3)
    image = np.asarray(Image.open(tmp_path / "fight.gif").convert("L"))
    row = round(0.7 * len(image))
    assert image[row, 160] > image[row, 145] + 40  # the bridge, and the floor beside it


def test_the_report_on_a_scene_keeps_its_frame_and_shows_each_storey(tmp_path, command, visit):
    bridge_with_y_up().save(file := tmp_path / "bridge.scene")
    page_path, exported = tmp_path / "report.html", tmp_path / "report.geojson"
    options = "--matches", 4, "--set", "time_limit=30", "--report", page_path, "--geojson", exported
    found = command("analyze", file, *options)
    assert found["flag"] == pytest.approx([15, 3, -10])
    assert found["fairness"]["red"]["seconds_to_flag"] == pytest.approx(
        found["fairness"]["blue"]["seconds_to_flag"], rel=0.1
    )
    assert found["best_spots"]["high_ground"][0][1] > 2
    features = json.loads(exported.read_text(encoding="utf-8"))["features"]
    route = next(one["geometry"]["coordinates"] for one in features if one["properties"]["kind"] == "flag_route")
    assert route[-1] == pytest.approx([15, 10, 3], abs=0.05)

    page = visit(page_path)
    page.click("#storey-0")
    assert page.evaluate(TOP_AT, [15, 10]) == pytest.approx(0, abs=0.1)
    page.evaluate("fieldcraft.layers.set(fieldcraft.layers.all.map(({ id }) => id)); fieldcraft.view.draw()")
    page.click("#storey-1")
    assert page.evaluate(TOP_AT, [15, 10]) == pytest.approx(3, abs=0.1)
