import contextlib

import numba
import pytest

from fieldcraft.core.errors import FileError
from fieldcraft.warming import background


@pytest.fixture
def events(monkeypatch):
    seen = []

    @contextlib.contextmanager
    def compiling_process(parts):
        seen.append("started")
        yield
        seen.append("stopped")

    monkeypatch.setattr(background, "compiling_process", compiling_process)
    monkeypatch.setattr(background, "core_count", lambda: 2)
    return seen


def compile_something():
    assert numba.njit(lambda: 7)() == 7


def test_one_other_process_compiles_for_as_long_as_the_block(events):
    with background.rest_compiled_meanwhile():
        assert events == []
        compile_something()
        compile_something()
        assert events == ["started"]
    compile_something()
    assert events == ["started", "stopped"]


def test_one_core_is_left_to_the_match(events, monkeypatch):
    monkeypatch.setattr(background, "core_count", lambda: 1)
    with background.rest_compiled_meanwhile():
        compile_something()
    assert events == []


def test_the_match_goes_on_where_the_cache_cannot_be_written(events, monkeypatch):
    def refusing(parts):
        events.append("refused")
        raise FileError("read-only")

    monkeypatch.setattr(background, "compiling_process", refusing)
    with background.rest_compiled_meanwhile():
        compile_something()
    assert events == ["refused"]
