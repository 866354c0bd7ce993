"""Frames what passes between the server and a worker: a kind, a length, and that many bytes."""

import struct

HEADER = struct.Struct("<BI")
# A worker answers each message with one MESSAGE, which is empty if nothing is to be said.
MESSAGE, COMPILING, COMPILED = range(3)


def framed(kind: int, body: bytes = b"") -> bytes:
    return HEADER.pack(kind, len(body)) + body
