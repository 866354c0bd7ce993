"""What a match reports: its result, events and decisions."""

from dataclasses import dataclass

from fieldcraft.brain.blackboard import TICK_SECONDS
from fieldcraft.brain.vocabulary import TRIGGERS
from fieldcraft.game.picture import moment_svg


class _Pictured:
    """A slot for how the match ended, apart from a result's fields: it is not compared, listed or pickled."""

    __slots__ = ("_moment",)

    def __getstate__(self) -> object:
        return vars(self)


@dataclass(frozen=True)
class Result(_Pictured):
    """How a match ended.

    Attributes:
        winner: "red", "blue", or None for a draw.
        reason: "capture", "elimination", "kill_limit", "time_limit" or "forfeit".
        ticks: how long it lasted, in ticks of 0.1 s.
        hash: of every bot's position, facing and health on every tick.
        fault: for a forfeit, which side did what.
    """

    winner: str | None
    reason: str
    ticks: int
    hash: str
    fault: str | None = None

    def _repr_svg_(self) -> str:
        verdict = f"{self.winner.title()} wins" if self.winner else "A draw"
        caption = f"{verdict}: {self.reason.replace('_', ' ')} after {self.ticks * TICK_SECONDS:.1f} s"
        return moment_svg(getattr(self, "_moment", None), caption)


@dataclass(frozen=True)
class Event:
    """Something that a bot did.

    Attributes:
        kind: "decision", "shot", "kill", "pickup", "drop" or "capture" (of the flag), "item" or "respawn".
        target: the bot that was shot or killed, or that a decision is about.
        position: where `bot` stood, in the level's units.
        damage: of a shot, in points of health. Every shot hits.
        rule, triggers: the name of the rule that made a decision, and of the triggers that it was made on.
        item: the one that was taken.
    """

    tick: int
    kind: str
    bot: int
    target: int | None
    position: tuple[float, float]
    damage: float = 0.0
    rule: str | None = None
    triggers: tuple[str, ...] = ()
    item: str | None = None


def trigger_names(mask: int) -> tuple[str, ...]:
    return tuple(name for bit, name in enumerate(TRIGGERS) if mask >> bit & 1)
