"""This module holds what the brain works with, apart from its blackboard: map data, and scratch for its searches."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from fieldcraft.brain.link_map import NO_LINKS, LinkMap
from fieldcraft.crowd.state import ROUTE_WINDOW
from fieldcraft.navmesh.faces import axes_of
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.paths.field_dstar.route import FieldSearch, new_search
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats, Ints, Table, row_type
from fieldcraft.tactics.influences import INFLUENCE
from fieldcraft.tactics.occluders import Occluders
from fieldcraft.tactics.positioning.fighters import FIGHTER, FOE
from fieldcraft.tactics.routing.influence_map import InfluenceScratch, Samples, new_influence_scratch, sample_faces
from fieldcraft.tactics.spatial import spot_graph
from fieldcraft.tactics.spatial.scores import spots_at, spots_in, ways_to
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, SpotScratch, empty_graph

# Gives the nearest point to a given one where a bot can stand, and its face.
StandingPlace: TypeAlias = Callable[[Sequence[float]], tuple[Point3, int]]

SIGHTING = row_type(x=np.float64, y=np.float64, apart=np.float64, weight=np.float64)  # (x, y) is a direction
MOST_SIGHTINGS = 60
_SAMPLED_GUESSES = 96


class MapData(NamedTuple):
    """What anyone can work out from the map. No kernel writes to it."""

    walking: Mesh
    sight: Occluders
    fields: Floats  # [place, vertex]: the cost of the way to each place
    graph: SpotGraph  # has no spots unless a team uses the analysis
    samples: Samples  # for the influence map; likewise
    ways: Ints  # [place, spot]: the next spot on the way to each place; empty unless a team keeps a belief
    cheapest: float  # of the terrain
    links: LinkMap


class BrainScratch(NamedTuple):
    """Room for one team's questions. Nothing in it outlasts a question, so teams can take turns with it."""

    spots: SpotScratch
    influences: Table
    influence_map: InfluenceScratch
    weights: Floats  # tactical ones, for each face
    search: FieldSearch
    points: Floats  # of a route
    fighter: Table  # this and the next two are for footwork
    foes: Table
    mates: Floats
    sightings: Table  # where enemies are expected, for a bot that chooses what to watch
    sample: Table  # of the guesses, for a bot that chooses where to search


def new_brain_scratch(map_data: MapData, allies: int, enemies: int) -> BrainScratch:
    return BrainScratch(
        spot_graph.new_scratch(map_data.graph),
        np.zeros(2 * allies + 2 * enemies + 3, INFLUENCE),
        new_influence_scratch(map_data.sight.mesh, map_data.samples, len(map_data.graph.faces)),
        np.empty(len(map_data.graph.faces)),
        new_search(map_data.walking),
        np.empty((ROUTE_WINDOW, 2)),
        np.zeros(1, FIGHTER),
        np.zeros(enemies, FOE),
        np.zeros((allies, 2)),
        np.zeros(MOST_SIGHTINGS + 2 * enemies + 1, SIGHTING),
        np.zeros(_SAMPLED_GUESSES, row_type(spot=np.int64, weight=np.float64)),
    )


def with_analysis(map_data: MapData, graph: SpotGraph) -> MapData:
    faces = np.arange(len(graph.faces), dtype=np.int32)
    samples = sample_faces(map_data.walking, faces, graph.frame[0].scale)
    if len(map_data.walking.rasters):
        samples = samples._replace(spots=spots_in(graph, samples.faces, samples.bands.points))
    return map_data._replace(graph=graph, samples=samples)


def with_ways(map_data: MapData, places: Table) -> MapData:
    """For a belief. The map data must have its analysis."""
    stands = np.column_stack([places["stand_x"], places["stand_y"], places["z"]])
    goals = spots_at(map_data.graph, map_data.walking, stands[:, : len(axes_of(map_data.walking))])
    return map_data._replace(ways=ways_to(map_data.graph, map_data.walking.weights, goals))


def new_map_data(walking: Mesh, sight: Occluders, fields: Floats, links: LinkMap = NO_LINKS) -> MapData:
    """Without the analysis."""
    samples = sample_faces(walking, np.zeros(0, np.int32), 1.0)
    ways, cheapest = np.zeros((0, 0), np.int32), float(walking.weights.min())
    return MapData(walking, sight, fields, empty_graph(), samples, ways, cheapest, links)
