"""Rules that hold for the whole source."""

import ast
import tomllib
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_two_classes_share_a_name():
    files = defaultdict(list)
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ClassDef):
                files[node.name.lstrip("_")].append(path.relative_to(ROOT).as_posix())
    assert files["Match"] == ["src/fieldcraft/game/match.py"]
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}


def test_what_users_install_has_a_lower_bound_and_no_other():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [needs for name, needs in project["optional-dependencies"].items() if name not in ("dev", "bench")]
    for requirement in [*project["dependencies"], *(need for needs in extras for need in needs)]:
        assert requirement.partition(">=")[2].replace(".", "").isdigit(), requirement
