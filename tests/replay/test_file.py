import io
import json
import re
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from support.replays import PICKER, SAMPLES, deathmatch, recorded

import fieldcraft as fc
from fieldcraft.core.errors import ReplayError
from fieldcraft.replay.file import VERSION
from fieldcraft.replay.recording import TABLES

SAMPLE = SAMPLES / "version-1.replay"


@pytest.mark.parametrize("settings", [{}, {"mode": "deathmatch", "time_limit": 40}], ids=["ctf", "deathmatch"])
def test_a_saved_replay_holds_what_the_live_match_showed(tmp_path, settings):
    live = fc.Match("quarry", "streetsmart", "regular", seed=4, **settings)
    states, events = [(live.positions, live.facings, live.health)], []
    while not live.done:
        live.step()
        states.append((live.positions, live.facings, live.health))
        events += live.events
    match = recorded("quarry", "streetsmart", "regular", seed=4, **settings)
    fc.Replay(match).save(tmp_path / "match.replay")
    replay = fc.load_replay(tmp_path / "match.replay")

    positions, facings, health = map(np.array, zip(*states, strict=True))
    recording = replay._recording
    assert replay.result == match.result == live.result  # so recording leaves the hash alone
    assert replay.level._digest == live.level._digest
    assert np.array_equal(replay.positions, positions)
    heading = recording.frames["heading"]
    assert np.allclose(np.stack([np.cos(heading), np.sin(heading)], axis=-1), facings, atol=1e-6)
    assert np.allclose(recording.frames["health"], health)
    kept, words = recording.tables["events"], recording.header["words"]["events"]
    told = [(tick, words[kind], bot) for tick, kind, bot in zip(kept["tick"], kept["kind"], kept["bot"], strict=True)]
    assert told == [(event.tick, event.kind, event.bot) for event in events]


def test_routes_start_where_their_bots_stood_and_picks_carry_their_weights():
    replay = fc.Replay(deathmatch())
    tables, words = replay._recording.tables, replay._recording.header["words"]
    routes, picks, scores = tables["routes"], tables["picks"], tables["scores"]
    firsts = routes["count"].cumsum() - routes["count"]
    starts = np.column_stack([tables["waypoints"][axis][firsts] for axis in "xy"])
    assert len(starts) > 20
    assert np.allclose(starts, replay.positions[routes["tick"] - 1, routes["bot"]], atol=1e-3)
    assert set(picks["count"]) == {3}
    weights = {(words["terms"][term], weight) for term, weight in zip(scores["term"], scores["weight"], strict=True)}
    assert weights == {("line_of_fire", 2), ("cover", 1), ("near", 0.5)}


def test_items_are_away_when_the_live_match_says_so():
    recording = fc.Replay(deathmatch())._recording
    taken, live = recording.events("item"), fc.Match("quarry", PICKER, "streetsmart", **deathmatch().settings)
    assert (taken["tick"] + taken["amount"] < recording.ticks).any()
    while not live.done:
        live.step()
        away = taken["other"][(taken["tick"] <= live.tick) & (live.tick < taken["tick"] + taken["amount"])]
        assert set(away) == {k for k, item in enumerate(live.items) if not item.present}


def test_a_match_can_be_saved_midway_and_always_to_the_same_bytes(tmp_path):
    match = fc.Match("keep", record=True)
    for name in ("a", "b"):
        fc.Replay(match).save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    replay = fc.load_replay(tmp_path / "a")
    assert replay.result is None
    assert np.array_equal(replay.positions, [match.positions])


def test_only_a_recorded_match_has_a_replay():
    with pytest.raises(ReplayError, match="record=True"):
        fc.Replay(fc.Match("keep"))
    with pytest.raises(fc.FieldcraftError, match="load_replay"):
        fc.Replay("match.replay")


def test_there_is_a_sample_of_every_version():
    assert {path.name for path in SAMPLES.glob("*.replay")} == {f"version-{k + 1}.replay" for k in range(VERSION)}


def test_the_sample_of_version_1_reads_as_it_was_written():
    replay = fc.load_replay(SAMPLE)
    assert replay.result == fc.Result("blue", "kill_limit", 121, "2a954ea333b1f983")
    assert replay.positions.shape == (122, 4, 2)
    assert replay.positions[100, 1].tolist() == [20.31576281410067, 24.195580039330782]
    assert np.array_equal(np.load(SAMPLE)["frames/x"], replay.positions[..., 0])


