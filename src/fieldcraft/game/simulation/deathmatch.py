"""This is the referee of deathmatch, which the side with more kills wins."""

from fieldcraft.game.simulation.respawning import respawn_the_dead
from fieldcraft.game.simulation.state import (
    KILL_LIMIT,
    TIME_LIMIT,
    World,
    end_match,
)
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Table


@kernel
def referee_deathmatch(world: World, spawns: Table) -> None:
    """`spawns` is [side, point], as places."""
    bots, situation = world.bots, world.situation[0]
    red = blue = 0
    for i in range(situation.team_size):
        red, blue = red + bots[i].kills, blue + bots[situation.team_size + i].kills
    if max(red, blue) >= situation.kill_limit or situation.tick >= situation.time_limit:
        reason = KILL_LIMIT if max(red, blue) >= situation.kill_limit else TIME_LIMIT
        end_match(world, NONE if red == blue else 0 if red > blue else 1, reason)
    else:
        respawn_the_dead(world, spawns)
