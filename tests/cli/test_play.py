import functools
import json
import subprocess
import sys
import time
import types
from pathlib import Path

import pytest
from support import replays

import fieldcraft as fc
from fieldcraft.game.engine import Engine
from fieldcraft.viewer import browser


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Commands run in an empty folder, with a folder for pages and no browser."""
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("FIELDCRAFT_PAGES", str(tmp_path))
    monkeypatch.setenv("SSH_CONNECTION", "remote")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"):
        monkeypatch.delenv(name, raising=False)
    return functools.partial(replays.command, monkeypatch, capsys)


@pytest.fixture
def launches(monkeypatch):
    """On a desktop: the environment of each browser that is started. A first run starts a compiler too."""
    started = []

    class Program:
        def __init__(self, command, env, **_):
            started.append(env)

    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(browser, "subprocess", types.SimpleNamespace(Popen=Program, DEVNULL=subprocess.DEVNULL))
    return started


def test_json_is_the_librarys_result_and_nothing_is_written_or_opened(run, launches, tmp_path):
    (tmp_path / "settings.toml").write_text("team_size = 2\nspeed = 3\nseed = 1")
    options = ["--settings", tmp_path / "settings.toml", "--set", "speed=6", "--seed", 5, "--blue", "rookie"]
    status, out, _ = run("play", "marsh", *options, "--json")
    result = fc.Match("marsh", "regular", "rookie", team_size=2, speed=6, seed=5).run()
    assert status == 0
    assert json.loads(out) == {key: getattr(result, key) for key in ("winner", "reason", "ticks", "hash")}
    assert ([path.name for path in tmp_path.rglob("*.*")], launches) == (["settings.toml"], [])


def test_the_page_goes_to_its_folder_and_its_path_is_printed(run, tmp_path):
    status, out, _ = run("play")
    (page,) = tmp_path.rglob("*.*")
    assert (status, page.parent) == (0, tmp_path / "fieldcraft-pages")
    assert f"Replay: {page}\nOpen that file in a browser." in out
    assert fc.Match("keep").run().hash in out


def test_a_browser_is_started_only_when_wanted_and_is_never_a_text_one(run, launches, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("BROWSER", "/usr/bin/lynx")
    for quiet in ("--no-open", "--json"):
        run("play", "--replay", "page.html", quiet)
    run("play", "--replay", "match.replay")
    assert launches == []
    run("view", "match.replay")
    assert [{"TERM", "BROWSER"} & set(environment) for environment in launches] == [set()]


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for a browser is a shell script")
def test_the_users_browser_is_given_the_page_and_not_waited_for(run, monkeypatch, tmp_path):
    program = tmp_path / "browser"
    program.write_text(
        "#!/bin/sh\nfor k in $(seq 200); do [ -e go ] && break; sleep 0.05; done\n"
        '[ -e go ] && echo "$1" >a && mv a seen\nexit 0'
    )
    program.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(program))
    assert browser.open_page("a page.html")
    Path("go").touch()
    deadline = time.monotonic() + 30
    while not Path("seen").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert Path("seen").read_text().strip() == Path("a page.html").resolve().as_uri()


def test_only_the_latest_pages_are_kept_and_any_name_is_safe(run, tmp_path):
    mine = browser.keep_page("mine", "mine").rename(tmp_path / "fieldcraft-pages" / "best match.html")
    pages = [browser.keep_page(str(k), "../</script> é") for k in range(40)]
    assert len(list(mine.parent.iterdir())) == 31
    assert mine.exists()
    assert pages[-1].name.startswith("script-")


@pytest.mark.skipif(sys.platform != "linux", reason="only there are browsers kept out of hidden folders")
def test_pages_go_where_a_confined_browser_can_read_them(run, tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    for name in ("FIELDCRAFT_PAGES", "FIELDCRAFT_CACHE", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DOWNLOAD_DIR"):
        monkeypatch.delenv(name, raising=False)
    assert browser.keep_page("", "a").parent == home / "fieldcraft-pages"
    (home / "Downloads").mkdir()
    assert browser.keep_page("", "a").parent == home / "Downloads" / "fieldcraft-pages"
    monkeypatch.setenv("FIELDCRAFT_CACHE", "~/.hidden")
    assert browser.keep_page("", "a").parent == home / "Downloads" / "fieldcraft-pages"
    monkeypatch.setenv("FIELDCRAFT_CACHE", "~/seen")
    assert browser.keep_page("", "a").parent == home / "seen" / "pages"
    (home / "file").touch()  # where no folder can be made
    monkeypatch.setenv("FIELDCRAFT_CACHE", "~/file")
    monkeypatch.setenv("HOME", str(home / "file"))
    assert browser.keep_page("", "a").parent == Path.cwd() / "fieldcraft-pages"


def test_view_makes_the_same_page_as_play_and_an_animation(run):
    _, played, _ = run("play", "--seed", 2, "--replay", "match.replay", "--json")
    run("play", "--seed", 2, "--replay", "played.HTML")
    _, viewed, _ = run("view", "match.replay", "--out", "viewed.html", "--json")
    assert json.loads(viewed) == json.loads(played) | {"level": "keep", "red": "regular", "blue": "regular"}
    assert Path("viewed.html").read_bytes() == Path("played.HTML").read_bytes()
    assert run("view", "match.replay", "--out", "a.gif", "--end", 3, "--width", 200)[0] == 0
    assert Path("a.gif").read_bytes().startswith(b"GIF89a\xc8\x00")


def test_a_python_teams_prints_and_fault_leave_the_json_whole(run):
    Path("team.py").write_text(
        "import fieldcraft as fc\nclass Loud(fc.Team):\n def on_tick(self, view):\n  print('hi')\n  1 / 0"
    )
    status, out, err = run("play", "--red", "team.py:Loud", "--json", "--replay", "match.replay")
    assert (status, json.loads(out)["reason"], "hi" in err) == (0, "forfeit", True)
    assert "ZeroDivisionError" in json.loads(out)["fault"]
    assert "ZeroDivisionError" in run("view", "match.replay")[1]


def test_analyze_plays_matches_only_when_asked(run, monkeypatch):
    status, out, _ = run("analyze", "keep", "--matches", 4, "--report", "r.html", "--geojson", "r.geojson", "--json")
    fairness = json.loads(out)["fairness"]
    assert (status, fairness["red"]["wins"] + fairness["blue"]["wins"] + fairness["draws"]) == (0, 4)
    assert json.loads(Path("r.geojson").read_text())["fieldcraft_analysis"]["fairness"] == fairness
    assert "keep: level report" in Path("r.html").read_text(encoding="utf-8")
    assert "Too close to call" in run("analyze", "keep", "--matches", 2)[1]
    monkeypatch.delattr(Engine, "advance")
    facts = json.loads(run("analyze", "keep", "--json")[1])
    assert (facts["area"], facts["fairness"]) == (fc.load_level("keep").area, None)
    assert {"position", "width"} <= set(facts["chokepoints"][0])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("play --replay nowhere/page.html", "folder does not exist"),
        ("play --replay .", "folder"),
        ("play own.toml --replay own.toml", "will not write over"),
        ("play --replay page.html --set team_sise=3", "team_size"),
        ("play --replay page.html --set min_damage=50", "max_damage"),
        ("play --replay page.html --red rokie", "rookie"),
        ("play --replay page.html --seed -1", "seed"),
        ("play missing.map --replay page.html", "missing.map"),
        ("view missing.replay", "no such file"),
        ("view own.toml", "no replay"),
        ("view own.toml --out page.png", ".gif"),
        ("view own.toml --width 300", "--out"),
        ("analyze keep --report report.txt", ".html"),
        ("analyze keep --geojson nowhere/a.geojson", "folder does not exist"),
        ("analyze own.toml --geojson own.toml", "will not write over"),
        ("analyze keep --matches -1", "--matches"),
        ("analyze keep --team rokie --report report.html", "rookie"),
        ("analyze keep --set bot_radius=90 --json", "no room"),
    ],
)
def test_a_mistake_is_refused_before_any_play_and_leaves_no_file(run, monkeypatch, tmp_path, arguments, words):
    Path("own.toml").write_text("mine")
    monkeypatch.delattr(Engine, "advance")
    status, out, err = run(*arguments.split())
    assert (status, out, err.count("error:")) == (2, "", 1)
    assert words in err
    assert [(path.name, path.read_text()) for path in tmp_path.rglob("*.*")] == [("own.toml", "mine")]
