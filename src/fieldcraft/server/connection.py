"""Wraps one client's WebSocket, so that it can neither flood the server nor make it wait."""

import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from urllib.parse import parse_qsl

from websockets.asyncio.server import ServerConnection, broadcast
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode


@dataclass(frozen=True)
class TrafficLimits:
    """What one client may send and leave unread, and how many clients there may be."""

    message_bytes: int = 2**16
    messages_per_second: int = 500
    burst_seconds: float = 2.0  # this many seconds' worth of messages may come at once
    connections: int = 32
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
