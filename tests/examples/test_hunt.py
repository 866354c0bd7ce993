"""The pygame example, without a screen."""

import ast
import importlib.util
from pathlib import Path

import pytest

import fieldcraft as fc

pygame = pytest.importorskip("pygame")
SOURCE = Path(__file__).parents[2] / "examples" / "hunt.py"
STILL, EAST = pygame.Vector2(), pygame.Vector2(1, 0)


@pytest.fixture
def example(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    specification = importlib.util.spec_from_file_location("hunt", SOURCE)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def wait(hunt, seconds):
    """Stand still, facing east."""
    for _ in range(round(seconds * 20)):
        hunt.step(0.05, STILL, hunt.where(hunt.player) + EAST, False)


@pytest.mark.parametrize("level", ["keep", "random:2:outdoor"])
def test_the_squad_gets_behind_the_player(example, level):
    hunt = example.Hunt(fc.load_level(level), seed=1)
    hunt.health = 100.0
    wait(hunt, 35)
    you = hunt.where(hunt.player)
    places = [hunt.where(hunter.agent) for hunter in hunt.hunters]
    assert sum(place.x < you.x and hunt.nav.line_of_sight(place, you) for place in places) >= 3
    assert hunt.health < 99


def test_a_hunter_that_is_hit_takes_cover(example):
    hunt = example.Hunt(fc.load_level("keep"), seed=1)
    hunt.health = 100.0
    wait(hunt, 30)
    hunt.step(0.05, STILL, hunt.where(hunt.hunters[0].agent), True)
    (hurt,) = [hunter for hunter in hunt.hunters if hunter.health < 1]
    assert hurt.doing == "taking cover"
    for _ in range(40):
        wait(hunt, 0.1)
        if not hunt.nav.line_of_sight(hunt.where(hurt.agent), hunt.where(hunt.player)):
            return
    pytest.fail("it stayed in sight")


def test_the_player_walks_and_walls_stop_it(example):
    hunt = example.Hunt(fc.Level([(0, 0), (30, 0), (30, 30), (0, 30)], flag=(25, 5)), seed=0)
    for _ in range(60):
        hunt.step(0.05, pygame.Vector2(1, 1), STILL, False)
    assert hunt.where(hunt.player).x == pytest.approx(29.6, abs=0.1)
    assert hunt.where(hunt.player).y > 11


def test_the_window_draws_and_closes(example, monkeypatch):
    keys = [pygame.event.Event(pygame.KEYDOWN, key=key) for key in (pygame.K_TAB, pygame.K_r, pygame.K_ESCAPE)]
    frames, colours = iter([[], [], *([key] for key in keys)]), set()

    def look():
        window = pygame.display.get_surface()
        colours.update(
            window.get_at((x, y)).hex[:7] for x in range(0, window.width, 5) for y in range(0, window.height, 5)
        )

    monkeypatch.setattr(pygame.event, "get", lambda: next(frames))
    monkeypatch.setattr(pygame.display, "flip", look)
    example.main()
    assert colours >= {example.WALL, example.GROUND, example.SEEN, example.PIT, example.YOU, example.HUNTER}


def test_it_uses_only_the_public_library():
    nodes = list(ast.walk(ast.parse(SOURCE.read_text())))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    assert {node.attr for node in attributes if getattr(node.value, "id", "") == "fc"} <= set(fc.__all__) - {"Match"}
    assert not [node.attr for node in attributes if node.attr.startswith("_")]
    assert not [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module.startswith("fieldcraft")]
