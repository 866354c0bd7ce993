"""The skills that the lobby offers. A skill only ever weakens bots: none of them beats the rules of the game."""

from typing import NamedTuple

from fieldcraft.brain.handicap import Handicap


class Skill(NamedTuple):
    about: str
    opponents: Handicap
    mates: Handicap


_NONE = Handicap()
_SLIGHT = Handicap(reaction=0.4, misses=0.2)
_HEAVY = Handicap(reaction=1.0, misses=0.65, damage_loss=0.55, speed_loss=0.3)
_CARRIED = Handicap(reaction=0.5, misses=0.35, damage_loss=0.15, speed_loss=0.1)

SKILLS = {
    "easy": Skill("Opponents are slow, and miss most of their shots.", _HEAVY, _NONE),
    "normal": Skill("Opponents take a moment to react, and miss now and then.", _SLIGHT, _NONE),
    "hard": Skill("Opponents play as well as they can.", _NONE, _NONE),
    "expert": Skill("Opponents play as well as they can, and your team mates do not.", _NONE, _CARRIED),
}


def handicap_of(skill: str, faces_people: bool, has_people: bool) -> Handicap:
    """For the bots of one side."""
    return SKILLS[skill].opponents if faces_people else SKILLS[skill].mates if has_people else _NONE
