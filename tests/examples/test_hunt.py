"""The pygame example, without a screen."""

import ast
import importlib.util
from pathlib import Path

import pytest
import shapely

import fieldcraft as fc

pygame = pytest.importorskip("pygame")
Vector2 = pygame.Vector2
SOURCE = Path(__file__).parents[2] / "examples" / "hunt.py"
STILL, EAST = Vector2(), Vector2(1, 0)
YARD = fc.Level(shapely.box(0, 0, 60, 30), [shapely.box(29.95, 0, 30.05, 20)], flag=(10, 25))


@pytest.fixture
def example(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    specification = importlib.util.spec_from_file_location("hunt", SOURCE)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def heist_on(example, level, you=None, guards=None, skill="normal"):
    heist = example.Heist(fc.Navigator(level, 0.4 * level.scale), skill)
    heist.you = heist.you if you is None else Vector2(you)
    if guards is not None:
        heist.guards = {name: fc.Player(at, facing=EAST) for name, at in guards.items()}
    return heist


def play(heist, seconds, move=STILL, runs=False):
    """Returns all that was said."""
    said = []
    for _ in range(round(seconds * 20)):
        heist.step(0.05, move, runs)
        said += [alert.kind for alert in heist.squad.alerts]
    return said


@pytest.mark.parametrize("source", ["keep", "random:2:outdoor", "town"])
def test_a_thief_who_loiters_at_the_gold_is_shot(example, source):
    town = SOURCE.with_name("town.tmx")
    level = fc.load_level(town, walls="Buildings", pits="Water") if source == "town" else fc.load_level(source)
    heist = heist_on(example, level)
    assert play(heist, 1) == []
    heist.you = heist.gold
    heist.sound(heist.you, 60)
    assert "spotted" in play(heist, 40)
    assert heist.outcome == "They got you."


@pytest.mark.parametrize("runs", [False, True])
def test_a_guard_hears_running_and_not_sneaking(example, runs):
    heist = heist_on(example, YARD, (35, 10), {"Ann": (40, 10)})
    assert ("suspicious" in play(heist, 0.2, Vector2(0, 1), runs)) == runs
    assert bool(heist.barks) == runs


def test_a_stone_stops_at_a_wall_and_draws_a_guard(example):
    heist = heist_on(example, YARD, (25, 5), {"Ann": (20, 18)})
    heist.throw(Vector2(50, 5))
    assert tuple(heist.noises[0][0]) == pytest.approx((29.55, 5))
    heist.you = Vector2(55, 5)
    play(heist, 3)
    assert Vector2(heist.guards["Ann"].position).distance_to((29.55, 5)) < 10


def test_the_gold_must_be_fetched_and_walls_stop_the_thief(example):
    heist = heist_on(example, YARD, (25, 5), {})
    for _ in range(20):
        heist.step(0.1, EAST, True)
    assert tuple(heist.you) == pytest.approx((29.55, 5), abs=0.01)
    for place, outcome in [(heist.exit, None), (heist.gold, None), (heist.exit, "You got away with it.")]:
        heist.you = place
        play(heist, 0.05)
        assert heist.outcome == outcome


def test_a_door_hides_the_thief(example):
    heist = heist_on(example, fc.load_level("keep"), (40, 34), {"Ann": (34, 34)})
    play(heist, 0.2)
    assert heist.intents["Ann"].awareness > 0
    heist.work_door()
    play(heist, 0.6)
    assert heist.intents["Ann"].awareness == 0


def test_the_window_draws_takes_every_key_and_closes(example, monkeypatch):
    keys = pygame.K_p, pygame.K_3, pygame.K_TAB, pygame.K_e, pygame.K_p, pygame.K_ESCAPE
    events = [pygame.event.Event(pygame.KEYDOWN, key=key) for key in keys]
    events.insert(3, pygame.event.Event(pygame.MOUSEBUTTONDOWN, button=pygame.BUTTON_LEFT, pos=(300, 300)))
    frames, colours, replays = iter([event] for event in events), set(), []

    def look():
        window = pygame.display.get_surface()
        colours.update(
            window.get_at((x, y)).hex[:7] for x in range(0, window.width, 5) for y in range(0, window.height, 5)
        )

    monkeypatch.setattr(pygame.event, "get", lambda: next(frames))
    monkeypatch.setattr(pygame.display, "flip", look)
    monkeypatch.setattr(fc.Replay, "show", lambda replay: replays.append(replay._repr_html_()))
    example.main()
    assert colours >= {getattr(example, name) for name in ("WALL", "PIT", "GOLD", "YOU", "GUARD", "CALM", "GUESS")}
    assert len(replays) == 2


def test_it_uses_only_the_public_library_and_finds_no_path_of_its_own():
    nodes = list(ast.walk(ast.parse(SOURCE.read_text())))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    assert {node.attr for node in attributes if getattr(node.value, "id", "") == "fc"} <= set(fc.__all__) - {"Match"}
    assert not [node.attr for node in attributes if node.attr.startswith("_") or node.attr in ("path", "line_of_sight")]
    assert not [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module.startswith("fieldcraft")]
