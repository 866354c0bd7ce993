"""This module lists the words of the rule language. A word's position in its list is its code in the kernels."""

from fieldcraft.primitives.tables import row_type
from fieldcraft.tactics.routing.costs import CONSIDERATIONS

BEHAVIOURS = ("attack", "defend", "move", "flee", "camp", "sneak")
ATTACK, DEFEND, MOVE, FLEE, CAMP, SNEAK = range(6)

# Each is one bit of a mask.
TRIGGERS = {
    "phase_changed": "the flag was picked up or dropped, a zone changed hands or went live, or the match began",
    "flag_moved": "the carried flag has gone `flag_move_distance`",
    "sight_changed": "some team mate's set of visible enemies changed",
    "ally_eliminated": "a team mate was eliminated",
    "combat_entered": "a team mate fired or was hit, having been out of combat",
    "arrived": "a team mate reached its goal",
    "stuck": "a team mate has got nowhere for 3 s",
    "item_changed": "the team has seen an item appear or go",
    "respawned": "a team mate has come back to life",
    "heartbeat": "the setting `heartbeat` has run out, whatever else has happened",
    "noise_heard": "a team mate has heard a noise, or has had a glimpse of something",
}
PHASE_CHANGED, FLAG_MOVED, SIGHT_CHANGED, ALLY_ELIMINATED, COMBAT_ENTERED = 1, 2, 4, 8, 16
REACHED_GOAL, STUCK, ITEM_CHANGED, RESPAWNED, HEARTBEAT, NOISE_HEARD = 32, 64, 128, 256, 512, 1024

ENEMY_TARGETS = {
    "nearest_enemy": "the nearest enemy whose position the team knows now",
    "visible_enemy": "the nearest enemy that this bot sees",
    "weakest_enemy": "of the enemies that this bot sees within shooting range, the one with the least health",
    "attacker": "the enemy that hit this bot last, while the bot is in combat",
    "enemy_carrier": "the enemy that has the flag",
    "last_seen_enemy": "the enemy of which the team has the latest news",
    "easiest_enemy": "of the enemies that this bot sees within shooting range, the one that it can kill soonest",
}
ALLY_TARGETS = {
    "carrier": "the team mate that has the flag",
    "nearest_ally": "the nearest team mate",
    "weakest_ally": "the team mate with the least health",
}
PLACE_TARGETS = {
    "flag": "wherever the flag is; on the hill, the live zone",
    "flag_start": "where the flag began",
    "base": "the team's own base",
    "enemy_base": "the other team's base",
    "next_zone": "the zone that goes live next",
    "patrol": "a place that the team has not seen for long; in a squad that has routes, the bot's next waypoint",
    "item": "the item that the bot needs most for the walk",
    "health_item": "the nearest health pack that the team takes to be there",
    "ammunition_item": "the nearest ammunition that the team takes to be there, if the bot has room for it",
    "adrenaline_item": "the nearest adrenaline that the team takes to be there",
    "weapon_item": "the nearest weapon that the team takes to be there, and that the bot lacks or has run low on",
    "here": "where the bot stands",
    "interception": "the narrowest point of the flag's way to the enemy's base that the bot can reach before a carrier",
    "squad": "where the team mate stands that is nearest to all the others, this bot included",
    "noise": "where the team last heard a noise",
    "search": "where this bot is likeliest to find an unseen enemy soon, by the belief, and no team mate is looking",
}
TARGETS = {**ENEMY_TARGETS, **ALLY_TARGETS, **PLACE_TARGETS}
NEAREST_ENEMY, VISIBLE_ENEMY, WEAKEST_ENEMY, ATTACKER, ENEMY_CARRIER, LAST_SEEN_ENEMY, EASIEST_ENEMY = range(7)
CARRIER, NEAREST_ALLY, WEAKEST_ALLY = range(7, 10)
FLAG, FLAG_START, BASE, ENEMY_BASE, NEXT_ZONE, PATROL, ITEM, HEALTH_ITEM = range(10, 18)
HERE, INTERCEPTION, SQUAD, NOISE, SEARCH = range(21, 26)
# These have no word among the targets. A rule gives a point, names a query or a game's own place, or faces "threat".
POINT, POSITION, NAMED, THREAT = range(26, 30)

# Each multiplies `items`. The first four are in the order of the items' codes.
APPETITES = {
    "health": "what `items` is multiplied by for a health pack",
    "ammunition": "what `items` is multiplied by for ammunition",
    "adrenaline": "what `items` is multiplied by for adrenaline",
    "weapons": "what `items` is multiplied by for a weapon",
    "under_fire": "what `items` is also multiplied by while the bot sees an enemy or has just been hit",
}
DEFAULT_APPETITES = dict.fromkeys(APPETITES, 1.0) | {"under_fire": 0.25}
UNDER_FIRE = 4
TACTICS = {**CONSIDERATIONS, **APPETITES}

