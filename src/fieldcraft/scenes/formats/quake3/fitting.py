"""Moves a Quake III map's markers and links onto its navmesh, and adds the jumps that the map counts on."""

import dataclasses
import itertools
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from fieldcraft.core.errors import LevelError
from fieldcraft.levels.data import Link
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.navmesh.links import place_nearest
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.voxels.build import VoxelGround
from fieldcraft.navmesh.voxels.jumps import PartGraph, find_jumps
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.formats.quake3 import player
from fieldcraft.scenes.formats.quake3.flight import Flights
from fieldcraft.scenes.formats.quake3.travel import Passage
from fieldcraft.scenes.ground import SceneGround
from fieldcraft.scenes.scene import Scene

_REACH = 64.0  # how far a marker or the end of a link may move in plan
_ABOVE, _BELOW = 128.0, 100.0  # how far from a trigger a player can stand, and still drop or jump into it
_MAX_ITEMS = 200  # that a match takes
_AROUND = [(0, 0), *((x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y)]


def fitted(
    scene: Scene, source: SourceFile, given: Mapping[str, Any], passages: list[Passage], flights: Flights, water: Floats
) -> Scene:
    """What the caller has `given` stays as it is."""
    ground = scene._ground
    whole = SceneGround(ground.source, ground.settings, 0.0, ground.occluders, np.zeros((0, 3)), ground.anchors)
    whole.built = ground.built
    mesh = whole.mesh(player.BOT_RADIUS, None, ())
    if not len(mesh.edges):
        raise LevelError("there is no room for a player anywhere on the ground that the spawns reach.")
    places = _Places(mesh, flights, source)
    own: dict[str, Any] = {
        "spawns": {team: places.all_of(points, "a spawn") for team, points in scene.spawns.items()},
        "bases": {team: at for team, point in scene.bases.items() for at in places.all_of([point], "a base")},
        "flag": next(iter(places.all_of([scene.flag] if scene.flag else [], "the flag")), None),
        "items": [(item, at) for item, point in scene.items for at in places.all_of([point], f"an item ({item})")],
        "links": [link for passage in passages if (link := places.link(passage))],
    }
    now = own | {key: getattr(scene, key) for key in own if key in given}
    spawns = [places.part(point) for points in now["spawns"].values() for point in points]
    if not spawns and "reachable_from" not in given:
        raise LevelError("no spawn has room for a player.")
    graph = PartGraph()
    for link in (*now["links"], *whole.walkable(player.BOT_RADIUS, ()).drops):
        graph.add(places.part(link.start), places.part(link.end), link.two_way)
    marked = [*now["bases"].values(), *filter(None, [now["flag"]]), *(point for _, point in now["items"])]
    goals = [places.part(point) for point in marked]
    if spawns and "links" not in given:
        _offer_jumps(graph, mesh, ground, water)
        own["links"] += graph.jumps_that_join(spawns, goals)
    if spawns:
        joined = graph.joined_with(graph.hub(spawns, goals))
        own |= _joined_markers(own, lambda point: places.part(point) in joined, source)
    own["items"] = tuple(sorted(own["items"], key=lambda item: item[0] == "ammunition")[:_MAX_ITEMS])
    own["links"], own["spawns"] = tuple(own["links"]), {team: at for team, at in own["spawns"].items() if at}
    if "links" not in given:
        source.account.extend(
            f"link: {n} of the kind {kind}" for kind, n in Counter(k.kind for k in own["links"]).items()
        )
    return scene._with(**{key: value for key, value in own.items() if key not in given})


def _joined_markers(own: Mapping[str, Any], is_joined: Callable[[Point3], bool], source: SourceFile) -> dict[str, Any]:
    """The items, bases and flag that a player can get to and back from."""
    items = [(item, point) for item, point in own["items"] if is_joined(point)]
    bases = {team: point for team, point in own["bases"].items() if is_joined(point)}
    flag = own["flag"] if own["flag"] and is_joined(own["flag"]) else None
    lost = [f"{team}'s base" for team in own["bases"] if team not in bases] + ["the flag"] * (flag != own["flag"])
    lost += [f"{count} of the items" for count in [len(own["items"]) - len(items)] if count]
    source.account.extend(f"note: left out, since no way leads there and back: {what}." for what in lost)
    return {"items": items, "bases": bases, "flag": flag}


def _offer_jumps(graph: PartGraph, mesh: Mesh, ground: SceneGround, water: Floats) -> None:
    """A jump over each gap and onto each ledge within reach, and a swim up from the bottom of water to its banks."""
    if not isinstance(ground.source, VoxelGround) or not (solids := ground.source.solids):
        return
    for jump in find_jumps(mesh, solids, player.BOT_RADIUS, player.JUMP, player.LEAP, ground.settings.max_drop):
        start, end = tuple(jump["start"].tolist()), tuple(jump["end"].tolist())
        parts = int(jump["component"]), int(jump["end_component"])
        graph.offer(*parts, Link(start, end, kind="jump"))
        if len(water) and start[2] > end[2]:
            over = water[((water[:, 0, :2] <= end[:2]) & (end[:2] <= water[:, 1, :2])).all(axis=1)]
            surface = end[2] + player.HEIGHT
            for low, high in sorted(over[:, :, 2].tolist()):
                surface = max(surface, high) if low <= surface else surface
            if surface > end[2] + player.HEIGHT and surface + player.ORIGIN >= start[2]:
                graph.offer(parts[1], parts[0], Link(end, start, kind="ladder", name="swim"))


class _Places:
    """Finds the place on the mesh for a point of the map, on its own side of any wall."""

    def __init__(self, mesh: Mesh, flights: Flights, source: SourceFile) -> None:
        self._mesh, self._flights, self._source = mesh, flights, source

    def part(self, point: Sequence[float]) -> int:
        face = place_nearest(self._mesh, point)[1]
        return NONE if face == NONE else int(self._mesh.edges["component"][3 * face])

    def all_of(self, points: Sequence[Point3], what: str) -> tuple[Point3, ...]:
        places = [self._near(point) for point in points]
        for point in itertools.compress(points, [place is None for place in places]):
            where = "({:.0f}, {:.0f}, {:.0f})".format(*point)
            self._source.account.append(f"note: {what} at {where} has no room for a player, and is left out.")
        return tuple(filter(None, places))

    def link(self, passage: Passage) -> Link | None:
        link, entity = passage
        start, end = self._near(link.start), self._near(link.end)
        if link.kind != "lift":
            start = start or self._touching(entity.box)
        if start and end and start != end:
            return dataclasses.replace(link, start=start, end=end)
        self._source.account.append(f"note: an end of the {entity.label} has no room for a player, and it is left out.")
        return None

    def _near(self, point: Sequence[float]) -> Point3 | None:
        box = np.array([point, point])
        return self._best(box, point[2], player.HEIGHT, player.HEIGHT, np.add(point, (0, 0, 0.6 * player.HEIGHT)))

    def _touching(self, box: Floats) -> Point3 | None:
        """Where a player steps, drops or jumps into a trigger that has no floor of its own."""
        middle = box.mean(axis=0)
        return self._best(box, box[0, 2], _BELOW, 0, middle) or self._best(box, box[1, 2], _BELOW, _ABOVE, middle)

    def _best(self, box: Floats, z: float, below: float, above: float, seen_from: Floats) -> Point3 | None:
        middle, half = box.mean(axis=0)[:2], np.ptp(box, axis=0)[:2] / 2 + 0.5 * _REACH
        best, least = None, math.inf
        for way in _AROUND:
            place, face = place_nearest(self._mesh, (*(middle + half * way), z))
            outside = place - np.clip(place, box[0], box[1])
            is_near = face != NONE and math.hypot(*outside[:2]) <= _REACH and -below <= outside[2] <= above
            distance = math.dist(place, (*middle, z))
            if is_near and distance < least and self._flights.is_clear(seen_from, np.add(place, (0, 0, 40.0))):
                best, least = place, distance
            if least < player.STEP:
                break
        return best
