"""Makes links of a Quake III map's jump pads, teleporters and lifts."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fieldcraft.levels.data import Link
from fieldcraft.levels.limits import check_limit
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.primitives.geometry import Point3
from fieldcraft.scenes.formats.quake3 import player
from fieldcraft.scenes.formats.quake3.entities import Entity
from fieldcraft.scenes.formats.quake3.flight import Flights, Landing, Trigger
from fieldcraft.scenes.formats.quake3.geometry import lift_travel

_MAX_PASSAGES = 512
_NET = 768.0  # a trigger wider than this catches those who fall off the map
_TELEPORTER_COST = 16.0
_STEERING = (60.0, 160.0)  # speeds that a player adds in the air
_NO_GAIN = 96.0  # a flight that ends so near its start needs steering
_BESIDE = (20.0, 48.0)  # how far from a lift its landing is looked for
_COMPASS = [(math.cos(k * math.pi / 4), math.sin(k * math.pi / 4), 0.0) for k in range(8)]


class Passage(NamedTuple):
    """A link whose ends are not on the navmesh yet."""

    link: Link
    entity: Entity


def read_passages(entities: Sequence[Entity], flights: Flights, source: SourceFile) -> list[Passage]:
    movers = [one for one in entities if one.model and one.kind in ("func_plat", "func_door", "func_button")]
    check_limit(len(flights.triggers) + len(movers), _MAX_PASSAGES, "pads, teleporters, lifts and doors")
    passages = []
    for trigger in flights.triggers:
        if np.ptp(trigger.entity.box[:, :2], axis=0).min() > _NET:
            continue
        if link := _through(trigger, flights):
            passages.append(Passage(link, trigger.entity))
        else:
            source.account.append(f"note: the {trigger.entity.label} leads to no floor, and is left out.")
    return passages + [Passage(link, mover) for mover in movers for link in _lifts(mover, flights)]


def _through(trigger: Trigger, flights: Flights) -> Link | None:
    entity = trigger.entity
    x, y, middle = entity.middle
    bottom = float(entity.box[0, 2])
    start = flights.ground_under(entity.middle, middle - bottom + player.HEIGHT) or (x, y, bottom)
    name = entity.keys.get("target", "")
    if trigger.destination:
        end = flights.arrival(trigger.destination)
        return end and Link(start, end, _TELEPORTER_COST, kind="teleporter", name=name)
    landing = _thrown(trigger, start, flights)
    return landing and Link(start, landing.point, round(landing.seconds * player.BOT_SPEED, 1), kind="pad", name=name)


def _thrown(trigger: Trigger, start: Point3, flights: Flights) -> Landing | None:
    """Where the pad alone lands a player, or else the highest place that some steering reaches."""
    feet, used = (*start[:2], max(start[2], float(trigger.entity.box[0, 2]) - player.ORIGIN)), (trigger.entity,)

    def gains(landing: Landing) -> bool:
        return math.dist(landing.point[:2], start[:2]) > _NO_GAIN or landing.point[2] > start[2] + player.JUMP

    if (landing := flights.fly(feet, trigger.velocity, used)) and gains(landing):
        return landing
    steered = (
        flights.fly(feet, trigger.velocity + speed * np.array(way), used) for speed in _STEERING for way in _COMPASS
    )
    return max(filter(gains, filter(None, steered)), key=lambda one: one.point[2] // player.STEP, default=None)


def _lifts(mover: Entity, flights: Flights) -> Iterator[Link]:
    """A door or a button that is wide enough to stand on and moves up or down is a lift too."""
    size, top = np.ptp(mover.box, axis=0), float(mover.box[1, 2])
    travel = -lift_travel(mover)
    if mover.kind != "func_plat":
        travel = float(mover.direction()[2] * (size[2] - mover.number("lip", 8.0)))
    low, high = sorted((top, top + travel))
    if high - low <= player.STEP or size[:2].min() < 2 * player.HALF_WIDTH + 4:
        return
    # A door is left out of the geometry, so the way onto it starts beside it.
    starts = [(*mover.middle[:2], low)] if mover.kind == "func_plat" else _beside(mover, low, flights)[:1]
    seconds = (high - low) / max(mover.number("speed") or 200.0, 1.0)
    for start in starts:
        for end in _beside(mover, high, flights):
            cost = round(seconds * player.BOT_SPEED + math.dist(start[:2], end[:2]), 1)
            yield Link(start, end, cost, True, "lift", mover.keys.get("targetname", ""))


def _beside(mover: Entity, z: float, flights: Flights) -> list[Point3]:
    """A place on each side of a lift where a player steps off at this height."""
    middle, half = np.array([*mover.middle[:2], z + 0.75 * player.HEIGHT]), np.ptp(mover.box, axis=0) / 2
    found = []
    for way in np.round(_COMPASS[::2]):
        points = (middle + way * (half + distance) for distance in _BESIDE)
        grounds = (flights.ground_under(p, 1.5 * player.HEIGHT) for p in points if flights.is_clear(middle, p))
        found += [*filter(None, grounds)][-1:]
    return found
