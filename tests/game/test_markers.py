"""Placing bases, spawns and the flag, and refusing ones that nobody can reach."""

import contextlib
import itertools
import math
import sqlite3
import subprocess
import sys

import numpy as np
import pytest
import shapely
from support.layouts import rubble

import fieldcraft as fc
from fieldcraft.game.setup import arena_cache, trials

HALL = shapely.box(0, 0, 80, 30)
# A yard, and a long passage with a bend where the teams would meet.
BENT = fc.Level(shapely.union_all([shapely.box(0, 0, 45, 40), shapely.box(45, 0, 47, 60), shapely.box(47, 56, 70, 60)]))


def red_share(level, matches=200):
    return np.mean([fc.Match(level, seed=seed).run().winner == "red" for seed in range(matches)])


def check_fair(match):
    nav, (red, blue) = fc.Navigator(match.level, 0.4 * match.level.scale), match.bases.values()
    apart = nav.path(red, blue, planner="shortest").length / match.level.scale
    assert apart <= 120
    assert nav.path(red, match.flag).cost == pytest.approx(nav.path(blue, match.flag).cost, rel=0.02)
    assert np.isfinite(nav.paths(match.positions, match.flag).lengths).all()
    assert shapely.minimum_clearance(shapely.MultiPoint(match.positions)) > 0.8 * match.level.scale
    return apart


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("size", [50, 400])
def test_markers_are_placed_fairly_and_far_apart(seed, size):
    assert check_fair(fc.Match(rubble(seed, size, terrain=seed % 2 == 1))) > min(size, 90)


@pytest.mark.parametrize("name", ["movingai/den312d.map", "movingai/brc202d.map", "mesh/scene_mp_2p_01.mesh"])
def test_public_maps_get_markers_that_favour_neither_side(data, name):
    level = fc.load_level(data / name)
    assert check_fair(fc.Match(level)) > 90
    assert 0.35 < red_share(level) < 0.65


def test_the_trials_even_out_a_level_on_which_equal_distances_do_not():
    apart = fc.Match(BENT, mode="deathmatch").bases  # placed by distance alone
    assert abs(red_share(fc.Level(BENT.walkable, bases=apart), 60) - 0.5) > 0.25
    assert 0.35 < red_share(BENT) < 0.65


def test_the_choice_is_the_same_in_another_process_and_from_the_cache(tmp_path, monkeypatch):
    def markers(**settings):
        arena_cache._arenas.clear()
        match = fc.Match(BENT, **settings)
        return match.bases, match.flag

    script = f"import fieldcraft as fc, shapely; m = fc.Match(fc.Level(shapely.from_wkt('{BENT.walkable}')))"
    script = f"from fieldcraft.game.setup import trials; trials.fetch = lambda path: None; {script}"
    said = subprocess.check_output([sys.executable, "-c", f"{script}; print((m.bases, m.flag))"], text=True)
    monkeypatch.setattr(trials, "cache_directory", lambda: tmp_path)
    first = markers(team_size=2, speed=3, sight="raster", seed=5)
    assert said.strip() == str(first)

    (kept,) = tmp_path.glob("markers/*")
    with monkeypatch.context() as patch:
        patch.delattr(trials, "_Race")
        assert markers() == first
    kept.write_bytes(kept.read_bytes()[:-3])
    assert markers() == first


CRAMPED = fc.Level([(0, 0), (5.9, 0), (5.7, 5.8), (0, 5.6)], [shapely.box(2.6, 2.6, 2.9, 2.9)])


@pytest.mark.parametrize(
    ("level", "reach"),
    [
        (CRAMPED, 1),
        (CRAMPED, 2),
        (fc.Level(shapely.box(0, 0, 6, 6)), 1),
        (fc.Level(HALL, bases={"red": (5, 15), "blue": (70, 15)}, flag=(5, 15)), 3),
        (fc.Level(HALL, spawns={"red": [(5, 5), (40, 15)], "blue": [(75, 25), (40, 16)]}), 1),
        (fc.Level(HALL, spawns={"red": [(5, 5)], "blue": [(5, 5)]}), 1),
    ],
)
def test_nobody_starts_within_reach_of_the_flag(level, reach):
    for seed in range(5):
        match = fc.Match(level, seed=seed, pickup_distance=reach)
        assert np.hypot(*(match.positions - match.flag).T).min() > reach


