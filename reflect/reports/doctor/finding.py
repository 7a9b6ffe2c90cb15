"""One line of `reflect doctor`."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """What one part of the installation is like, and what to do if that is wrong."""

    topic: str
    severity: Literal["ok", "info", "warning", "error"]
    message: str
    remedy: str = ""
