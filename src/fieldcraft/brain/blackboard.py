"""The blackboard holds all that one team knows, as tables.

Perception writes it. Decisions and behaviours read it and the map and nothing else, so no team can read hidden state.
Times are counted in ticks, whose length `dt` the host chooses.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.jit.decorators import kernel
from fieldcraft.levels.level import TEAMS
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.rng import Rng
from fieldcraft.primitives.tables import Floats, Row, Table, row_type
from fieldcraft.tactics.positioning.footwork import STEP_TERM_COUNT
from fieldcraft.tactics.positioning.terms import TERM_COUNT
from fieldcraft.tactics.shots import COMBAT_FIELDS

NEVER = -(2**30)  # the tick of something that has not happened
UNGUESSED = NEVER - 1  # as the tick of a belief that has yet to be formed
MOST_WEAPONS = 8
NOISES_KEPT = 8

PHASES = ("flag_at_start", "carried_by_red", "carried_by_blue", "dropped", "over", "deathmatch", "hill")
AT_START, CARRIED_BY_RED, CARRIED_BY_BLUE, DROPPED, OVER, FIGHTING, ON_THE_HILL = range(7)

# Who controls a bot: its team's rules, the caller's order, or the caller's move, turn and shoot.
BY_RULES, BY_ORDER, BY_HAND = range(3)
ANY_ENEMY = -2  # for a bot driven by hand: whoever it can hit
STRAIGHT_AHEAD = -3  # likewise: an aimed shot, the way that it faces

# Allies and enemies are numbered within their own team. A face is one of the walking mesh.
BOT = row_type(
    x=np.float64,
    y=np.float64,
    z=np.float64,  # of its feet
    facing_x=np.float64,
    facing_y=np.float64,
    health=np.float64,
    chance=np.float64,
    next_shot=np.float64,  # a tick
    face=np.int32,
    eye=np.int32,  # the face of the seeing mesh in which it was last found
    spot=np.int32,  # the nearest, if the team keeps a belief
    last_heard=np.int32,
    noise=np.int32,  # the row of the noises that it heard then
    last_combat=np.int32,
    last_hit=np.int32,
    attacker=np.int32,
    kills=np.int32,
    deaths=np.int32,
    ticks_alive=np.int32,
    spin=np.int8,  # which way it turns when either would do; drawn by lot, or a mirrored level would favour one side
    alive=np.bool_,
    at_goal=np.bool_,
    stuck=np.bool_,
    in_zone=np.bool_,
    crouching=np.bool_,
    crossing=np.int8,  # 0 on the ground, or else 1 more than the motion of the link that it is on
    stand_x=np.float64,  # on a link, the place that it left, which `face` holds
    stand_y=np.float64,
    step_x=np.float64,  # the direction of its latest step, on the tick `last_step`
    step_y=np.float64,
    last_step=np.int32,
    respawn=np.int32,  # the tick on which a dead bot comes back
    # What it carries.
    power=np.float64,  # of its best loaded weapon, `weapon`
    reach=np.float64,  # of its longest
    rounds=(np.int32, MOST_WEAPONS),
    owns=(np.int8, MOST_WEAPONS),
    weapon=np.int32,
    adrenaline=np.int32,
    boost_ends=np.int32,
    # Its order.
    control=np.int8,
    behaviour=np.int8,
    target=np.int8,  # a word of TARGETS
    subject=np.int32,  # the bot, place or spot that the word picked
    enemy=np.int32,  # whom to shoot
    place_face=np.int32,
    place_x=np.float64,  # where to go; by hand, where to look
    place_y=np.float64,
    rule=np.int32,
    rule_began=np.int32,
    role=np.int32,
    route=np.int32,  # the row of the names that it patrols, or NONE
    via=np.int32,  # the place of an item to take in on the way
    crouches=np.bool_,
    rethink=np.bool_,  # the threats have changed since its route was planned
    last_plan=np.int32,
    last_search=np.int32,
    opponent=np.int32,  # the enemy that its footwork has picked for this tick; NONE while it follows its route
    has_footwork=np.bool_,
    footwork=(np.float64, STEP_TERM_COUNT),
    has_gaze=np.bool_,  # its order says what to face
    gazes=np.bool_,  # and there is such a thing now, at (gaze_x, gaze_y)
    gaze=np.int8,  # a word of TARGETS, or THREAT
    gaze_subject=np.int32,
    gaze_x=np.float64,
    gaze_y=np.float64,
    shown=np.int32,  # for an aimed shot: an enemy that its player saw at this offset from it; or NONE
    shown_x=np.float64,
    shown_y=np.float64,
)
# A bot as the other team knows it.
CONTACT = row_type(
    x=np.float64,
    y=np.float64,
    z=np.float64,
    stand_x=np.float64,  # the nearest point that a bot can stand on, which `face` holds
    stand_y=np.float64,
    facing_x=np.float64,  # zero unless the latest news was a sighting
    facing_y=np.float64,
    step_x=np.float64,  # its latest; zero unless there was news of it on the tick before, too
    step_y=np.float64,
    health=np.float64,
    power=np.float64,
    reach=np.float64,
    face=np.int32,
    eye=np.int32,
    next_shot=np.float64,  # a tick, by the last shot that gave it away
    weapon=np.int32,
    tick=np.int32,  # of the latest news
    believed=np.int32,  # the tick of the news, or the noise, that its guesses spread from
    respawn=np.int32,
    alive=np.bool_,
    crouching=np.bool_,
)
# One particle of the belief about an unseen enemy. It walks from spot to spot, or rests.
GUESS = row_type(
    spot=np.int32,
    goal=np.int32,  # the place that it is making for; NONE if it follows its heading
    wakes=np.int32,  # the tick until which it rests
    heading_x=np.float32,
    heading_y=np.float32,
    ahead=np.float32,  # how much further it has walked than its speed allows so far
    left=np.float32,  # of its walk, before it chooses another
    refuted=np.bool_,
)
NOISE = row_type(x=np.float64, y=np.float64, z=np.float64, face=np.int32, tick=np.int32)
# A name that the host's game gives to some rows of the places: one place, items of a kind, or a route's waypoints.
NAME = row_type(kind=np.int32, first=np.int32, count=np.int32)
A_PLACE, SOME_ITEMS, A_ROUTE = range(3)
PLACE = row_type(
    x=np.float64,
    y=np.float64,
    z=np.float64,  # of the ground
    stand_x=np.float64,  # the nearest point that a bot can stand on
    stand_y=np.float64,
    face=np.int32,
    holds=np.int32,  # an item, or NONE
)
# A place as one team knows it: the ticks when it was last seen, and when its item is expected.
NEWS = row_type(seen=np.int32, ready=np.int32)

# What everybody knows, in one row: the score, and the settings in ticks and the level's units.
SITUATION = row_type(
    tick=np.int64,
    phase=np.int64,
    dt=np.float64,  # seconds in a tick
    carrier=np.int64,  # in the host's numbering
    team_size=np.int64,
    deathmatch=np.bool_,
    hill=np.bool_,
    tactical=np.bool_,
    patrols_apart=np.bool_,  # guards spread out, where a match's bots do better to hunt in a pack
    flag=np.int64,  # this and the next four are rows of the places; NONE where the game has no such thing
    flag_start=np.int64,  # on the hill, the live zone
    next_zone=np.int64,
    first_zone=np.int64,
    first_item=np.int64,
    items=np.int64,  # how many there are
    weapons=np.int64,  # likewise; the first never runs dry
    weapon_range=(np.float64, MOST_WEAPONS),
    weapon_power=(np.float64, MOST_WEAPONS),  # damage a second, as a multiple of the first's
    weapon_rounds=(np.int64, MOST_WEAPONS),  # a full load
    best_power=np.float64,
    zones=np.int64,
    zone_radius=np.float64,
    zone_time=np.int64,
    zone_ends=np.int64,
    holder=np.int64,  # the side that is scoring, or NONE
    points=(np.int64, 2),  # the ticks for which each side has scored
    kill_limit=np.int64,
    respawn_delay=np.int64,
    item_respawn=np.int64,
    scale=np.float64,
    speed=np.float64,
    carrier_speed=np.float64,
    crouch_speed=np.float64,  # a factor
    walk_error=np.float64,  # the most that `walks` falls short by, where links make a straight line no bound
    turn_cos=np.float64,  # of the most that a bot turns in a tick
    turn_sin=np.float64,
    radius=np.float64,
    sight_range=np.float64,
    view_cos=np.float64,  # of half the view angle
    focus_cos=np.float64,
    spot_time=np.float64,  # this and the next two are in seconds
    spot_hold=np.float64,
    suspicion_time=np.float64,
    side_spot_rate=np.float64,
    cover_spot_rate=np.float64,
    memory=np.int64,
    shot_noise=np.float64,
    step_noise=np.float64,
    shoot_range=np.float64,
    **COMBAT_FIELDS,
    max_health=np.float64,
    min_damage=np.float64,
    max_damage=np.float64,
    shot_interval=np.float64,
    regen_delay=np.int64,
    regen_rate=np.float64,
    pickup_distance=np.float64,
    return_distance=np.float64,
    camp_distance=np.float64,
    flag_move_distance=np.float64,
    escort_ring=np.float64,
    heartbeat=np.int64,
    time_limit=np.int64,
)
TEAM = row_type(
    triggers=np.int64,  # those that have fired since the team last decided
    first=np.int64,  # the host's number for the first ally
    first_enemy=np.int64,
    base=np.int64,  # rows of the places, or NONE
    enemy_base=np.int64,
    side=np.int64,
    noises=np.int64,  # how many it has heard
    noises_believed=np.int64,  # how many of those its belief has taken in
    purpose=np.float64,  # the share of its guesses that make for the objective
    plan=np.int64,
    plan_due=np.int64,  # the tick from which it may look ahead again
    wants_plan=np.bool_,  # for a host that has a forward model
    reaction=np.float64,  # this and the next three are its `Handicap`
    misses=np.float64,
    damage_loss=np.float64,
    speed_loss=np.float64,
)
# Of a position query.
ANSWER = row_type(
    x=np.float64, y=np.float64, face=np.int32, spot=np.int32, tick=np.int32, scores=(np.float64, TERM_COUNT)
)


class Blackboard(NamedTuple):
    allies: Table
    enemies: Table  # contacts
    sight: NDArray[np.bool_]  # [ally, enemy]
    places: Table
    news: Table
    walks: NDArray[np.float32]  # [face, place]: the least cost of the way from anywhere in the face. Never written.
    situation: Table  # one row
    team: Table  # one row
    routed_round: Table  # the contacts as they were when the team last thought its routes over
    answers: Table  # [ally, position query]
    awareness: Floats  # [ally, enemy]: the seconds of watching that count towards spotting it
    noises: Table  # a ring of the latest
    guesses: Table  # [enemy, guess]
    rng: Rng  # for the belief alone
    names: Table
    variables: Floats  # [ally, variable]: the walk to each of the names, and then the game's own


@kernel
def facing(bot: Row) -> Point:
    return bot.facing_x, bot.facing_y


@kernel
def ground_of(bot: Row) -> Point:
    """The point that a bot's `face` holds."""
    return (bot.stand_x, bot.stand_y) if bot.crossing else (bot.x, bot.y)


