"""Decides who may connect: a request needs the token, a Host header that names this machine, and an allowed origin."""

import hmac
import ipaddress
import re
import secrets
import socket
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import parse_qs, urlsplit

from websockets.http11 import Request

from fieldcraft.core.errors import ArgumentError

LOOPBACK = "127.0.0.1"
_TOKEN = re.compile(r"[\w.~-]{8,128}", re.ASCII)
_ORIGIN = re.compile(r"\*|null|[a-z][a-z0-9+.-]*://([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?", re.ASCII)
_HOST = re.compile(r"(?:([\w.-]+)|\[([0-9a-f:.]+)\])(?::\d{1,5})?", re.ASCII)


def new_token() -> str:
    return secrets.token_urlsafe(18)


@dataclass(frozen=True)
class Access:
    """Where a server listens and whom it lets in. An origin is `scheme://host[:port]`, `null` for a file, or `*`."""

    address: str = LOOPBACK
    port: int = 0
    token: str = field(default_factory=new_token)
    origins: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.address:
            raise ArgumentError("The address to listen on is empty. Give 127.0.0.1, or 0.0.0.0 for every network.")
        if not _TOKEN.fullmatch(self.token):
            raise ArgumentError("A token has 8 to 128 characters, which are letters, digits, '.', '_', '~' or '-'.")
        object.__setattr__(self, "origins", tuple(map(_as_origin, self.origins)))

    def refusal(self, request: Request) -> tuple[HTTPStatus, str] | None:
        """The status and the reason with which to turn a request away, if it must be."""
        hosts = [host.lower() for host in request.headers.get_all("Host")]
        if len(hosts) != 1 or not self._is_own_host(hosts[0]):
            return HTTPStatus.FORBIDDEN, "The Host header does not name this server. Use the address that it printed."
        allowed = (f"http://{hosts[0]}", *self.origins)
        if "*" not in allowed and any(origin.lower() not in allowed for origin in request.headers.get_all("Origin")):
            return HTTPStatus.FORBIDDEN, "Pages from this origin are not allowed. See the option --allow-origin."
        given = parse_qs(request.path.partition("?")[2]).get("token", [""])[0]
        if not hmac.compare_digest(given.encode(errors="replace"), self.token.encode()):
            return HTTPStatus.FORBIDDEN, "The token is missing or wrong. Use the whole URL that the server printed."
        return None

    def _is_own_host(self, header: str) -> bool:
        """A stranger's name that resolves to this machine would make his page our origin (DNS rebinding)."""
        found = _HOST.fullmatch(header)
        if not found:
            return False
        name = found[1] or found[2]
        if _is_loopback(name) or name in (self.address.lower(), *(urlsplit(each).hostname for each in self.origins)):
            return True
        if _is_loopback(self.address):
            return False
        machine = socket.gethostname().lower()
        return _as_address(name) is not None or name in (machine, f"{machine}.local")


def _as_origin(text: str) -> str:
    """An origin as browsers send it: in lower case, with neither a closing slash nor the scheme's own port."""
    origin = re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", text.strip().lower().removesuffix("/"))
    if not _ORIGIN.fullmatch(origin):
        raise ArgumentError(
            f"{text!r} is not an origin. Give one like http://localhost:8000, or null for a page opened from a file."
        )
    return origin


def _as_address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _as_address(name)
    return address.is_loopback if address else name.lower() == "localhost"
