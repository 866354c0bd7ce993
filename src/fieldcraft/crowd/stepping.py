"""A crowd steps in two halves, `update_goals` and `move_agents`. Between them, the caller plans the wanted routes."""

import math

from fieldcraft.crowd.collisions import head_for, resolve_contacts
from fieldcraft.crowd.escorts import aim_at_ring, spread_escorts
from fieldcraft.crowd.flocking import deflect, particles
from fieldcraft.crowd.mesh_set import MeshSet, mesh_of
from fieldcraft.crowd.orca import avoid, is_in_the_way
from fieldcraft.crowd.path_following import come_to_rest, follow_route, note_progress, return_if_displaced, speed_limit
from fieldcraft.crowd.right_of_way import rank_of
from fieldcraft.crowd.routes import note_height, track_goal
from fieldcraft.crowd.spatial_hash import find_neighbours, index_agents
from fieldcraft.crowd.state import (
    ALONE,
    ARRIVED,
    DEFLECT,
    DRIVEN,
    MOVING,
    PARTICLES,
    CrowdScratch,
    CrowdState,
    destination,
    holds_goal,
    is_afoot,
)
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, along, capped, scale, sub, unit
from fieldcraft.primitives.tables import Row, Table, position

SETTLE_SECONDS = 0.5


@kernel
def update_goals(meshes: MeshSet, crowd: CrowdState, dt: float) -> int:
    """Bring routes up to date with goals that have moved. Returns how many agents want a new route."""
    agents, wanting, escorting = crowd.agents, 0, False
    for i in range(len(agents)):
        escorting |= agents[i].leader != NONE
        if is_afoot(agents[i]):  # the host may have put it elsewhere
            note_height(mesh_of(meshes, agents[i].ground), agents[i])
    if escorting:
        spread_escorts(agents, dt)
    for i in range(len(agents)):
        agent = agents[i]
        if agent.state == MOVING or agent.state == ARRIVED:
            mesh = mesh_of(meshes, agent.ground)
            if agent.leader != NONE:
                aim_at_ring(mesh, agent, agents[agent.leader])
            if agent.state == ARRIVED:
                return_if_displaced(agent)
            track_goal(mesh, agent, crowd.routes[i])
            wanting += agent.wants_route
    return wanting


@kernel
def move_agents(meshes: MeshSet, crowd: CrowdState, scratch: CrowdScratch, dt: float) -> None:
    """Everybody chooses a step from the same picture of the crowd, and then all take it at once."""
    agents = crowd.agents
    (present, step_allowed), longest_step = index_agents(agents, scratch, 0.0), 0.0
    for k in range(present):  # by place: neighbours walk on the same faces
        i = scratch.entries[k].agent
        prefer_velocity(meshes, agents[i], crowd.routes[i], dt)
        longest_step = max(longest_step, agents[i].top_speed * dt)
    if longest_step > step_allowed:
        index_agents(agents, scratch, longest_step)

    contacts = 0
    for k in range(present):
        agent = agents[scratch.entries[k].agent]
        count, contacts = find_neighbours(
            agent, scratch, k, contact_gap(crowd, agent, longest_step, dt), contacts, None
        )
        choose_step(meshes, agent, _steer(meshes, crowd, agent, scratch, count, dt), dt)
    resolve_contacts(meshes, agents, scratch, contacts, dt)

    for i in range(len(agents)):
        if is_afoot(agents[i]):
            take_step(meshes, agents[i], crowd.routes[i], dt)


@kernel
def contact_gap(crowd: CrowdState, agent: Row, longest_step: float, dt: float) -> float:
    """The widest gap to another that this step may close."""
    return float(agent.top_speed * dt + longest_step) if crowd.steering[0].avoidance else -math.inf


@kernel
def choose_step(meshes: MeshSet, agent: Row, want: Point, dt: float) -> None:
    """Head off at this velocity. If it is the one that the route asks for, the step ends exactly on the route."""
    if agent.state == MOVING and want[0] == agent.want_x and want[1] == agent.want_y:
        head_for(meshes, agent, (agent.carrot_x, agent.carrot_y))
    else:
        head_for(meshes, agent, along(position(agent), want, dt))


@kernel
def prefer_velocity(meshes: MeshSet, agent: Row, route: Table, dt: float) -> None:
    mesh, uniform = mesh_of(meshes, agent.ground), meshes.spans[agent.ground].uniform
    agent.push_x, agent.push_y, agent.pushes, agent.settles = 0.0, 0.0, 0, False
    if agent.state == MOVING:
        follow_route(mesh, uniform, agent, route, dt)
    elif agent.state == DRIVEN:
        throttle = capped((agent.aim_x, agent.aim_y), 1.0)
        agent.top_speed = speed_limit(mesh, uniform, agent, unit(throttle), dt)
        agent.want_x, agent.want_y = scale(throttle, agent.top_speed)
    else:
        agent.top_speed, agent.want_x, agent.want_y = agent.speed / mesh.weights[agent.face], 0.0, 0.0
    agent.rank = rank_of(agent)


@kernel
def _steer(meshes: MeshSet, crowd: CrowdState, agent: Row, scratch: CrowdScratch, count: int, dt: float) -> Point:
    if agent.state != MOVING:
        want, may_yield = (agent.want_x, agent.want_y), agent.state != DRIVEN and crowd.steering[0].avoidance
        if may_yield and is_in_the_way(crowd.agents, agent, scratch.neighbours, count):
            return avoid(mesh_of(meshes, agent.ground), crowd, agent, scratch, count, want, dt)
        return want
    if agent.waited >= SETTLE_SECONDS and is_crowded_out(crowd.agents, agent, scratch.neighbours, count):
        agent.settles = True
        return 0.0, 0.0
    return flock_and_avoid(meshes, crowd, agent, scratch, count, dt)


@kernel
def flock_and_avoid(
    meshes: MeshSet, crowd: CrowdState, agent: Row, scratch: CrowdScratch, count: int, dt: float
) -> Point:
    """The velocity of a moving agent among its `count` neighbours."""
    agents, steering, want = crowd.agents, crowd.steering[0], (agent.want_x, agent.want_y)
    if agent.flocks != ALONE and not (agent.hindered and steering.avoidance):
        if steering.flocking == DEFLECT:
            want = deflect(agents, agent, scratch.neighbours, count)
        elif steering.flocking == PARTICLES:
            want = particles(agents, agent, steering, scratch.neighbours, count, dt)
    if steering.avoidance and count > 0:
        want = avoid(mesh_of(meshes, agent.ground), crowd, agent, scratch, count, want, dt)
    return want


@kernel
def is_crowded_out(agents: Table, agent: Row, neighbours: Table, count: int) -> bool:
    """Whether the agent has come up against one that already rests at the same goal."""
    for k in range(count):
        other = agents[neighbours[k].agent]
        nearer = other.remaining < agent.remaining or agent.waited >= 2.0 * SETTLE_SECONDS
        if neighbours[k].gap < agent.girth and holds_goal(other, agent) and nearer:
            return True
    return False


@kernel
def take_step(meshes: MeshSet, agent: Row, route: Table, dt: float) -> None:
    if agent.settles:
        agent.on_route = False
        come_to_rest(agent, destination(agent))
    elif agent.state == MOVING:
        note_progress(agent, route, dt)
    agent.vx, agent.vy = scale(sub(destination(agent), position(agent)), 1.0 / dt)
    agent.x, agent.y, agent.face = agent.next_x, agent.next_y, agent.next_face
    note_height(mesh_of(meshes, agent.ground), agent)
    agent.steps = (agent.steps + 1) & 0xFFFF
