"""What a team has to think with, beside its view: the map, and room for its questions."""

from typing import NamedTuple

from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.primitives.tables import Floats, Table
from fieldcraft.tactics.spatial.spot_graph import SpotGraph, SpotScratch


class Atlas(NamedTuple):
    """What anyone can work out from the map."""

    walking: Mesh
    seeing: Mesh
    fields: Floats  # [place, vertex]: the cost of the way to each place
    graph: SpotGraph  # has no spots unless a team uses the analysis


class Desk(NamedTuple):
    """Scratch for tactical questions."""

    scratch: SpotScratch
    influences: Table
    weights: Floats
