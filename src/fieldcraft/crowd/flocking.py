"""Flocking steers an agent by the nearby members of its group, with Talbot's deflection and particle methods."""

from fieldcraft.crowd.state import ALONE, FULLY, MOVING, velocity
from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.geometry import Point, add, along, capped, cross, dot, norm, rotate, scale, sub, unit
from fieldcraft.primitives.tables import Row, Table, position

_NEAREST = 0.6  # in separation distances: both laws stop growing here
_FORCE_CAP = 0.8  # of the pull along the path, which must always win
_SMOOTHING_SECONDS = 0.3


@kernel
def deflect(agents: Table, agent: Row, neighbours: Table, count: int) -> Point:
    """Turn away from a nearest neighbour that is ahead, by its angle from the agent's sideways line."""
    want = (agent.want_x, agent.want_y)
    for k in range(count):
        other = agents[neighbours[k].agent]
        if other.group == agent.group:
            offset = sub(position(other), position(agent))
            ahead, leftward = dot(unit(want), unit(offset)), cross(unit(want), unit(offset))
            if ahead <= 0.0 or norm(offset) >= agent.separation or other.state != MOVING:
                break
            return rotate(want, abs(leftward), -ahead if leftward >= 0.0 else ahead)
    return want


@kernel
def particles(agents: Table, agent: Row, steering: Row, neighbours: Table, count: int, dt: float) -> Point:
    """Attraction k/d², repulsion k/d³ and velocity matching, beside a constant pull along the path."""
    way = (agent.way_x, agent.way_y)
    force, drift, fellows = (0.0, 0.0), (0.0, 0.0), 0
    for k in range(count):
        other = agents[neighbours[k].agent]
        if other.group != agent.group or other.state != MOVING:
            continue
        offset = sub(position(other), position(agent))
        d = max(norm(offset) / agent.separation, _NEAREST)
        together = other.flocks != ALONE and dot(way, (other.way_x, other.way_y)) > 0.5
        pull = (steering.attraction if together else 0.0) / (d * d) - steering.repulsion / (d * d * d)
        force = along(force, unit(offset), pull)
        if together and agent.flocks == FULLY:
            drift, fellows = add(drift, velocity(other)), fellows + 1
    if fellows > 0:
        force = along(force, sub(scale(drift, 1.0 / (fellows * agent.top_speed)), way), steering.alignment)

    smoothed = (agent.force_x, agent.force_y)
    smoothed = along(smoothed, sub(capped(force, _FORCE_CAP), smoothed), dt / (dt + _SMOOTHING_SECONDS))
    if count == 0 and norm(smoothed) < 0.01:
        smoothed = (0.0, 0.0)
    agent.force_x, agent.force_y = smoothed
    fade = min(1.0, max(0.0, (agent.remaining - agent.within) / agent.separation - 1.0))  # or nobody would arrive
    return capped(along((agent.want_x, agent.want_y), smoothed, fade * agent.top_speed), agent.top_speed)
