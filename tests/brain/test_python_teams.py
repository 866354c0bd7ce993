import dataclasses
import gc
import math
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest

import fieldcraft as fc
from fieldcraft.core.errors import TeamError

WANDERER = """
from dataclasses import dataclass
import fieldcraft as fc

@dataclass
class Memory:
    calls: int = 0

class Wanderer(fc.Team):
    matches = []

    def __init__(self):
        self.memory = Memory()
        self.matches.append(1)

    def on_trigger(self, view):
        self.memory.calls += max(1, len(self.matches))
        for bot in view.allies:
            x, y = view.flag
            yield fc.Order(bot, "move", (x + self.memory.calls % 7, y + 9 * view.random.random()))
"""


class Rookie(fc.Team):
    """The bundled rookie, in Python."""

    def on_trigger(self, view):
        for bot in view.allies:
            if bot.carrying:
                yield fc.Order(bot, "move", "base")
            elif bot.sees:
                nearest = min(bot.sees, key=lambda number: math.dist(bot.position, view.bot(number).position))
                yield fc.Order(bot, "attack", nearest)
            else:
                yield fc.Order(bot, "move", "flag")


class Driver(fc.Team):
    def __init__(self):
        self.ticks = []

    def on_tick(self, view):
        self.ticks.append(view.tick)
        return [fc.Drive(bot, move=np.subtract(view.flag, bot.position), shoot=True) for bot in view.allies]


def giving(commands):
    class Given(fc.Team):
        def on_trigger(self, view):
            return commands(view)

    return Given


@pytest.fixture
def wanderer(tmp_path):
    (tmp_path / "wanderer.py").write_text(WANDERER)
    return f"{tmp_path / 'wanderer.py'}:Wanderer"


@pytest.mark.parametrize("seed", range(3))
def test_a_rule_file_rewritten_in_python_plays_the_same_match(seed):
    expected = fc.Match("keep", "rookie", "rookie", seed=seed).run()
    assert fc.Match("keep", Rookie, "rookie", seed=seed).run() == expected
    assert fc.Match("keep", "rookie", Rookie(), seed=seed).run() == expected


@pytest.mark.parametrize("record", [False, True])
@pytest.mark.parametrize("red", [Rookie, Driver])
def test_stepping_and_running_agree(red, record, wanderer):
    stepped = fc.Match("keep", red, wanderer, time_limit=40, record=record)
    while not stepped.done:
        stepped.step()
    assert stepped.result == fc.Match("keep", red, wanderer, time_limit=40).run()
    assert stepped.result.fault is None


def test_on_tick_is_called_once_before_each_tick_and_moves_the_bots():
    team = Driver()
    match = fc.Match("keep", team, "rookie", time_limit=2)
    before = match.positions
    match.run()
    assert team.ticks == list(range(20))
    assert (np.hypot(*(match.positions - before)[:5].T) > 1).all()


def test_copies_and_pickles_go_on_alike_even_without_the_file(wanderer, tmp_path):
    match = fc.Match("keep", wanderer, wanderer, time_limit=30)
    for _ in range(55):
        match.step()
    twin, frozen = match.copy(), pickle.dumps(match)
    (tmp_path / "wanderer.py").unlink()
    result = match.run()
    assert twin.run() == pickle.loads(frozen).run() == result
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).run().hash)"
    elsewhere = subprocess.run([sys.executable, "-c", code], input=frozen, capture_output=True, check=True)
    assert elsewhere.stdout.decode().strip() == result.hash


def test_a_team_that_cannot_be_copied_says_so():
    team = Rookie()
    team.lock = threading.Lock()
    match = fc.Match("keep", team)
    for attempt in (fc.Match.copy, pickle.dumps):
        with pytest.raises(TeamError, match="'Rookie' cannot be"):
            attempt(match)


