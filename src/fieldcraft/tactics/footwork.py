"""`Footwork` picks the next step of a bot in a fight, for a game of the user's own."""

import math
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fieldcraft.core.checks import as_index, as_positive
from fieldcraft.core.errors import ArgumentError
from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.heights import locate_at
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.paths.checks import as_flag, as_length
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats, Table, position
from fieldcraft.scenes.points import Coordinates, inner_heading, inner_point, outer_point
from fieldcraft.tactics.ground import sight_of
from fieldcraft.tactics.occluders import Occluders, eye_face
from fieldcraft.tactics.players import (
    BODY_METRES,
    MOST_WEIGHT,
    SIGHT_METRES,
    Place,
    Player,
    as_combat,
    as_number,
    as_players,
    as_weights,
    facing_of,
)
from fieldcraft.tactics.positioning.fighters import FIGHTER, FOE
from fieldcraft.tactics.positioning.footwork import DEFAULT_FOOTWORK, STEP_TERMS, pick_step

_STRIDE_METRES = 0.5
USUAL_WEIGHTS = DEFAULT_FOOTWORK | {"commit": 0.5, "cover": 1.0, "crouch": 1.0}


@dataclass(frozen=True)
class Step:
    """What a bot in a fight should do next.

    Attributes:
        direction: the step, in strides: a unit vector, shorter where a wall is nearer than that, or (0, 0) to stand.
        enemy: the index, in `enemies`, of the one to face and to shoot when it can.
        crouch: whether to crouch where it stands, behind something low.
    """

    direction: Coordinates
    enemy: int
    crouch: bool = False


class Footwork:
    """Steps that give a bot a shot at one enemy while few can shoot back, and take it into cover while it reloads.

    Points and distances are in the level's units. Defaults that are given in metres follow `level.scale`.

    Args:
        nav: its radius, doors and obstacles count as they are at each call.
        shoot_range: of the bot's weapon, and of an enemy's unless its `Player` has a range; 40 m by default.
        stride: how far the bot walks before it asks again, at least; 0.5 m by default. It looks four strides ahead.
        weights: changes to those of the terms, such as {"hidden": 1}.
            Here "commit" is 0.5 by default, and "cover" and "crouch" are 1.
        combat: "classic" or "tactical", as in a match. In the latter, accuracy fades with distance, and the bot peeks
            from partial cover, for a body of the Navigator's radius, or of 0.4 m.
    """

    def __init__(
        self,
        nav: Navigator,
        *,
        shoot_range: float | None = None,
        stride: float | None = None,
        weights: Mapping[str, float] | None = None,
        combat: str = "classic",
    ) -> None:
        if not isinstance(nav, Navigator):
            raise ArgumentError(f"Footwork needs a Navigator, not {reprlib.repr(nav)}. Make one with Navigator(level).")
        self._nav, self._weights = nav, step_weights(weights, "weights", USUAL_WEIGHTS)
        self._combat = as_combat(combat)
        self._radius = nav.radius or (BODY_METRES * nav.level.scale if combat == "tactical" else 0.0)
        self._range = _length(shoot_range, "shoot_range", SIGHT_METRES * nav.level.scale)
        self._stride = _length(stride, "stride", _STRIDE_METRES * nav.level.scale)

    def step(
        self,
        position: Place,
        enemies: Iterable[Place | Player],
        *,
        allies: Iterable[Place | Player] = (),
        goal: Place | None = None,
        target: int | None = None,
        health: float = 1.0,
        ready: bool = True,
        previous: Place | None = None,
    ) -> Step | None:
        """The best step; None if no line of fire is within four strides, when the bot should follow its route.

        Args:
            position: where the bot stands.
            enemies, allies: points, or `Player`s.
            goal: where the bot would rather be, for "onward".
            target: the index of the enemy that it would rather fight, for "target".
            health: the share that it has left. The less, the more it keeps to cover.
            ready: whether its weapon could fire at the end of this step.
            previous: the direction of its last step, for "commit", which keeps it from turning to and fro.
        """
        level, health = self._nav.level, as_number(health, "health", 0.0, MOST_WEIGHT)
        inner_point(level, position, "position")
        here, sight = inner_point(level, self._nav.snap(position), "position"), sight_of(self._nav._agent_type)
        friends, fighter, weights = as_players(allies, "allies"), np.zeros(1, FIGHTER), self._weights
        row = fighter[0]
        row.x, row.y, row.z, row.eye_z = *here, here[2] + sight.eye
        row.stride, row.ready = self._stride, as_flag(ready, "ready")
        row.range, row.best_range, row.best_power, row.radius = self._range, self._range, 1.0, self._radius
        for name, value in self._combat.items():
            row[name] = value
        if previous is not None:
            last = inner_heading(level, previous, "previous")
            row.last_x, row.last_y = np.divide(last, math.hypot(*last) or 1.0)
        row.wounds, row.weakest = max(0.0, 1.0 - health), all(health < friend.health for friend in friends)
        if goal is None:
            weights = weights * [term != "onward" for term in STEP_TERMS]
        else:
            row.goal_x, row.goal_y = inner_point(level, goal, "goal")[:2]
        players = as_players(enemies, "enemies")
        row.target = NONE if target is None or not players else as_index(target, "target", 0, len(players) - 1)
        foes = np.zeros(len(players), FOE)
        for foe, player in zip(foes, players, strict=True):
            foe.x, foe.y, foe.z = inner_point(level, player.position, "an enemy")
            foe.eye_z = foe.z + (sight.crouched_eye if player.crouching else sight.eye)
            foe.facing_x, foe.facing_y = facing_of(level, player, "an enemy")
            foe.range, foe.reloads = player.range or self._range, bool(player.reload)
            foe.threat, foe.worth, foe.wounds = player.strength, 1.0, max(0.0, 1.0 - player.health)
        mates = np.array([inner_point(level, friend.position, "an ally")[:2] for friend in friends]).reshape(-1, 2)
        direction, enemy = _step(self._nav._mesh(), sight, fighter, foes, mates, weights)
        return None if enemy == NONE else Step(outer_point(level, direction), enemy, bool(row.crouches))


def step_weights(changes: Any, name: str, usual: dict[str, float] = DEFAULT_FOOTWORK) -> Floats:
    given = {} if changes is None else as_weights(changes, name, STEP_TERMS, -MOST_WEIGHT, MOST_WEIGHT)
    return np.array([*(usual | given).values()])


def _length(value: float | None, name: str, usual: float) -> float:
    return usual if value is None else as_length(as_positive(value, name), name)


@entry
def _step(
    walking: Mesh, sight: Occluders, fighter: Table, foes: Table, mates: Floats, weights: Floats
) -> tuple[Point, int]:
    fighter[0].face = locate_at(walking, position(fighter[0]), fighter[0].z)
    for j in range(len(foes)):
        foes[j].face = NONE if fighter[0].face == NONE else eye_face(sight, NONE, position(foes[j]))
    return pick_step(walking, sight, fighter[0], foes, mates, weights)
