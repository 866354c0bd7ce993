"""This module names the versions of the environments, and the features of an observation in each.

The order of the features is public. Any change to it, or to what one means, needs a new version. Each version's
observation begins with that of the one before.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from fieldcraft.brain.settings import FIELDS
from fieldcraft.core.checks import as_index
from fieldcraft.env.flow_field import RAYS

Features: TypeAlias = NDArray[np.float32]

VERSIONS = range(2)

_MATCH = ("time_left", "lead", "we_have_flag", "they_have_flag", "flag_dropped")
_BODY = ("alive", "health", "firepower", "carrying")
_SELF = (*_BODY, "in_combat", "hit", "reloading", "ammunition", "adrenaline", "boosted", "respawn_wait")
_GROUND = ("pace", "exposure", "cover", "exposed_to")
_BEARING = ("ahead", "left", "nearness")
_PATHS = ("flag", "base", "enemy_base", "item")
_ALLY = (*_BODY, *_BEARING, "facing_ahead", "facing_left", "in_combat")
_ENEMY = (*_BODY, *_BEARING, "facing_ahead", "facing_left", "news", "visible", "in_range")
# Version 1 adds these.
_HILL = ("our_score", "their_score", "zone_time_left", "allies_in_zone", "in_zone")
_NOISE = (*_BEARING, "news")
_DUEL = ("our_chance", "their_chance", "reloading", "respawn_wait")

BODY_SIZE = len(_BODY)
SELF_SIZE, ALLY_SIZE, ENEMY_SIZE, BEARING_SIZE, DUEL_SIZE = map(len, (_SELF, _ALLY, _ENEMY, _BEARING, _DUEL))


def as_version(version: object) -> int:
    return as_index(version, "version", VERSIONS[0], VERSIONS[-1])


def observation_names(team_size: int = 5, version: int = 0) -> tuple[str, ...]:
    """The name of each number in an observation, in order, such as "self.health" or "enemy_0.ahead"."""
    size = as_index(team_size, "team_size", *FIELDS["team_size"].metadata["limits"])
    groups = {"match": _MATCH, "self": _SELF, "ground": _GROUND, "ray": tuple(map(str, range(RAYS))), "flag": _BEARING}
    groups |= {f"path_to_{place}": _BEARING for place in _PATHS}
    groups |= {f"ally_{k}": _ALLY for k in range(size - 1)} | {f"enemy_{k}": _ENEMY for k in range(size)}
    if as_version(version) >= 1:
        groups |= {"hill": _HILL, "next_zone": _BEARING, "path_to_next_zone": _BEARING, "noise": _NOISE}
        groups |= {f"duel_{k}": _DUEL for k in range(size)}
    return tuple(f"{group}.{name}" for group, names in groups.items() for name in names)


FLAG_NEARNESS, BASE_NEARNESS = (observation_names().index(f"path_to_{place}.nearness") for place in ("flag", "base"))
# The size of version 0 is this, and a group for each team mate and each enemy.
FIXED_SIZE = len(observation_names(1)) - ENEMY_SIZE
