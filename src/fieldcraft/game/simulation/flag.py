"""Capture the flag: carrying, dropping, picking up and winning."""

from fieldcraft.brain.blackboard import CARRIED_BY_RED, DROPPED, FLAG_NOW
from fieldcraft.brain.vocabulary import FLAG_MOVED, PHASE_CHANGED
from fieldcraft.game.simulation.rays import can_touch
from fieldcraft.game.simulation.state import (
    CAPTURE,
    DROP,
    ELIMINATION,
    PICKUP,
    SCORE,
    TIME_LIMIT,
    World,
    end_match,
    log_event,
    side_of,
)
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import distance
from fieldcraft.primitives.rng import uniform
from fieldcraft.primitives.tables import position


@kernel
def referee_flag(world: World, seeing: Mesh) -> None:
    situation = world.situation[0]
    if situation.carrier != NONE:
        _carry(world)
    red, blue = _survivors(world, 0), _survivors(world, 1)
    if red == 0 or blue == 0:
        end_match(world, NONE if red == blue else 0 if red > 0 else 1, ELIMINATION)
        return
    if situation.carrier == NONE:
        _pick_up(world, seeing)
    if situation.carrier != NONE:
        side = side_of(world, situation.carrier)
        if can_touch(seeing, world.bots[situation.carrier], world.places[side], situation.return_distance):
            log_event(world, SCORE, situation.carrier, NONE, 0.0)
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
    situation, ledger, flag = world.situation[0], world.ledger[0], world.places[FLAG_NOW]
    carrier = world.bots[situation.carrier]
    flag.x = flag.stand_x = carrier.x
    flag.y = flag.stand_y = carrier.y
    flag.face = carrier.face
    if not carrier.alive:
        log_event(world, DROP, situation.carrier, NONE, 0.0)
        situation.carrier, situation.phase = NONE, DROPPED
        _tell_both(world, PHASE_CHANGED)
    elif distance(position(flag), (ledger.flag_noted_x, ledger.flag_noted_y)) >= situation.flag_move_distance:
        ledger.flag_noted_x, ledger.flag_noted_y = position(flag)
        _tell_both(world, FLAG_MOVED)


@kernel
def _pick_up(world: World, seeing: Mesh) -> None:
    """Every bot within reach has the same chance."""
    situation, rivals = world.situation[0], 0
    for i in range(len(world.bots)):
        if world.bots[i].alive and can_touch(seeing, world.bots[i], world.places[FLAG_NOW], situation.pickup_distance):
            rivals += 1
            if uniform(world.rng) * rivals < 1.0:
                situation.carrier = i
    if rivals > 0:
        situation.phase = CARRIED_BY_RED + side_of(world, situation.carrier)
        world.ledger[0].flag_noted_x, world.ledger[0].flag_noted_y = position(world.bots[situation.carrier])
        _carry(world)
        _tell_both(world, PHASE_CHANGED)
        log_event(world, PICKUP, situation.carrier, NONE, 0.0)


@kernel
def _tell_both(world: World, trigger: int) -> None:
    world.sides[0].triggers |= trigger
    world.sides[1].triggers |= trigger
