"""These entry points answer what agents have asked of the planner, each until its share of the steps is spent."""

import math

from fieldcraft.crowd.areas import is_on_storey_of_area, side_of
from fieldcraft.crowd.crossing import end_route_at_link
from fieldcraft.crowd.link_tables import LinkTables, service_time
from fieldcraft.crowd.members import aim_at_place, has_area, route_changed
from fieldcraft.crowd.mesh_set import MeshSet, mesh_of
from fieldcraft.crowd.planning.congestion import consider_bypass, count_queues
from fieldcraft.crowd.planning.detours import plan_detour
from fieldcraft.crowd.planning.lattice import Lattice
from fieldcraft.crowd.planning.portal_search import (
    PortalSearch,
    add_link,
    add_seed,
    add_start,
    begin,
    nearest_start,
    reach,
    trace,
)
from fieldcraft.crowd.planning.spots import claim_spots
from fieldcraft.crowd.routes import measure_route, trace_heights
from fieldcraft.crowd.state import ARRIVED, MOVING, CrowdState, is_afoot
from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.heights import locate_at
from fieldcraft.navmesh.mesh import NONE, Mesh, inset, tail
from fieldcraft.primitives.geometry import Point, Point3, distance, lerp, nearest_on_segment
from fieldcraft.primitives.tables import Floats, Ints, Row, Table, point, position

ROUTE, SPOT_OR_DETOUR, BYPASS = 1, 2, 4
SPARE_WAYPOINTS = 12  # that each route leaves free for a detour
_LOYALTY = 1.0  # seconds that another way must save, for an agent to leave its place in a line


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
        if steps > 0 and is_afoot(agent) and agent.wants_spot:
            steps -= claim_spots(mesh_of(meshes, agent.ground), crowd, outlines, lattice, listed, i)
        elif steps > 0 and is_afoot(agent) and agent.wants_detour:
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
    links: LinkTables,
    parts: Ints,
    goal: Point3,
    cheapest: float,
    to_area: bool,
) -> None:
    """Begin one search, from the goal or their area, for these agents, who can reach the same `parts` of the mesh."""
    first = agents[rows[0]]
    begin(search, position(first), cheapest)
    for i in range(len(agents)):
        agents[i].in_search = False
    for i in rows:
        add_start(search, position(agents[i]))
        agents[i].in_search = True
    _add_links(mesh, search, links, first)
    face = locate_at(mesh, (goal[0], goal[1]), goal[2])
    if to_area:
        _seed_area(mesh, search, outlines, parts, first)
    elif face != NONE:
        add_seed(mesh, search, face, (goal[0], goal[1]))


@kernel
def _add_links(mesh: Mesh, search: PortalSearch, links: LinkTables, agent: Row) -> None:
    """Each costs as much more as the agent could walk while it stood in line there."""
    for row in range(len(links.rows)):
        link = links.rows[row]
        if not link.is_open or link.ground != agent.ground:
            continue
        face, end_face = locate_at(mesh, position(link), link.z), locate_at(mesh, (link.end_x, link.end_y), link.end_z)
        wait = links.queues[link.queue].backlog - distance(position(agent), position(link)) / agent.speed
        if row == agent.link:
            wait = agent.link_wait - _LOYALTY
        if face != NONE and end_face != NONE:  # with a girth more, no way crosses a free link and comes back
            add_link(search, row, link, face, end_face, link.cost + agent.girth + agent.speed * max(0.0, wait))


@kernel
def _seed_area(mesh: Mesh, search: PortalSearch, outlines: Floats, parts: Ints, agent: Row) -> None:
    """Seed each face that the area's outline crosses with the point of that outline which is nearest to the starts."""
    edges, low, high = mesh.edges, (math.inf, math.inf), (-math.inf, -math.inf)
    for k in range(agent.area, agent.area_end):
        p = point(outlines, k)
        low, high = (min(low[0], p[0]), min(low[1], p[1])), (max(high[0], p[0]), max(high[1], p[1]))
    for face in range(len(mesh.weights)):
        a, b, c = tail(edges, 3 * face), tail(edges, 3 * face + 1), tail(edges, 3 * face + 2)
        if max(a[0], b[0], c[0]) < low[0] or min(a[0], b[0], c[0]) > high[0]:
            continue
        if max(a[1], b[1], c[1]) < low[1] or min(a[1], b[1], c[1]) > high[1]:
            continue
        if mesh.weights[face] == math.inf or not _is_among(edges[3 * face].component, parts):
            continue
        seed, least = a, math.inf
        for k in range(agent.area, agent.area_end):
            p, q = side_of(outlines, k)
            first, last = _clip(edges, face, p, q)
            if first < last:
                p, q = lerp(p, q, first), lerp(p, q, last)
                foot = nearest_on_segment(nearest_start(search, lerp(p, q, 0.5)), p, q)
                is_nearer = distance(foot, nearest_start(search, foot)) < least
                if is_nearer and is_on_storey_of_area(mesh, outlines, k, face, foot):
                    seed, least = foot, distance(foot, nearest_start(search, foot))
        if least < math.inf:
            add_seed(mesh, search, face, seed)


