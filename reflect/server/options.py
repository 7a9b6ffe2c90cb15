"""How a server is set up."""

import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass

DEFAULT_PORT = 8765


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 2_000_000
    per_minute: int = 1200
    """Requests by one token. That many may also come at once. 0 is no limit."""


@dataclass(frozen=True)
class Address:
    host: str = "127.0.0.1"
    names: Sequence[str] = ()
    """Further names that a `Host` header may give, as behind a proxy."""

    @property
    def loopback(self) -> bool:
        return is_loopback(self.host)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
