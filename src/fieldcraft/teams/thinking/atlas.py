"""What a team has to think with, beside its view: the map, and room for its questions."""

from typing import NamedTuple

from fieldcraft.core.tables import Floats, Table
from fieldcraft.mesh.mesh import Mesh
from fieldcraft.tactics.surveying.survey import Scratch, Survey


class Atlas(NamedTuple):
    """What anyone can work out from the map."""

    walking: Mesh
    seeing: Mesh
    fields: Floats  # [place, vertex]: the cost of the way to each place
    survey: Survey  # has no spots unless a team uses the analysis


class Desk(NamedTuple):
    """Scratch for tactical questions."""

    scratch: Scratch
    influences: Table
    weights: Floats
