"""A formation marches behind a guide, a point that moves along one route and waits for those who lag.

Each member aims at a slot measured along that route and across it. A row that meets walls shifts, then narrows.
"""

import math

import numpy as np

from fieldcraft.crowd.members import aim_at_place, aim_of, give_up_spot, point_along, redirect
from fieldcraft.crowd.places import locate_on_leg
from fieldcraft.crowd.state import CrowdState, same_storey
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import has_heights, height_at, locate_at
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import Point, along, distance, dot, left_of, norm, sub, unit
from fieldcraft.primitives.tables import Floats, Row, Table, position

FORMATIONS = ("line", "column", "box", "wedge")
_PACE = 0.85  # of the slowest member's speed, which leaves it some to catch up with
_SLOWEST = 0.1  # of that: one member that is stuck must not stop the rest for good


def slots_of(formation: str, count: int) -> Floats:
    """Rows of (ahead, to the left) in spacings, from the front row to the last, round the middle of their box."""
    if formation == "wedge":
        widths = list(range(1, count + 1))
    else:
        widths = [{"line": count, "column": 1, "box": math.ceil(math.sqrt(count))}[formation]] * count
    slots: list[tuple[float, float]] = []
    for row, width in enumerate(widths):
        abreast = min(width, count - len(slots))
        slots += [(-row, k - (abreast - 1) / 2) for k in range(abreast)]
    return np.array([(ahead - slots[-1][0] / 2, aside) for ahead, aside in slots], float)


@kernel
def lead(mesh: Mesh, guide: Row, route: Table, dt: float) -> None:
    """Move the guide on, by what its members reported in the last step. It stands at the rear, to plan from there."""
    if not (guide.wants_route or guide.lag < 0.0):
        patience = min(1.0, max(_SLOWEST, 1.5 - guide.lag / guide.separation))
        end = max(0.0, route[0].beyond - guide.ahead) if guide.cut_off else route[0].beyond
        guide.progress = min(end, guide.progress + _PACE * guide.top_speed * patience * dt)
        rear = max(0.0, guide.progress - guide.ahead)
        (guide.x, guide.y), guide.corner = point_along(route, 1, guide.corners, position(route[0]), rear)
        guide.remaining = route[0].beyond - rear
        if has_heights(mesh):
            guide.z = _height_or(mesh, _place_on_route(mesh, guide, route, rear)[1], position(guide), guide.z)
    guide.lag, guide.top_speed = -1.0, math.inf


@kernel
def keep_station(mesh: Mesh, own_mesh: Mesh, agent: Row, own_route: Table, guide: Row, route: Table) -> None:
    """Aim at the member's slot, which is found on the guide's mesh, and report to the guide."""
    lag = 0.0 if agent.cut_off else distance(position(agent), aim_of(agent))
    if agent.link != NONE or not same_storey(agent, agent.z, agent.aim_z):
        lag = 0.0 if agent.cut_off else agent.remaining
    guide.lag, guide.top_speed = max(guide.lag, lag), min(guide.top_speed, agent.top_speed)
    agent.yields, agent.stranded = False, guide.cut_off
    if guide.routeless:
        return
    slot, z, fits = _marching_slot(mesh, agent, guide, route)
    if guide.progress < route[0].beyond or guide.wants_route or guide.cut_off or guide.link != NONE:
        aim_at_place(agent, slot, z, NONE)
        return

    agent.guide, centre = NONE, position(route[guide.corners - 1])
    (agent.anchor_x, agent.anchor_y), agent.anchor_z = centre, route[guide.corners - 1].z
    facing = (guide.facing_x, guide.facing_y)
    if norm(facing) == 0.0:
        facing = _heading(guide, route, guide.progress)
    spot = along(along(centre, facing, agent.ahead), left_of(facing), agent.aside)
    face = locate_at(mesh, centre, agent.anchor_z)
    if face != NONE:
        ray = raycast(mesh, face, centre, spot)
        if ray.clear:
            slot, z, fits = spot, height_at(mesh, ray.face, spot), True
    if fits:
        agent.placed, agent.depth = True, distance(slot, centre)
        redirect(own_mesh, agent, own_route, slot, z)
    else:  # it takes the nearest free ground, as in any other group
        give_up_spot(agent)
        agent.wants_spot = True


@kernel
def _on_route(guide: Row, route: Table, length: float) -> Point:
    return point_along(route, 1, guide.corners, position(route[0]), max(0.0, length))[0]


@kernel
def _place_on_route(mesh: Mesh, guide: Row, route: Table, length: float) -> tuple[Point, int]:
    p, following = point_along(route, 1, guide.corners, position(route[0]), max(0.0, length))
    return p, locate_on_leg(mesh, route[following - 1], route[following], p)


