"""Bots pick up the items that they need, and each comes back after a wait."""

from fieldcraft.brain import items
from fieldcraft.brain.event_log import TAKE
from fieldcraft.brain.perception.vision import can_touch
from fieldcraft.brain.vocabulary import ITEM_CHANGED
from fieldcraft.game.simulation.state import FIRST_ITEM, World, fire_trigger, report, side_of
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.rng import uniform
from fieldcraft.primitives.tables import Row
from fieldcraft.tactics.occluders import Occluders

_HEALTH_PACK = 0.25  # of max_health
_ADRENALINE_DOSE, _BOOST_TICKS = 25, 100


@kernel
def collect_items(world: World, sight: Occluders) -> None:
    """Of the bots within reach that need an item, each has the same chance."""
    situation = world.situation[0]
    for place in range(FIRST_ITEM, FIRST_ITEM + situation.items):
        if world.stock[place] > situation.tick:
            continue
        row, taker, rivals = world.places[place], NONE, 0
        for i in range(len(world.bots)):
            bot = world.bots[i]
            at_hand = bot.alive and can_touch(sight, bot, row, situation.pickup_distance)
            if at_hand and items.need(bot, row.holds, situation) > 0.0:
                rivals += 1
                taker = i if uniform(world.rng) * rivals < 1.0 else taker
        if taker != NONE:
            world.stock[place] = situation.tick + situation.item_respawn
            world.boards[side_of(world, taker)].news[place].ready = world.stock[place]
            _give(world.bots[taker], row.holds, situation)
            fire_trigger(world, taker, ITEM_CHANGED)
            report(world, TAKE, taker, place - FIRST_ITEM, 0.0)


@kernel
def _give(bot: Row, item: int, situation: Row) -> None:
    if item == items.HEALTH:
        bot.health = min(bot.health + _HEALTH_PACK * situation.max_health, items.HEALTH_CAP * situation.max_health)
    elif item == items.ADRENALINE:
        bot.adrenaline += _ADRENALINE_DOSE
        if bot.adrenaline >= items.ADRENALINE_FULL:
            bot.adrenaline, bot.boost_ends = 0, situation.tick + _BOOST_TICKS
    for weapon in range(1, situation.weapons):
        if weapon == items.weapon_of(item) or (item == items.AMMUNITION and bot.owns[weapon]):
            bot.rounds[weapon], bot.owns[weapon] = situation.weapon_rounds[weapon], True
    items.rearm(bot, situation)
