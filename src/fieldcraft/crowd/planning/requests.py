"""These entry points answer what agents have asked of the planner, each until its share of the steps is spent."""

import math

from fieldcraft.crowd.areas import side_of
from fieldcraft.crowd.members import aim_of, has_area, route_changed
from fieldcraft.crowd.mesh_set import MeshSet, mesh_of
from fieldcraft.crowd.planning.congestion import consider_bypass, count_queues
from fieldcraft.crowd.planning.detours import plan_detour
from fieldcraft.crowd.planning.lattice import Lattice
from fieldcraft.crowd.planning.portal_search import (
    PortalSearch,
    add_seed,
    add_start,
    begin,
    nearest_start,
    reach,
    trace,
)
from fieldcraft.crowd.planning.spots import claim_spots
from fieldcraft.crowd.routes import measure_route
from fieldcraft.crowd.state import ABSENT, ARRIVED, MOVING, CrowdState
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE, Mesh, inset, tail
from fieldcraft.primitives.geometry import Point, distance, lerp, nearest_on_segment
from fieldcraft.primitives.tables import Floats, Ints, Row, Table, point, position

ROUTE, SPOT_OR_DETOUR, BYPASS = 1, 2, 4
SPARE_WAYPOINTS = 12  # that each route leaves free for a detour


@entry
def pending_work(agents: Table) -> int:
    """The kinds of request that are waiting, as bits."""
    kinds = 0
    for i in range(len(agents)):
        agent = agents[i]
        if agent.state == MOVING or agent.state == ARRIVED or agent.is_guide:
            kinds |= ROUTE * agent.wants_route | BYPASS * agent.wants_bypass
            kinds |= SPOT_OR_DETOUR * (agent.wants_spot or agent.wants_detour)
    return kinds


@entry
def serve_locally(
    meshes: MeshSet,
    crowd: CrowdState,
    outlines: Floats,
    lattice: Lattice,
    listed: Ints,
    lead: Table,
    first: int,
    steps: int,
) -> int:
    """Find spots and detours, from row `first` round. Returns the steps that are left."""
    agents = crowd.agents
    for k in range(len(agents)):
        i = (first + k) % len(agents)
        agent = agents[i]
        if steps > 0 and agent.state != ABSENT and agent.wants_spot:
            steps -= claim_spots(mesh_of(meshes, agent.ground), crowd, outlines, lattice, listed, i)
        elif steps > 0 and agent.state != ABSENT and agent.wants_detour:
            steps -= plan_detour(mesh_of(meshes, agent.ground), agents, agent, crowd.routes[i], lattice, lead)
    return steps


@entry
def serve_bypasses(
    meshes: MeshSet,
    crowd: CrowdState,
    bottlenecks: Table,
    search: PortalSearch,
    cheapest: float,
    clock: float,
    recount: bool,
    first: int,
    steps: int,
) -> int:
    """Look for ways round queues, from row `first` round. Returns the steps that are left."""
    agents = crowd.agents
    if recount:
        count_queues(crowd, bottlenecks, clock)
    for k in range(len(agents)):
        i = (first + k) % len(agents)
        if agents[i].state != MOVING or agents[i].wants_route:
            agents[i].wants_bypass = False
        elif steps > 0 and agents[i].wants_bypass:
            steps -= consider_bypass(mesh_of(meshes, agents[i].ground), crowd, i, bottlenecks, search, cheapest, clock)
    return steps


@entry
def start_search(
    mesh: Mesh,
    agents: Table,
    rows: Ints,
    outlines: Floats,
    search: PortalSearch,
    goal: Point,
    cheapest: float,
    to_area: bool,
) -> None:
    """Begin one search, from the goal or their area, for these agents on one connected part of the mesh."""
    first = agents[rows[0]]
    begin(search, position(first), cheapest)
    for i in range(len(agents)):
        agents[i].in_search = False
    for i in rows:
        add_start(search, position(agents[i]))
        agents[i].in_search = True
    if to_area:
        _seed_area(mesh, search, outlines, first)
    elif locate(mesh, goal) != NONE:
        add_seed(mesh, search, locate(mesh, goal), goal)


