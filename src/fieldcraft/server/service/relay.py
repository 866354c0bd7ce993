"""Gives each connection a worker process, passes messages to and fro, and ends a worker that takes too much.

The server itself neither parses nor computes, so no request can stall another client, and ending the process frees all
that a client made.
"""

import asyncio
import contextlib
import multiprocessing
import os
import socket
import sys
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.process import BaseProcess
from typing import Any

import psutil
from websockets.frames import CloseCode

from fieldcraft.server.access import Access
from fieldcraft.server.connection import Connection, TrafficLimits
from fieldcraft.server.jsonrpc import ErrorCode, failure, refusal
from fieldcraft.server.listener import Endpoint, listen
from fieldcraft.server.service.channel import COMPILING, HEADER, MESSAGE, framed
from fieldcraft.server.service.limits import ServiceLimits

_POLL_SECONDS = 0.1
_SILENT_SECONDS = 600.0  # a game that has stopped in a debugger answers no pings
_WAITING_MESSAGES = 4  # of the largest size
_BYTES_TO_QUEUE = 64  # what a waiting message takes up, beside its text
_LONGEST_PARSED = 2**20


@contextlib.asynccontextmanager
async def serving(access: Access, limits: ServiceLimits) -> AsyncIterator[Endpoint]:
    """Serve the library within the block."""
    traffic = TrafficLimits(
        message_bytes=limits.message_bytes,
        messages_per_second=limits.messages_per_second,
        connections=limits.connections,
        unread_bytes=limits.answer_bytes,
        silent_seconds=_SILENT_SECONDS,
    )
    starter = WorkerStarter()

    async def attend(connection: Connection) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            async with starter.running(_work, theirs, limits) as worker:
                theirs.close()
                await Relay(connection, worker, limits).run(ours)

    async with listen(attend, access, traffic) as endpoint:
        starter.get_ready()
        yield endpoint


def _work(channel: socket.socket, limits: ServiceLimits) -> None:
    from fieldcraft.server.service.worker import work  # here, so that the server need not load the library

    work(channel, limits)


class WorkerStarter:
    """On Linux, workers are forked from a process that has imported the library, which takes milliseconds."""

    def __init__(self) -> None:
        # Workers import what this process would, and nothing from the working folder.
        os.environ.update(PYTHONSAFEPATH="1", PYTHONPATH=os.pathsep.join(filter(None, sys.path)))
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
        self._context: Any = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
        self._context.set_forkserver_preload([f"{__package__}.worker", __name__])
        self._thread = ThreadPoolExecutor(1)  # starting and joining block, and `multiprocessing` is not thread-safe

    def get_ready(self) -> None:
        """Have the library imported before the first client comes."""
        self._thread.submit(self._context.Process(daemon=True).start)

    @contextlib.asynccontextmanager
    async def running(self, target: Callable[..., None], *arguments: object) -> AsyncIterator[psutil.Process]:
        process, loop = self._context.Process(target=target, args=arguments, daemon=True), asyncio.get_running_loop()
        try:
            await loop.run_in_executor(self._thread, process.start)
            yield psutil.Process(process.pid)
        finally:
            await asyncio.shield(loop.run_in_executor(self._thread, _end, process))


def _end(process: BaseProcess) -> None:
    if process.pid is not None:
        process.kill()
        process.join()
        process.close()


class Relay(asyncio.Protocol):
    """The server's end of the channel to one worker."""

    def __init__(self, connection: Connection, worker: psutil.Process, limits: ServiceLimits) -> None:
        self._connection, self._worker, self._limits = connection, worker, limits
        self._received = bytearray()
        self._waiting: deque[bytes] = deque()  # the first is being worked on
        self._waiting_bytes = 0
        self._frames = 0  # from the worker, so far
        self._compiles = 0  # under way, one within another
        self._fault: asyncio.Future[tuple[ErrorCode, str]] = asyncio.get_running_loop().create_future()

    async def run(self, channel: socket.socket) -> None:
        """Returns when the client has left, or has been told why it must."""
        transport, _ = await asyncio.get_running_loop().create_connection(lambda: self, sock=channel)
        passing, watching = asyncio.create_task(self._pass_on(transport)), asyncio.create_task(self._watch())
        try:
            ends: list[asyncio.Future[Any]] = [passing, self._fault]
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for each in (passing, watching, self._fault):
                each.cancel()
            transport.abort()
        if not self._fault.cancelled():
            await self._take_leave(*self._fault.result())

    async def _pass_on(self, transport: asyncio.WriteTransport) -> None:
        # A client that waits for each answer before it asks again is never too quick.
        async for message in self._connection.messages(counts=lambda: bool(self._waiting)):
            self._waiting.append(message)
            self._waiting_bytes += len(message) + _BYTES_TO_QUEUE
            if self._waiting_bytes > (most := _WAITING_MESSAGES * self._limits.message_bytes):
                self._fail(ErrorCode.OVER_LIMIT, f"More than {most:,} bytes of messages were waiting for their turn.")
                return
            transport.write(framed(MESSAGE, message))

    def data_received(self, data: bytes) -> None:
        received = self._received
        received += data
        while len(received) >= HEADER.size:
            kind, length = HEADER.unpack_from(received)
            if len(received) < (end := HEADER.size + length):
                return
            self._frames += 1
            if kind != MESSAGE:
                self._compiles += 1 if kind == COMPILING else -1
            else:
                self._waiting_bytes -= len(self._waiting.popleft()) + _BYTES_TO_QUEUE
                if length:
                    self._connection.send(received[HEADER.size : end].decode())
            del received[:end]

    def connection_lost(self, exc: Exception | None) -> None:
        self._fail(ErrorCode.INTERNAL_ERROR, "The process that served this connection has died.")

    async def _watch(self) -> None:
        """Time is the processor's, so that a busy machine is not held against a client. Nor is compiling."""
        limits, frames, began = self._limits, -1, 0.0
        with contextlib.suppress(psutil.Error):  # it has died, which `connection_lost` reports
            while True:
                await asyncio.sleep(_POLL_SECONDS)
                if self._compiles or (frames == self._frames and not self._waiting):
                    continue
                seconds = sum(self._worker.cpu_times()[:2])
                if frames != self._frames:
                    frames, began = self._frames, seconds
                if seconds - began > limits.seconds:
                    self._fail(ErrorCode.OVER_LIMIT, f"The work went over the limit 'seconds', {limits.seconds:,}.")
                if self._worker.memory_info().rss > limits.megabytes * 1e6:
                    self._fail(ErrorCode.OVER_LIMIT, f"Memory went over the limit 'megabytes', {limits.megabytes:,}.")

    def _fail(self, code: ErrorCode, reason: str) -> None:
        if not self._fault.done():
            self._fault.set_result((code, reason))

    async def _take_leave(self, code: ErrorCode, reason: str) -> None:
        """Work that is cut short leaves its objects in no state to go on with, so the connection ends with it."""
        with contextlib.suppress(psutil.Error):
            self._worker.kill()
        text, message = f"{reason} The connection is closed.", self._waiting[0] if self._waiting else b""
        answer = refusal(message, code, text) if len(message) <= _LONGEST_PARSED else None
        self._connection.send(answer or failure(None, code, text))
        is_ours = code == ErrorCode.INTERNAL_ERROR
        await self._connection.close(reason, CloseCode.INTERNAL_ERROR if is_ours else CloseCode.POLICY_VIOLATION)
