"""This module steps a `Crowd`: the shared path following, avoidance and collisions, with its own rules between them."""

import math

from fieldcraft.crowd.collisions import resolve_contacts, slide
from fieldcraft.crowd.escorts import aim_at_ring, spread_escorts
from fieldcraft.crowd.members import aim_of, is_waiting, target_of, way_of
from fieldcraft.crowd.mesh_set import MeshSet, mesh_of
from fieldcraft.crowd.orca import avoid
from fieldcraft.crowd.path_following import come_to_rest
from fieldcraft.crowd.routes import ray_to_waypoint, track_goal
from fieldcraft.crowd.spatial_hash import find_neighbours, index_agents
from fieldcraft.crowd.state import (
    ARRIVED,
    DRIVEN,
    IDLE,
    MOVING,
    CrowdScratch,
    CrowdState,
    destination,
    is_afoot,
    same_storey,
    velocity,
)
from fieldcraft.crowd.steering.counterflow import meet_traffic
from fieldcraft.crowd.steering.dynamics import approach_speed, is_limited, knocked_velocity, within_limits
from fieldcraft.crowd.steering.formations import keep_station, lead
from fieldcraft.crowd.steering.goals import check_arrival, follow_target, trade_spots, try_straight_line
from fieldcraft.crowd.steering.lanes import note_pivot, round_pivot
from fieldcraft.crowd.steering.making_way import make_way, step_aside, take_turns
from fieldcraft.crowd.steering.neighbours import jostle, survey
from fieldcraft.crowd.stepping import (
    SETTLE_SECONDS,
    choose_step,
    contact_gap,
    flock_and_avoid,
    is_crowded_out,
    prefer_velocity,
    take_step,
)
from fieldcraft.jit.decorators import entry, kernel, prefetch
from fieldcraft.navmesh.heights import has_heights, height_at, locate_at
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import Point, add, along, capped, distance, dot, norm, scale, sub, unit
from fieldcraft.primitives.tables import Floats, Row, Table, position

_SURVEY_SECONDS = 0.1
_PACE_SECONDS = 1.0
_FITS_IN_CACHE = 600  # agents
_LEAD = 6  # how many agents ahead a row is fetched


@entry
def advance(
    meshes: MeshSet,
    crowd: CrowdState,
    scratch: CrowdScratch,
    outlines: Floats,
    dt: float,
    steps: int,
    planned: bool,
    moves: bool,
    has_short_cuts: bool,
) -> int:
    """Take up to `steps` steps, stopping early when there is something to plan. Returns the steps still to take.

    Unless it `moves` them, the agents only get velocities, and `book_steps` must follow before the next call.
    `has_short_cuts` is whether some link costs less than the straight line between its ends.
    """
    agents = crowd.agents
    for step in range(steps):
        if (step > 0 or not planned) and _review_orders(meshes, crowd, outlines, has_short_cuts, dt):
            return steps - step
        _choose_steps(meshes, crowd, scratch, dt)
        for i in range(len(agents)):
            agent = agents[i]
            if has_heights(meshes.first) and is_afoot(agent):
                agent.vz = (
                    height_at(mesh_of(meshes, agent.ground), agent.next_face, destination(agent)) - agent.z
                ) / dt
            if is_afoot(agent) and moves:
                _take_step(meshes, agent, crowd.routes[i], dt)
            elif is_afoot(agent):
                agent.from_x, agent.from_y = position(agent)
                agent.vx, agent.vy = scale(sub(destination(agent), position(agent)), 1.0 / dt)
    return 0


@entry
def book_steps(meshes: MeshSet, crowd: CrowdState, dt: float) -> None:
    """Count what the game did with each wished velocity as that agent's step."""
    for i in range(len(crowd.agents)):
        agent = crowd.agents[i]
        if is_afoot(agent):
            wished, on_route = velocity(agent), agent.on_route
            if distance(position(agent), destination(agent)) > 1e-6 * agent.girth:
                agent.bumped = True
            agent.next_x, agent.next_y, agent.next_face = agent.x, agent.y, agent.face
            agent.x, agent.y, agent.settles = agent.from_x, agent.from_y, agent.settles and agent.state == MOVING
            agent.carrot_corner = agent.carrot_corner if on_route else agent.corner
            _take_step(meshes, agent, crowd.routes[i], dt)
            # A body with a mass of its own never stops on the very point.
            is_near = agent.within == 0.0 and distance(position(agent), aim_of(agent)) < 0.2 * agent.girth
            is_near &= agent.link == NONE and same_storey(agent, agent.z, agent.aim_z)
            if agent.state == MOVING and is_near and not agent.wants_route:
                come_to_rest(agent, aim_of(agent))
            agent.vx, agent.vy = wished


