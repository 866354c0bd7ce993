"""This module dead reckons a team's contacts, and hands them to the same `pick_step` that `Footwork` uses."""

from fieldcraft.brain.blackboard import Blackboard, facing, ticks_in
from fieldcraft.brain.context import BrainScratch
from fieldcraft.brain.perception.vision import eye_of
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.line_of_sight import line_of_sight
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import Point, along
from fieldcraft.primitives.tables import Table, position, wide
from fieldcraft.tactics.occluders import Occluders, eye_face, has_walls, lifted, passes_solids
from fieldcraft.tactics.positioning.footwork import pick_step
from fieldcraft.tactics.shots import falloff_of

_MEMORY_SECONDS = 3.0  # after which an enemy no longer counts
_COMMIT_SECONDS = 1.5  # of standing, after which no step counts as turning back
_GUESS_SECONDS = 0.4  # for which an enemy is taken to go on as it went


@kernel
def predict_enemies(board: Blackboard, sight: Occluders, foes: Table) -> bool:
    """Put each enemy where it should be when the coming tick's shots are fired. Returns whether any is in mind."""
    situation, any_in_mind = board.situation[0], False
    memory = ticks_in(_MEMORY_SECONDS, situation)
    for j in range(len(foes)):
        contact, foe = board.enemies[j], foes[j]
        age, here = situation.tick - contact.tick, position(contact)
        contact.eye = foe.face = eye_face(sight, contact.eye, here) if contact.alive and age <= memory else NONE
        if foe.face != NONE:
            guess = along(here, (contact.step_x, contact.step_y), 1.0 * min(age, ticks_in(_GUESS_SECONDS, situation)))
            (foe.x, foe.y, foe.eye_z), foe.z = eye_of(sight, contact), contact.z
            foe.eye_z = foe.eye_z if age <= 1 else foe.z + sight.eye  # one that has ducked will stand up again
            if has_walls(sight):
                ray = line_of_sight(sight.mesh, foe.face, here, guess)
                (foe.x, foe.y), foe.face = (guess, ray.face) if ray.clear else (here, wide(foe.face))
            elif passes_solids(sight, lifted(here, foe.eye_z), lifted(guess, foe.eye_z)):
                foe.x, foe.y = guess
            foe.worth, foe.wounds = 1.0 - (age - 1) / memory, _wounds(contact.health, situation.max_health)
            (foe.facing_x, foe.facing_y), foe.reloads = facing(contact), situation.tick < contact.next_shot
            foe.threat, foe.range, any_in_mind = foe.worth * contact.power, contact.reach, True
    return any_in_mind


@kernel
def combat_step(
    board: Blackboard, me: int, walking: Mesh, sight: Occluders, scratch: BrainScratch, goal: Point, stride: float
) -> tuple[Point, int]:
    """As `pick_step`, among the enemies that `predict_enemies` has placed."""
    bot, situation, fighter = board.allies[me], board.situation[0], scratch.fighter[0]
    fighter.x, fighter.y, fighter.face, fighter.stride = bot.x, bot.y, bot.face, stride
    fighter.z, fighter.eye_z = bot.z, eye_of(sight, bot)[2]
    (fighter.goal_x, fighter.goal_y), fighter.target, fighter.radius = goal, bot.enemy, situation.radius
    fighter.range, fighter.best_power = bot.reach, bot.power
    fighter.best_range = situation.weapon_range[bot.weapon]
    fighter.wounds, fighter.ready = _wounds(bot.health, situation.max_health), situation.tick >= bot.next_shot
    fighter.damage_falloff, fighter.accuracy_falloff = falloff_of(situation)
    fresh = max(0.0, 1.0 - (situation.tick - 1 - bot.last_step) * situation.dt / _COMMIT_SECONDS)
    fighter.cover_factor, fighter.last_x, fighter.last_y = (
        situation.cover_factor,
        fresh * bot.step_x,
        fresh * bot.step_y,
    )
    fighter.weakest, count = True, 0
    for j in range(len(board.allies)):
        ally = board.allies[j]
        if ally.alive and j != me:
            scratch.mates[count, 0], scratch.mates[count, 1] = position(ally)
            fighter.weakest, count = fighter.weakest and bot.health < ally.health, count + 1
    return pick_step(walking, sight, fighter, scratch.foes, scratch.mates[:count], bot.footwork)


@kernel
def _wounds(health: float, most: float) -> float:
    return max(0.0, 1.0 - health / most)
