"""A fixture that runs the command line."""

import json
import sys

import pytest

from fieldcraft.cli.main import app


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, in an empty folder, and returns its JSON, or its text."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(*arguments, as_json=True):
        capsys.readouterr()
        app([*map(str, arguments), *["--json"] * as_json], standalone_mode=False)
        printed = capsys.readouterr().out
        return json.loads(printed) if as_json else printed

    return run
