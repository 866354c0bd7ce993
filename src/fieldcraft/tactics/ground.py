"""This module reads from a Navigator what tactics work on: its ground, its links and all that stops sight."""

import math
from functools import partial

from fieldcraft.levels.level import Level
from fieldcraft.navmesh.build import build_mesh, compacted
from fieldcraft.navmesh.dynamic import DynamicMesh
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.surfaces import seeing_region
from fieldcraft.paths.changes import Changes
from fieldcraft.paths.links.state import NO_LINK_CHANGES, OpenLinks
from fieldcraft.paths.nav_data import AgentType
from fieldcraft.paths.navigator import Navigator
from fieldcraft.tactics.occluders import Occluders, occluders_of
from fieldcraft.tactics.spatial.inputs import AnalysisInputs, flat_inputs, scene_inputs


def plain_sight(agent_type: AgentType) -> Occluders:
    """With every door open and no obstacle."""
    level = agent_type.level

    def make() -> Occluders:
        return occluders_of(
            level, build_mesh(seeing_region(level), level._precision) if isinstance(level, Level) else None
        )

    return agent_type.cached("occluders", make)


def screened(sight: Occluders, changes: Changes) -> Occluders:
    """With the doors and obstacles as they are now."""
    if isinstance(changes.level, Level):
        return sight._replace(mesh=changes.sight().mesh)
    return sight._replace(screens=changes.scene_sight().screening)


def sight_of(agent_type: AgentType) -> Occluders:
    return screened(plain_sight(agent_type), agent_type.changes)


def carved_mesh(nav: Navigator, radius: float, spacing: float | None) -> Mesh:
    """For any radius, in faces of about `spacing` a side, without the ground under shut doors and obstacles."""
    nav_data = nav.with_radius(radius)._nav_data()
    mesh = nav_data.agent_type.mesh(spacing)
    if not (nav_data.blockers and len(mesh.weights)):
        return mesh
    dynamic = DynamicMesh(mesh, longest=spacing or math.inf)
    dynamic.catch_up(nav_data.blockers, {}, nav_data.spans)
    return compacted(dynamic.snapshot())


def links_on(nav: Navigator, mesh: Mesh) -> OpenLinks:
    """Those that the agent may take now, attached to another mesh of its ground."""
    return nav._agent_type.links.open_on(mesh, nav._changes.now.links, nav._kinds)


def inputs_of(nav: Navigator) -> AnalysisInputs:
    """For the level as it is now."""
    level, standing, sight = nav.level, nav._standing_data(), sight_of(nav._agent_type)
    walking, links = standing.compact, links_on(nav, standing.compact).rows
    if not isinstance(level, Level):
        return scene_inputs(level, partial(carved_mesh, nav), nav.radius, walking, sight, links)
    ground, sight = nav.with_radius(0.0)._nav_data().region, sight._replace(mesh=compacted(sight.mesh))
    return flat_inputs(level, ground, standing.region, walking, sight, links)


def plain_inputs(agent_type: AgentType, walking: Mesh, sight: Occluders) -> AnalysisInputs:
    """For the level as it is built, with every door open. `walking` is one of the agent's meshes."""
    level, links = agent_type.level, agent_type.links.open_on(walking, NO_LINK_CHANGES, None).rows
    if not isinstance(level, Level):
        return scene_inputs(level, level._walking, agent_type.radius, walking, sight, links)
    return flat_inputs(level, level.walkable, agent_type.region, walking, sight, links)
