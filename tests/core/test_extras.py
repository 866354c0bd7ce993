import shlex
import sys
import tomllib
from pathlib import Path

import pytest

import fieldcraft as fc
from fieldcraft.core import extras


def test_the_table_is_that_of_the_project():
    declared = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))
    for_users = declared["project"]["optional-dependencies"]
    del for_users["dev"], for_users["bench"]
    assert for_users == extras.EXTRAS


@pytest.mark.parametrize(
    ("uv", "command"),
    [
        (False, ["/my games/python", "-m", "pip", "install"]),
        (True, ["uv", "pip", "install", "--python", "/my games/python"]),
    ],
)
def test_the_remedy_installs_the_dependencies_into_this_environment(monkeypatch, uv, command):
    monkeypatch.setitem(sys.modules, "cmaes", None)
    monkeypatch.setattr(sys, "executable", "/my games/python")
    monkeypatch.setattr(extras, "_made_by_uv", lambda: uv)
    with pytest.raises(fc.FieldcraftError, match=r"Tuning needs cmaes.*\[lab\] extra") as caught:
        extras.require("cmaes", "lab", "Tuning")
    assert isinstance(caught.value, ImportError)
    assert shlex.split(str(caught.value).split("Run: ")[1]) == [*command, *extras.EXTRAS["lab"]]
