"""This module limits how fast an agent speeds up, slows down and turns, and plays out a knock-back."""

import math

from fieldcraft.crowd.members import way_of
from fieldcraft.crowd.state import velocity
from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.geometry import Point, add, capped, cross, distance, dot, norm, rotate, scale, sub, unit
from fieldcraft.primitives.tables import Row, Table, position

_BRAKING = 0.9  # of the acceleration: the rest is left for steering


@kernel
def is_limited(agent: Row) -> bool:
    return bool(agent.acceleration < math.inf or agent.turn_rate < math.inf)


@kernel
def approach_speed(agent: Row, route: Table, dt: float) -> float:
    """The speed from which the agent can still stop at its goal, take the next corner, and turn in to either."""
    waypoint, brake = route[agent.corner], _BRAKING * agent.acceleration
    leg, speed = distance(position(agent), position(waypoint)), math.inf
    if brake < math.inf:
        left = max(0.0, agent.remaining - agent.within)
        speed = math.sqrt(2.0 * brake * left + (0.5 * brake * dt) ** 2) - 0.5 * brake * dt
        if agent.corner + 1 < agent.corners:
            turn = 1.0 - dot(way_of(agent), unit(sub(position(route[agent.corner + 1]), position(waypoint))))
            speed = min(speed, math.sqrt(brake * (2.0 * leg + agent.girth / max(turn, 1e-6))))
    off_course = abs(cross((agent.facing_x, agent.facing_y), way_of(agent)))
    if off_course > 1e-6 and agent.turn_rate < math.inf:  # any faster, and it would circle the waypoint
        speed = min(speed, 0.4 * agent.turn_rate * max(leg, 0.1 * agent.girth) / off_course)
    return speed


@kernel
def within_limits(agent: Row, want: Point, dt: float) -> Point:
    """The velocity nearest to `want` that the agent can have after `dt`. It turns on the spot if it must."""
    if agent.turn_rate < math.inf and norm(want) > 0.0:
        facing, speed = (agent.facing_x, agent.facing_y), norm(velocity(agent))
        most = dt * (min(agent.turn_rate, 0.7 * agent.acceleration / speed) if speed > 0.0 else agent.turn_rate)
        angle = min(most, max(-most, math.atan2(cross(facing, want), dot(facing, want))))
        agent.facing_x, agent.facing_y = facing = unit(rotate(facing, math.cos(angle), math.sin(angle)))
        want = scale(facing, max(0.0, dot(facing, want)))
    return add(velocity(agent), capped(sub(want, velocity(agent)), agent.acceleration * dt))


@kernel
def knocked_velocity(agent: Row, dt: float) -> Point:
    """The mean over this step of a velocity that falls evenly to nothing."""
    knock, seconds = (agent.knock_x, agent.knock_y), agent.knock_seconds
    spent = min(dt, seconds)
    agent.knock_x, agent.knock_y = scale(knock, 1.0 - spent / seconds)
    agent.knock_seconds = seconds - spent
    return scale(knock, (1.0 - 0.5 * spent / seconds) * spent / dt)
