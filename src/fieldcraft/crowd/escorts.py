"""Escorts spread themselves round their leader, with no slots handed out: their bearings repel one another."""

from fieldcraft.crowd.routes import aim_at
from fieldcraft.crowd.state import ABSENT
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import locate_at
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import along, cross, distance_squared, left_of, norm, sub, unit
from fieldcraft.primitives.tables import Row, Table, position

_SPREAD_RATE = 3.0  # radians a second, at most


@kernel
def spread_escorts(agents: Table, dt: float) -> None:
    for i in range(len(agents)):
        agents[i].first_escort = NONE
    for i in range(len(agents)):
        escort = agents[i]
        if escort.leader != NONE and escort.state != ABSENT:
            leader = agents[escort.leader]
            escort.next_escort, leader.first_escort = leader.first_escort, i
            offset = sub(position(escort), position(leader))
            if escort.bearing_x == escort.bearing_y == 0.0 or norm(offset) > 3.0 * escort.ring + escort.girth:
                escort.bearing_x, escort.bearing_y = unit(offset) if norm(offset) > 0.0 else (1.0, 0.0)
    for i in range(len(agents)):
        if agents[i].leader != NONE and agents[i].state != ABSENT:
            agents[i].push_x = _torque(agents, i)
    for i in range(len(agents)):
        escort = agents[i]
        if escort.leader != NONE and escort.state != ABSENT and abs(escort.push_x) > 0.01:
            bearing = (escort.bearing_x, escort.bearing_y)
            escort.bearing_x, escort.bearing_y = unit(
                along(bearing, left_of(bearing), escort.push_x * _SPREAD_RATE * dt)
            )


@kernel
def _torque(agents: Table, i: int) -> float:
    """From -1 to 1: which way round the ring the other escorts push this one. It vanishes at even spacing."""
    mine, torque, count = (agents[i].bearing_x, agents[i].bearing_y), 0.0, 0
    j = agents[agents[i].leader].first_escort
    while j != NONE:
        theirs = (agents[j].bearing_x, agents[j].bearing_y)
        apart = distance_squared(mine, theirs)
        if j != i:
            torque += cross(theirs, mine) / apart if apart > 1e-12 else (1e6 if i < j else -1e6)
        count += 1
        j = agents[j].next_escort
    return min(1.0, max(-1.0, 2.0 * torque / (count * count)))


@kernel
def aim_at_ring(mesh: Mesh, escort: Row, leader: Row) -> None:
    """Aim at the escort's place on the ring, drawn in where a wall is in the way."""
    centre, bearing = position(leader), (escort.bearing_x, escort.bearing_y)
    face = leader.face if leader.ground == escort.ground else locate_at(mesh, centre, leader.z)
    place = along(centre, bearing, escort.ring)
    if face != NONE:
        ray = raycast(mesh, face, centre, place)
        face = ray.face
        if not ray.clear:
            place = along(centre, bearing, ray.reach)
    aim_at(escort, place, face)
    escort.aim_z, escort.yields = leader.z, True
