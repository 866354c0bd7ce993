"""A route that the caller gives is mended for its agent: a search fills in each leg that is barred."""

import numpy as np

from fieldcraft.crowd.links import CrowdLinks
from fieldcraft.crowd.navmeshes import AgentNavmeshes
from fieldcraft.crowd.places import nearest_on, probe
from fieldcraft.crowd.roster import Roster
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.paths.route import Status
from fieldcraft.primitives.tables import Floats

CALL_STEPS = 300  # what asking the Navigator costs, beside its search
_ANY_STEPS = 2**40  # with a cap, the count of steps does not depend on earlier searches


class GivenRoutes:
    """An agent's row holds its route only up to the first link, or to where it is cut. The rest is kept here."""

    def __init__(self, roster: Roster, navmeshes: AgentNavmeshes, links: CrowdLinks) -> None:
        self._roster, self._navmeshes, self._links = roster, navmeshes, links
        self._unwalked: dict[int, Floats] = {}  # all the points that are left
        self._past_link: dict[int, Floats] = {}  # those that follow the agent's own waypoints

    def begin(self, row: int, points: Floats) -> None:
        self.forget(row)
        self._unwalked[row] = points

    def forget(self, row: int) -> None:
        self._unwalked.pop(row, None)
        self._past_link.pop(row, None)

    def mend(self, row: int) -> tuple[Floats, int, bool, int]:
        """The agent's way from where it stands; the link that it ends at, or NONE; whether it is cut; and the steps."""
        agent, wanted = self._roster.state.agents[row], self._rest_of(row)
        ground, frame = int(agent["ground"]), self._navmeshes.frame
        nav, mesh = self._navmeshes.navs[ground], self._navmeshes.current[ground]
        way, points = [np.array([agent[["x", "y", "z"]].item()])], self._clear_of_walls(ground, wanted)
        starts = np.vstack([way[0], points[:-1]])
        steps, done, links = CALL_STEPS + 4 * len(points), 0, self._links.along(ground, starts, points)
        for k in np.flatnonzero(~probe(mesh, starts, points)[1] | (links != NONE)).tolist():
            way.append(points[done:k])
            if links[k] != NONE:
                return *self._up_to_link(row, way, int(links[k]), np.vstack([points[k:-1], wanted[-1:]])), False, steps
            ends = (frame.outward_point(tuple(end[k].tolist())) for end in (starts, points))
            route = nav.path(*ends, partial=True, snap=True, max_steps=_ANY_STEPS)
            leg, steps, done = frame.of_route(route), steps + CALL_STEPS + route._steps, k + 1
            taken = self._links.along(ground, leg[:-1], leg[1:])
            for j in np.flatnonzero(taken != NONE)[:1].tolist():
                rest = np.vstack([leg[j + 1 : j + 2], points[k:-1], wanted[-1:]])
                return *self._up_to_link(row, [*way, leg[1:j]], int(taken[j]), rest), False, steps
            way.append(leg[1:])
            if route.status is not Status.COMPLETE:
                self._unwalked[row] = np.vstack([points[k:-1], wanted[-1:]])
                return np.vstack(way), NONE, True, steps
        return np.vstack([*way, points[done:]]), NONE, False, steps

    def _up_to_link(self, row: int, way: list[Floats], link: int, rest: Floats) -> tuple[Floats, int]:
        self._past_link[row] = rest
        points, start = np.vstack(way), self._links.tables.rows[link][["x", "y", "z"]].item()
        return points if tuple(points[-1]) == start else np.vstack([points, start]), link

    def _rest_of(self, row: int) -> Floats:
        if row in self._unwalked:
            return self._unwalked.pop(row)
        agent, route = self._roster.state.agents[row], self._roster.state.routes[row]
        ahead = route[agent["corner"] : agent["corners"]]
        return np.vstack([np.column_stack([ahead[name] for name in "xyz"]), *self._past_link.pop(row, ())])

    def _clear_of_walls(self, ground: int, wanted: Floats) -> Floats:
        """Move the points that are too near a wall for this agent, and leave out those that an obstacle covers."""
        mesh, radius = self._navmeshes.current[ground], self._navmeshes.navs[ground].radius
        points, kept = wanted.copy(), np.ones(len(wanted), np.bool_)
        for k in np.flatnonzero(probe(mesh, points)[0][:-1] == NONE).tolist():
            point = tuple(points[k].tolist())
            points[k] = nearest_on(mesh, point) or point
            kept[k] = np.linalg.norm(points[k] - point) <= 1.5 * radius + self._navmeshes.floor.slack
        points[-1] = self._navmeshes.beside(tuple(wanted[-1].tolist()), ground)
        return points[kept]
