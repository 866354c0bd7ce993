"""A member is a person in the room, who outlasts a connection: a page that is reloaded comes back with the same key."""

import reprlib
from dataclasses import dataclass
from typing import Protocol

from fieldcraft.core.errors import ArgumentError
from fieldcraft.server.host.avatar import Avatar

_LONGEST_NAME = 16


class Outbox(Protocol):
    """What the room needs of a connection."""

    @property
    def unread_bytes(self) -> int: ...

    def send(self, message: str) -> None: ...


@dataclass(eq=False)
class Member:
    key: str
    name: str
    outbox: Outbox | None = None  # None while away
    role: str | None = None  # "player" or "watcher"; None until someone who came in the middle of a match has chosen
    side: int = 0
    avatar: Avatar | None = None
    is_bound: bool = False  # has been shown what `side` knows in this match, and so may not change sides

    def send(self, message: str) -> None:
        if self.outbox is not None:
            self.outbox.send(message)


def as_name(value: object) -> str:
    name = " ".join("".join(filter(str.isprintable, value)).split()) if isinstance(value, str) else ""
    if not name:
        raise ArgumentError(f"A name is some text, not {reprlib.repr(value)}.")
    return name[:_LONGEST_NAME]
