"""This module defines items and weapons, and says how much a bot needs each."""

from dataclasses import dataclass
from typing import NamedTuple

from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.tables import Row

SUPPLIES = ("health", "ammunition", "adrenaline")  # the items after these are the weapons, but for the first
HEALTH, AMMUNITION, ADRENALINE, FIRST_WEAPON = range(4)

HEALTH_CAP = 2.0  # of max_health
ADRENALINE_FULL = 100
BOOST_SPEED = 1.5


class Weapon(NamedTuple):
    """Its figures multiply the settings, which describe a game's first weapon."""

    name: str
    damage: float = 1.0
    range: float = 1.0
    interval: float = 1.0
    rounds: int = 0  # a full load


@dataclass(frozen=True)
class Item:
    """An item's place on the level.

    Attributes:
        kind: "health", "ammunition", "adrenaline", "rifle", "shotgun" or "railgun".
        position: in the level's units.
        present: whether it lies there now; in a team's view, whether the team takes it to.
    """

    kind: str
    position: tuple[float, ...]
    present: bool


@kernel
def weapon_of(item: int) -> int:
    return item - FIRST_WEAPON + 1


@kernel
def lack_of_rounds(bot: Row, situation: Row) -> float:
    """From 0 to 1: how empty the emptiest weapon that the bot has picked up is."""
    lack = 0.0
    for weapon in range(1, situation.weapons):
        if bot.owns[weapon]:
            lack = max(lack, 1.0 - bot.rounds[weapon] / situation.weapon_rounds[weapon])
    return lack


@kernel
def need(bot: Row, item: int, situation: Row) -> float:
    """From 0 to 1. A bot walks over an item that it has no need of."""
    if item == HEALTH:
        return float(max(0.0, 1.0 - bot.health / (HEALTH_CAP * situation.max_health)))
    if item == AMMUNITION:
        return lack_of_rounds(bot, situation) * (1.0 if bot.power == 1.0 else 0.5)
    if item == ADRENALINE:
        return float(0.1 + 0.1 * bot.adrenaline / ADRENALINE_FULL)
    weapon = weapon_of(item)
    return float((1.0 - bot.rounds[weapon] / situation.weapon_rounds[weapon]) * (1.0 if bot.power == 1.0 else 0.5))


@kernel
def rearm(bot: Row, situation: Row) -> None:
    """Work out what the bot's loaded weapons can do between them."""
    bot.weapon, bot.power, bot.reach = 0, 1.0, situation.shoot_range
    for weapon in range(1, situation.weapons):
        if bot.rounds[weapon] > 0:
            bot.reach = max(bot.reach, situation.weapon_range[weapon])
            if situation.weapon_power[weapon] > bot.power:
                bot.weapon, bot.power = weapon, situation.weapon_power[weapon]


@kernel
def weapon_for(bot: Row, apart: float, situation: Row) -> int:
    """The loaded weapon that does the most damage a second and reaches that far. The bot's reach must."""
    best = 0
    for weapon in range(1, situation.weapons):
        reaches = bot.rounds[weapon] > 0 and apart <= situation.weapon_range[weapon]
        if reaches and situation.weapon_power[weapon] > situation.weapon_power[best]:
            best = weapon
    return best