@kernel
def _height_or(mesh: Mesh, face: int, p: Point, otherwise: float) -> float:
    return otherwise if face == NONE else height_at(mesh, face, p)


@kernel
def _height_beside(mesh: Mesh, face: int, start: Point, p: Point) -> float:
    """Of the ground where a straight walk from `start` towards p ends."""
    if not has_heights(mesh):
        return 0.0
    ray = raycast(mesh, face, start, p)
    return height_at(mesh, ray.face, along(start, unit(sub(p, start)), ray.reach))


@kernel
def _heading(guide: Row, route: Table, length: float) -> Point:
    """Along a chord, so that a wide formation wheels gently."""
    half, length = max(guide.aside, guide.separation), min(max(length, 0.0), route[0].beyond)
    chord = unit(sub(_on_route(guide, route, length + half), _on_route(guide, route, length - half)))
    return chord if norm(chord) > 0.0 else (1.0, 0.0)


@kernel
def _marching_slot(mesh: Mesh, agent: Row, guide: Row, route: Table) -> tuple[Point, float, bool]:
    """Where the member should be now, the height there, and whether its row has all the room that it needs."""
    length = guide.progress + agent.ahead
    (middle, face), heading = _place_on_route(mesh, guide, route, length), _heading(guide, route, length)
    overhang = length - min(max(length, 0.0), route[0].beyond)
    if face == NONE:
        return aim_of(agent), agent.aim_z, False
    fits = True
    if overhang != 0.0:
        ray = raycast(mesh, face, middle, along(middle, heading, overhang))
        middle, face, fits = along(middle, heading, math.copysign(ray.reach, overhang)), ray.face, ray.clear
    if guide.aside == 0.0:
        return middle, height_at(mesh, face, middle), fits
    left, right = _room(mesh, face, middle, heading, guide)
    for share in (0.5, 1.0):  # close up before the gap, not in it
        onward, onward_face = _place_on_route(mesh, guide, route, length + share * guide.separation)
        if onward_face != NONE:
            room = _room(mesh, onward_face, onward, heading, guide)
            left, right = min(left, room[0]), min(right, room[1])
    half = min(guide.aside, 0.5 * (left + right))
    shift = min(max(0.0, half - right), left - half)
    aside = shift + agent.aside * half / guide.aside
    squeeze = 1.0 - half / guide.aside * guide.separation / (2.2 * guide.girth)
    if squeeze > 0.0:  # the row has no room for its bodies, so its wings fall back
        length -= min(1.0, 2.0 * squeeze) * (abs(agent.aside) + 0.25 * math.copysign(guide.separation, agent.aside))
        behind, behind_face = _place_on_route(mesh, guide, route, length)
        is_level = agent.link == NONE and same_storey(agent, agent.z, _height_or(mesh, behind_face, behind, agent.z))
        if is_level and dot(sub(behind, position(agent)), heading) < -agent.girth:
            return position(agent), agent.z, False  # it waits for its slot to come by
        if behind_face != NONE:
            reach = raycast(mesh, behind_face, behind, along(behind, left_of(heading), aside)).reach
            middle, face, aside = behind, behind_face, math.copysign(0.99 * reach, aside)
    slot = along(middle, left_of(heading), aside)
    return slot, _height_beside(mesh, face, middle, slot), fits and half == guide.aside


@kernel
def _room(mesh: Mesh, face: int, p: Point, heading: Point, guide: Row) -> tuple[float, float]:
    """How far the floor reaches to the left and to the right, less a hair."""
    across, most = left_of(heading), 2.1 * guide.aside
    left = raycast(mesh, face, p, along(p, across, most)).reach
    return 0.99 * left, 0.99 * raycast(mesh, face, p, along(p, across, -most)).reach


def assign_slots(crowd: CrowdState, row: int) -> None:
    """Deal out a formation's slots row by row, as its members stand when it sets off along its route."""
    agents, route = crowd.agents, crowd.routes[row]
    members = np.flatnonzero(agents["guide"] == row)
    dx, dy = route[1]["x"] - route[0]["x"], route[1]["y"] - route[0]["y"]
    x, y, ahead, aside = (agents[name][members] for name in ("x", "y", "ahead", "aside"))
    slots, by_rank = np.lexsort([aside, -ahead]), np.argsort(-(x * dx + y * dy), kind="stable")
    takers = members[by_rank[np.lexsort([(y * dx - x * dy)[by_rank], -ahead[slots]])]]
    agents["ahead"][takers], agents["aside"][takers] = ahead[slots], aside[slots]