def test_the_sample_of_version_2_reads_as_it_was_written():
    recording = fc.load_replay(SAMPLES / "version-2.replay")._recording
    assert recording.header["teams"][0]["plans"] == ["wait", "go"]
    assert len(recording.header["zones"]) == 5
    for table in ("hill", "plans", "belief", "noises"):
        stored = np.load(SAMPLES / "version-2.replay")[f"{table}/tick"]
        assert len(stored) > 0
        assert np.array_equal(recording.tables[table]["tick"], stored)


def test_older_versions_read_as_level_and_on_foot():
    frames = fc.load_replay(SAMPLES / "version-2.replay")._recording.frames
    assert [set(frames[name].ravel()) for name in ("z", "crouching", "crossing")] == [{0}, {0}, {-1}]


def test_the_sample_of_version_3_reads_as_it_was_written():
    replay, stored = fc.load_replay(SAMPLES / "version-3.replay"), np.load(SAMPLES / "version-3.replay")
    assert (replay.level.up, len(replay.level.storeys), replay.level.flag) == ("y", 2, (15, 3, -10))
    assert np.array_equal(replay.positions[..., 1], stored["frames/z"])
    assert np.array_equal(replay.positions[..., 2], -stored["frames/y"])
    assert replay.positions[..., 1].max() == pytest.approx(3, abs=0.05)
    words = replay._recording.header["words"]["crossings"]
    assert {words[code] for code in stored["frames/crossing"].ravel() if code >= 0} == {"drop"}


def test_a_replay_of_a_scene_holds_heights_crouching_and_crossings(tmp_path):
    match = fc.Match("foundry", "commando", "soldier", mode="hill", combat="tactical", time_limit=90, record=True)
    match.drive(0, crouch=True)
    states = [(match.positions, match.crouching)]
    while not match.done:
        match.step()
        states.append((match.positions, match.crouching))
    fc.Replay(match).save(tmp_path / "match.replay")
    replay, (positions, crouching) = fc.load_replay(tmp_path / "match.replay"), map(np.array, zip(*states, strict=True))
    frames, words = replay._recording.frames, replay._recording.header["words"]["crossings"]
    assert replay.level._digest == match.level._digest
    assert np.allclose(replay.positions, positions, atol=1e-5)
    assert np.array_equal(frames["crouching"], crouching)
    assert crouching.any()
    leaps = (np.linalg.norm(np.diff(positions, axis=0), axis=2) > 10) & (frames["health"][:-1] > 0)
    assert {words[code] for code in frames["crossing"][:-1][leaps]} == {"teleporter"}


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("frames/z.npy", None, "frames/z.npy"),
        ("frames/crossing.npy", lambda codes: codes + 9, "frames/crossing is out of range"),
        ("replay.json", lambda header: header | {"flag": [1, 2]}, "'flag'"),
        ("level.scene", lambda data: data[:-99], "the saved scene is damaged"),
    ],
)
def test_damage_to_the_replay_of_a_scene_is_named(tmp_path, name, change, cause):
    with pytest.raises(ReplayError, match=rf"the replay is damaged: .*{re.escape(cause)}"):
        fc.load_replay(altered(tmp_path, name, change, SAMPLES / "version-3.replay"))


def test_a_replay_of_the_hill_holds_the_score_and_the_misses():
    match = recorded("keep", "brawler", "regular", mode="hill", combat="tactical", time_limit=70)
    recording = fc.Replay(match)._recording
    hill, shots = recording.tables["hill"], recording.events("shot")
    spans = np.diff(hill["tick"], append=match.tick + 1)
    moved = np.diff(hill["zone"], prepend=0) != 0  # the tick on which a zone moves is scored in the old one
    for side, score in enumerate(match.scores.values()):
        last_ticks = (hill["holder"][:-1][moved[1:]] == side).sum()
        assert spans[hill["holder"] == side].sum() + last_ticks == round(10 * score)
    assert set(hill["zone"]) == {0, 1, 2}
    assert set(shots["amount"]) == {0, 25}


@pytest.mark.parametrize("ticks", [0, 5, 50])
def test_a_replay_saved_straight_after_an_order_loads(tmp_path, ticks):
    match = fc.Match("keep", record=True, time_limit=2)
    for _ in range(ticks):
        match.step()
    match.order(0, "camp", "base")
    fc.Replay(match).save(tmp_path / "a.replay")
    assert len(fc.load_replay(tmp_path / "a.replay").positions) == match.tick + 1


