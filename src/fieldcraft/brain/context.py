"""What the brain works with, apart from its blackboard: data about the map, and scratch for its searches."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fieldcraft.crowd.state import ROUTE_WINDOW
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.paths.field_dstar.route import FieldSearch, new_search
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats, Table
from fieldcraft.tactics.influences import INFLUENCE
from fieldcraft.tactics.positioning.footwork import FIGHTER, FOE
from fieldcraft.tactics.routing.influence_map import InfluenceScratch, Samples, new_influence_scratch
from fieldcraft.tactics.spatial import spot_graph
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, SpotScratch

# Gives the nearest point to a given one where a bot can stand, and its face.
StandingPlace: TypeAlias = Callable[[Point], tuple[Point, int]]


class Occluders(NamedTuple):
    """What stops sight."""

    mesh: Mesh
    opaque: NDArray[np.bool_]  # the raster, [row, column]; empty where sight is exact
    raster: Floats  # its left, bottom and cells in a unit


class MapData(NamedTuple):
    """What anyone can work out from the map. No kernel writes to it."""

    walking: Mesh
    sight: Occluders
    fields: Floats  # [place, vertex]: the cost of the way to each place
    graph: SpotGraph  # has no spots unless a team uses the analysis
    samples: Samples  # for the influence map; likewise
    cheapest: float  # of the terrain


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


def new_brain_scratch(map_data: MapData, allies: int, enemies: int) -> BrainScratch:
    return BrainScratch(
        spot_graph.new_scratch(map_data.graph),
        np.zeros(2 * allies + enemies + 2, INFLUENCE),
        new_influence_scratch(map_data.sight.mesh, map_data.samples, len(map_data.graph.faces)),
        np.empty(len(map_data.graph.faces)),
        new_search(map_data.walking),
        np.empty((ROUTE_WINDOW, 2)),
        np.zeros(1, FIGHTER),
        np.zeros(enemies, FOE),
        np.zeros((allies, 2)),
    )
