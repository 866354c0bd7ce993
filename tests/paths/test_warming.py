"""The warm-up, in a process of its own as a game would run it."""

import subprocess
import sys

WAIT = """
import sys
import fieldcraft as fc
ready = fc.warm_up()
assert "numba" not in sys.modules and not ready.done()
ready.result()

import numba.core.event
with numba.core.event.install_recorder("numba:compile") as compiles:
    nav = fc.Navigator(fc.load_level("keep"), 0.4)
    a, b = nav.level.bases.values()
    nav.bake(), nav.add_obstacle([(1, 1), (2, 1), (2, 2)])
    assert nav.path(a, b) and nav.paths([a], [b], planner="shortest", partial=True)[0]
    nav.line_of_sight(a, b), nav.nearest_wall(a), nav.visibility_polygon(a), nav.path(a, b, within=3)
    plan = nav.plan(b)
    plan.path(a), nav.add_obstacle([(9, 9), (10, 9), (10, 10)]), plan.move_goal(nav.level.flag), plan.paths([a, b])
assert not compiles.buffer, compiles.buffer[0][1].data
"""


def test_nothing_is_left_to_compile_once_it_is_done():
    subprocess.run([sys.executable, "-c", WAIT], check=True)


def test_a_game_can_quit_before_it_is_done():
    done = subprocess.run([sys.executable, "-c", "import fieldcraft; fieldcraft.warm_up()"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