def test_a_level_with_no_room_out_of_reach_of_the_flag_says_so():
    with pytest.raises(fc.FieldcraftError, match=r"room for only 0 bots a side, out of reach of the flag \(9 m\)"):
        fc.Match(CRAMPED, pickup_distance=9)
    with pytest.raises(fc.FieldcraftError, match="no room for a flag out of reach of the spawns"):
        fc.Match(fc.Level(CRAMPED.walkable, spawns={"red": [(1, 1)], "blue": [(5, 5)]}), pickup_distance=9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("markers", [{}, {"flag": (10, 6)}, {"bases": {"red": (2, 2)}}])
@pytest.mark.parametrize("mode", ["ctf", "deathmatch"])
def test_a_scrap_of_the_mesh_that_no_way_leads_to_does_no_harm(mode, markers):
    free = np.ones((120, 200), bool)
    free[4, 134] = free[2, 143] = False
    match = fc.Match(fc.Level(fc.Level.from_grid(free, cell_size=0.1).walkable, **markers), mode=mode)
    assert math.dist(*match.bases.values()) > 10
    assert mode != "ctf" or check_fair(match)


@pytest.mark.parametrize(
    "markers",
    [
        {"flag": (30, 15)},
        {"bases": {"blue": (70, 10)}},
        {"bases": {"red": (20, 15)}, "flag": (40, 15)},
        {"bases": {"red": (5, 5), "blue": (70, 25)}},
        {"spawns": {"red": [(5, 5)], "blue": [(70, 25), (72, 25)]}},
    ],
)
def test_the_markers_that_a_level_has_are_kept(markers):
    match = fc.Match(fc.Level(HALL, [shapely.box(45, 8, 47, 22)], **markers))
    assert check_fair(match) > 35
    assert match.bases.items() >= markers.get("bases", {}).items()
    assert match.flag == markers.get("flag", match.flag)
    for spawn in itertools.chain(*markers.get("spawns", {}).values()):
        assert list(spawn) in match.positions.tolist()


def test_markers_go_in_the_largest_connected_part():
    match = fc.Match(fc.Level(HALL, [shapely.box(30, 0, 31, 30)]))
    assert min(match.positions[:, 0].min(), match.flag[0]) > 31


def test_a_corridor_one_bot_wide_still_has_room_for_the_teams():
    check_fair(fc.Match(fc.Level(shapely.box(0, 0, 60, 1))))


def test_the_levels_scale_applies():
    assert check_fair(fc.Match(fc.Level(shapely.box(0, 0, 6400, 960), scale=32))) > 90


BASES = {"red": (5, 15), "blue": (20, 15)}


@pytest.mark.parametrize(
    ("walls", "message"),
    [
        ([shapely.box(55, 10, 65, 20)], r"nobody can reach the flag at \(60, 15\): it is not on the floor.*nearest"),
        ([shapely.box(40, 0, 41, 30)], r"nobody can reach the flag.*joins it to red's base at \(5, 15\)"),
        ([shapely.box(40, 0, 41, 14.7), shapely.box(40, 15.3, 41, 30)], "wide enough for a bot of radius 0.4 m"),
    ],
)
def test_a_flag_that_nobody_can_reach_is_refused(walls, message):
    with pytest.raises(fc.FieldcraftError, match=message):
        fc.Match(fc.Level(HALL, walls, bases=BASES, flag=(60, 15)))


def test_a_flag_against_a_wall_can_be_taken():
    match = fc.Match(fc.Level(HALL, bases=BASES, flag=(60, 0)), "rookie", "rookie", team_size=1)
    match.drive(0)
    assert match.run().reason in ("capture", "elimination")
    assert match.carrier == 1


@pytest.mark.parametrize(("side", "message"), [(0.5, "no room anywhere.*scale"), (2.0, "room for only")])
def test_a_level_that_is_too_small_says_so(side, message):
    with pytest.raises(fc.FieldcraftError, match=message):
        fc.Match(fc.Level(shapely.box(0, 0, side, side)))


def doorway(walls, **markers):
    wall = [shapely.box(19, 4, 21, 11), shapely.box(19, 13, 21, 20)]
    return fc.Level(shapely.box(0, 0, 40, 24), [*wall, *(shapely.box(x, y, x + 3, y + 3) for x, y in walls)], **markers)


@pytest.mark.parametrize("markers", [{}, {"flag": (20, 12)}, {"bases": {"blue": (36, 7)}}])
@pytest.mark.parametrize(
    ("walls", "image"),
    [([(8, 6), (29, 15)], lambda x, y: (40 - x, 24 - y)), ([(8, 6), (29, 6)], lambda x, y: (40 - x, y))],
    ids=["half turn", "mirror"],
)
def test_placed_markers_follow_a_levels_symmetry(walls, image, markers):
    match = fc.Match(doorway(walls, **markers))
    red, blue = match.bases.values()
    assert blue == pytest.approx(image(*red))
    assert match.flag == pytest.approx(image(*match.flag))
    assert math.dist(red, blue) > 25
    assert blue == markers.get("bases", {}).get("blue", blue)


def test_uneven_terrain_breaks_the_symmetry():
    level = doorway([(8, 6), (29, 15)], terrain=[(shapely.box(0, 0, 15, 24), 3.0)])
    match, nav = fc.Match(level), fc.Navigator(level, 0.4)
    to_red, to_blue = (nav.path(base, match.flag).cost for base in match.bases.values())
    assert to_red == pytest.approx(to_blue, rel=0.03)


def test_a_rematch_says_that_an_older_version_may_have_placed_other_markers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fc.Level(HALL).save("hall.geojson")

    def command(*arguments):
        return subprocess.check_output([sys.executable, "-m", "fieldcraft", *arguments], text=True)

    command("tournament", "regular", "rookie", "--level", "hall.geojson", "--seeds", "1", "--workers", "1", "--json")
    with contextlib.closing(sqlite3.connect("tournament.db")) as sql, sql:
        sql.execute("UPDATE setups SET engine = '0.1-older'")
        sql.execute("UPDATE matches SET hash = '0'")
        (match,) = sql.execute("SELECT id FROM matches").fetchone()
    said = command("rematch", "tournament.db", match, "--replay", "again.replay")
    assert "Fieldcraft 0.1-older played" in said
    assert "may have put them elsewhere" in said
