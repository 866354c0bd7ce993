"""This module keeps the links that were added or shut at run time, and attaches an agent's links to its navmesh."""

import math
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from fieldcraft.levels.data import Link
from fieldcraft.navmesh.links import MESH_LINK, attach_links
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.places import grounds_at
from fieldcraft.paths.spaces.flat import FlatSpace
from fieldcraft.paths.spaces.layered import SceneSpace
from fieldcraft.primitives.tables import Table

LinkKey: TypeAlias = int | Link  # the handle of a link that was added, or one of the level's own, in the inner frame
Kinds: TypeAlias = frozenset[str] | None  # that an agent may take; None for all


class LinkChanges(NamedTuple):
    added: Mapping[int, Link]
    shut: frozenset[LinkKey]


NO_LINK_CHANGES = LinkChanges({}, frozenset())


class OpenLinks(NamedTuple):
    """The links that an agent may take at one moment.

    Attributes:
        rows: a `MESH_LINK` for each direction of those that have room at both ends. `source` indexes the other two.
    """

    keys: tuple[LinkKey, ...]
    links: tuple[Link, ...]
    rows: Table


class AgentLinks:
    """The links of an agent of one radius. Their ends are placed on `mesh`, which has no door or obstacle in it."""

    def __init__(self, space: FlatSpace | SceneSpace, mesh: Mesh, radius: float) -> None:
        self._space, self._mesh, self._radius = space, mesh, radius
        self.own = space.links(radius)
        self._attached: dict[Link, Table] = {}

    def all(self, changes: LinkChanges) -> dict[LinkKey, Link]:
        return {**{link: link for link in self.own}, **changes.added}  # type: ignore[dict-item]

    def open_on(self, mesh: Mesh, changes: LinkChanges, kinds: Kinds) -> OpenLinks:
        """With the faces of `mesh`, which may be carved. An obstacle on an end shuts a link."""
        every, known = self.all(changes), self._attached
        chosen = {
            key: link
            for key, link in every.items()
            if key not in changes.shut and (kinds is None or link.kind in kinds)
        }
        if not chosen:
            return OpenLinks((), (), np.zeros(0, MESH_LINK))
        self._attached = attached = {
            link: known[link] if link in known else self._attach(link) for link in every.values()
        }
        parts = [attached[link] for link in chosen.values()]
        rows = np.frombuffer(bytearray().join(part.tobytes() for part in parts), MESH_LINK)
        rows["source"] = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        for end in ("", "end_"):
            places = np.column_stack([rows[end + axis] for axis in "xyz"])
            rows[end + "face"] = grounds_at(mesh, places, float(mesh.rasters["reach"].max(initial=0.0)))[0]
        return OpenLinks(
            tuple(chosen), tuple(chosen.values()), rows[np.minimum(rows["face"], rows["end_face"]) != NONE]
        )

    def _attach(self, link: Link) -> Table:
        """No rows if an end has no room for the agent, or has it only behind a wall."""
        rows = attach_links(self._mesh, [link], self._space.link_slack(self._radius))
        for given, end in ((link.start, ""), (link.end, "end_")) if len(rows) else ():
            place = tuple(float(rows[end + axis][0]) for axis in "xyz"[: len(given)])
            if math.dist(given[:2], place[:2]) > 1.001 * self._radius and self._space.is_parted(given, place):
                return rows[:0]
        return rows
