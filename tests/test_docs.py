"""Every page's examples run, its links lead somewhere, and its lists match the source."""

import json
import re
import runpy
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
import typer
from support.manual import PAGES, ROOT, blocks, text_of

import fieldcraft as fc
from fieldcraft.brain.settings import FIELDS
from fieldcraft.brain.vocabulary import TARGETS, TRIGGERS, VARIABLES
from fieldcraft.cli.main import app
from fieldcraft.core.extras import EXTRAS
from fieldcraft.viewer import browser
from fieldcraft.warming.parts import PARTS

# These take minutes, or need what a reader would have. They are only parsed here, and run by their own tests.
NOT_RUN = re.compile(r"^(host|serve|tune|experiment|rematch|warm-up)\b|--cluster|--scen")
SHORTER = {"analyze": "--matches 4 --set time_limit=30", "tournament": "--seeds 1 --workers 1"}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A reader's own, with the examples in it, on a machine without a browser."""
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "mine"))
    Path("entries").mkdir()
    Path("entries/entry.toml").write_text('extends = "rookie"')
    monkeypatch.setattr(browser, "cache_directory", lambda: tmp_path / "cache")
    monkeypatch.setenv("SSH_CONNECTION", "remote")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"):
        monkeypatch.delenv(name, raising=False)


def check_command(words, to_run):
    command, arguments = typer.main.get_command(app), words
    while arguments[:1] and arguments[0] in getattr(command, "commands", ()):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    if to_run and not NOT_RUN.search(" ".join(words)):
        app([*words, *SHORTER.get(words[0], "").split()], standalone_mode=False)
    else:
        assert not hasattr(command, "commands"), words
        command.make_context("fieldcraft", arguments)


def save_team(text):
    """Under the name in its first line, if it has one."""
    named = re.match(r"# (\S+\.toml)\n", text)
    Path(file := named[1] if named else "example.toml").write_text(text, encoding="utf-8")
    return file


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_the_examples_run(page, folder):
    names = {"__name__": "example"}
    for language, text, to_run in blocks(page):
        if language == "sh":
            for words in (shlex.split(line, comments=True) for line in text.replace("\\\n", " ").splitlines()):
                if words[:1] == ["fieldcraft"]:
                    check_command(words[1:], to_run)
                assert all((ROOT / word).exists() for word in words if word.startswith(("examples/", "scripts/")))
        elif language == "python":
            code = compile(text, page, "exec")
            if to_run:
                exec(code, names)
        elif language == "toml":
            assert fc.Match("keep", save_team(text), time_limit=20).run().ticks > 50
        elif language == "json":
            Path("example.geojson").write_text(text, encoding="utf-8")
            assert fc.load_level("example.geojson").area > 0
        else:
            assert language == "text", f"nothing checks a block of {language}"


def test_the_teams_of_the_tutorial_win_and_its_level_is_unfair(folder, capsys):
    mine, peeker = [save_team(text) for language, text, _ in blocks("docs/first-team.md") if language == "toml"]
    for match in (f"{mine} regular --seeds 25", f"{peeker} soldier --seeds 4 --set mode=hill --set combat=tactical"):
        app(["tournament", *match.split(), "--workers", "1", "--json"], standalone_mode=False)
        assert json.loads(capsys.readouterr().out)["teams"][match.split(".")[0]]["score_interval"][0] > 0.5
    town = fc.load_level("town.tmx", walls="Buildings", pits="Water")
    assert sum(fc.Match(town, seed=seed).run().winner == "red" for seed in range(30)) >= 24


def test_the_reference_has_every_export_option_setting_and_word():
    fill = runpy.run_path(str(ROOT / "scripts/reference.py"))["on_page_markdown"]
    reference = "".join(fill(text_of(page)) for page in PAGES if page.startswith("docs/reference/"))
    assert [name for name in fc.__all__ if f"::: fieldcraft.{name}\n" not in reference] == []
    words = [*FIELDS, *TARGETS, *TRIGGERS, *(name for name in VARIABLES if not name.startswith("on_"))]
    assert [word for word in words if f"| `{word}` |" not in reference] == []
    commands = typer.main.get_command(app).commands.values()
    flags = {flag for command in commands for option in command.params for flag in option.opts if flag[0] == "-"}
    assert [flag for flag in flags if not re.search(rf"[` ]{flag}[`, ]", reference)] == []


def test_every_page_command_extra_part_and_layer_is_listed():
    topics = [page for page in PAGES[1:] if not page.startswith(("docs/reference/", "docs/index"))]
    assert [page for page in topics if f"]({page})" not in text_of("README.md").split("## Manual")[1]] == []
    assert [
        name for name in typer.main.get_command(app).commands if f"`{name}" not in text_of("docs/commands.md")
    ] == []
    assert [name for name in [*EXTRAS, *PARTS] if f"| `{name}` |" not in text_of("docs/install.md")] == []
    layers = " ".join(tomllib.loads(text_of("pyproject.toml"))["tool"]["importlinter"]["contracts"][0]["layers"])
    assert [name for name in re.findall(r"\w+", layers) if f"`{name}`" not in text_of("docs/architecture.md")] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(path), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], target


@pytest.mark.parametrize("page", PAGES)
def test_the_files_and_names_that_are_mentioned_exist(page):
    for name in re.findall(r"`([\w./-]+/[\w.-]+\.(?:py|txt))`", text_of(page)):
        assert (ROOT / name).exists() or (ROOT / "src/fieldcraft" / name).exists(), name
    assert set(re.findall(r"\bfc\.(\w+)", text_of(page))) <= set(fc.__all__)
