import dataclasses
import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageSequence
from shapely import box
from support.replays import SAMPLES, recorded

import fieldcraft as fc

SVG = "{http://www.w3.org/2000/svg}"


def frames_of(path):
    with Image.open(path) as gif:
        return [
            (np.asarray(frame.convert("RGB"), int), frame.info["duration"]) for frame in ImageSequence.Iterator(gif)
        ]


def test_an_animation_shows_each_team_where_it_is(tmp_path):
    level = fc.Level(box(0, 0, 100, 40), bases={"red": (10, 30), "blue": (90, 10)}, flag=(50, 20))
    replay = fc.Replay(recorded(level, team_size=1))
    replay.save_gif(tmp_path / "a.gif", width=424, start=20, end=40, speed=2)
    frames = frames_of(tmp_path / "a.gif")
    assert [duration for _, duration in frames] == [100] * 10 + [2000]
    for (pixels, _), tick in ((frames[0], 20), (frames[-1], 40)):
        assert pixels.shape[1] == 424
        for bot, colour in enumerate(((255, 122, 77), (85, 180, 255))):
            rows, columns = np.nonzero(np.abs(pixels[34:] - colour).max(axis=2) < 25)
            seen = (np.median(columns) - 12) / 4, 40 - (np.median(rows) - 12) / 4  # 4 pixels a metre, inside a margin
            assert seen == pytest.approx(replay.positions[tick, bot], abs=0.6)


def test_a_deathmatch_and_a_single_tick_can_be_animated(tmp_path):
    replay = fc.load_replay(SAMPLES / "version-1.replay")
    replay.save_gif(tmp_path / "a.gif", width=200, speed=50)
    assert len(frames_of(tmp_path / "a.gif")) > 3
    fc.Replay(fc.Match("random:1:indoor:40x40", record=True)).save(tmp_path / "b.GIF")
    assert len(frames_of(tmp_path / "b.GIF")) == 1
    for mistake in ({"width": 5}, {"speed": 0}, {"start": 9, "end": 8}, {"end": 10**6}):
        with pytest.raises(fc.FieldcraftError, match=list(mistake)[-1]):
            replay.save_gif(tmp_path / "c.gif", **mistake)


def count(thing, tag):
    return len(ElementTree.fromstring(thing._repr_svg_()).findall(SVG + tag))


def test_levels_and_routes_draw_themselves():
    level = fc.Level(box(0, 0, 9, 9), [box(3, 3, 6, 6)])
    nav = fc.Navigator(level)
    route = nav.path((1, 1), (8, 8))
    assert count(route, "path") == count(level, "path") + 1 > 2
    assert count(nav.paths([(1, 1), (1, 8)], (8, 8)), "path") == count(route, "path")
    assert "outside" in nav.path((4, 4), (8, 8))._repr_svg_()
    assert len(pickle.dumps(route)) < 600  # the level stays behind
    assert count(pickle.loads(pickle.dumps(route)), "path") == 1


def test_matches_and_results_draw_themselves():
    match = fc.Match(fc.Level(box(0, 0, 40, 20), name="<b>&"), team_size=2)
    assert count(match, "circle") >= 4
    result = match.run()
    assert f"{result.ticks / 10:.1f} s" in "".join(ElementTree.fromstring(result._repr_svg_()).itertext())
    assert count(result, "path") > 1
    copy = pickle.loads(pickle.dumps(result))
    assert copy == result
    assert vars(result) == dataclasses.asdict(result)
    assert count(copy, "text") == 1
