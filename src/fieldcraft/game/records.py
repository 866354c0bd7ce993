"""This module defines what a match reports: its result and its events."""

from dataclasses import dataclass

from fieldcraft.brain.settings import TICK_SECONDS
from fieldcraft.game.picture import snapshot_svg


class _Pictured:
    """A slot for how the match ended, apart from a result's fields: it is not compared, listed or pickled."""

    __slots__ = ("_snapshot",)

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
        return snapshot_svg(getattr(self, "_snapshot", None), caption)


@dataclass(frozen=True)
class Event:
    """Something that a bot did.

    Attributes:
        kind: "decision", "shot", "kill", "pickup", "drop" or "capture" (of the flag), "item" or "respawn".
        target: the bot that was shot or killed, or that a decision is about; None for an aimed shot at nobody.
        position: where `bot` stood, in the level's units.
        damage: of a shot, in points of health; 0 for a miss.
        rule, triggers: the name of the rule that made a decision, and of the triggers that it was made on.
        item: the one that was taken.
    """

    tick: int
    kind: str
    bot: int
    target: int | None
    position: tuple[float, ...]
    damage: float = 0.0
    rule: str | None = None
    triggers: tuple[str, ...] = ()
    item: str | None = None
