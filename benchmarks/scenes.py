"""Navmeshes from raw 3D geometry beside Recast's, and paths on them beside Detour's.

    python -m benchmarks.scenes

FIELDCRAFT_TEST_DATA names the folder of public maps. Without it, the tutorial's building stands in.
Both sides build for the agent of Recast's demo. The pairs are random points of Recast's mesh, snapped to ours.
"""

import math
from pathlib import Path

import numpy as np
import shapely
import trimesh

import fieldcraft as fc
from benchmarks.paths import DATA, as_pairs, each_timed, in_new_process, table, timed
from benchmarks.peers import detour

SCENES = ("nav_test.obj", "undulating.obj", "three-pathfinding_level.glb")
STAND_IN = Path(__file__).parents[1] / "examples" / "building.glb"
RADIUS, AGENT = 0.6, {"height": 2.0, "climb": 0.9, "slope": 45.0, "cell": 0.1}
PAIRS, BUILDS, ROUNDS = 1000, 3, 5
DRAPED = 200  # routes whose heights are compared with the ground
PLAN = [0, 2]  # y is up

PEAK_MEMORY = f"""
import resource, sys
import fieldcraft as fc
nav = fc.Navigator(fc.load_scene(sys.argv[1], **{AGENT}), {RADIUS})
nav.bake(), nav.path(*nav.random_points(2, seed=1))
try:  # Linux counts the parent's peak in ru_maxrss
    print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024 / 1e6)
except OSError:
    print(resource.getrusage(0).ru_maxrss / 1e6)
"""


def navigator(geometry):
    nav = fc.Navigator(fc.load_scene(geometry.vertices, geometry.faces, **AGENT), RADIUS)
    nav._mesh()
    return nav


def builds(geometry, recast):
    """The least time of each side, in turns; our navigator; and what the peer printed."""
    head = [RADIUS, *AGENT.values(), PAIRS, len(geometry.vertices), len(geometry.faces)]
    text = detour.as_text([head, *geometry.vertices.tolist(), *geometry.faces.tolist()])
    ours, theirs, nav = math.inf, math.inf, navigator(geometry)
    for _ in range(BUILDS):
        printed = recast(text)
        ours, theirs = min(ours, timed(navigator, geometry)[0] / 1e6), min(theirs, printed[0, 0])
    return ours, theirs, nav, printed


def points_along(route):
    """A cell apart, on the straight lines between the route's own points."""
    gone = np.append(0.0, np.linalg.norm(np.diff(route.points[:, PLAN], axis=0), axis=1).cumsum())
    wanted = np.arange(0.0, gone[-1], AGENT["cell"])
    return np.column_stack([np.interp(wanted, gone, axis) for axis in route.points.T])


def height_errors(points, geometry):
    """From each point straight up or down to the nearest triangle of the file that faces up. Infinite over a hole."""
    facing_up = geometry.face_normals[:, 1] > 1e-6
    triangles, normals = geometry.triangles[facing_up], geometry.face_normals[facing_up]
    tree = shapely.STRtree(shapely.polygons(triangles[..., PLAN]))
    point, face = tree.query(shapely.points(points[:, PLAN]), "intersects")
    gaps = np.abs(((points[point] - triangles[face, 0]) * normals[face]).sum(axis=1) / normals[face, 1])
    errors = np.full(len(points), np.inf)
    np.minimum.at(errors, point, gaps)
    return errors


def compare_paths(nav, pairs, geometry):
    routes = [nav.path(start, goal, snap=True) for start, goal in as_pairs(pairs[:, :3], pairs[:, 3:6])]
    ours, theirs = np.array([bool(route) for route in routes]), pairs[:, 6] >= 0
    both = np.flatnonzero(ours & theirs)
    lengths = np.array([shapely.LineString(routes[k].points[:, PLAN]).length for k in both])
    errors = height_errors(np.concatenate([points_along(routes[k]) for k in both[:DRAPED]]), geometry)
    quality = f"{(ours == theirs).mean():.1%}", f"{len(both)}", f"{(lengths / pairs[both, 6]).mean():.3f}"
    ends = np.array([routes[k].points[[0, -1]] for k in both])
    speeds = compare_times(nav, ends[:, 0], ends[:, 1], pairs[both, 7])
    return [*quality, f"{np.quantile(errors, 0.99, method='higher'):.2f}"], speeds


def compare_times(nav, starts, goals, peer):
    """Ours follow the ground, which Detour's do not, so the last figure leaves that step out."""

    def in_a_batch(function, *arguments, **keywords):
        return min(timed(function, *arguments, **keywords)[0] for _ in range(ROUNDS)) / len(starts)

    assert nav.bake()
    single = np.min([each_timed(nav.path, as_pairs(starts, goals)) for _ in range(ROUNDS)], axis=0)
    batch = in_a_batch(nav.paths, starts, goals, threads=1)
    corners = in_a_batch(nav._nav_data().exact.routes, *nav.level._inward([starts, goals]))
    means = [f"{mean:.1f}" for mean in (peer.mean(), single.mean(), batch)]
    worst = f"{np.quantile(peer, 0.99):.1f} / {np.quantile(single, 0.99):.1f}"
    return [*means, worst, " / ".join(f"{peer.mean() / ours:.2f}" for ours in (single.mean(), batch, corners))]


def main():
    meshes = [["Scene", "Triangles", "Build s", "Recast's s", "Time ÷ Recast's", "Peak MB", "Area ÷ Recast's"]]
    paths = [["Scene", "Pairs that agree", "Joined in both", "Length ÷ Detour's", "Height error m, 99th percentile"]]
    speeds = [["Scene", "Detour µs", "Baked µs", "In a batch µs", "99th percentile µs, Detour / baked"]]
    speeds[0].append("Speed ÷ Detour's, single / batch / corners only")
    with detour.program("recast_scene.cpp", ("Recast", "Detour")) as recast:
        for path in [Path(DATA, "scenes", name) for name in SCENES] if DATA else [STAND_IN]:
            geometry = trimesh.load_scene(path, process=False, skip_materials=True).to_mesh()
            ours, theirs, nav, printed = builds(geometry, recast)
            area = nav.level._ground.walkable(RADIUS, ()).triangles.areas().sum()
            times = f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.2f}"
            memory = in_new_process(PEAK_MEMORY, str(path))
            meshes.append([path.stem, f"{len(geometry.faces)}", *times, f"{memory:.0f}", f"{area / printed[0, 1]:.3f}"])
            for rows, row in zip((paths, speeds), compare_paths(nav, printed[1:], geometry), strict=True):
                rows.append([path.stem, *row])
    table(*meshes)
    table(*paths)
    table(*speeds)


if __name__ == "__main__":
    main()
