"""Runs in a connection's own process, which holds all that the client makes and answers its messages in turn."""

import contextlib
import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading

from fieldcraft.jit.events import on_compile
from fieldcraft.server.jsonrpc import Dispatcher, ErrorCode, refusal
from fieldcraft.server.service.channel import COMPILED, COMPILING, HEADER, MESSAGE, framed
from fieldcraft.server.service.limits import ServiceLimits
from fieldcraft.server.service.methods import all_methods


def work(channel: socket.socket, limits: ServiceLimits) -> None:
    """Answer what comes down `channel` until it closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server to hear
    threading.Thread(target=_end_with_server, daemon=True).start()
    progress = logging.getLogger("fieldcraft")
    progress.addHandler(logging.StreamHandler(sys.stderr))
    progress.setLevel(logging.INFO)
    gc.freeze()  # or the collector would go over every imported object in the middle of a frame
    dispatcher, incoming = Dispatcher(all_methods(limits)), channel.makefile("rb")
    too_long = f"The answer would be longer than the limit 'answer_bytes', {limits.answer_bytes:,}. Ask for less."

    def tell(kind: int, body: bytes = b"") -> None:
        channel.sendall(framed(kind, body))

    with (
        contextlib.suppress(ConnectionError),
        on_compile(lambda: tell(COMPILING), lambda: tell(COMPILED), or_load=False),
    ):
        while len(header := incoming.read(HEADER.size)) == HEADER.size:
            message = incoming.read(HEADER.unpack(header)[1])
            answer = dispatcher.answer(message)
            if answer and len(answer) > limits.answer_bytes:
                answer = refusal(message, ErrorCode.OVER_LIMIT, too_long)
            tell(MESSAGE, (answer or "").encode())


def _end_with_server() -> None:
    """A server that is killed cannot stop a worker in the middle of a long request."""
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(0)
