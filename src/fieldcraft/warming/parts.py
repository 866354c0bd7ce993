"""Uses each part of the library once, so that its kernels are compiled or loaded. A test finds any that is missed.

Nothing heavy is imported until a part runs. Each yields after every step, where it can be given up.
"""

import importlib.util
import itertools
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from fieldcraft.core.errors import ArgumentError, suggest

if TYPE_CHECKING:
    from fieldcraft.crowd.crowd import Crowd
    from fieldcraft.paths.navigator import Navigator

_START, _GOAL = (2.0, 2.0), (18.0, 18.0)
_BAND = [(0, 8), (20, 8), (20, 12), (0, 12)]


def _yard() -> "Navigator":
    from fieldcraft.levels.level import Level
    from fieldcraft.paths.navigator import Navigator

    return Navigator(Level([(0, 0), (20, 0), (20, 20), (0, 20)], [[(6, 6), (14, 6), (14, 14), (6, 14)]]), 0.4)


def _paths() -> Iterator[object]:
    from fieldcraft.paths.planners import PLANNERS

    yield (nav := _yard())
    yield nav.path(_START, _GOAL)
    yield nav.snap((10.0, 10.0))
    yield nav.line_of_sight(_START, _GOAL)
    yield nav.bake()
    yield nav.path(_START, _GOAL)
    nav._expect_changes()
    yield nav.add_terrain(_BAND, 2.0)
    for planner in PLANNERS:
        yield nav.path(_START, _GOAL, planner=planner)
    yield (plan := nav.plan(_GOAL)).path(_START)
    yield nav.add_obstacle([(2, 4), (4, 4), (4, 6)])
    yield plan.path(_START)
    yield nav.visibility_polygon(_START)
    yield nav.lines_of_sight(_START, [_GOAL])
    yield nav.random_points(1, near=_START, within=1.0)


