"""Builds arenas and keeps the latest, so that setting up another match on a level costs little."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import shapely
from shapely import MultiPolygon

from fieldcraft.brain.settings import Settings
from fieldcraft.core.system import run_all
from fieldcraft.game.setup.arena import SHAPED_BY, Arena
from fieldcraft.game.setup.flat_arena import FlatArena
from fieldcraft.game.setup.linked_arena import LinkedArena
from fieldcraft.game.setup.markers import GivenMarkers, shut_doors
from fieldcraft.game.setup.trials import fairest_placement
from fieldcraft.levels.level import Level
from fieldcraft.navmesh.build import build_mesh
from fieldcraft.navmesh.surfaces import seeing_region, walking_mesh, walking_region
from fieldcraft.paths.field_dstar.route import field_spacing
from fieldcraft.scenes.scene import Scene

_KEPT = 32
_KEPT_FACES = 400_000  # about 100 MB
_WORTH_THREADS = 50_000  # corners
_A_SCENE = 100_000

_arenas: OrderedDict[tuple[object, ...], Arena] = OrderedDict()
_lock = threading.Lock()


def arena_for(level: Level | Scene, settings: Settings) -> Arena:
    key = (level._digest, *(getattr(settings, name) for name in SHAPED_BY))
    with _lock:
        arena = _arenas[key] = _arenas.pop(key) if key in _arenas else _build(level, settings)
        while len(_arenas) > _KEPT or (len(_arenas) > 1 and sum(map(_size, _arenas.values())) > _KEPT_FACES):
            _arenas.popitem(last=False)
        return arena


def _build(level: Level | Scene, settings: Settings) -> Arena:
    if isinstance(level, Scene) or level.links:
        return LinkedArena(level, settings)
    shut = shut_doors(level)
    jobs: list[Callable[[], Any]] = [
        lambda: walking_region(level, settings.bot_radius * level.scale, shut),
        lambda: build_mesh(seeing_region(level, shut), level._precision),
    ]
    shrunk, seeing = run_all(jobs, int(shapely.get_num_coordinates(level.walkable)) > _WORTH_THREADS)
    given = GivenMarkers(level, shrunk, settings)
    region = MultiPolygon([given.ground])
    mesh = walking_mesh(level, region, field_spacing(region))
    markers = given.completed(fairest_placement(given, settings, mesh, seeing), settings)
    return FlatArena(level, settings, markers, mesh, seeing)


def _size(arena: Arena) -> int:
    """In faces. An arena keeps its scene alive, which is far larger than its mesh."""
    return len(arena.mesh.weights) + _A_SCENE * isinstance(arena.level, Scene)
