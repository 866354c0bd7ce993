"""The entry point that steps a free-standing crowd."""

from fieldcraft.crowd.mesh_set import MeshSet, mesh_of
from fieldcraft.crowd.routes import adopt_route
from fieldcraft.crowd.state import CrowdScratch, CrowdState
from fieldcraft.crowd.stepping import move_agents, update_goals
from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.tables import Floats, Ints, Table, position


@entry
def advance(grounds: MeshSet, flock: CrowdState, scratch: CrowdScratch, dt: float, steps: int, planned: bool) -> int:
    """Take up to `steps` steps, stopping early when an agent wants a route. Returns the steps still to take."""
    for step in range(steps):
        if (step > 0 or not planned) and update_goals(grounds, flock, dt) > 0:
            return steps - step
        move_agents(grounds, flock, scratch, dt)
    return 0


@entry
def adopt_routes(flock: CrowdState, rows: Ints, points: Floats, offsets: Ints) -> None:
    for k in range(len(rows)):
        own = points[offsets[k] : offsets[k + 1]]
        adopt_route(flock.agents[rows[k]], flock.routes[rows[k]], own, len(own))


@entry
def locate_agents(grounds: MeshSet, agents: Table) -> int:
    """Find each agent's face. Returns how many have none."""
    lost = 0
    for i in range(len(agents)):
        agents[i].face = locate(mesh_of(grounds, agents[i].ground), position(agents[i]))
        lost += agents[i].face == NONE
    return lost
