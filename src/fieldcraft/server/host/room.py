"""The room holds the people, the lobby's choice and the game, and tells each page what it may know.

Its phases are "lobby", "countdown", "playing" and "over". Pages get the notifications `room`, `stage` and `frame`.
"""

import asyncio
import functools
import itertools
import logging
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from fieldcraft.core.errors import ArgumentError, FieldcraftError
from fieldcraft.game.records import Event
from fieldcraft.levels.level import TEAMS
from fieldcraft.replay.capture import capture
from fieldcraft.server.host.game import LiveGame
from fieldcraft.server.host.members import Member, Outbox
from fieldcraft.server.host.menu import Menu
from fieldcraft.server.jsonrpc import notification
from fieldcraft.viewer.replay import replay_page

_LOG = logging.getLogger(__name__)
COUNTDOWN_TICKS = 20
_MOST_ABSENT = 64
_BACKLOG_BYTES = 2**16  # a page that is further behind than this misses frames


class MatchRoom:
    def __init__(self, menu: Menu) -> None:
        self.menu, self.choice, self.phase = menu, menu.first, "lobby"
        self.members: dict[str, Member] = {}
        self.game: LiveGame | None = LiveGame(menu.new_match(self.choice), self.choice.skill)  # None while it is made
        self.replay: Callable[[], str] | None = None  # makes the page of the latest match that is over
        self._preparing: asyncio.Task[None] | None = None
        self._paused_by: str | None = None
        self._error: str | None = None
        self._starts_when_ready, self._countdown = False, 0
        self._last_deaths: dict[int, dict[str, int]] = {}

    @property
    def is_under_way(self) -> bool:
        return self.phase in ("countdown", "playing")

    @property
    def is_running(self) -> bool:
        return self.phase == "playing" and self._paused_by is None

    def arrive(self, key: str, name: str | None, outbox: Outbox) -> Member:
        if key not in self.members:
            names = {member.name for member in self.members.values()}
            numbered = (f"Player {number}" for number in itertools.count(1))
            self.members[key] = Member(key, name or next(each for each in numbered if each not in names))
            if not self.is_under_way:
                self._seat_in_lobby(self.members[key])
        member = self.members[key]
        member.send(notification("replaced", {}))
        member.outbox = outbox
        if member.avatar:
            member.avatar.resume()
        if self.game:
            member.send(notification("stage", {"packed": self.game.stage}))
        self.announce()
        self._send_frames((), member)
        return member

    def depart(self, member: Member, outbox: Outbox) -> None:
        if member.outbox is not outbox:
            return
        member.outbox = None
        if member.avatar:
            member.avatar.release()
        absent = [each for each in self.members.values() if each.outbox is None]
        if len(absent) > _MOST_ABSENT:
            self._forget(min(absent, key=lambda each: each.avatar is not None))
        self.announce()

    def _forget(self, member: Member) -> None:
        self._unseat(member)
        del self.members[member.key]

    def _present(self) -> list[Member]:
        return [member for member in self.members.values() if member.outbox is not None]

    def _has_room(self, side: int, member: Member) -> bool:
        others = [each for each in self._present() if each is not member and each.role == "player"]
        return sum(each.side == side for each in others) < self.choice.team_size

    def _seat_in_lobby(self, member: Member) -> None:
        """On the member's own side if there is room, or else on the other, or else among the watchers."""
        sides = [side for side in (member.side, 1 - member.side) if self._has_room(side, member)]
        member.role, member.side = ("player", sides[0]) if sides else ("watcher", member.side)

    def _unseat(self, member: Member) -> None:
        if member.avatar and self.game:
            self.game.give_up(member.avatar)
        member.avatar = None

    def join(self, member: Member, side: int) -> None:
        """In a match, a player whose bot is dead gets a living one, if there is one."""
        if not self.is_under_way:
            if not self._has_room(side, member):
                raise ArgumentError(f"People have all of {TEAMS[side]}'s bots. Choose larger teams, or the other side.")
        else:
            self._check_side(member, side)
            self._take_bot(member, side)
        member.role, member.side = "player", side
        self.announce()
        self._send_frames((), member)

    def _take_bot(self, member: Member, side: int) -> None:
        assert self.game is not None
        absent = {each.avatar.bot: each for each in self.members.values() if each.avatar and each.outbox is None}
        bot, alive = self.game.free_bot(side, absent), self.game.match.alive
        if member.avatar and alive[member.avatar.bot]:
            raise ArgumentError("You have a living bot already.")
        if bot is None or (member.avatar and not alive[bot]):
            raise ArgumentError(f"None of {TEAMS[side]}'s bots is free.")
        if bot in absent:
            self._unseat(absent[bot])
            absent[bot].role = "watcher"
        self._unseat(member)
        member.avatar = self.game.take(bot)

    def _check_side(self, member: Member, side: int) -> None:
        if member.is_bound and side != member.side:
            raise ArgumentError(f"You have seen what {TEAMS[member.side]} knows. Change sides after this match.")

    def watch(self, member: Member, side: int | None) -> None:
        if side is not None:
            if self.is_under_way:
                self._check_side(member, side)
            member.side = side
        self._unseat(member)
        member.role = "watcher"
        self._send_frames((), member)
        self.announce()

    def choose(self, changes: Mapping[str, Any]) -> None:
        if self.phase != "lobby":
            raise ArgumentError("Choices are made in the lobby. End the match first.")
        self.choice = self.menu.changed(self.choice, changes)
        for member in reversed(self._present()):
            if member.role == "player":
                self._seat_in_lobby(member)
        self._prepare()

    def start(self) -> None:
        """From the lobby, or again after a match."""
        if self.is_under_way:
            return
        if self.phase == "lobby" and self.game:
            self._begin(self.game)
        else:
            self.open_lobby()
            self._starts_when_ready = True

    def open_lobby(self) -> None:
        if self.is_under_way:
            raise ArgumentError("A match is under way. End it first.")
        for member in self.members.values():
            member.avatar, member.is_bound = None, False
        self.phase = "lobby"
        self._prepare()

    def _prepare(self) -> None:
        self.game = self._error = None
        if self._preparing is None:
            self._preparing = asyncio.create_task(self._make_game())
        self.announce()

    async def _make_game(self) -> None:
        """One at a time, however fast the choices come."""
        choice, game, error = None, None, None
        while choice != self.choice:
            choice, game, error = self.choice, None, None
            try:
                match = await asyncio.to_thread(self.menu.new_match, choice)
                game = await asyncio.to_thread(LiveGame, match, choice.skill)
            except FieldcraftError as refusal:
                error = str(refusal)
            except Exception:
                _LOG.exception("A match could not be set up.")
                error = "The match could not be set up. The server's log has the cause."
        starts, self._starts_when_ready = self._starts_when_ready, False
        self.game, self._error, self._preparing = game, error, None
        if game:
            stage = notification("stage", {"packed": game.stage})
            for member in self._present():
                member.send(stage)
        if game and starts:
            self._begin(game)
        else:
            self.announce()

    def _begin(self, game: LiveGame) -> None:
        for member in list(self.members.values()):
            if member.outbox is None:
                self._forget(member)
            elif member.role == "player" and (bot := game.free_bot(member.side)) is not None:
                member.avatar = game.take(bot)
            else:
                member.role = "watcher"
        self.phase, self._countdown, self._paused_by, self._last_deaths = "countdown", COUNTDOWN_TICKS, None, {}
        self._send_frames(())
        self.announce()

    def pause(self, member: Member, paused: bool) -> None:
        self._check_is_in_charge(member)
        self._paused_by = member.name if paused else None
        self.announce()

    def end(self, member: Member) -> None:
        self._check_is_in_charge(member)
        self._finish()

    def _check_is_in_charge(self, member: Member) -> None:
        if not self.is_under_way:
            raise ArgumentError("No match is under way.")
        if member.avatar is None and any(each.avatar for each in self._present()):
            raise ArgumentError("Only a player can pause or end this match.")

    def _finish(self) -> None:
        assert self.game is not None
        self.replay = functools.cache(functools.partial(replay_page, capture(self.game.match)))
        self.phase, self._paused_by = "over", None
        self.announce()

    def tick(self) -> None:
        if not self.is_under_way or self._paused_by is not None or self.game is None:
            return
        if self.phase == "countdown":
            self._countdown -= 1
            self.phase = "countdown" if self._countdown else "playing"
            if self._countdown % 10 == 0:
                self.announce()
            return
        events = self.game.step()
        for event in events:
            if event.kind == "kill" and event.target is not None:
                self._last_deaths[event.target] = {"tick": event.tick, "bot": event.bot}
        self._send_frames(events)
        if self.game.match.done:
            self._finish()

    def _view_of(self, member: Member, game: LiveGame) -> int | None:
        """The side whose knowledge a member is shown. While people play, a watcher sees no more than some of them do.

        Otherwise a player could learn where the enemies are from a second tab.
        """
        peopled = {avatar.side for avatar in game.avatars}
        if not member.is_bound:
            if not peopled:
                return None
            member.side, member.is_bound = member.side if member.side in peopled else min(peopled), True
        return member.side

    def _send_frames(self, events: tuple[Event, ...], only: Member | None = None) -> None:
        if self.phase == "lobby" or (game := self.game) is None:
            return
        frame_for = functools.cache(lambda side: game.frame(side, events) | {"side": side})
        for member in [only] if only else self._present():
            if member.role and member.outbox and (only or member.outbox.unread_bytes < _BACKLOG_BYTES):
                you = member.avatar and member.avatar.status()
                member.send(notification("frame", frame_for(self._view_of(member, game)) | {"you": you}))

    def announce(self) -> None:
        """Tell everybody how things stand in the room."""
        shown = [member for member in self.members.values() if member.outbox or member.avatar]
        result = self.game.match.result if self.game and self.phase == "over" else None
        news = {
            "phase": self.phase,
            "ready": self.game is not None,
            "error": self._error,
            "countdown": -(-self._countdown // 10),
            "paused_by": self._paused_by,
            "choice": asdict(self.choice),
            "options": {key: list(options.items()) for key, options in self.menu.options.items()},
            "people": [_describe(member) for member in shown],
            "result": result and {"winner": result.winner, "reason": result.reason, "fault": result.fault},
        }
        for index, member in enumerate(shown):
            death = self._last_deaths.get(member.avatar.bot) if member.avatar and self.phase == "over" else None
            member.send(notification("room", news | {"you": index, "last_death": death}))


def _describe(member: Member) -> dict[str, Any]:
    bot, away = member.avatar and member.avatar.bot, member.outbox is None
    return {"name": member.name, "role": member.role, "side": member.side, "bot": bot, "away": away}
