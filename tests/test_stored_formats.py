"""There is a sample of every version of every stored format, written by the code of its time, and it still opens.

The samples of replays, of the database and of a scene are read by the tests of those parts.
"""

import json
import re
from pathlib import Path

import pytest
from support.manual import text_of

import fieldcraft as fc
from fieldcraft.brain import settings
from fieldcraft.brain.rule_files import inheritance
from fieldcraft.cli.main import app
from fieldcraft.lab.tournament import database
from fieldcraft.lab.tuning import search
from fieldcraft.levels import geojson_writer
from fieldcraft.levels.formats import dia
from fieldcraft.replay import file as replay
from fieldcraft.scenes import archive
from fieldcraft.viewer.report import export

TESTS = Path(__file__).parent
SAMPLES = TESTS / "samples"
FORMATS = {  # by their names in the manual: the samples, and the latest version
    "Analysis as GeoJSON": ("samples/analysis-{}.geojson", export.VERSION),
    "Level as Dia": ("samples/dia-{}.dia", int(dia.VERSIONS[-1])),
    "Level as GeoJSON": ("levels/samples/version-{}.geojson", geojson_writer.VERSIONS[-1]),
    "Progress of tuning": ("samples/tuning-{}.json", search.FORMAT_VERSION),
    "Replay": ("replay/samples/version-{}.replay", replay.VERSION),
    "Rule file": ("samples/team-{}.toml", inheritance.FORMAT_VERSION),
    "Scene": ("samples/scene-{}.scene", archive.VERSION),
    "Settings": ("samples/settings-{}.toml", settings.FORMAT_VERSION),
    "Tournament database": ("lab/tournament/version-{}.db", database.SCHEMA_VERSION),
}
FIRST_LEVEL = TESTS / "levels/samples/version-1.geojson"


def test_every_version_has_a_sample():
    names = [name.format(version) for name, latest in FORMATS.values() for version in range(1, latest + 1)]
    assert [name for name in names if not (TESTS / name).exists()] == []


def test_the_manual_gives_the_latest_version_of_each():
    listed = re.findall(r"^\| \[(.+?)\]\S+ \| (\d+) \|", text_of("docs/reference/files.md"), re.MULTILINE)
    assert dict(listed) == {name: str(latest) for name, (_, latest) in FORMATS.items()}


@pytest.mark.parametrize("path", [FIRST_LEVEL, SAMPLES / "dia-1.dia"], ids=["geojson", "dia"])
def test_a_level_of_version_1_opens_whole(path):
    level = fc.load_level(path)
    assert (level.area, level.flag) == (24 * 12 - 20 - 4, (14, 5))
    assert (level.bases["blue"], list(level.spawns["red"]), list(level.items)) == (
        (22, 2),
        [(2, 4)],
        [("health", (16, 10))],
    )
    assert [(door.name, door.shape.area) for door in level.doors] == [("gate", 4)]
    assert [(shape.area, cost) for shape, cost in level.terrain] == [(12, 3)]


def test_a_dia_level_of_version_2_keeps_its_links_and_low_walls():
    level, original = fc.load_level(SAMPLES / "dia-2.dia"), fc.load_level(TESTS / "levels/samples/version-2.geojson")
    assert level.links == original.links != ()
    assert {height: shape.area for shape, height in level.low_walls} == {1.1: 6, 0.75: 4}


def test_a_team_and_settings_of_version_1_play():
    match = fc.Match("keep", SAMPLES / "team-1.toml", settings=SAMPLES / "settings-1.toml")
    assert (match.run().ticks, match.phase, match.flag, len(match.positions)) == (50, "over", None, 4)
    assert all(match.rules[:2])


def test_the_progress_of_a_search_of_version_1_is_read():
    stored = json.loads((SAMPLES / "tuning-1.json").read_text())
    assert search._read_history(SAMPLES / "tuning-1.json", stored["search"], (4, 2)) == stored["generations"] != []


def test_the_exported_analysis_still_has_all_that_version_1_had(tmp_path):
    def fields(path):
        features = json.loads(path.read_text(encoding="utf-8"))["features"]
        return {
            (each["properties"]["kind"], each["geometry"]["type"], key)
            for each in features
            for key in each["properties"]
        }

    app(
        ["analyze", str(FIRST_LEVEL), "--matches", "0", "--geojson", str(tmp_path / "now.geojson")],
        standalone_mode=False,
    )
    assert fields(SAMPLES / "analysis-1.geojson") <= fields(tmp_path / "now.geojson")
