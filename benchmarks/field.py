"""Field D*: the cost of its routes, its speed beside the baselines, and repair beside a fresh plan.

    python -m benchmarks.field [quality] [kernel] [repair] [twins]

FIELDCRAFT_TEST_DATA names the folder of public maps. Without it, generated levels stand in, and the reference for
cost is Field D* itself on a far finer mesh.
"""

import itertools
import os
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np
import shapely

import fieldcraft as fc
from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.line_of_sight import line_of_sight
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.polygons import _merge
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.navmesh.surfaces import spacing_for, walking_mesh
from fieldcraft.paths.field_dstar.planner import FieldPlanner
from fieldcraft.paths.field_dstar.route import field_spacing, find_route, new_search, solve_field
from fieldcraft.tactics.routing import guided_search

DATA = os.environ.get("FIELDCRAFT_TEST_DATA")
REPAIRS = 40


def timed(call, *arguments, **keywords):
    """The result, and the microseconds that it took."""
    began = time.thread_time()
    result = call(*arguments, **keywords)
    return result, (time.thread_time() - began) * 1e6


def table(title, heads, rows):
    print(f"\n### {title}\n\n| {' | '.join(heads)} |\n|{'---|' * len(heads)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def scenario(name):
    rows = np.loadtxt(Path(DATA) / name, skiprows=1, usecols=range(4, 9))
    return rows[:, :2].copy(), rows[:, 2:4].copy(), rows[:, 4]


def random_queries(nav, count):
    """Starts, goals and shortest lengths."""
    starts, goals = nav.random_points(count, seed=1), nav.random_points(count, seed=2)
    lengths = nav.paths(starts, goals, planner="shortest").lengths
    return starts[np.isfinite(lengths)], goals[np.isfinite(lengths)], lengths[np.isfinite(lengths)]


def priced(points, level):
    """The cost of a route from its points and the level's shapes. Along a border, the cheaper side counts."""
    legs = np.array(list(itertools.pairwise(points)))
    spans = legs[:, 1] - legs[:, 0]
    aside = (1e-6 * spans[:, ::-1] * (-1, 1) / np.hypot(*spans.T)[:, None])[:, None]
    return np.minimum(leg_costs(legs + aside, level), leg_costs(legs - aside, level)).sum()


def leg_costs(legs, level):
    lines, costs = shapely.linestrings(legs), np.zeros(len(legs))
    for shape, cost in reversed(level.terrain):
        costs += cost * shapely.length(shapely.intersection(lines, shape))
        lines = shapely.difference(lines, shape)
    return costs + shapely.length(lines)


def weighted_problems():
    if DATA:
        for name in ("rough-1", "rough-2", "rough-3"):
            yield (
                name,
                fc.Navigator(fc.load_level(f"{DATA}/weighted/{name}.geojson")),
                *scenario(f"weighted/{name}.scen"),
            )
        return
    nav = fc.Navigator(fc.load_level("marsh"))
    starts, goals, _ = random_queries(nav, 60)
    fine = FieldPlanner(walking_mesh(nav.level, nav.level.walkable, spacing_for(nav.level.walkable, 50_000)))
    yield "marsh", nav, starts, goals, fine.routes(starts, goals).costs


def quality_rows():
    for name, nav, starts, goals, reference in weighted_problems():
        for planner in ("field", "edges", "grid", "shortest"):
            runs = [timed(nav.paths, starts, goals, planner=planner, threads=1) for _ in range(4)]
            pairs = [(route, cost) for route, cost in zip(runs[0][0], reference, strict=True) if len(route.points) > 1]
            ratios = np.array([priced(route.points, nav.level) / cost for route, cost in pairs])
            each = min(spent for _, spent in runs) / len(starts)
            yield (
                name,
                planner,
                f"{len(pairs)}/{len(starts)}",
                f"{ratios.mean():.4f}",
                f"{ratios.max():.4f}",
                f"{each:.0f}",
            )


def quality():
    heads = ["Level", "Planner", "Found", "Mean cost / reference", "Worst", "µs a route"]
    table("Routes over terrain, priced from their points", heads, quality_rows())


@entry
def _find_routes(mesh, search, known, starts, goals, points, lengths):
    for k in range(len(starts)):
        a, b = (starts[k, 0], starts[k, 1]), (goals[k, 0], goals[k, 1])
        lengths[k] = 0.0
        for i in range(1, find_route(mesh, search, known, a, locate(mesh, a), b, locate(mesh, b), points)):
            lengths[k] += np.hypot(points[i, 0] - points[i - 1, 0], points[i, 1] - points[i - 1, 1])


def kernel_rows():
    name = "den312d" if DATA else "keep"
    nav = fc.Navigator(fc.load_level(f"{DATA}/movingai/{name}.map" if DATA else name), 0.4)
    region = nav._nav_data().region
    mesh = walking_mesh(nav.level, region, field_spacing(region))
    mesh.weights[:] = 1.0
    search, points = new_search(mesh), np.empty((1000, 2))
    starts, goals, _ = random_queries(nav, 1000)
    shared = tuple(goals[0])
    near = np.array([nav.random_points(1, near=start, within=15.0, seed=k)[0] for k, start in enumerate(starts)])
    for query, ends, known in (
        ("anywhere to anywhere", goals, np.zeros(0)),
        ("within 15 m", near, np.zeros(0)),
        ("down a kept field", np.tile(shared, (len(starts), 1)), solve_field(mesh, shared, locate(mesh, shared))),
    ):
        lengths = np.empty(len(starts))
        spent = min(timed(_find_routes, mesh, search, known, starts, ends, points, lengths)[1] for _ in range(8))
        ratios = lengths / nav.paths(starts, ends, planner="shortest").lengths
        yield name, query, f"{spent / len(starts):.1f}", f"{ratios.mean():.4f}", f"{(ratios <= 1.01).mean():.1%}"


def kernel():
    heads = ["Level", "Query", "µs a route", "Mean length / shortest", "Within 1%"]
    table("Routes as the match finds them, radius 0.4", heads, kernel_rows())


def changes(nav, route):
    """Small changes in turn. Each is a name, what to do to a plan, and the agent's place afterwards."""
    line, start = shapely.LineString(route.points), route.points[0]
    x, y = line.interpolate(4.0).coords[0]
    square, goal = shapely.box(x - 1, y - 1, x + 1, y + 1), line.interpolate(-2.0).coords[0]
    aside = nav.random_points(1, seed=0, near=route.points[-1], within=2.0)[0]
    yield "an obstacle ahead", lambda plan: plan.add_obstacle(square), start
    yield "it is taken away", lambda plan: plan.remove(1), start
    yield "mud ahead", lambda plan: plan.add_terrain(square, 5.0), start
    yield "the agent moves", lambda plan: None, line.interpolate(8.0).coords[0]
    yield "the goal first moves, 2 m nearer", lambda plan: plan.move_goal(goal), start
    yield "it moves again, in any direction", lambda plan: plan.move_goal(aside), start


def repairs(nav, start, goal):
    """For each change: its name; the microseconds to repair, to make a new plan and to query it; a cost ratio."""
    plan, done = nav.plan(goal), []
    for name, change, agent in changes(nav, plan.path(start)):
        change(plan)
        done.append((name, change, agent, *timed(plan.path, agent)))
    for count, (name, _, agent, repaired, spent) in enumerate(done, 1):
        fresh, making = timed(nav.plan, goal)
        for _, change, *_ in done[:count]:
            change(fresh)
        expected, searching = timed(fresh.path, agent)
        if expected:
            yield name, (spent, making, searching, repaired.cost / expected.cost)


def repair_rows(nav, starts, goals):
    measured = {}
    list(repairs(nav, starts[-1], goals[-1]))  # compiles
    for start, goal in zip(starts, goals, strict=True):
        for name, row in repairs(nav, start, goal):
            measured.setdefault(name, []).append(row)
    for name, rows in measured.items():
        spent, making, searching, ratio = np.mean(rows, axis=0)
        times = (f"{value:.0f}" for value in (spent, making + searching, searching))
        speed_ups = f"{(making + searching) / spent:.1f}", f"{searching / spent:.1f}"
        yield name, *times, *speed_ups, f"{ratio:.4f}", f"{np.max(rows, axis=0)[3]:.4f}"


def repair():
    name = "Aurora" if DATA else "random:1:outdoor:400x400"
    nav = fc.Navigator(fc.load_level(f"{DATA}/mesh/aurora.mesh" if DATA else name))
    starts, goals, lengths = scenario("mesh/aurora.exact.scen") if DATA else random_queries(nav, 200)
    chosen = np.flatnonzero(lengths > 20)
    chosen = chosen[:: max(1, len(chosen) // REPAIRS)]
    heads = ["Change", "Repair, µs", "Fresh plan, µs", "Its query alone, µs", "Times faster", "Than the query alone"]
    title = f"Repair on {name}: means for the next `Plan.path`, which cuts the change in and gives the whole route"
    table(title, [*heads, "Cost / fresh", "Worst"], repair_rows(nav, starts[chosen], goals[chosen]))


@entry
def _count_clear(mesh, starts, ends, is_quick):
    clear = 0
    for k in range(len(starts)):
        a, b = (starts[k, 0], starts[k, 1]), (ends[k, 0], ends[k, 1])
        clear += (
            line_of_sight(mesh, locate(mesh, a), a, b).clear if is_quick else raycast(mesh, locate(mesh, a), a, b).clear
        )
    return clear


def least_time(call, *arguments, **keywords):
    return min(timed(call, *arguments, **keywords)[1] for _ in range(7))


def twin_rows():
    nav = fc.Navigator(fc.load_level("random:7:indoor:200x150"), 0.4)
    starts, goals, _ = random_queries(nav, 2000)
    rays = [least_time(_count_clear, nav._mesh(), starts, goals, is_quick) for is_quick in (True, False)]
    yield "`line_of_sight`", "`raycast`", *rays

    with mock.patch("fieldcraft.navmesh.polygons._merge", lambda edges, order, *rest: _merge(edges, order[:0], *rest)):
        on_triangles = fc.Navigator(nav.level, 0.4)
        on_triangles.path(starts[0], goals[0], planner="shortest")
    searches = [least_time(one.paths, starts, goals, planner="shortest", threads=1) for one in (nav, on_triangles)]
    yield "Polyanya on convex polygons", "on the triangles that the visibility sweep uses", *searches

    tactics, ends = fc.Tactics(threats=nav.random_points(6, seed=3)), (starts[:200], goals[:200])
    route, forward = (
        least_time(nav.paths, *ends, tactics=tactics, planner=name, threads=1) for name in ("field", "edges")
    )
    search, spent = guided_search._REVERSE_SEARCH.call, []
    with mock.patch.object(
        guided_search._REVERSE_SEARCH, "call", lambda *a: (spent.append(timed(search, *a)), spent[-1][0])[1]
    ):
        nav.paths(*ends, tactics=tactics, planner="field", threads=1)
    yield (
        "A tactical route",
        "with the edge A* as its reverse search",
        route,
        route - sum(t for _, t in spent) + forward,
    )


def twins():
    rows = ((kept, merged, f"{slow / quick:.2f}") for kept, merged, quick, slow in twin_rows())
    table("Routines that are kept beside a more general one", ["Kept", "Merged", "Time, merged / kept"], rows)


if __name__ == "__main__":
    parts = {"quality": quality, "kernel": kernel, "repair": repair, "twins": twins}
    for part in sys.argv[1:] or parts:
        parts[part]()
