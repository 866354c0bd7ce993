"""A team's footwork: what it knows, put in the terms of `tactics.choosing.stepping`."""

from typing import NamedTuple

import numpy as np

from fieldcraft.brain import items
from fieldcraft.brain.blackboard import View
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.line_of_sight import line_of_sight, relocate
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import Point, along
from fieldcraft.primitives.tables import Floats, Table, position
from fieldcraft.tactics.positioning.footwork import FIGHTER, FOE, pick_step

_MEMORY_TICKS = 30  # after which an enemy no longer counts
_GUESS_TICKS = 4  # for which an enemy is taken to go on as it went


class Skirmish(NamedTuple):
    """Scratch for footwork."""

    fighter: Table  # one row
    foes: Table
    mates: Floats


def new_skirmish(team_size: int) -> Skirmish:
    return Skirmish(np.zeros(1, FIGHTER), np.zeros(team_size, FOE), np.zeros((team_size, 2)))


@kernel
def foresee(view: View, seeing: Mesh, foes: Table) -> bool:
    """Put each enemy where it should be when the coming tick's shots are fired. Returns whether any is in mind."""
    situation, any_in_mind = view.situation[0], False
    for j in range(len(foes)):
        contact, foe = view.enemies[j], foes[j]
        age, here = situation.tick - contact.tick, position(contact)
        contact.eye = foe.face = relocate(seeing, contact.eye, here) if contact.alive and age <= _MEMORY_TICKS else NONE
        if foe.face != NONE:
            guess = along(here, (contact.step_x, contact.step_y), 1.0 * min(age, _GUESS_TICKS))
            ray = line_of_sight(seeing, foe.face, here, guess)
            foe.x, foe.y = guess if ray.clear else here
            foe.face = ray.face if ray.clear else foe.face
            foe.worth, foe.wounds = 1.0 - (age - 1) / _MEMORY_TICKS, _wounds(contact.health, situation.max_health)
            foe.threat, foe.range, any_in_mind = foe.worth * contact.power, contact.reach, True
    return any_in_mind


@kernel
def skirmish(
    view: View, me: int, walking: Mesh, seeing: Mesh, scratch: Skirmish, goal: Point, stride: float
) -> tuple[Point, int]:
    """As `pick_step`, among the enemies that `foresee` has placed."""
    bot, situation, fighter = view.allies[me], view.situation[0], scratch.fighter[0]
    fighter.x, fighter.y, fighter.face, fighter.stride = bot.x, bot.y, bot.face, stride
    (fighter.goal_x, fighter.goal_y), fighter.target, fighter.radius = goal, bot.enemy, situation.radius
    fighter.range, fighter.best_power = bot.reach, bot.power
    fighter.best_range = items.RANGE[bot.weapon] * situation.shoot_range
    fighter.wounds, fighter.ready = _wounds(bot.health, situation.max_health), situation.tick >= bot.next_shot
    fighter.weakest, count = True, 0
    for j in range(len(view.allies)):
        ally = view.allies[j]
        if ally.alive and j != me:
            scratch.mates[count, 0], scratch.mates[count, 1] = position(ally)
            fighter.weakest, count = fighter.weakest and bot.health < ally.health, count + 1
    return pick_step(walking, seeing, fighter, scratch.foes, scratch.mates[:count], bot.footwork)


@kernel
def _wounds(health: float, most: float) -> float:
    return max(0.0, 1.0 - health / most)
