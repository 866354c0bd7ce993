"""The scratch that matches share, which they can because a thread plays one at a time."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from fieldcraft.env.acting import COMMAND
from fieldcraft.env.compass import Compass, new_compass
from fieldcraft.game.engine import Engine
from fieldcraft.game.simulation.tick import Rig
from fieldcraft.primitives.tables import Table


class Desk(NamedTuple):
    """What the matches of one thread on one level share."""

    rig: Rig
    compass: Compass
    commands: Table


def seat(groups: Collection[Sequence[Engine]]) -> list[Desk]:
    """A desk for each group of one thread's engines, which from now on use its rig. A group is on one level."""
    # Most of a search is room to straighten a route in, and that of the largest level serves them all.
    largest = max((group[0].rig.router.search for group in groups), key=lambda search: len(search.waypoints))
    desks = []
    for group in groups:
        arena, rig, settings = group[0].arena, group[0].rig, group[0].settings
        rig = rig._replace(router=rig.router._replace(search=largest._replace(field=rig.router.search.field)))
        compass = new_compass(arena, settings, group[0].level.scale, len(group), len(groups))
        compass = compass._replace(search=largest._replace(field=compass.search.field))
        desks.append(Desk(rig, compass, np.zeros(settings.team_size, COMMAND)))
        for engine in group:
            engine.arena, engine.rig = arena, rig
    return desks
