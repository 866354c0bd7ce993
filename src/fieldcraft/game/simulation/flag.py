"""This is the referee of capture the flag, who sees to carrying, dropping, picking up and winning."""

from fieldcraft.brain.blackboard import CARRIED_BY_RED, DROPPED, ground_of
from fieldcraft.brain.event_log import DROP, PICKUP, SCORE
from fieldcraft.brain.perception.vision import can_touch
from fieldcraft.brain.vocabulary import FLAG_MOVED, PHASE_CHANGED
from fieldcraft.game.simulation.state import (
    CAPTURE,
    ELIMINATION,
    FLAG_NOW,
    TIME_LIMIT,
    World,
    end_match,
    report,
    side_of,
    tell_both,
)
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import distance
from fieldcraft.primitives.rng import uniform
from fieldcraft.primitives.tables import position
from fieldcraft.tactics.occluders import Occluders


@kernel
def referee_flag(world: World, sight: Occluders) -> None:
    situation = world.situation[0]
    if situation.carrier != NONE:
        _carry(world)
    red, blue = _survivors(world, 0), _survivors(world, 1)
    if red == 0 or blue == 0:
        end_match(world, NONE if red == blue else 0 if red > 0 else 1, ELIMINATION)
        return
    if situation.carrier == NONE:
        _pick_up(world, sight)
    if situation.carrier != NONE:
        side = side_of(world, situation.carrier)
        if can_touch(sight, world.bots[situation.carrier], world.places[side], situation.return_distance):
            report(world, SCORE, situation.carrier, NONE, 0.0)
            end_match(world, side, CAPTURE)
            return
    if situation.tick >= situation.time_limit:
        end_match(world, NONE, TIME_LIMIT)


@kernel
def _survivors(world: World, side: int) -> int:
    size, count = len(world.bots) // 2, 0
    for i in range(side * size, (side + 1) * size):
        count += world.bots[i].alive
    return count


@kernel
def _carry(world: World) -> None:
    situation, referee, flag = world.situation[0], world.referee[0], world.places[FLAG_NOW]
    carrier = world.bots[situation.carrier]
    flag.x, flag.y = flag.stand_x, flag.stand_y = ground_of(carrier)
    flag.z, flag.face = world.crowd.agents[situation.carrier].z, carrier.face
    if not carrier.alive:
        report(world, DROP, situation.carrier, NONE, 0.0)
        situation.carrier, situation.phase = NONE, DROPPED
        tell_both(world, PHASE_CHANGED)
    elif distance(position(flag), (referee.flag_noted_x, referee.flag_noted_y)) >= situation.flag_move_distance:
        referee.flag_noted_x, referee.flag_noted_y = position(flag)
        tell_both(world, FLAG_MOVED)


@kernel
def _pick_up(world: World, sight: Occluders) -> None:
    """Every bot within reach has the same chance."""
    situation, rivals = world.situation[0], 0
    for i in range(len(world.bots)):
        if world.bots[i].alive and can_touch(sight, world.bots[i], world.places[FLAG_NOW], situation.pickup_distance):
            rivals += 1
            if uniform(world.rng) * rivals < 1.0:
                situation.carrier = i
    if rivals > 0:
        situation.phase = CARRIED_BY_RED + side_of(world, situation.carrier)
        world.referee[0].flag_noted_x, world.referee[0].flag_noted_y = position(world.bots[situation.carrier])
        _carry(world)
        tell_both(world, PHASE_CHANGED)
        report(world, PICKUP, situation.carrier, NONE, 0.0)
