"""Items: taking them, their return, and what each team sees of them."""

from fieldcraft.brain import items
from fieldcraft.brain.blackboard import FIRST_ITEM, FLAG_NOW
from fieldcraft.brain.vocabulary import ITEM_CHANGED
from fieldcraft.game.simulation.rays import can_touch, in_sight
from fieldcraft.game.simulation.sensing import in_cone
from fieldcraft.game.simulation.state import TAKE, Optics, World, fire_trigger, log_event, side_of
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.primitives.geometry import distance, distance_squared, sub
from fieldcraft.primitives.rng import uniform
from fieldcraft.primitives.tables import Row, position

_LOOK_TICKS = 4  # a place where nothing has changed is looked at this often


@kernel
def collect_items(world: World, seeing: Mesh) -> None:
    """Of the bots within reach that need an item, each has the same chance."""
    situation = world.situation[0]
    for place in range(FIRST_ITEM, FIRST_ITEM + situation.items):
        if world.stock[place] > situation.tick:
            continue
        row, taker, rivals = world.places[place], NONE, 0
        for i in range(len(world.bots)):
            bot = world.bots[i]
            at_hand = bot.alive and can_touch(seeing, bot, row, situation.pickup_distance)
            if at_hand and items.need(bot, row.holds, situation) > 0.0:
                rivals += 1
                taker = i if uniform(world.rng) * rivals < 1.0 else taker
        if taker != NONE:
            world.stock[place] = situation.tick + situation.item_respawn
            world.news[side_of(world, taker), place].ready = world.stock[place]
            _give(world.bots[taker], row.holds, situation)
            fire_trigger(world, taker, ITEM_CHANGED)
            log_event(world, TAKE, taker, place - FIRST_ITEM, 0.0)


@kernel
def _give(bot: Row, item: int, situation: Row) -> None:
    if item == items.HEALTH:
        bot.health = min(bot.health + items.HEALTH_PACK * situation.max_health, items.HEALTH_CAP * situation.max_health)
    elif item == items.ADRENALINE:
        bot.adrenaline += items.ADRENALINE_DOSE
        if bot.adrenaline >= items.ADRENALINE_FULL:
            bot.adrenaline, bot.boost_ends = 0, situation.tick + items.BOOST_TICKS
    for weapon in range(1, items.WEAPON_COUNT):
        if weapon == items.weapon_of(item) or (item == items.AMMUNITION and bot.owns[weapon]):
            bot.rounds[weapon], bot.owns[weapon] = items.ROUNDS[weapon], True
    items.rearm(bot, situation)


@kernel
def watch_places(world: World, optics: Optics) -> None:
    """Note which places each team sees, and correct what it believes of the items there."""
    situation = world.situation[0]
    for side in range(2):
        for place in range(len(world.places)):
            news, there = world.news[side, place], world.stock[place] <= situation.tick
            mistaken = there != (news.ready <= situation.tick)
            due = (situation.tick + place) % _LOOK_TICKS == 0 and place != FLAG_NOW
            if (mistaken or due) and _team_sees(world, optics, side, world.places[place]):
                news.seen = situation.tick if due else news.seen
                if mistaken:
                    # Nobody saw it taken, so on average half its wait is over.
                    news.ready = situation.tick if there else situation.tick + (situation.item_respawn + 1) // 2
                    world.sides[side].triggers |= ITEM_CHANGED


@kernel
def _team_sees(world: World, optics: Optics, side: int, place: Row) -> bool:
    situation, there = world.situation[0], position(place)
    for i in range(side * situation.team_size, (side + 1) * situation.team_size):
        bot = world.bots[i]
        if (
            bot.alive
            and distance_squared(position(bot), there) <= max(situation.sight_range, situation.pickup_distance) ** 2
        ):
            apart = distance(position(bot), there)
            at_hand = apart <= max(situation.pickup_distance, 4.0 * situation.radius)
            if (at_hand or in_cone(bot, sub(there, position(bot)), apart, situation)) and in_sight(optics, bot, there):
                return True
    return False
