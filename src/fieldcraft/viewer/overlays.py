"""The spatial analysis as `map/overlays.js` draws it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from fieldcraft.tactics.spatial.rooms import RoomGraph, portal_lines
from fieldcraft.tactics.spatial.spot_graph import SpotGraph
from fieldcraft.viewer.geometry import Sheet

_STEPS_IN_SPACING = 8


def as_bytes(scores: ArrayLike) -> Any:
    """Scores from 0 to 1, in 64 steps from 0 to 252: as many as the eye tells apart."""
    return (np.rint(np.clip(np.asarray(scores, float), 0, 1) * 63) * 4).astype("u1")


def overlays(
    sheet: Sheet, graph: SpotGraph, layout: RoomGraph, fields: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """`fields` are more arrays with a value for each spot."""
    spots, spacing = graph.spots, float(graph.frame[0].spacing) / sheet.level.scale
    unit = spacing / _STEPS_IN_SPACING
    places = np.rint(sheet.points(np.column_stack([spots["x"], spots["y"]])) / unit).astype("i4")
    return {
        "spots": {"spacing": spacing, "unit": unit, "steps": np.diff(places, axis=0, prepend=0).astype("i4").T},
        "fields": {name: as_bytes(spots[name]) for name in ("cover", "exposure")} | dict(fields or {}),
        "axis": sheet.lines(_axis(layout, spacing * sheet.level.scale / 20)),
        "chokes": sheet.points(portal_lines(layout.portals[layout.portals["is_choke"]])),
    }


def _axis(layout: RoomGraph, tolerance: float) -> Any:
    nodes = np.column_stack([layout.nodes["x"], layout.nodes["y"]])
    ends = nodes[np.column_stack([layout.links["a"], layout.links["b"]])]
    if not len(ends):
        return []
    branches = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(ends)))
    return shapely.simplify(branches, tolerance, preserve_topology=False)
