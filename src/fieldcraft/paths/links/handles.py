"""This module turns what users say about links into links in the inner frame, and back."""

import numbers
import reprlib
from typing import Any

import numpy as np

from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.levels.data import Link
from fieldcraft.paths.checks import as_flag
from fieldcraft.paths.links.graph import turned
from fieldcraft.paths.links.state import LinkKey, OpenLinks
from fieldcraft.paths.nav_data import AgentType
from fieldcraft.paths.spaces.flat import FlatSpace
from fieldcraft.paths.spaces.layered import SceneSpace


def new_link(space: FlatSpace | SceneSpace, start: Any, end: Any, cost: Any, two_way: Any, kind: Any) -> Link:
    a, b = space.point(start, "start"), space.point(end, "end")
    if not isinstance(kind, str) or not kind.strip():
        raise ArgumentError(f"kind must be a word, such as 'jump', not {reprlib.repr(kind)}.")
    cost = None if cost is None else as_positive(cost, "cost", or_zero=True)
    for name, p in (("start", a), ("end", b)):
        if not space.is_by_floor(p):
            raise ArgumentError(
                f"The link's {name} {space.outward(p)} is not on the floor. `snap` gives the nearest point that is."
            )
    return Link(a, b, cost, as_flag(two_way, "two_way"), kind)


def links_meant(agent_type: AgentType, given: Any) -> dict[LinkKey, Link]:
    """The links with this handle or name, or equal to this one. There is at least one."""
    links, level = agent_type.links.all(agent_type.changes.now.links), agent_type.level.name
    if isinstance(given, Link):
        wanted = turned(given, lambda p: agent_type.changes.space.point(p, "the end of a link"))
        found, problem = {key: link for key, link in links.items() if link == wanted}, f"{level} has no {given}."
    elif isinstance(given, str):
        names = [link.name for link in links.values() if link.name]
        found = {key: link for key, link in links.items() if given and link.name == given}
        problem = f"{level} has no link {reprlib.repr(given)}. {suggest(given, names) if names else 'None has a name.'}"
    elif isinstance(given, numbers.Integral) and not isinstance(given, bool):
        found = {key: link for key, link in links.items() if key == int(given)}
        problem = f"No link has the handle {given}. Was it removed already?"
    else:
        found, problem = {}, f"link must be a handle from add_link, a name or a Link, not {reprlib.repr(given)}."
    if not found:
        raise ArgumentError(problem)
    return found


def open_links(space: FlatSpace | SceneSpace, links: OpenLinks) -> tuple[Link, ...]:
    return tuple(turned(links.links[source], space.outward) for source in np.unique(links.rows["source"]).tolist())