@kernel
def _review_orders(meshes: MeshSet, crowd: CrowdState, outlines: Floats, has_short_cuts: bool, dt: float) -> bool:
    """Bring every aim up to date. Returns whether anybody has work for the planner."""
    agents, routes, wanting, escorting = crowd.agents, crowd.routes, False, False
    for i in range(len(agents)):
        agent = agents[i]
        escorting |= agent.leader != NONE
        if agent.is_guide:
            lead(mesh_of(meshes, agent.ground), agent, routes[i], dt)
        elif agent.partner != NONE:
            trade_spots(meshes, crowd, i)
    if escorting:
        spread_escorts(agents, dt)
    for i in range(len(agents)):
        agent = agents[i]
        if agent.state == MOVING or agent.state == ARRIVED:
            mesh = mesh_of(meshes, agent.ground)
            if agent.leader != NONE:
                aim_at_ring(mesh, agent, agents[agent.leader])
            elif agent.guide != NONE:
                guide = agents[agent.guide]
                keep_station(mesh_of(meshes, guide.ground), mesh, agent, routes[i], guide, routes[agent.guide])
            elif (agent.target_x, agent.target_y) != target_of(agent) or agent.target_z != agent.known_z:
                follow_target(mesh, agent)
            check_arrival(mesh, outlines, agent, routes[i])
            track_goal(mesh, agent, routes[i])
            if agent.wants_route and agent.asked == 0 and not agent.wants_other_link:
                try_straight_line(mesh, meshes.spans[agent.ground].uniform and not has_short_cuts, agent, routes[i])
            agent.wants_spot |= agent.shut_out and agent.until_spot <= 0.0
        elif not agent.is_guide or agent.lag < 0.0:
            continue
        agent.asked += agent.wants_route
        wanting |= agent.wants_route or agent.wants_spot or agent.wants_detour or agent.wants_bypass
    return wanting


@kernel
def _choose_steps(meshes: MeshSet, crowd: CrowdState, scratch: CrowdScratch, dt: float) -> None:
    """Everybody chooses a step from the same picture of the crowd."""
    agents = crowd.agents
    (present, step_allowed), longest_step = index_agents(agents, scratch, 0.0), 0.0
    for k in range(present):  # by place: neighbours walk on the same faces
        if len(agents) > _FITS_IN_CACHE:
            _prefetch_agents(meshes, crowd, scratch.entries, k, present)
        i = scratch.entries[k].agent
        _prefer_velocity(meshes, agents[i], crowd.routes[i], dt)
        longest_step = max(longest_step, agents[i].top_speed * dt)
    if longest_step > step_allowed:
        index_agents(agents, scratch, longest_step)

    contacts = 0
    for k in range(present):
        if len(agents) > _FITS_IN_CACHE:
            _prefetch_agents(meshes, crowd, scratch.entries, k, present)
        i = scratch.entries[k].agent
        agent = agents[i]
        count, contacts = find_neighbours(
            agent, scratch, k, contact_gap(crowd, agent, longest_step, dt), contacts, agents
        )
        choose_step(meshes, agent, _steer(meshes, crowd, i, scratch, count, dt), dt)
    resolve_contacts(meshes, agents, scratch, contacts, dt)


