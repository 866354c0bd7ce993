"""This module defines what a squad tells its game: its bots' intents, and what they might say."""

from typing import Any, NamedTuple

from fieldcraft.levels.data import Link
from fieldcraft.scenes.points import Coordinates


class Intent(NamedTuple):
    """What one bot wants to do in this frame.

    Attributes:
        velocity: in the level's units a second. On a scene it follows the ground, and on a link the way across.
        facing: a unit vector: where it faces at the end of the frame, having turned no faster than `turn_rate`.
        shoot: the key of the enemy that it would fire at, or None. The game's weapon decides when a shot comes.
        rule: the name of the rule behind all this; None under a Python team's command, or for the dead.
        aim: the direction to fire in, which errs by the squad's skill; None while it does not shoot.
        awareness: from 0 to 1: how near it is to spotting an enemy, for a meter over its head.
        crouch: whether it wants to crouch. Say that it does with `Player(crouching=True)`.
        link: the one that it is crossing, from `start` to `end`, or None. It waits until the game has it at the end.
    """

    velocity: Coordinates
    facing: Coordinates
    shoot: Any
    rule: str | None
    aim: Coordinates | None
    awareness: float
    crouch: bool = False
    link: Link | None = None


class Alert(NamedTuple):
    """Something that a bot might say aloud.

    Attributes:
        kind: "suspicious", "spotted", "lost", "searching", "giving_up", "flanking", or a rule's `announce`.
        bot, enemy: the game's keys. The enemy is None but for "spotted" and "lost".
        position: of the noise, of the enemy as last known, or of the bot's goal.
    """

    kind: str
    bot: Any
    enemy: Any
    position: Coordinates
