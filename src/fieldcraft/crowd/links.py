"""This module keeps a `Crowd`'s tables of links up to date with its Navigator, and says where the links lead."""

import dataclasses
import math
from collections import defaultdict

import numpy as np

from fieldcraft.crowd.link_tables import CROWD_LINK, LINK_QUEUE, LinkTables
from fieldcraft.crowd.navmeshes import AgentNavmeshes
from fieldcraft.crowd.places import parts_under
from fieldcraft.crowd.roster import Roster
from fieldcraft.crowd.state import ARRIVED, CROSSING, MOVING
from fieldcraft.levels.data import Link
from fieldcraft.navmesh.links import place_nearest
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.tables import Floats, Ints, Table

_Key = tuple[int, Link, int]  # a row's ground, link and side, which last when the rows are numbered anew
_START, _END = ["x", "y", "z"], ["end_x", "end_y", "end_z"]


class CrowdLinks:
    """Attributes:
    tables: a row for each ground and direction of each link, and a queue for each link.
    has_short_cuts: whether some link costs less than a walk between its ends would.
    """

    def __init__(self, roster: Roster, navmeshes: AgentNavmeshes) -> None:
        self._roster, self._navmeshes = roster, navmeshes
        self.tables, self.has_short_cuts = LinkTables(np.zeros(0, CROWD_LINK), np.zeros(0, LINK_QUEUE)), False
        self._keys: list[_Key] = []
        self._queues: dict[Link, int] = {}
        self._capacities: dict[str, float] = {}
        self._animated: dict[str, bool] = {}
        self._open: dict[int, Ints] = {}  # each ground's rows
        self._leads: dict[int, dict[int, set[int]]] = {}  # on each ground, from part to part of the mesh

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_leads": {}}  # the copy of the Navigator may number the parts anew

    def configure(self, kind: str, capacity: float | None, animated: bool | None) -> None:
        if capacity is not None:
            self._capacities[kind] = capacity
        if animated is not None:
            self._animated[kind] = animated
        self._apply_settings()

    def has_any(self, ground: int) -> bool:
        return ground in self._open

    def as_taken(self, row: int) -> Link:
        """The link of a row, in the caller's frame, from the end that its users leave."""
        it, outward = self.tables.rows[row], self._navmeshes.frame.outward_point
        start, end = outward(it[_START].item()), outward(it[_END].item())
        return dataclasses.replace(self._keys[row][1], start=start, end=end, cost=float(it["cost"]))

    def parts_reached(self, mesh: Mesh, ground: int, part: int) -> list[int]:
        """One connected part of the ground's mesh for searches, and all that links lead to from there."""
        if ground not in self._open:
            return [part]
        if ground not in self._leads:
            rows, self._leads[ground] = self.tables.rows[self._open[ground]], defaultdict(set)
            for tail, head in zip(
                *(parts_under(mesh, _points(rows, end)).tolist() for end in (_START, _END)), strict=True
            ):
                if NONE not in (tail, head):
                    self._leads[ground][tail].add(head)
        reached, seen = [part], {part}
        for each in reached:
            reached += sorted(new := self._leads[ground][each] - seen)
            seen |= new
        return reached

    def along(self, ground: int, starts: Floats, ends: Floats) -> Ints:
        """For each leg, the row of the link whose ends it has, give or take a radius; or NONE."""
        found = np.full(len(starts), NONE)
        if ground in self._open:
            rows, slack = self._open[ground], self._navmeshes.navs[ground].radius + self._navmeshes.floor.slack
            tails, heads = _points(self.tables.rows[rows], _START), _points(self.tables.rows[rows], _END)
            for k, (start, end) in enumerate(zip(starts, ends, strict=True)):
                gaps = np.maximum(np.linalg.norm(tails - start, axis=1), np.linalg.norm(heads - end, axis=1))
                if gaps.min() <= min(slack, 0.4 * math.dist(start, end)):
                    found[k] = rows[gaps.argmin()]
        return found

    def catch_up(self) -> bool:
        """Take the links as they are now, once the meshes are. Returns whether there are any, or were."""
        found = [nav._attached_links() for nav in self._navmeshes.navs]
        if not self._keys and not any(len(attached) for _, attached in found):
            return False
        old_keys, old_queues, old = self._keys, self._queues, self.tables
        parts = [_rows_of(ground, attached) for ground, (_, attached) in enumerate(found)]
        self._keys = [
            (ground, found[ground][0][source], side)
            for part in parts
            for ground, source, side in part[["ground", "source", "side"]].tolist()
        ]
        was_open = {key for key, is_open in zip(old_keys, old.rows["is_open"], strict=True) if is_open}
        gained = {key[0] for key in self._keys if key not in was_open}
        rows = np.concatenate([*parts, self._left_to_cross(old_keys, old.rows)])
        self._queues = {link: number for number, link in enumerate(dict.fromkeys(key[1] for key in self._keys))}
        rows["queue"] = [self._queues[key[1]] for key in self._keys]
        self.tables = LinkTables(rows, np.zeros(len(self._queues), LINK_QUEUE))
        kept = [(number, old_queues[link]) for link, number in self._queues.items() if link in old_queues]
        self.tables.queues[[new for new, _ in kept]] = old.queues[[before for _, before in kept]]
        self._apply_settings()
        self._index_rows()
        self._tell_agents(old_keys, gained)
        return True

    def _left_to_cross(self, old_keys: list[_Key], old_rows: Table) -> Table:
        """Closed rows for the links that have gone while somebody is on them. Their keys are added."""
        agents, present = self._roster.state.agents, set(self._keys)
        in_use = np.unique(agents["link"][agents["state"] == CROSSING]).tolist()
        gone = [row for row in in_use if old_keys[row] not in present]
        self._keys += [old_keys[row] for row in gone]
        rows = old_rows[gone]
        rows["is_open"] = False
        for it in rows:
            end, it["end_face"] = place_nearest(self._navmeshes.current[it["ground"]], it[_END].item())
            it["end_x"], it["end_y"], it["end_z"] = end
        return rows

    def _apply_settings(self) -> None:
        queues = self.tables.queues
        queues["capacity"] = [self._capacities.get(link.kind, math.inf) for link in self._queues]
        queues["is_animated"] = [self._animated.get(link.kind, False) for link in self._queues]
        queues["is_two_way"] = [link.two_way for link in self._queues]

    def _index_rows(self) -> None:
        rows, self._leads = self.tables.rows, {}
        is_open, grounds = rows["is_open"], rows["ground"]
        self._open = {
            g: np.flatnonzero(is_open & (grounds == g)).astype(np.int32) for g in np.unique(grounds[is_open]).tolist()
        }
        spans = np.hypot(rows["end_x"] - rows["x"], rows["end_y"] - rows["y"])
        self.has_short_cuts = bool((is_open & (rows["cost"] < 0.999 * spans)).any())

    def _tell_agents(self, old_keys: list[_Key], gained: set[int]) -> None:
        """Only a route's way to its first link is known, so any change may touch the rest, and it is planned again."""
        agents, numbers = self._roster.state.agents, {key: row for row, key in enumerate(self._keys)}
        users = np.flatnonzero(agents["link"] != NONE)
        agents["link"][users] = [numbers.get(old_keys[row], NONE) for row in agents["link"][users].tolist()]
        walkers = users[agents["state"][users] != CROSSING]
        links = agents["link"][walkers]
        lost = walkers[links == NONE]
        lost = np.append(lost, walkers[links != NONE][~self.tables.rows["is_open"][links[links != NONE]]])
        agents["link"][lost], agents["queued"][lost], agents["routeless"][lost] = NONE, False, ~agents["is_guide"][lost]
        agents["wants_route"][walkers] = True

        is_helped = np.isin(agents["ground"], list(gained))
        is_stopped = is_helped & agents["cut_off"] & ((agents["state"] == MOVING) | (agents["state"] == ARRIVED))
        is_travelling = ((agents["state"] == MOVING) & ~agents["placed"] & ~agents["given"]) | agents["is_guide"]
        agents["wants_route"] |= is_stopped | (is_helped & is_travelling)
        freed = np.flatnonzero(is_stopped & agents["placed"])  # their spots are round the wrong place
        for axis in "xyz":
            agents[f"aim_{axis}"][freed] = agents[f"known_{axis}"][freed]
        agents["aim_face"][freed], agents["within"][freed], agents["state"][freed] = (
            NONE,
            agents["reach"][freed],
            MOVING,
        )
        for name in ("placed", "shut_out", "yields", "cut_off"):
            agents[name][freed] = False


def _rows_of(ground: int, attached: Table) -> Table:
    rows = np.zeros(len(attached), CROWD_LINK)
    for name in attached.dtype.names or ():
        rows[name] = attached[name]
    rows["ground"], rows["is_open"] = ground, True
    rows["side"][1:] = rows["source"][1:] == rows["source"][:-1]
    return rows


def _points(rows: Table, names: list[str]) -> Floats:
    return np.column_stack([rows[name] for name in names])
