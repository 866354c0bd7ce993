import logging
import os
import subprocess
import sys

import pytest
from numba.core import ir, postproc

from fieldcraft.jit import progress
from fieldcraft.navmesh.locate import depth
from fieldcraft.primitives import geometry

PROGRAM = "from fieldcraft.primitives.geometry import distance; assert distance((0.0, 0.0), (3.0, 4.0)) == 5"


def test_it_finds_the_kernels_that_one_calls_through_others():
    names = {function.__name__ for function in progress.kernels_called_by(depth.py_func)}
    assert {"inset", "head", "orient"} <= names
    assert not {"depth", "locate"} & names


def test_a_log_gets_lines_and_numba_is_left_as_it_was(caplog, monkeypatch):
    monkeypatch.setattr(progress, "_LINE_SECONDS", 0.0)
    monkeypatch.setattr(progress, "_is_watched", lambda: False)
    before = ir.Inst._rec_list_vars, postproc.PostProcessor.run
    with caplog.at_level(logging.INFO, "fieldcraft"):
        assert geometry.unit((0, 2.0)) == (0.0, 1.0)  # types that nothing else compiles it for
    assert caplog.messages[0].startswith("Compiling unit: 1/")
    assert (ir.Inst._rec_list_vars, postproc.PostProcessor.run) == before


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_program_at_a_terminal_gets_a_bar():
    screen, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run([sys.executable, "-c", PROGRAM], stdin=terminal, stderr=terminal, env=environment, check=True)
    os.write(terminal, b"end")
    assert b"Compiling distance" in os.read(screen, 2**16)
    os.close(screen)
    os.close(terminal)