def test_showing_a_replay_plays_nothing_again(tmp_path):
    script = (
        "import sys, fieldcraft as fc; from fieldcraft.game import engine; del engine.Engine.__init__;"
        "fc.load_replay(sys.argv[1]).save(sys.argv[2])"
    )
    subprocess.run([sys.executable, "-c", script, SAMPLE, tmp_path / "page.html"], check=True)
    assert "picker v regular" in (tmp_path / "page.html").read_text(encoding="utf-8")


def altered(tmp_path, name, change, path=SAMPLE):
    """The sample with one member changed in place by `change`, or replaced by what that returns."""
    with zipfile.ZipFile(path) as sample, zipfile.ZipFile(tmp_path / "altered.replay", "w") as copy:
        for member in sample.namelist():
            data = sample.read(member)
            if member == name and change is None:
                continue
            if member == name and name.endswith(".npy"):
                np.save(file := io.BytesIO(), change(np.load(io.BytesIO(data))))
                data = file.getvalue()
            elif member == name:
                data = change(data) if name.endswith(".scene") else json.dumps(change(json.loads(data)))
            copy.writestr(member, data)
    return tmp_path / "altered.replay"


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(ReplayError, match=r"altered\.replay: .*version 99.*Upgrade"):
        fc.load_replay(altered(tmp_path, "replay.json", lambda header: header | {"version": 99}))


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("frames/x.npy", None, "frames/x.npy"),
        ("frames/x.npy", lambda x: x[:-1], "columns of its frames"),
        ("frames/x.npy", lambda x: x * np.nan, "impossible numbers"),
        ("frames/x.npy", lambda x: x.astype(str), "frames/x holds"),
        ("frames/x.npy", lambda x: x.astype(object), "pickle"),
        ("events/bot.npy", lambda bots: bots + 99, "events/bot is out of range"),
        ("events/other.npy", lambda others: others * 0 - 1, "events/other is out of range"),
        ("events/tick.npy", lambda ticks: ticks[::-1], "out of order"),
        ("routes/count.npy", lambda counts: counts + 1, "routes and waypoints"),
        ("replay.json", lambda header: header | {"version": "1"}, "version"),
        ("replay.json", lambda header: header | {"teams": header["teams"][:1]}, "'teams'"),
        ("replay.json", lambda header: header | {"result": {"winner": "green"}}, "'result'"),
        ("replay.json", lambda header: header | {"tick_seconds": 0}, "'tick_seconds'"),
        ("replay.json", lambda header: header | {"settings": header["settings"] | {"speed": np.nan}}, "NaN"),
        ("level.geojson", lambda level: level | {"features": []}, "floor"),
    ],
)
def test_each_kind_of_damage_is_named(tmp_path, name, change, cause):
    with pytest.raises(ReplayError, match=rf"altered\.replay: the replay is damaged: .*{re.escape(cause)}"):
        fc.load_replay(altered(tmp_path, name, change))


def test_a_file_that_is_cut_short_or_garbled_is_refused_or_reads_the_same(tmp_path):
    data, rng, sound = SAMPLE.read_bytes(), np.random.default_rng(0), fc.load_replay(SAMPLE)._recording
    copies = [data[:end] for end in rng.integers(len(data), size=20)]
    copies += [
        data[:k] + bytes([data[k] ^ rng.integers(1, 256)]) + data[k + 1 :] for k in rng.integers(len(data), size=100)
    ]
    refused = 0
    for copy in copies:
        (tmp_path / "copy").write_bytes(copy)
        try:
            read = fc.load_replay(tmp_path / "copy")._recording
        except ReplayError:
            refused += 1
        else:  # the byte was one that the archive does not need
            assert read.header == sound.header
            assert all(
                np.array_equal(read.tables[t][name], sound.tables[t][name]) for t in TABLES for name in TABLES[t]
            )
    assert refused > 90


@pytest.mark.parametrize(("content", "cause"), [("", "empty"), ("<!DOCTYPE html>", "browser"), ("{}", "no replay")])
def test_other_files_are_told_apart(tmp_path, content, cause):
    (tmp_path / "file").write_text(content)
    with pytest.raises(ReplayError, match=cause):
        fc.load_replay(tmp_path / "file")