def test_the_view_shows_an_enemy_only_where_it_was_last_known():
    views = []
    match = fc.Match("keep", "regular", type("Spy", (Rookie,), {"on_tick": lambda self, view: views.append(view)}))
    truth = []
    while not match.done:
        truth.append((match.positions, match.sight))
        match.step()
    assert all(enemy.position is None for enemy in views[0].enemies)
    stale = 0
    for view, (positions, sight) in zip(views, truth, strict=True):
        assert [bot.position for bot in view.allies] == [tuple(point) for point in positions[5:]]
        assert [bot.sees for bot in view.allies] == [tuple(np.flatnonzero(row)) for row in sight[5:]]
        for enemy in view.enemies:
            if enemy.position is not None:
                assert enemy.position == tuple(truth[view.tick - round(enemy.seen_ago * 10)][0][enemy.number])
                stale += enemy.alive and not enemy.known
    assert stale > 0


def test_the_view_is_read_only_and_holds_nothing_of_the_match():
    views = []
    match = fc.Match("keep", giving(views.append))
    match.step()
    view = views[0]
    assert "seed" not in view.settings
    assert "phase_changed" in view.triggers
    with pytest.raises(AttributeError, match="read-only"):
        view.allies = ()
    with pytest.raises(dataclasses.FrozenInstanceError):
        view.allies[0].health = 1e9
    tables = [table for table in gc.get_referents(view._board) if isinstance(table, np.ndarray)]
    assert tables
    assert all(table.base is None for table in tables)


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        (lambda view: 1 / 0, "test_python_teams.py, line"),
        (lambda view: sys.exit(3), "SystemExit: 3"),
        (lambda view: [fc.Order(7, "move", "flag")], "Red has bots 0 to 4, not 7"),
        (lambda view: [fc.Order(0, "attack", 1)], "own team"),
        (lambda view: [fc.Order(0, "fly", "flag")], "no behaviour 'fly'"),
        (lambda view: [fc.Order(0, "move", view.enemies[0].position)], "must be a point"),
        (lambda view: [fc.Drive(0, move=(math.nan, 0))], "finite"),
        (lambda view: [fc.Drive(0, shoot=np.ones(3))], "impossible order"),
        (lambda view: {0: "flag"}, "an Order or a Drive"),
        (lambda view: iter(lambda: fc.Drive(0), None), "commands at once"),
    ],
)
def test_a_fault_forfeits_with_its_cause(commands, cause):
    result = fc.Match("keep", giving(commands), "rookie").run()
    assert (result.winner, result.reason, result.ticks) == ("blue", "forfeit", 0)
    assert result.fault.startswith("red: ")
    assert cause in result.fault


def test_two_faults_on_one_tick_are_a_draw():
    result = fc.Match("keep", giving(lambda view: 1 / 0), giving(lambda view: [][0])).run()
    assert (result.winner, result.reason) == (None, "forfeit")
    assert "blue: " in result.fault


def test_the_callers_command_outranks_the_teams_until_released():
    match = fc.Match("keep", Rookie, "rookie")
    match.order(0, "camp", "here")
    match.step()
    assert match.behaviours[:2] == ("camp", "move")
    match.release(0)
    match.step()
    assert match.behaviours[0] == "move"


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("x = 1\ndef (", ":A", r"t\.py, line 2: SyntaxError"),
        ("import no_such_module", ":A", "line 1: ModuleNotFoundError.*one file"),
        ("class A: pass", ":A", "Derive it from"),
        ("", "", "has no team"),
        (WANDERER, ":Wander", "Did you mean 'Wanderer'"),
        (WANDERER + "class B(Wanderer): pass", "", "several teams: Wanderer, B"),
        ("import fieldcraft\nclass A(fieldcraft.Team): pass", ":A", "decides nothing"),
        (WANDERER.replace("Memory()", "Memory(1, 2)"), "", r"line 13: TypeError.*making Wanderer\(\)"),
    ],
)
def test_a_file_that_cannot_be_loaded(tmp_path, text, name, message):
    (tmp_path / "t.py").write_text(text)
    with pytest.raises(TeamError, match=message):
        fc.Match("keep", f"{tmp_path / 't.py'}{name}")
