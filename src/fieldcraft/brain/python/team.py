"""`Team` is the base class of teams written in Python, and `Order`, `Drive` and `Release` are their commands."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from types import MappingProxyType

from fieldcraft.brain.python.commands import STAND_STILL
from fieldcraft.brain.python.view import Ally, Enemy, TeamView


@dataclass(frozen=True)
class Order:
    """A behaviour for one bot. It holds until the bot's next command.

    Attributes:
        bot: one of the team's own, or its number.
        behaviour: "attack", "defend", "move", "flee", "camp" or "sneak".
        target: a bot or its number, a point, or a place that rules know, such as "flag", "base" or "patrol".
        shoot: for defend, flee and camp, the enemy to shoot.
        footwork: whether it picks its own steps and targets in a fight; or changes to the weights for that.
        face: what to face in place of what the behaviour does: a bot, a point, or "threat" as in a rule file.
        crouch: whether it crouches, which is slower and may hide it behind a low wall.
    """

    bot: Ally | int
    behaviour: str
    target: Ally | Enemy | int | str | Sequence[float]
    _: KW_ONLY
    shoot: Enemy | int | None = None
    footwork: bool | Mapping[str, float] = False
    face: Ally | Enemy | int | str | Sequence[float] | None = None
    crouch: bool = False


@dataclass(frozen=True)
class Drive:
    """Move, turn and shoot, as a player would and under the same limits. It holds until the bot's next command.

    Attributes:
        bot: one of the team's own, or its number.
        move: a direction; a length of 1 or more is full speed.
        face: a direction to turn towards.
        shoot: an enemy or its number, or True for the nearest one that the bot can hit. In a match, "ahead" fires
            the way that it faces.
        crouch: whether it crouches.
    """

    bot: Ally | int
    _: KW_ONLY
    move: Sequence[float] = STAND_STILL
    face: Sequence[float] | None = None
    shoot: Enemy | int | bool | None = None
    crouch: bool = False


@dataclass(frozen=True)
class Release:
    """Hand a bot back to the team's `rule_file`, until its next command.

    Attributes:
        bot: one of the team's own, or its number.
    """

    bot: Ally | int


class Team:
    """Subclass this, and define `on_trigger`, `on_tick` or both. Each returns or yields commands.

    A team that raises an exception or gives an impossible command forfeits the match.

    Attributes:
        name: shown in standings and replays; by default the name of the class.
        tactics: weights for tactical path costs, as in a rule file's section of that name: {"threats": 2, "items": 20}.
        rule_file: a bundled team's name, or the text of a rule file. A bot follows it while it has no command.
        belief_guesses: how many the team keeps for each unseen enemy, for `view.belief`; 0 for as its rules need.
    """

    name: str = ""
    tactics: Mapping[str, float] = MappingProxyType({})
    rule_file: str | None = None
    belief_guesses: int = 0

    def on_trigger(self, view: TeamView) -> Iterable[Order | Drive | Release] | None:
        """Called before the first tick, and whenever something has happened; `view.triggers` says what."""
        return None

    def on_tick(self, view: TeamView) -> Iterable[Order | Drive | Release] | None:
        """Called before every tick, after `on_trigger` if both are due."""
        return None
