"""What is public can never be taken back, so surface.txt pins it. To change it on purpose, pass --update-surface."""

import csv
import importlib
import importlib.util
import inspect
import json
import re
from pathlib import Path

import pytest
from support import pins, surface

import fieldcraft as fc
from fieldcraft.cli.main import app

PINNED = Path(__file__).with_name("surface.txt")
PACKAGES = ["fieldcraft", *["fieldcraft.env"] * bool(importlib.util.find_spec("fieldcraft.env"))]
SMALL = "--level quarry --seeds 1 --workers 1"


@pytest.fixture
def pin(request):
    return lambda title, lines: pins.compare(PINNED, title, lines, request.config.getoption("--update-surface"))


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line):
        app([*line.split(), "--json"], standalone_mode=False)
        return json.loads(capsys.readouterr().out)

    return run


def samples():
    nav, match = fc.Navigator(fc.load_level("keep")), fc.Match("keep", record=True)
    a, b = nav.level.bases.values()
    made = nav.plan(b), nav.paths([a], [b]), fc.Crowd(nav), fc.Analysis(nav), fc.Tactics(), fc.Replay(match)
    return [nav, nav.level, fc.load_scene("foundry"), match, *made]


@pytest.mark.parametrize("package", PACKAGES)
def test_the_python_names(package, pin):
    pin(package, surface.python_lines(importlib.import_module(package), samples()))


@pytest.mark.parametrize("package", PACKAGES)
def test_every_name_has_a_docstring(package):
    bare = []
    for name, value in surface.public_objects(importlib.import_module(package)).items():
        if not value.__doc__ or value.__doc__.startswith(f"{getattr(value, '__name__', '')}("):  # a dataclass's own
            bare.append(name)
        if inspect.isclass(value):
            members = surface.members(value).items()
            bare += [f"{name}.{key}" for key, (function, _) in members if not inspect.getdoc(function)]
    assert bare == []


def test_type_checkers_see_the_same_exports():
    source = Path(fc.__file__).read_text(encoding="utf-8")
    assert sorted(re.findall(r"import (\w+) as \1\b", source)) == sorted(fc.__all__)


def test_the_commands_and_flags(pin):
    pin("commands", surface.command_lines())


def test_the_words_of_settings_and_rule_files(command, pin):
    pin("words", [f"{topic}: {word}" for topic, words in command("list").items() for word in sorted(words)])


def test_the_keys_of_json_and_csv(command, pin):
    Path("one.scen").write_text("version 1\n0\tkeep\t1\t1\t5\t20\t6\t20\t1\n")
    Path("broken.py").write_text("import fieldcraft as fc\nclass T(fc.Team):\n    def on_tick(self, view): 1 / 0")
    lines = []

    def note(title, facts, *named):
        lines.extend([title, *(f"    {key}" for key in sorted(surface.json_keys(facts, named)))])

    def header(file):
        with Path(file).open(encoding="utf-8-sig", newline="") as text:
            return dict.fromkeys(next(csv.reader(text)))

    note("play", command("play --red broken.py --replay a.replay"))
    note("view", command("view a.replay"))
    note("path --from --to", command("path keep --from 5,20 --to 6,20"))
    note("path --scen", command("path keep --scen one.scen"))
    note("path on a scene", command("path foundry --from 40,24,4 --to 40,24,0 --radius 0.4"))
    note("convert", command("convert keep keep.geojson"))
    note("convert a scene", command("convert foundry foundry.scene"))
    note("analyze", command("analyze keep --matches 2 --set items=true --geojson a.geojson"))
    export = json.loads(Path("a.geojson").read_text(encoding="utf-8"))
    kinds = {feature["properties"].pop("kind"): feature["properties"] or None for feature in export["features"]}
    note("analyze --geojson", kinds)
    note("team new", command("team new mine.toml"))
    note("team check", command("team check mine.toml"), "parameters")
    note("list settings", command("list settings"), "settings")
    note("warm-up", command("warm-up crowds"))
    played = command(f"tournament mine.toml rookie {SMALL} --csv standings.csv --matches-csv matches.csv")
    note("tournament", played, "teams", "against")
    note("tournament --csv", header("standings.csv"))
    note("tournament --matches-csv", header("matches.csv"))
    match = re.findall(r'"(m[0-9a-f]+)"', Path("matches.csv").read_text(encoding="utf-8"))[0]
    note("rematch", command(f"rematch tournament.db {match}"))
    tuning = f"tune mine.toml {SMALL} --generations 1 --population 4 --test-level keep --test-seeds 2"
    note("tune", command(tuning), "parameters", "parts")
    for name, setting in (("pathing", ""), ("flocking", ""), ("street-smarts", "--set time_limit=20")):
        note(f"experiment {name}", command(f"experiment {name} {SMALL} {setting}"))
    pin("keys", lines)
