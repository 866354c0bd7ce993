"""Items and weapons, and how much a bot needs each."""

from dataclasses import dataclass

import numpy as np

from fieldcraft.jit.decorators import kernel
from fieldcraft.primitives.tables import Row

ITEMS = ("health", "ammunition", "adrenaline", "rifle", "shotgun", "railgun")
HEALTH, AMMUNITION, ADRENALINE, FIRST_WEAPON = range(4)

# Damage, range and interval multiply the settings, which describe the sidearm.
WEAPONS = ("sidearm", "rifle", "shotgun", "railgun")
DAMAGE = np.array([1.0, 0.8, 4.8, 4.0])
RANGE = np.array([1.0, 1.2, 0.5, 1.6])
INTERVAL = np.array([1.0, 0.4, 1.6, 2.4])
ROUNDS = np.array([0, 50, 10, 8])  # a full load; the sidearm needs none
POWER = DAMAGE / INTERVAL  # damage a second, as a multiple of the sidearm's
WEAPON_COUNT = len(WEAPONS)

HEALTH_PACK = 0.25  # of max_health
HEALTH_CAP = 2.0
ADRENALINE_DOSE, ADRENALINE_FULL = 25, 100
BOOST_TICKS, BOOST_SPEED = 100, 1.5


@dataclass(frozen=True)
class Item:
    """An item's place on the level.

    Attributes:
        kind: "health", "ammunition", "adrenaline", "rifle", "shotgun" or "railgun".
        position: in the level's units.
        present: whether it lies there now; in a team's view, whether the team takes it to.
    """

    kind: str
    position: tuple[float, float]
    present: bool


@kernel
def weapon_of(item: int) -> int:
    return item - FIRST_WEAPON + 1


@kernel
def lack_of_rounds(bot: Row) -> float:
    """From 0 to 1: how empty the emptiest weapon that the bot has picked up is."""
    lack = 0.0
    for weapon in range(1, WEAPON_COUNT):
        if bot.owns[weapon]:
            lack = max(lack, 1.0 - bot.rounds[weapon] / ROUNDS[weapon])
    return lack


@kernel
def need(bot: Row, item: int, situation: Row) -> float:
    """From 0 to 1. A bot walks over an item that it has no need of."""
    if item == HEALTH:
        return float(max(0.0, 1.0 - bot.health / (HEALTH_CAP * situation.max_health)))
    if item == AMMUNITION:
        return lack_of_rounds(bot) * (1.0 if bot.power == 1.0 else 0.5)
    if item == ADRENALINE:
        return float(0.1 + 0.1 * bot.adrenaline / ADRENALINE_FULL)
    weapon = weapon_of(item)
    return float((1.0 - bot.rounds[weapon] / ROUNDS[weapon]) * (1.0 if bot.power == 1.0 else 0.5))


@kernel
def rearm(bot: Row, situation: Row) -> None:
    """Work out what the bot's loaded weapons can do between them."""
    bot.weapon, bot.power, bot.reach = 0, 1.0, situation.shoot_range
    for weapon in range(1, WEAPON_COUNT):
        if bot.rounds[weapon] > 0:
            bot.reach = max(bot.reach, RANGE[weapon] * situation.shoot_range)
            if POWER[weapon] > bot.power:
                bot.weapon, bot.power = weapon, POWER[weapon]


@kernel
def weapon_for(bot: Row, apart: float, situation: Row) -> int:
    """The loaded weapon that does the most damage a second and reaches that far. The bot's reach must."""
    best = 0
    for weapon in range(1, WEAPON_COUNT):
        if bot.rounds[weapon] > 0 and apart <= RANGE[weapon] * situation.shoot_range and POWER[weapon] > POWER[best]:
            best = weapon
    return best
