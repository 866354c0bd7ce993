"""This module reads from a Navigator what tactics work on: its ground, its links and all that stops sight."""

from fieldcraft.navmesh.build import compacted
from fieldcraft.paths.navigator import Navigator
from fieldcraft.tactics.occluders import Occluders, occluders_of
from fieldcraft.tactics.spatial.inputs import AnalysisInputs, flat_inputs


def sight_of(nav: Navigator) -> Occluders:
    """With its doors and obstacles as they are now."""
    seeing = nav._seeing()
    return nav._agent_type.cached("occluders", lambda: occluders_of(nav.level, seeing))._replace(mesh=seeing)


def inputs_of(nav: Navigator) -> AnalysisInputs:
    standing, sight = nav._standing_data(), sight_of(nav)
    ground, sight = nav.with_radius(0.0)._nav_data().region, sight._replace(mesh=compacted(sight.mesh))
    return flat_inputs(nav.level, ground, standing.region, standing.compact, sight)
