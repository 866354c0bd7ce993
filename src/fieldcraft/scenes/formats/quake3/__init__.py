"""Reads Quake III maps (.bsp): their collision geometry, their markers, and their pads, teleporters and lifts."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fieldcraft.core.errors import ArgumentError
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.scenes.formats.quake3 import player
from fieldcraft.scenes.formats.quake3.entities import Entity, objects_of, read_entities, read_markers
from fieldcraft.scenes.formats.quake3.fitting import fitted
from fieldcraft.scenes.formats.quake3.flight import Flights
from fieldcraft.scenes.formats.quake3.geometry import read_geometry
from fieldcraft.scenes.formats.quake3.lumps import read_lumps
from fieldcraft.scenes.formats.quake3.travel import read_passages
from fieldcraft.scenes.parsed import ParsedScene

_FINEST_CELL = 4.0
_COLUMNS = 2_000_000  # beyond which the cell grows
_MARGIN = 1024.0  # of ground beyond the outermost markers, as a guess
_GAP = 24.0  # a player's box spans a hole that is narrower than itself
_MAX_DROP = 1024.0  # no fall kills in Quake III


def read(file: SourceFile, given: Mapping[str, Any]) -> ParsedScene:
    if given.get("up", "z") != "z":
        raise ArgumentError("a .bsp always has z up. Leave up out.")
    lumps = read_lumps(file.data())
    entities = read_entities(lumps)
    geometry = read_geometry(lumps, entities, file)
    flights = Flights(geometry, entities)
    markers = read_markers(entities, flights, file)
    passages = read_passages(entities, flights, file)
    options = {
        **{"up": "z", "scale": player.METRE, "height": player.HEIGHT, "climb": player.STEP, "slope": player.SLOPE},
        **{"cell": _cell(entities), "gap": _GAP, "max_drop": _MAX_DROP, "navmesh": False, "check": False},
        **{"reachable_from": "spawns", "links": [passage.link for passage in passages], **markers},
    }
    return ParsedScene(
        geometry.triangles,
        geometry.flags,
        geometry.solids,
        options,
        geometry.parts,
        geometry.part_of,
        objects_of(entities),
        overhangs=True,
        finish=functools.partial(fitted, given=given, passages=passages, flights=flights, water=geometry.water),
    )


def _cell(entities: Sequence[Entity]) -> float:
    points = [one.origin[:2] for one in entities if one.kind.startswith(("info_player", "team_", "item_", "weapon_"))]
    width, depth = np.ptp(points or [(0.0, 0.0)], axis=0) + _MARGIN
    return max(_FINEST_CELL, min(math.ceil(math.sqrt(width * depth / _COLUMNS)), player.HALF_WIDTH))
