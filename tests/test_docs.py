"""The manual's examples run, and its lists match the source."""

import re
from pathlib import Path

import pytest
from support.matches import team_file

import fieldcraft as fc
from fieldcraft.game.settings import FIELDS
from fieldcraft.teams.vocabulary import TARGETS, TRIGGERS, VARIABLES

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/crowds.md", "docs/game.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert blocks(page, "python")
    exec("\n".join(blocks(page, "python")), {})


def test_the_example_teams_play(tmp_path):
    assert blocks("docs/teams.md", "toml")
    for text in blocks("docs/teams.md", "toml"):
        assert fc.Match("keep", team_file(tmp_path, text), time_limit=20).run().ticks > 50


@pytest.mark.parametrize(
    ("page", "heading", "names"),
    [
        ("game", "Settings", FIELDS),
        ("teams", "Targets", TARGETS),
        ("teams", "Triggers", TRIGGERS),
        ("teams", "Variables", [name for name in VARIABLES if not name.startswith("on_")]),
    ],
)
def test_the_lists_are_complete(page, heading, names):
    section = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    assert re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE) == list(names)


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (page, anchor)
