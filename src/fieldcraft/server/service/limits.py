"""States what one client may send, build and ask for."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass

from fieldcraft.core.errors import ArgumentError, suggest
from fieldcraft.server.jsonrpc import ErrorCode, RpcError

_HIGHEST = 10**9


@dataclass(frozen=True)
class ServiceLimits:
    """docs/protocol.md says what each one counts."""

    connections: int = 16
    message_bytes: int = 2**23
    messages_per_second: int = 5000
    answer_bytes: int = 2**24
    seconds: int = 30
    megabytes: int = 2000
    objects: int = 256
    vertices: int = 250_000
    cells: int = 2**20
    voxels: int = 8_000_000
    area: int = 4_000_000
    markers: int = 2000
    changes: int = 2000
    agents: int = 10_000
    meshes: int = 32
    bots: int = 200
    points: int = 10_000

    def check(self, name: str, count: float, what: str, advice: str = "") -> None:
        """Refuse work before it is done."""
        if count > (most := getattr(self, name)):
            message = f"Too many {what}: {count:,.0f}, and the limit '{name}' is {most:,}. {advice}"
            raise RpcError(ErrorCode.OVER_LIMIT, message.strip())


def read_limits(assignments: Iterable[str]) -> ServiceLimits:
    """The limits that `--limit KEY=VALUE` options give."""
    names, values = [field.name for field in dataclasses.fields(ServiceLimits)], {}
    for assignment in assignments:
        name, _, text = (part.strip() for part in assignment.partition("="))
        if name not in names:
            raise ArgumentError(f"--limit {assignment}: there is no limit '{name}'. {suggest(name, names)}")
        if not (text.isdecimal() and len(text) < 20 and 1 <= int(text) <= _HIGHEST):
            raise ArgumentError(f"--limit {assignment}: give a whole number from 1 to {_HIGHEST}, as in {name}=100.")
        values[name] = int(text)
    return ServiceLimits(**values)
