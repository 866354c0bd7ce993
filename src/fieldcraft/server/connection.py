"""Wraps one client's WebSocket, so that it can neither flood the server nor make it wait."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from websockets.asyncio.server import ServerConnection, broadcast
from websockets.exceptions import ConnectionClosed
from websockets.frames import DATA_OPCODES, CloseCode, Frame
from websockets.protocol import Event

_SMALLEST_FRAGMENT = 1024  # bytes; no usual client cuts a message finer


@dataclass(frozen=True)
class TrafficLimits:
    """What one client may send and leave unread, and how many clients there may be."""

    message_bytes: int = 2**16
    messages_per_second: int = 500
    burst_seconds: float = 2.0  # this many seconds' worth of messages may come at once
    connections: int = 32
    handshakes: int = 128  # sockets that have yet to say what they want
    unread_bytes: int = 2**22
    silent_seconds: float = 20.0  # for which a ping may go unanswered


class TokenBucket:
    """Allows `rate` events a second, and saves up what goes unused to at most `burst`."""

    def __init__(self, rate: float, burst: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._burst, self._clock = rate, burst, clock
        self._left, self._then = burst, clock()

    def take(self) -> bool:
        now = self._clock()
        self._left, self._then = min(self._burst, self._left + (now - self._then) * self._rate), now
        if self._left < 1:
            return False
        self._left -= 1
        return True


class LimitedSocket(ServerConnection):
    """Limits what the library deals with by itself: sockets that send no request, pings, and fragments of messages.

    `silent` is shared by a server's sockets. It has those that have sent no request, oldest first.
    """

    def __init__(self, *arguments: Any, limits: TrafficLimits, silent: dict["LimitedSocket", None], **options: Any):
        super().__init__(*arguments, **options)
        self._limits, self._silent = limits, silent
        burst = limits.messages_per_second * limits.burst_seconds + limits.message_bytes / _SMALLEST_FRAGMENT
        self._bucket = TokenBucket(limits.messages_per_second, burst)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._silent[self] = None
        if len(self._silent) > self._limits.handshakes:  # the oldest goes, or idlers could keep everybody out
            oldest = next(iter(self._silent))
            del self._silent[oldest]
            oldest.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._silent.pop(self, None)
        super().connection_lost(exc)

    def process_event(self, event: Event) -> None:
        if not isinstance(event, Frame):
            self._silent.pop(self, None)
        elif not (event.fin and event.opcode in DATA_OPCODES) and not self._has_room():
            self.transport.abort()
            return
        super().process_event(event)

    def _has_room(self) -> bool:
        return self._bucket.take() and self.transport.get_write_buffer_size() <= 2 * self._limits.unread_bytes


class Connection:
    """One client. `async for message in connection` ends when the client leaves, for whatever reason."""

    def __init__(self, socket: ServerConnection, limits: TrafficLimits) -> None:
        assert socket.request is not None
        self._socket, self._limits = socket, limits
        self._bucket = TokenBucket(limits.messages_per_second, limits.messages_per_second * limits.burst_seconds)
        self.path, _, query = socket.request.path.partition("?")
        self.query = dict(parse_qsl(query))

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self.messages(lambda: True)

    async def messages(self, counts: Callable[[], bool]) -> AsyncIterator[bytes]:
        """The client's messages. Each uses up some of its rate if `counts()` is true as it comes."""
        while True:
            try:
                message = await self._socket.recv(decode=False)
            except ConnectionClosed:
                return
            if counts() and not self._bucket.take():
                reason = f"More than {self._limits.messages_per_second} messages a second."
                await self.close(reason, CloseCode.POLICY_VIOLATION)
                return
            yield message

    @property
    def unread_bytes(self) -> int:
        """What has been sent but not yet taken by the network. Frames that the next one replaces may be skipped."""
        return self._socket.transport.get_write_buffer_size()

    def send(self, message: str | bytes) -> None:
        """Send text or binary data without waiting. A client that has left too much unread is cut off instead."""
        if self.unread_bytes > self._limits.unread_bytes:
            self._socket.transport.abort()
        elif not self._socket.transport.is_closing():
            broadcast([self._socket], message)

    async def close(self, reason: str = "", code: int = CloseCode.NORMAL_CLOSURE) -> None:
        await self._socket.close(code, reason.encode()[:123].decode(errors="ignore"))
