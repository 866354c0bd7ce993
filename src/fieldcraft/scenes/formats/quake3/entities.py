"""Parses a Quake III map's entities, and takes spawns, bases, the flag and items from them."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import shapely

from fieldcraft.levels.data import MapObject
from fieldcraft.levels.level import TEAMS
from fieldcraft.levels.limits import check_limit
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.formats.quake3.lumps import WORLD, Lumps, damaged
from fieldcraft.scenes.parsed import SceneObject

_MAX_ENTITIES = 16_384  # the game itself takes 1,024
_TOKEN = re.compile(r'//[^\n]*|"[^"]*"|[^\s"]+|"')
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_ITEMS = {
    "health": ("item_health", "item_health_large", "item_health_mega", "item_armor_combat", "item_armor_body"),
    "adrenaline": ("item_quad", "item_haste", "item_regen", "item_invis", "item_enviro", "item_flight"),
    "shotgun": ("weapon_shotgun", "weapon_nailgun", "weapon_grenadelauncher", "weapon_prox_launcher"),
    "rifle": ("weapon_machinegun", "weapon_chaingun", "weapon_plasmagun", "weapon_lightning", "weapon_rocketlauncher"),
    "railgun": ("weapon_railgun", "weapon_bfg"),
}
_ITEM_OF = {kind: item for item, kinds in _ITEMS.items() for kind in kinds}
_FREE_SPAWNS = ("info_player_deathmatch", "info_player_start")


@dataclass(frozen=True, eq=False)
class Entity:
    kind: str  # its class name, in lower case
    keys: dict[str, str]
    origin: Point3
    model: int | None  # the row of its brushes in the models
    box: Floats  # the least and the greatest corner of those, or its origin twice

    @property
    def middle(self) -> Point3:
        x, y, z = self.box.mean(axis=0).tolist()
        return x, y, z

    @property
    def label(self) -> str:
        return "{} at ({:.0f}, {:.0f}, {:.0f})".format(self.kind, *self.middle)

    def number(self, key: str, default: float = 0.0) -> float:
        return _leading_number(self.keys[key]) if key in self.keys else default

    def has_flag(self, bit: int) -> bool:
        return bool(int(self.number("spawnflags")) & bit)

    def direction(self) -> Floats:
        """Where it points. The angles -1 and -2 stand for up and down."""
        pitch, yaw, *_ = *map(_leading_number, self.keys.get("angles", "").split()), 0.0, 0.0
        yaw = self.number("angle", yaw)
        if yaw in (-1, -2):
            return np.array([0.0, 0.0, 1.0 if yaw == -1 else -1.0])
        pitch, yaw = math.radians(pitch), math.radians(yaw)
        return np.array([math.cos(pitch) * math.cos(yaw), math.cos(pitch) * math.sin(yaw), -math.sin(pitch)])


class Falls(Protocol):
    def ground_under(self, point: Point3) -> Point3 | None: ...
    def arrival(self, entity: Entity) -> Point3 | None: ...


def _leading_number(text: str) -> float:
    """As the game reads a number: as far as it makes sense, and else 0."""
    found = _NUMBER.match(text[:64])
    return min(max(float(found[0]), -WORLD), WORLD) if found else 0.0


def read_entities(lumps: Lumps) -> list[Entity]:
    """Those that a game of teams has. The first is the world."""
    blocks = _blocks(lumps.entities.tobytes().rstrip(b"\0").decode("latin-1"))
    if not blocks or blocks[0].get("classname", "").lower() != "worldspawn":
        raise damaged("the entities do not start with the worldspawn")
    entities = [_entity(k, keys, lumps) for k, keys in enumerate(blocks)]
    return [one for one in entities if one is entities[0] or not one.number("notteam")]


def _blocks(text: str) -> list[dict[str, str]]:
    blocks: list[dict[str, str]] = []
    words: list[str] | None = None
    for found in _TOKEN.finditer(text):
        token = found[0]
        if token == "{" and words is None:
            words = []
        elif token == "}" and words is not None and len(words) % 2 == 0:
            blocks.append(dict(zip(map(str.lower, words[::2]), words[1::2], strict=True)))
            check_limit(len(blocks), _MAX_ENTITIES, "entities or more")
            words = None
        elif words is not None and len(token) > 1 and token[0] == '"':
            words.append(token[1:-1])
        elif not token.startswith("//"):
            line = text.count("\n", 0, found.start()) + 1
            raise damaged(f"line {line} of the entities has {token[:20]!r} out of place")
    if words is not None:
        raise damaged("the last of the entities is cut off")
    return blocks


def _entity(k: int, keys: dict[str, str], lumps: Lumps) -> Entity:
    kind, name = keys.get("classname", "").lower(), keys.get("model", "")
    try:
        x, y, z = map(float, (k and keys.get("origin", "").split()) or (0, 0, 0))
    except ValueError:
        x = y = z = math.nan
    if not all(abs(value) <= WORLD for value in (x, y, z)):
        raise damaged(f"entity {k} has the origin {keys['origin'][:40]!r}, which is no point in the world")
    model, box = None if k else 0, np.array([(x, y, z)] * 2)
    if k and name.startswith("*"):
        if not re.fullmatch("[0-9]{1,9}", name[1:]) or (model := int(name[1:])) >= len(lumps.models):
            raise damaged(f"entity {k} points to the model {name[:20]!r}, outside the {len(lumps.models)} models")
        own = lumps.models["box"][model]
        if not lumps.models["brushes"][model] and not lumps.models["surfaces"][model]:
            model = None
        elif not (np.abs(own) <= WORLD).all():
            raise damaged(f"model {model} lies outside the world")
        else:
            box += own
    return Entity(kind, keys, (x, y, z), model, box)


def objects_of(entities: Sequence[Entity]) -> list[MapObject]:
    """For `Scene.find`, by class name."""
    shapes = (shapely.MultiPoint(one.box.tolist()) if one.model else shapely.Point(one.origin) for one in entities)
    return [
        SceneObject("", shape, one.keys.get("classname", ""), properties=one.keys)
        for one, shape in zip(entities, shapes, strict=True)
    ]


def read_markers(entities: Sequence[Entity], falls: Falls, source: SourceFile) -> dict[str, Any]:
    """Keywords of `load_scene`. Each point is on the ground under its entity."""

    def on_ground(*kinds: str, is_player: bool = False) -> list[Point3]:
        chosen = [one for one in entities if one.kind in kinds]
        points = [falls.arrival(one) if is_player else falls.ground_under(one.origin) for one in chosen]
        for one, point in zip(chosen, points, strict=True):
            if point is None:
                source.account.append(f"note: the {one.label} has no floor under it, and is left out.")
        return list(dict.fromkeys(filter(None, points)))

    spawns = {team: on_ground(f"team_ctf_{team}player", f"team_ctf_{team}spawn", is_player=True) for team in TEAMS}
    bases = {team: point for team in TEAMS for point in on_ground(f"team_ctf_{team}flag")[:1]}
    why = "which the map gives to the teams"
    if not all(spawns.values()):
        free = on_ground(*_FREE_SPAWNS, is_player=True)
        spawns, why = _shared_out(list(dict.fromkeys(sum(spawns.values(), free))), bases), "shared out by side"
    source.account.append(f"spawn: {len(spawns['red'])} red and {len(spawns['blue'])} blue, {why}")
    source.account.extend(f"base: {team}'s, because its flag stands there" for team in bases)

    counts = Counter(one.kind for one in entities if one.kind in _ITEM_OF or one.kind.startswith("ammo_"))
    items = [(_ITEM_OF.get(kind, "ammunition"), point) for kind in counts for point in on_ground(kind)]
    source.account.extend(f"item: {n} {kind}, as {_ITEM_OF.get(kind, 'ammunition')}" for kind, n in counts.items())
    flag = next(iter(on_ground("team_ctf_neutralflag")), None)
    spawns = {team: points for team, points in spawns.items() if points}
    return {"spawns": spawns, "bases": bases, "flag": flag, "items": items, "zones": ()}


def _shared_out(points: list[Point3], bases: dict[str, Point3]) -> dict[str, list[Point3]]:
    """Half to each team, along the line between the bases, or else along the longer side of the map."""
    axis = np.eye(3)[np.ptp(points or [(0, 0, 0)], axis=0)[:2].argmax()]
    if len(bases) == 2:
        axis = np.subtract(bases["blue"], bases["red"])
    ordered, half = sorted(points, key=lambda point: float(axis @ point)), (len(points) + 1) // 2
    return {"red": ordered[:half], "blue": ordered[half:]}
