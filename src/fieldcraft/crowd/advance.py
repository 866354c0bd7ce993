"""The entry point that steps a free-standing crowd."""

from fieldcraft.core.kernel import entry
from fieldcraft.core.tables import Floats, Ints, Table, position
from fieldcraft.crowd.grounds import Grounds, mesh_of
from fieldcraft.crowd.routes import adopt_route
from fieldcraft.crowd.state import Flock, Scratch
from fieldcraft.crowd.stepping import move_agents, update_goals
from fieldcraft.mesh.locate import locate
from fieldcraft.mesh.mesh import NONE


@entry
def advance(grounds: Grounds, flock: Flock, scratch: Scratch, dt: float, steps: int, planned: bool) -> int:
    """Take up to `steps` steps, stopping early when an agent wants a route. Returns the steps still to take."""
    for step in range(steps):
        if (step > 0 or not planned) and update_goals(grounds, flock, dt) > 0:
            return steps - step
        move_agents(grounds, flock, scratch, dt)
    return 0


@entry
def adopt_routes(flock: Flock, rows: Ints, points: Floats, offsets: Ints) -> None:
    for k in range(len(rows)):
        own = points[offsets[k] : offsets[k + 1]]
        adopt_route(flock.agents[rows[k]], flock.routes[rows[k]], own, len(own))


@entry
def locate_agents(grounds: Grounds, agents: Table) -> int:
    """Find each agent's face. Returns how many have none."""
    lost = 0
    for i in range(len(agents)):
        agents[i].face = locate(mesh_of(grounds, agents[i].ground), position(agents[i]))
        lost += agents[i].face == NONE
    return lost