@kernel
def _prefetch_agents(meshes: MeshSet, crowd: CrowdState, entries: Table, k: int, present: int) -> None:
    """An agent's row, and once that has come, its next waypoints and the face that it stands on."""
    prefetch(crowd.agents[entries[min(k + _LEAD, present - 1)].agent])
    i = entries[min(k + _LEAD // 2, present - 1)].agent
    agent = crowd.agents[i]
    prefetch(crowd.routes[i, agent.corner])
    prefetch(crowd.routes[i, min(agent.corner + 1, crowd.routes.shape[1] - 1)])
    for e in range(3 * agent.face, 3 * agent.face + 3):
        prefetch(mesh_of(meshes, agent.ground).edges[e])


@kernel
def _prefer_velocity(meshes: MeshSet, agent: Row, route: Table, dt: float) -> None:
    """What the agent would do if it were alone. A rank of -inf marks one that does not steer, and gives way to none."""
    mesh, state = mesh_of(meshes, agent.ground), agent.state
    if is_waiting(agent):
        agent.state = IDLE
    elif state == MOVING and agent.corner < agent.kept:
        _keep_to_waypoints(mesh, agent, route)
    corner = agent.corner
    prefer_velocity(meshes, agent, route, dt)
    if agent.corner < corner and _is_leg_broken(mesh, agent, route):
        agent.wants_route = True
    elif state == MOVING and agent.bumped and agent.waited > 0.0 and agent.corner > 0:
        _step_onto(mesh, agent, position(route[agent.corner - 1]))
    agent.state, agent.priority = state, agent.base_priority
    if state == DRIVEN:
        slowness = agent.speed / agent.top_speed
        agent.want_x, agent.want_y = scale(aim_of(agent), 1.0 / slowness)
        agent.top_speed = max(agent.top_speed, norm((agent.want_x, agent.want_y)), norm(velocity(agent)))
    elif state != MOVING:
        agent.priority = math.nan
    elif is_waiting(agent):
        agent.way_x = agent.way_y = agent.waited = 0.0
        agent.carrot_x, agent.carrot_y = position(agent)
    else:
        if agent.urge > 0.0:
            agent.priority += 0.5 if agent.urge == 1.0 else 0.0
            agent.oncoming = agent.retreat = 0.0
        if agent.pivot_corner != agent.corner:
            note_pivot(agent, route)
        if agent.lane > 0.0 and agent.pivot_side != 0.0:
            round_pivot(mesh, agent, route, dt)
        if max(agent.oncoming, agent.retreat) > 0.0 and not agent.placed:
            meet_traffic(mesh, agent, dt)

    if agent.knock_seconds > 0.0:
        agent.want_x, agent.want_y = want = knocked_velocity(agent, dt)
        agent.carrot_x, agent.carrot_y = agent.rest_x, agent.rest_y = along(position(agent), want, dt)
        agent.top_speed, agent.rank, agent.carrot_corner, agent.on_route = norm(want), -math.inf, agent.corner, False
        if state == ARRIVED:
            agent.rest_x, agent.rest_y = aim_of(agent)
    elif agent.holding:
        agent.top_speed, agent.rank = 0.0, -math.inf


@kernel
def _is_leg_broken(mesh: Mesh, agent: Row, route: Table) -> bool:
    """Whether it turns back for a waypoint from which the next cannot be seen.

    The next one has then been moved on, and the agent would walk to and fro for ever, which counts as progress.
    """
    waypoint = route[agent.corner]
    face = locate_at(mesh, position(waypoint), waypoint.z)
    return face == NONE or not ray_to_waypoint(mesh, face, position(waypoint), route[agent.corner + 1]).clear


@kernel
def _step_onto(mesh: Mesh, agent: Row, corner: Point) -> None:
    """A corner counts as passed from a hair short of it, where the wall may still stand square in the way."""
    if distance(position(agent), corner) <= 1e-6 * agent.girth:
        (agent.x, agent.y), agent.face = slide(mesh, agent.face, position(agent), corner)


@kernel
def _keep_to_waypoints(mesh: Mesh, agent: Row, route: Table) -> None:
    """Take no short cut: pass on to the next waypoint only from beside this one, or from a crush round it."""
    here, k = position(agent), agent.corner
    offset = sub(here, position(route[k]))
    if not agent.on_route and k + 1 < agent.corners and norm(offset) < 5.0 * agent.girth:
        is_level = dot(offset, sub(position(route[k]), position(route[k - 1]))) > 0.0
        if is_level or norm(offset) < (2.5 if agent.waited > 0.5 else 0.5) * agent.girth:
            agent.corner += ray_to_waypoint(mesh, agent.face, here, route[k + 1]).clear
    if not agent.on_route:
        agent.on_route = ray_to_waypoint(mesh, agent.face, here, route[agent.corner]).clear


@kernel
def _steer(meshes: MeshSet, crowd: CrowdState, i: int, scratch: CrowdScratch, count: int, dt: float) -> Point:
    agent, avoidance = crowd.agents[i], crowd.steering[0].avoidance
    want, is_on_its_way = (agent.want_x, agent.want_y), agent.state == MOVING and not is_waiting(agent)
    if agent.rank == -math.inf:
        return want
    if is_on_its_way and avoidance:
        want = _steer_among_bodies(meshes, crowd, i, scratch, count, dt)
    elif is_on_its_way and agent.guide == NONE:
        want = flock_and_avoid(meshes, crowd, agent, scratch, count, dt)
    elif agent.state != DRIVEN and avoidance:
        want = make_way(mesh_of(meshes, agent.ground), crowd, agent, scratch, count, dt)
    if is_limited(agent):
        if is_on_its_way:
            want = capped(want, approach_speed(agent, crowd.routes[i], dt))
        want = within_limits(agent, want, dt)
        agent.top_speed = max(agent.top_speed, norm(want))
    if agent.turn_rate == math.inf and (is_on_its_way or agent.state == DRIVEN) and norm(want) > 0.0:
        agent.facing_x, agent.facing_y = unit(want)
    return want


@kernel
def _steer_among_bodies(
    meshes: MeshSet, crowd: CrowdState, i: int, scratch: CrowdScratch, count: int, dt: float
) -> Point:
    agents, agent, neighbours = crowd.agents, crowd.agents[i], scratch.neighbours
    mesh, want, room = mesh_of(meshes, agent.ground), (agent.want_x, agent.want_y), (0.0, 0.0)
    is_crowded = count > 0 and neighbours[0].gap < 2.0 * agent.girth
    if agent.until_survey <= 0.0:
        agent.until_survey = _SURVEY_SECONDS * (1.0 if is_crowded else 2.0) - 1e-9
        survey(mesh, agents, agent, crowd.routes[i], neighbours, count)
    if agent.leader != NONE and agent.waited >= SETTLE_SECONDS and is_crowded_out(agents, agent, neighbours, count):
        agent.settles = True
    if agent.settles:
        return 0.0, 0.0
    if agent.hindered or agent.yields or agent.urge > 0.0:
        room = take_turns(agents, agent, neighbours, count, dt)

    if 0.0 < agent.urge < 1.0:  # it is another's turn
        agent.waited, agent.hindered = 0.0, False
        want = capped(add(room, step_aside(mesh, agents, agent, neighbours, count)[1]), agent.top_speed)
    elif agent.placed:
        want, count = jostle(agents, agent, scratch, count, dt)
    if 0.0 < agent.urge < 1.0 or agent.placed or agent.guide != NONE:
        want = avoid(mesh, crowd, agent, scratch, count, want, dt)
    else:
        want = flock_and_avoid(meshes, crowd, agent, scratch, count, dt)
    # It stops before it turns back, or a crush would shiver. One that has all but stopped is free to.
    if is_crowded and dot(want, velocity(agent)) < 0.0 and norm(velocity(agent)) > 0.01 * agent.top_speed:
        heading = unit(velocity(agent))
        want = along(want, heading, -dot(want, heading) + 1e-3 * norm(want))
    return want


@kernel
def _take_step(meshes: MeshSet, agent: Row, route: Table, dt: float) -> None:
    state, was_wanting = agent.state, agent.wants_route
    if is_waiting(agent):
        agent.state = IDLE
    take_step(meshes, agent, route, dt)
    agent.until_spot -= dt
    if is_waiting(agent):
        agent.state = state
    elif state == MOVING:
        agent.until_survey, agent.until_detour = agent.until_survey - dt, agent.until_detour - dt
        agent.until_bypass, agent.oncoming = agent.until_bypass - dt, agent.oncoming - dt
        agent.retreat -= dt
        pace = dot(velocity(agent), way_of(agent)) / max(agent.top_speed, 1e-300)
        agent.pace += (pace - agent.pace) * dt / (dt + _PACE_SECONDS)
        if agent.wants_route and not was_wanting:  # it is others who hold it up, if it can still see its way
            mesh = mesh_of(meshes, agent.ground)
            is_in_view = ray_to_waypoint(mesh, agent.face, position(agent), route[agent.corner]).clear
            agent.wants_route = not is_in_view or (agent.bumped and (agent.waited > 3.0 or not agent.faithful))
            stride = distance(position(agent), (agent.carrot_x, agent.carrot_y))
            agent.wants_route |= agent.carrot_corner > agent.corner and stride < 0.01 * agent.girth  # it doubles back
    elif state == DRIVEN or (state == IDLE and not agent.displaced):
        agent.rest_x, agent.rest_y = position(agent)