@kernel
def _seed_area(mesh: Mesh, search: PortalSearch, outlines: Floats, agent: Row) -> None:
    """Seed each face that the area's outline crosses with the point of that outline which is nearest to the starts."""
    edges, low, high = mesh.edges, (math.inf, math.inf), (-math.inf, -math.inf)
    for k in range(agent.area, agent.area_end):
        p = point(outlines, k)
        low, high = (min(low[0], p[0]), min(low[1], p[1])), (max(high[0], p[0]), max(high[1], p[1]))
    part = edges[3 * max(0, locate(mesh, position(agent)))].component
    for face in range(len(mesh.weights)):
        a, b, c = tail(edges, 3 * face), tail(edges, 3 * face + 1), tail(edges, 3 * face + 2)
        if max(a[0], b[0], c[0]) < low[0] or min(a[0], b[0], c[0]) > high[0]:
            continue
        if max(a[1], b[1], c[1]) < low[1] or min(a[1], b[1], c[1]) > high[1]:
            continue
        if mesh.weights[face] == math.inf or edges[3 * face].component != part:
            continue
        seed, least = a, math.inf
        for k in range(agent.area, agent.area_end):
            p, q = side_of(outlines, k)
            first, last = _clip(edges, face, p, q)
            if first < last:
                p, q = lerp(p, q, first), lerp(p, q, last)
                foot = nearest_on_segment(nearest_start(search, lerp(p, q, 0.5)), p, q)
                if distance(foot, nearest_start(search, foot)) < least:
                    seed, least = foot, distance(foot, nearest_start(search, foot))
        if least < math.inf:
            add_seed(mesh, search, face, seed)


@kernel
def _clip(edges: Table, face: int, p: Point, q: Point) -> tuple[float, float]:
    """The shares of the way from p to q between which it is in the face."""
    first, last = 0.0, 1.0
    for e in range(3 * face, 3 * face + 3):
        before, after = inset(edges, e, p), inset(edges, e, q)
        if before < 0.0 and after < 0.0:
            return 1.0, 0.0
        if before < 0.0:
            first = max(first, before / (before - after))
        elif after < 0.0:
            last = min(last, before / (before - after))
    return first, last


@entry
def continue_search(mesh: Mesh, crowd: CrowdState, search: PortalSearch, aim: Point, is_cut_off: bool) -> bool:
    """Hand out routes to `aim` until the search's steps run out. Returns whether all in the search have one."""
    state = search.state[0]
    for i in range(len(crowd.agents)):
        agent = crowd.agents[i]
        if not agent.in_search:
            continue
        face = locate(mesh, position(agent))
        if face == NONE:
            agent.in_search = False
            continue
        is_over, entry, cost = reach(mesh, search, position(agent), face, math.inf)
        if not is_over or state.steps <= 0:
            return False
        if cost == math.inf:  # it has been carried off to another part
            agent.in_search = False
            continue
        count = trace(mesh, search, position(agent), face, entry)
        if count + SPARE_WAYPOINTS > crowd.routes.shape[1]:
            state.width = count + SPARE_WAYPOINTS
            return False
        for k in range(count):
            crowd.routes[i, k].x, crowd.routes[i, k].y = position(search.waypoints[k])
        if has_area(agent) and not agent.placed and not is_cut_off:
            agent.aim_x, agent.aim_y = aim = position(search.waypoints[count - 1])
        _adopt(agent, crowd.routes[i], count, aim, is_cut_off)
        agent.on_route = False  # so that it looks out for a short cut that the corridor missed
    return True


@entry
def adopt_points(crowd: CrowdState, row: int, points: Floats, is_cut_off: bool) -> None:
    """Give an agent this route, which starts where it stands, and for which there must be room."""
    agent, route = crowd.agents[row], crowd.routes[row]
    for k in range(max(len(points), 2)):
        route[k].x, route[k].y = point(points, min(k, len(points) - 1))
    _adopt(agent, route, max(len(points), 2), aim_of(agent), is_cut_off)
    if agent.given:
        agent.kept, agent.faithful = agent.corners, True


@kernel
def _adopt(agent: Row, route: Table, count: int, aim: Point, is_cut_off: bool) -> None:
    """Set off along the `count` waypoints in `route`, which were planned for `aim`."""
    agent.corner, agent.corners, agent.drift, agent.wants_route, agent.on_route = 1, count, 0.0, False, True
    agent.goal_x, agent.goal_y, agent.goal_face = aim[0], aim[1], NONE
    agent.cut_off = is_cut_off or (agent.cut_off and agent.placed)
    measure_route(agent, route, 0.0)
    route_changed(agent)
    if agent.is_guide:
        agent.progress = min(agent.progress, agent.ahead, route[0].beyond)
        return
    agent.state = MOVING
    if not agent.placed:
        agent.anchor_x, agent.anchor_y = end = position(route[count - 1])
        short = distance(end, aim)  # the aim lies in a building, or too near a wall
        agent.within = max(0.0, agent.reach - short)
        agent.cut_off |= agent.reach > agent.radius and short > agent.reach + 1.5 * agent.radius
