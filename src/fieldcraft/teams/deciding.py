"""Running a team's rules: the first whose condition holds and whose target exists gives the order."""

from typing import NamedTuple

import numpy as np

from fieldcraft.core.kernel import kernel
from fieldcraft.core.tables import Floats, Row, Table, row_type
from fieldcraft.mesh.mesh import NONE
from fieldcraft.teams import vocabulary as words
from fieldcraft.teams.conditions import evaluate, is_true
from fieldcraft.teams.facts import note_bot_facts, note_team_facts
from fieldcraft.teams.knowledge import View
from fieldcraft.teams.targets import pick_ally, pick_enemy

RULE = row_type(
    start=np.int32,  # its condition's place in the code
    end=np.int32,
    behaviour=np.int32,
    target=np.int32,
    shoot=np.int32,  # an enemy word, or NONE
    face=np.int32,  # for the target POINT
    x=np.float64,
    y=np.float64,
)

_FIRST_TRIGGER = list(words.VARIABLES).index(f"on_{next(iter(words.TRIGGERS))}")
_TRIGGER_COUNT = len(words.TRIGGERS)


class Mind(NamedTuple):
    """One team's rules as data, and the room to evaluate them in."""

    rules: Table
    code: Table
    facts: Table  # one row
    values: Floats  # the same memory as `facts`, by number
    stack: Floats


@kernel
def survey(view: View, mind: Mind, triggers: int) -> None:
    """Call once before deciding for the bots of a team."""
    note_team_facts(view, mind.facts[0])
    for bit in range(_TRIGGER_COUNT):
        mind.values[_FIRST_TRIGGER + bit] = (triggers >> bit) & 1


@kernel
def decide(view: View, mind: Mind, me: int, triggers: int) -> bool:
    """Give a bot its order. Returns whether that differs from the one it had."""
    note_bot_facts(view, me, mind.facts[0])
    for number in range(len(mind.rules)):
        rule = mind.rules[number]
        if not is_true(evaluate(mind.code, rule.start, rule.end, mind.values, mind.stack)):
            continue
        subject = NONE
        if rule.target < words.FLAG:
            is_enemy = rule.target < words.CARRIER
            subject = pick_enemy(view, me, rule.target) if is_enemy else pick_ally(view, me, rule.target)
            if subject == NONE:
                continue
        enemy = NONE if rule.shoot == NONE else pick_enemy(view, me, rule.shoot)
        if rule.behaviour == words.ATTACK or rule.behaviour == words.SNEAK:
            enemy = subject
        return _give_order(view.allies[me], rule, number, subject, enemy, triggers)
    return False  # unreachable: every team's rules end with one that always applies


@kernel
def _give_order(bot: Row, rule: Row, number: int, subject: int, enemy: int, triggers: int) -> bool:
    if bot.rule == number and bot.subject == subject and bot.enemy == enemy:
        return False
    if rule.target == words.POINT:
        bot.place_x, bot.place_y, bot.place_face = rule.x, rule.y, rule.face
    elif rule.target == words.HERE and bot.rule != number:
        bot.place_x, bot.place_y, bot.place_face = bot.x, bot.y, bot.face
    bot.behaviour, bot.target, bot.subject, bot.enemy = rule.behaviour, rule.target, subject, enemy
    bot.rule, bot.triggers = number, triggers
    return True
