"""A `Recording` is all that happened in a match, as plain data that owes nothing to the code that played it."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fieldcraft.levels.level import Level
from fieldcraft.scenes.scene import Scene

Columns: TypeAlias = dict[str, NDArray[Any]]

# The columns of each table. Codes index the header's `words`, and -1 is none. Positions are in the level's units.
# (x, y) lies in plan and z is up, whatever a scene's own frame. On a flat level z is 0, but for a bot in a jump.
TABLES = {
    # Indexed [tick, bot]. `heading` is in radians from +x towards +y; `known` is whether the other team knows the bot.
    "frames": {
        "x": "<f8",
        "y": "<f8",
        "z": "<f4",
        "heading": "<f4",
        "health": "<f4",
        "behaviour": "i1",
        "known": "u1",
        "boosted": "u1",
        "footwork": "u1",  # whether that picked the step, and not the route
        "weapon": "i1",
        "rounds": "<i2",
        "adrenaline": "<i2",
        "role": "<i2",  # from 1; 0 is none
        "crouching": "u1",
        "crossing": "i1",  # how it moves along the link that it is on
    },
    # `other` is a bot, or the item taken. `amount` is a shot's damage (0 for a miss), a decision's triggers as bits,
    # or the ticks until an item is back. (x, y) is where `bot` stood. A shot at nobody flew along the bot's heading.
    "events": {
        "tick": "<i4",
        "kind": "i1",
        "bot": "<i2",
        "other": "<i4",
        "rule": "<i4",
        "amount": "<f8",
        "x": "<f8",
        "y": "<f8",
        "z": "<f4",
    },
    "routes": {"tick": "<i4", "bot": "<i2", "count": "<i4"},  # each takes the next `count` waypoints
    "waypoints": {"x": "<f8", "y": "<f8", "z": "<f4"},
    # Each takes the next `count` scores.
    "picks": {"tick": "<i4", "bot": "<i2", "x": "<f8", "y": "<f8", "z": "<f4", "count": "<i4"},
    "scores": {"term": "<i2", "score": "<f4", "weight": "<f4"},
    # From `tick` on, this zone is live and this side scores. Before the first row, zone 0 is live and nobody scores.
    "hill": {"tick": "<i4", "zone": "<i2", "holder": "i1"},
    "plans": {
        "tick": "<i4",
        "side": "i1",
        "plan": "<i2",
        "score": "<f4",
        "chosen": "u1",
    },  # a row for each that was tried
    # Where the other team guesses that `bot` is.
    "belief": {"tick": "<i4", "bot": "<i2", "x": "<f4", "y": "<f4", "z": "<f4"},
    "noises": {"tick": "<i4", "bot": "<i2", "x": "<f8", "y": "<f8", "z": "<f4"},  # what `bot` heard
}
NEW_IN_VERSION_2 = ("hill", "plans", "belief", "noises")
NEW_IN_VERSION_3 = {"z": 0, "crouching": 0, "crossing": -1}  # columns, and what stands for them in an older file
RESULT_FIELDS = ("winner", "reason", "ticks", "hash", "fault")


@dataclass(frozen=True, eq=False)
class Recording:
    """`header` is JSON: the settings, the teams and their rules, the markers, the result, and the words for codes."""

    level: Level | Scene
    header: dict[str, Any]
    tables: dict[str, Columns]

    @property
    def frames(self) -> Columns:
        return self.tables["frames"]

    @property
    def axes(self) -> str:
        """Those of the level's points."""
        return "xyz" if isinstance(self.level, Scene) else "xy"

    def points(self, table: str) -> NDArray[np.float64]:
        """A table's positions, with the `axes` last."""
        return np.stack([self.tables[table][axis] for axis in self.axes], axis=-1, dtype=np.float64)

    @property
    def ticks(self) -> int:
        return len(self.frames["x"]) - 1

    @property
    def team_names(self) -> tuple[str, str]:
        red, blue = self.header["teams"]
        return red["name"], blue["name"]

    def events(self, *kinds: str) -> Columns:
        """The events of some kinds, in order."""
        events, words = self.tables["events"], self.header["words"]["events"]
        wanted = [code for code, word in enumerate(words) if word in kinds]
        chosen = (events["kind"][:, None] == wanted).any(axis=1)
        return {name: column[chosen] for name, column in events.items()}
