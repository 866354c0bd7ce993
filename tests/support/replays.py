"""Recorded matches, and running commands."""

import functools
import sys
from pathlib import Path

import pytest

import fieldcraft as fc
from fieldcraft.cli.main import main

SAMPLES = Path(__file__).parents[1] / "replay" / "samples"
PICKER = SAMPLES / "picker.toml"


def recorded(level="keep", red="regular", blue="regular", **settings):
    """A finished match."""
    match = fc.Match(level, red, blue, record=True, **settings)
    match.run()
    return match


@functools.cache
def deathmatch():
    """A match with everything in it: items, respawning, picked positions and detours."""
    return recorded("quarry", PICKER, "streetsmart", mode="deathmatch", time_limit=60, seed=2)


def command(monkeypatch, capsys, *arguments):
    """Its exit status, stdout and stderr."""
    monkeypatch.setattr(sys, "argv", ["fieldcraft", *map(str, arguments)])
    with pytest.raises(SystemExit) as end:
        main()
    return end.value.code, *capsys.readouterr()
