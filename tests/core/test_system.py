"""Jobs that run side by side."""

import threading

import pytest

from fieldcraft.core import system


def test_long_jobs_run_at_once_and_give_their_results_in_order(monkeypatch):
    monkeypatch.setattr(system, "core_count", lambda: 2)
    both = threading.Barrier(2, timeout=30)
    assert list(system.run_all([lambda k=k: (both.wait(), k)[1] for k in range(4)], True)) == [0, 1, 2, 3]
    with pytest.raises(ZeroDivisionError):
        list(system.run_all([int, lambda: 1 / 0], True))


def test_short_jobs_stay_on_the_callers_thread():
    assert list(system.run_all([threading.get_ident] * 2, False)) == [threading.get_ident()] * 2
