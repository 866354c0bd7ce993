"""The words of the rule language. A word's position in its list is its code in the kernels."""

from fieldcraft.core.tables import row_type

SIDES = ("red", "blue")

BEHAVIOURS = ("attack", "defend", "move", "flee", "camp", "sneak")
ATTACK, DEFEND, MOVE, FLEE, CAMP, SNEAK = range(6)

# Each is one bit of a mask.
TRIGGERS = {
    "phase_changed": "the flag was picked up or dropped, or the match began",
    "flag_moved": "the carried flag has gone `flag_move_distance`",
    "sight_changed": "some team mate's set of visible enemies changed",
    "ally_eliminated": "a team mate was eliminated",
    "combat_entered": "a team mate fired or was hit, having been out of combat",
    "arrived": "a team mate reached its goal",
    "stuck": "a team mate has got nowhere for 3 s",
    "heartbeat": "the slow beat that fires whatever happens",
}
(PHASE_CHANGED, FLAG_MOVED, SIGHT_CHANGED, ALLY_ELIMINATED, COMBAT_ENTERED, REACHED_GOAL, STUCK, HEARTBEAT) = (
    1 << bit for bit in range(len(TRIGGERS))
)

ENEMY_TARGETS = {
    "nearest_enemy": "the nearest enemy whose position the team knows now",
    "visible_enemy": "the nearest enemy that this bot sees",
    "weakest_enemy": "of the enemies that this bot sees within shooting range, the one with the least health",
    "attacker": "the enemy that hit this bot last, while the bot is in combat",
    "enemy_carrier": "the enemy that has the flag",
    "last_seen_enemy": "the enemy of which the team has the latest news",
}
ALLY_TARGETS = {
    "carrier": "the team mate that has the flag",
    "nearest_ally": "the nearest team mate",
    "weakest_ally": "the team mate with the least health",
}
PLACE_TARGETS = {
    "flag": "wherever the flag is",
    "flag_start": "where the flag began",
    "base": "the team's own base",
    "enemy_base": "the other team's base",
    "here": "where the bot stands",
}
TARGETS = {**ENEMY_TARGETS, **ALLY_TARGETS, **PLACE_TARGETS}
NEAREST_ENEMY, VISIBLE_ENEMY, WEAKEST_ENEMY, ATTACKER, ENEMY_CARRIER, LAST_SEEN_ENEMY = range(6)
CARRIER, NEAREST_ALLY, WEAKEST_ALLY = range(6, 9)
FLAG, FLAG_START, BASE, ENEMY_BASE, HERE, POINT = range(9, 15)

# Distances are straight lines in metres, and infinite where there is nothing to measure to.
VARIABLES = {
    "health": "this bot's health, from 0 to 1",
    "carrying": "whether this bot has the flag",
    "in_combat": "whether this bot has fired or been hit within `regen_delay`",
    "hit_ago": "seconds since this bot was hit",
    "at_goal": "whether this bot has reached the goal of its order",
    "is_stuck": "whether this bot has got nowhere for 3 s",
    "number": "this bot's place among the living of its team, from 0",
    "flag_rank": "how many team mates are nearer to the flag",
    "chance": "a number from 0 to 1, drawn for this bot when the match starts",
    "enemies_visible": "how many enemies this bot sees",
    "enemies_known": "how many enemies the team knows the position of now",
    "enemies_near": "how many known enemies are within shooting range of this bot",
    "allies_near": "how many team mates are within half the shooting range of this bot",
    "enemies_alive": "how many enemies are left",
    "allies_alive": "how many of the team are left, this bot included",
    "enemy_distance": "metres to `nearest_enemy`",
    "enemy_health": "the health of `nearest_enemy` when it was last seen, from 0 to 1; 1 if there is none",
    "enemy_seen_ago": "seconds since the team had news of `last_seen_enemy`",
    "ally_distance": "metres to `nearest_ally`",
    "flag_distance": "metres to the flag",
    "base_distance": "metres to the team's own base",
    "enemy_base_distance": "metres to the other team's base",
    "flag_at_start": "whether nobody has touched the flag yet",
    "flag_dropped": "whether the flag lies where a carrier fell",
    "we_have_flag": "whether this team has the flag",
    "they_have_flag": "whether the other team has the flag",
    "shoot_range": "the setting, in metres",
    "time": "seconds since the match began",
    "time_left": "seconds until the time limit",
    **{f"on_{trigger}": f"whether this trigger fired: {meaning}" for trigger, meaning in TRIGGERS.items()},
}
FACTS = row_type(**dict.fromkeys(VARIABLES, "f8"))