@kernel
def ticks_in(seconds: float, situation: Row) -> int:
    return int(seconds / situation.dt + 0.5)


@kernel
def is_known(contact: Row, situation: Row) -> bool:
    """Whether the team knows where this enemy is now."""
    return bool(contact.alive and contact.tick == situation.tick)


@kernel
def in_combat(bot: Row, situation: Row) -> bool:
    return bool(situation.tick - bot.last_combat < situation.regen_delay)


@kernel
def own_carrier(board: Blackboard) -> int:
    """The ally that has the flag, or NONE."""
    number: int = board.situation[0].carrier - board.team[0].first
    return number if 0 <= number < len(board.allies) else NONE


@kernel
def enemy_carrier(board: Blackboard) -> int:
    number: int = board.situation[0].carrier - board.team[0].first_enemy
    return number if 0 <= number < len(board.enemies) else NONE


@kernel
def latest_noise(board: Blackboard) -> Row:
    """Its tick is NEVER if there is none."""
    return board.noises[(board.team[0].noises + NOISES_KEPT - 1) % NOISES_KEPT]


def scores_of(situation: Row) -> dict[str, float]:
    """The seconds for which each side has held the hill."""
    return {
        side: round(int(ticks) * float(situation["dt"]), 6)
        for side, ticks in zip(TEAMS, situation["points"], strict=True)
    }


def changing_tables(state: Any) -> list[Table]:
    """Every array in nested tuples of them, but for the blackboards' `walks`."""
    if isinstance(state, Blackboard):
        state = [table for table in state if table is not state.walks]
    return [state] if isinstance(state, np.ndarray) else [table for part in state for table in changing_tables(part)]
