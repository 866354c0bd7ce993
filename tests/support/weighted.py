"""Routes over terrain the slow, obvious way."""

import itertools

import numpy as np
import shapely

from fieldcraft.navmesh.locate import depth


def priced(points, terrain):
    """The cost of a polyline from the shapes alone, with no allowance for running along a border."""
    borders = shapely.union_all([shape.boundary for shape, _ in terrain])
    total = 0.0
    for a, b in itertools.pairwise(np.asarray(points)):
        length = np.hypot(*(b - a))
        if length > 0:
            crossings = shapely.get_coordinates(shapely.intersection(shapely.LineString([a, b]), borders))
            shares = np.sort(np.concatenate([[0, 1], np.hypot(*(crossings - a).T) / length]))
            middles = a + (b - a) * (shares[:-1, None] + shares[1:, None]) / 2
            weights = np.ones(len(middles))
            for shape, cost in terrain:
                weights[
                    shapely.intersects_xy(shape, *middles.T) if cost < 1 else shapely.contains_xy(shape, *middles.T)
                ] = cost
            total += length * np.diff(shares) @ weights
    return total


def stays_on(region, points):
    line = shapely.LineString(points) if len(points) > 1 else shapely.Point(points[0])
    return line.difference(region.buffer(1e-6, join_style="mitre")).is_empty


def graph_costs(mesh, points, between=0):
    """The costs from points[0] to all `points`, in a graph that joins, within each face, its corners, `between` more
    points on each of its edges, and those of `points` that lie inside it."""
    edges = mesh.edges
    places = [*points, *zip(mesh.vertices["x"], mesh.vertices["y"], strict=True)]
    on_edge = {}
    for e, edge in enumerate(edges):
        a, b = np.array([edge.x, edge.y]), np.array([edges[edge.next].x, edges[edge.next].y])
        on_edge[e] = on_edge.get(edge.twin) or list(range(len(places), len(places) + between))
        if edge.twin not in on_edge:
            places += list(np.linspace(a, b, between + 2)[1:-1])
    places, links = np.array(places), []
    for face, weight in enumerate(mesh.weights):
        sides = range(3 * face, 3 * face + 3)
        nodes = [k for k, p in enumerate(points) if depth(edges, face, p) >= 0]
        nodes += [node for e in sides for node in (len(points) + edges[e].vertex, *on_edge[e])]
        i, j = (grid.ravel() for grid in np.meshgrid(nodes, nodes))
        links.append((i, j, weight * np.hypot(*(places[i] - places[j]).T)))
    i, j, steps = map(np.concatenate, zip(*links, strict=True))
    costs, before = np.full(len(places), np.inf), None
    costs[0] = 0.0
    while not np.array_equal(costs, before):
        before = costs.copy()
        np.minimum.at(costs, j, costs[i] + steps)
    return costs[: len(points)]