@kernel
def _is_among(part: int, parts: Ints) -> bool:
    is_among = False
    for other in parts:
        is_among |= other == part
    return is_among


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
def continue_search(
    mesh: Mesh, crowd: CrowdState, search: PortalSearch, links: LinkTables, aim: Point3, is_cut_off: bool
) -> bool:
    """Hand out routes to `aim` until the search's steps run out. Returns whether all in the search have one."""
    state = search.state[0]
    for i in range(len(crowd.agents)):
        agent = crowd.agents[i]
        if not agent.in_search:
            continue
        face = locate_at(mesh, position(agent), agent.z)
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
        trace_heights(mesh, face, crowd.routes[i], count)
        if has_area(agent) and not agent.placed and not is_cut_off:
            if state.link == NONE:
                aim_at_place(agent, position(crowd.routes[i, count - 1]), crowd.routes[i, count - 1].z, NONE)
            aim = agent.aim_x, agent.aim_y, agent.aim_z
        _adopt(agent, crowd.routes[i], count, aim, links, state.link, is_cut_off)
        agent.on_route = False  # so that it looks out for a short cut that the corridor missed
    return True


@entry
def adopt_points(crowd: CrowdState, row: int, points: Floats, links: LinkTables, link: int, is_cut_off: bool) -> None:
    """Give an agent this route from where it stands, for which there must be room. It ends at `link`, if any."""
    agent, route = crowd.agents[row], crowd.routes[row]
    for k in range(max(len(points), 2)):
        given = points[min(k, len(points) - 1)]
        route[k].x, route[k].y, route[k].z = given[0], given[1], given[2]
    _adopt(agent, route, max(len(points), 2), (agent.aim_x, agent.aim_y, agent.aim_z), links, link, is_cut_off)
    if agent.given:
        agent.kept, agent.faithful = agent.corners, True


@kernel
def _head_for_link(agent: Row, route: Table, links: LinkTables, row: int) -> None:
    """Mark the route just adopted as one that ends at a link, if it does, and book the agent's place in the queue."""
    if row == NONE or agent.is_guide:
        agent.link = row
        return
    link, queue = links.rows[row], links.queues[links.rows[row].queue]
    end_route_at_link(agent, route, link, row)
    queue.backlog += service_time(agent, link, queue)


@kernel
def _adopt(agent: Row, route: Table, count: int, aim: Point3, links: LinkTables, link: int, is_cut_off: bool) -> None:
    """Set off along the `count` waypoints in `route`, which were planned for `aim`."""
    agent.corner, agent.corners, agent.drift, agent.wants_route, agent.on_route = 1, count, 0.0, False, True
    agent.goal_x, agent.goal_y, agent.goal_z, agent.goal_face = aim[0], aim[1], aim[2], NONE
    agent.cut_off = is_cut_off or (agent.cut_off and agent.placed)
    measure_route(agent, route, 0.0)
    route_changed(agent)
    _head_for_link(agent, route, links, link)
    if agent.is_guide:
        agent.progress = min(agent.progress, agent.ahead, route[0].beyond)
        return
    agent.state = MOVING
    if not agent.placed:
        end = route[count - 1]
        agent.anchor_x, agent.anchor_y, agent.anchor_z = (end.x, end.y, end.z) if link == NONE else aim
        short = distance((agent.anchor_x, agent.anchor_y), (aim[0], aim[1]))  # it is in a building, or too near a wall
        agent.within = max(0.0, agent.reach - short)
        agent.cut_off |= agent.reach > agent.radius and short > agent.reach + 1.5 * agent.radius