def _crowds() -> Iterator[object]:
    from fieldcraft.crowd.crowd import Crowd

    yield (crowd := Crowd(nav := _yard()))
    crowd.set_goal(crowd.add(_START, speed=5.0), _GOAL)
    crowd.step(0.1)
    yield nav.add_terrain(_BAND, 2.0)
    crowd.step(0.1)
    crowd.send([crowd.add((2.0 + k % 3, 3.0 + k // 3), speed=5.0) for k in range(9)], _GOAL)
    yield crowd.steer(0.1)
    crowd.set_positions(crowd.positions)
    for _ in range(30):  # long enough for those who are kept still to look for a way round each other
        crowd.steer(0.1)
    yield crowd
    crowd.step(10.0)
    crowd.stop(0)
    crowd.remove(0)
    yield from _crossing(Crowd(_yard()), (5.0, 10.0), (15.0, 10.0))


def _crossing(crowd: "Crowd", start: tuple[float, ...], end: tuple[float, ...]) -> Iterator[object]:
    yield crowd._nav.add_link(start, end, cost=1.0)
    crowd.follow(agent := crowd.add(start, speed=5.0), [start, end])
    for _ in range(3):
        yield crowd.steer(0.1)
    crowd.finish_crossing(agent)


def _analysis() -> Iterator[object]:
    from fieldcraft.tactics.analysis import Analysis

    yield (analysis := Analysis(_yard(), cache=False))
    yield analysis.sight_lines(), analysis.visible_from(_START)
    yield analysis.positions(_START, 10.0, {"cover": 1.0}, threats=[_GOAL])


def _tactics() -> Iterator[object]:
    from fieldcraft.tactics.footwork import Footwork
    from fieldcraft.tactics.tactics import Tactics

    nav, threats = _yard(), [(18.0, 2.0)]
    for planner in ("field", "shortest", "edges"):
        yield nav.path(_START, _GOAL, planner=planner, tactics=Tactics(threats=threats)).exposed
    yield nav.path(_START, _GOAL, planner="edges", tactics=Tactics(threats=threats, heuristic="thick_line"))
    yield Footwork(nav).step(_START, threats)


def _matches() -> Iterator[object]:
    from fieldcraft.game.match import Match

    yield Match("quarry", "regular", "regular", time_limit=1, sight="raster").run()
    yield Match("quarry", "veteran", "streetsmart", time_limit=1, mode="deathmatch").run()


def _squads() -> Iterator[object]:
    from fieldcraft.brain.squad.squad import Squad
    from fieldcraft.tactics.analysis import Analysis

    yield Analysis(_yard(), cache=False)  # a squad's own may come from the cache, and run no kernel
    yield (squad := Squad(nav := _yard()))
    yield squad.update(0.1, {"guard": _START}, {"thief": _GOAL}, [((10.0, 10.0), 30)])
    yield (other := Squad(nav, "rookie", sight="raster"))
    yield nav.add_obstacle([(2, 4), (4, 4), (4, 6)])
    yield other.update(0.1, {"guard": _START})


def _scene_building() -> Iterator[object]:
    from fieldcraft.scenes.load import load_scene

    floors = [[(0, 0, 0), (8, 0, 0), (0, 8, 0)], [(0, 0, 3), (4, 0, 3), (0, 4, 3)]]
    yield (scene := load_scene(floors, up="z", max_drop=4, gap=0.2, reachable_from=[(1, 1, 3)]))
    yield scene._walking(0.4), scene.storeys
    yield load_scene(floors, up="z", navmesh=True).storeys


def _scene_paths() -> Iterator[object]:
    from fieldcraft.paths.navigator import Navigator
    from fieldcraft.scenes.load import load_scene

    corners, start, goal = [(0, 0, 0), (20, 0, 0), (20, 20, 0), (0, 20, 0)], (*_START, 0.0), (*_GOAL, 0.0)
    yield (nav := Navigator(load_scene(corners, [(0, 1, 2), (0, 2, 3)], up="z", check=False), 0.4))
    yield nav.paths(start, goal), nav.random_points(1), nav.path(start, goal, within=1.0)
    yield nav.line_of_sight(start, goal), nav.lines_of_sight(start, goal)
    yield nav.bake(), nav.path(start, goal)
    nav.add_link(start, goal, 1.0)
    yield nav.path(start, goal)


def _scenes() -> Iterator[object]:
    from fieldcraft.levels.level import Level
    from fieldcraft.navmesh.bvh import build_bvh

    yield from _scene_building()
    yield from _scene_paths()
    yield build_bvh(Level([(0, 0), (20, 0), (20, 20), (0, 20)], low_walls=[_BAND])._occluders)


def _scene_crowds() -> Iterator[object]:
    from fieldcraft.crowd.crowd import Crowd
    from fieldcraft.paths.navigator import Navigator
    from fieldcraft.scenes.load import load_scene

    floors = [[(0, 0, 0), (8, 0, 0), (0, 8, 0)], [(0, 0, 3), (4, 0, 3), (0, 4, 3)]]
    yield from _crossing(Crowd(Navigator(load_scene(floors, up="z"), 0.4)), (3.0, 3.0, 0.0), (1.0, 1.0, 3.0))


def _scene_matches() -> Iterator[object]:
    from fieldcraft.game.match import Match
    from fieldcraft.paths.navigator import Navigator
    from fieldcraft.scenes.load import load_scene
    from fieldcraft.tactics.analysis import Analysis

    # The match's own analysis may come from the cache.
    yield Analysis(Navigator(load_scene("foundry"), 0.4), cache=False).sight_lines(1)
    yield Match("foundry", "veteran", "streetsmart", time_limit=1, mode="deathmatch").run()


def _arenas() -> Iterator[object]:
    import numpy as np

    from fieldcraft.navmesh.bvh_rays import cast_ray
    from fieldcraft.navmesh.voxels.build import VoxelGround
    from fieldcraft.navmesh.voxels.jumps import find_jumps
    from fieldcraft.scenes.formats.quake3.geometry import convex_faces
    from fieldcraft.scenes.load import load_scene

    cube = convex_faces(np.column_stack([np.vstack([np.eye(3), -np.eye(3)]), np.ones(6)]), np.array([6], np.int64))[0]
    yield (scene := load_scene(5 * cube, up="z", max_drop=3, gap=0.2, reachable_from=[(0, 0, 5)], check=False))
    yield cast_ray(scene._bvh, (0.0, 0.0, 9.0), (0.0, 0.0, 0.0))
    if isinstance(ground := scene._ground.source, VoxelGround) and ground.solids:
        yield find_jumps(scene._walking(0.4), ground.solids, 0.4, 1.0, 2.0, 3.0)


def _env() -> Iterator[object]:
    from fieldcraft.env import parallel_env

    yield (env := parallel_env("quarry", 1))
    yield env.reset(seed=0)
    yield env.state()


PARTS: dict[str, Callable[[], Iterator[object]]] = {
    "paths": _paths,
    "crowds": _crowds,
    "analysis": _analysis,
    "tactics": _tactics,
    "matches": _matches,
    "squads": _squads,
    "scenes": lambda: itertools.chain(_scenes(), _arenas(), _scene_crowds(), _scene_matches()),
    "env": _env,
}


def chosen_parts(names: Iterable[str]) -> list[str]:
    """Those named, in the order given; or else all that are installed."""
    wanted = list(names)
    for name in wanted:
        if not isinstance(name, str) or name not in PARTS:
            raise ArgumentError(f"There is no part {name!r} to warm up. {suggest(str(name), PARTS)}")
    has_rl = all(map(importlib.util.find_spec, ("gymnasium", "pettingzoo")))
    return list(dict.fromkeys(wanted)) or [name for name in PARTS if name != "env" or has_rl]


def exercise(parts: Iterable[str]) -> Iterator[object]:
    for part in parts:
        yield from PARTS[part]()


if __name__ == "__main__":
    from fieldcraft.jit.decorators import backend

    list(exercise(sys.argv[1:]))
    print(json.dumps([*map(str, backend.files_used())]))
