"""What a team knows of the players, as the influences that tactical costs and position queries read."""

from fieldcraft.brain import items
from fieldcraft.brain.blackboard import View
from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.tables import Table, position
from fieldcraft.tactics.influences import ALLY, THREAT

_MEMORY_TICKS = 60  # after which an enemy could be anywhere
_NEAR_METRES = 10.0
_BEST_POWER = float(items.POWER.max())


@kernel
def note(influences: Table, count: int, kind: int, at: Point, face: int, strength: float, reach: float) -> int:
    row = influences[count]
    row.kind, row.x, row.y, row.face, row.strength, row.range = kind, at[0], at[1], face, strength, reach
    row.facing_x = row.facing_y = 0.0
    return count + 1


@kernel
def note_players(view: View, me: int, influences: Table) -> int:
    """Enemies as the team last knew them, by weapon and fading with time, and the bot's team mates."""
    situation, count = view.situation[0], 0
    for j in range(len(view.enemies)):
        contact, ally = view.enemies[j], view.allies[j]
        age = situation.tick - contact.tick
        if contact.alive and age < _MEMORY_TICKS:
            strength = (1.0 - age / _MEMORY_TICKS) * (0.5 + 0.5 * contact.power / _BEST_POWER)
            count = note(influences, count, THREAT, position(contact), contact.face, strength, contact.reach)
            if age <= 1:
                influences[count - 1].facing_x, influences[count - 1].facing_y = contact.facing_x, contact.facing_y
        if ally.alive and j != me:
            count = note(influences, count, ALLY, position(ally), ally.face, 1.0, _NEAR_METRES * situation.scale)
    return count


@kernel
def news_of_enemies(view: View, charted: Table) -> bool:
    """Whether a threat has come, gone or moved far since `charted` was brought up to date, which it then is."""
    situation, changed = view.situation[0], False
    for j in range(len(view.enemies)):
        contact, before = view.enemies[j], charted[j]
        threatens = contact.alive and situation.tick - contact.tick < _MEMORY_TICKS
        moved = distance(position(contact), position(before)) > _NEAR_METRES * situation.scale
        changed |= threatens != before.alive or (threatens and moved)
    for j in range(len(view.enemies) if changed else 0):
        contact = view.enemies[j]
        charted[j].x, charted[j].y = position(contact)
        charted[j].alive = contact.alive and situation.tick - contact.tick < _MEMORY_TICKS
    return changed


@kernel
def caution(view: View, me: int) -> float:
    """What the weight of threats is multiplied by: 1 for a fresh bot, more for a hurt one, less for a strong one."""
    bot = view.allies[me]
    return float(min(3.0, view.situation[0].max_health / (bot.health * bot.power)))
