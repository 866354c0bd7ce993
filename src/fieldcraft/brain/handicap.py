"""A side's skill is a few handicaps on the bots that its team commands. Bots that are driven by hand have none."""

from typing import NamedTuple

from fieldcraft.brain.blackboard import Blackboard


class Handicap(NamedTuple):
    reaction: float = 0.0  # seconds from getting an enemy in its sights to the first shot
    misses: float = 0.0  # the share of hits that miss after all
    damage_loss: float = 0.0  # this and the next are shares too
    speed_loss: float = 0.0


def set_handicap(board: Blackboard, handicap: Handicap) -> None:
    for name, value in handicap._asdict().items():
        board.team[name] = value