# A distance is a straight line, and a walk counts terrain costs. Both are in metres, or infinite if there is no goal.
ANALYSIS_VARIABLES = {
    "exposure": "how much of the level sees the ground here, from 0 to 1",
    "cover": "how well walls close by shelter the ground here, from 0 to 1",
    "traffic": "how likely the way between bases, flag and items is to pass here, from 0 to 1",
    "width": "the width of the space that this bot is in",
    "choke_distance": "the walk to the nearest choke point",
    "exposed_to": "how many known enemies have a clear line to the ground here, whichever way they face",
    "crouch_hint": "the share of the ground in sight from which crouching here hides a bot, from 0 to 1",
    "high_ground": "how far the ground here lies above the ground in sight, from 0 to 1 at three metres",
}
BELIEF_VARIABLES = {
    "enemies_expected": "how many unseen enemies the belief puts within this bot's `shoot_range`",
    "expected_distance": "the distance to the nearest place where the belief has an unseen enemy",
    "enemies_at_flag": "how many enemies, known or believed, are within three times `zone_radius` of the flag",
}
# Like those two groups, these are worked out only for a team that reads one of them.
RARER_VARIABLES = {
    "speed": "the setting `speed`, in metres a second",
    "reload": "seconds until this bot can fire",
    "weapon": "this bot's weapon, to compare with a name that a squad's game gives to one",
    "enemy_weapon": "the weapon that `nearest_enemy` had when it was last seen",
    "rule_time": "seconds for which this bot has followed its present rule",
    "goal_distance": "the distance to the goal of this bot's order",
    "squad_distance": "the distance to the target `squad`",
    "heard_ago": "seconds since this bot heard a noise, or had a glimpse of something",
    "noise_ago": "seconds since anybody in the team heard a noise, or had a glimpse of something",
    "noise_distance": "the distance to the target `noise`",
    "noise_rank": "how many team mates are nearer to `noise`",
    "in_zone": "whether this bot is in the live zone, with its centre in sight",
    "allies_in_zone": "how many team mates are in the live zone",
    "zone_distance": "the walk to the live zone",
    "next_zone_distance": "the walk to the next zone",
    "zone_time_left": "seconds until the next zone goes live",
    "score": "the seconds for which this team has held the hill",
    "enemy_score": "the seconds for which the other team has held the hill",
    "crouching": "whether this bot is crouching",
    "altitude": "the height of this bot's feet, in metres; 0 on a flat level",
    "height_advantage": "how far this bot stands above `nearest_enemy`, in metres; 0 if there is none",
}
VARIABLES = {
    "health": "this bot's health, as a share of `max_health`; health packs take it up to 2",
    "carrying": "whether this bot has the flag",
    "in_combat": "whether this bot has fired or been hit within `regen_delay`",
    "hit_ago": "seconds since this bot was hit",
    "at_goal": "whether this bot has reached the goal of its order",
    "is_stuck": "whether this bot has got nowhere for 3 s",
    "number": "this bot's place among the living of its team, from 0",
    "role": "this bot's role, to compare with a role's name; 0 if it has none",
    "flag_rank": "how many team mates are nearer to the flag",
    "chance": "a number from 0 to 1, drawn for this bot when the match starts",
    "x": "this bot's x coordinate, in the level's units",
    "y": "this bot's y coordinate, in the level's units",
    "firepower": "the damage a second of this bot's best loaded weapon, from 1 for the sidearm to 3",
    "ammunition": "how full the emptiest weapon that this bot has picked up is, from 0 to 1",
    "adrenaline": "this bot's adrenaline, from 0 to 1, at which it buys a boost",
    "boosted": "whether this bot's boost is running",
    "shoot_range": "the range of this bot's longest loaded weapon",
    "enemies_visible": "how many enemies this bot sees",
    "enemies_known": "how many enemies the team knows the position of now",
    "enemies_near": "how many known enemies are within this bot's `shoot_range`",
    "allies_near": "how many team mates are within half the sidearm's range of this bot",
    "allies_engaged": "how many team mates see an enemy",
    "enemies_alive": "how many enemies are alive",
    "allies_alive": "how many of the team are alive, this bot included",
    "team_size": "the setting `team_size`",
    "enemy_distance": "the distance to `nearest_enemy`",
    "enemy_health": "the health of `nearest_enemy` when it was last seen, as a share; 1 if there is none",
    "enemy_firepower": "the `firepower` of `nearest_enemy` when it was last seen",
    "enemy_faces_me": "whether `nearest_enemy` is in the team's sight and has this bot in its view cone",
    "enemy_seen_ago": "seconds since the team had news of `last_seen_enemy`",
    "last_seen_distance": "the distance to where `last_seen_enemy` was",
    "ally_distance": "the distance to `nearest_ally`",
    "flag_distance": "the distance to the flag",
    "flag_x": "the flag's x coordinate, in the level's units",
    "flag_y": "the flag's y coordinate, in the level's units",
    "base_distance": "the walk to the team's own base",
    "enemy_base_distance": "the walk to the other team's base",
    "flag_to_base": "the walk from the flag to the team's own base",
    "flag_to_enemy_base": "the walk from the flag to the other team's base",
    "item_distance": "the walk to the target `item`",
    "health_item_distance": "the walk to the target `health_item`",
    "flag_at_start": "whether nobody has touched the flag yet; on the hill, whether nobody is scoring",
    "flag_dropped": "whether the flag lies where a carrier fell",
    "we_have_flag": "whether this team has the flag, or is scoring on the hill",
    "they_have_flag": "whether the other team has the flag, or is scoring on the hill",
    "deathmatch": "whether the mode is deathmatch",
    "hill": "whether the mode is hill",
    "tactical": "whether the combat is tactical",
    "plan": "the team's plan, to compare with a plan's name",
    "kills": "how many kills this team has made",
    "deaths": "how many deaths this team has had",
    "time": "seconds since the match began",
    "time_left": "seconds until the time limit",
    **RARER_VARIABLES,
    **BELIEF_VARIABLES,
    **ANALYSIS_VARIABLES,
    **{f"on_{trigger}": f"whether this trigger fired: {meaning}" for trigger, meaning in TRIGGERS.items()},
}
FACTS = row_type(**dict.fromkeys(VARIABLES, "f8"))


def trigger_names(mask: int) -> tuple[str, ...]:
    return tuple(name for bit, name in enumerate(TRIGGERS) if mask >> bit & 1)
