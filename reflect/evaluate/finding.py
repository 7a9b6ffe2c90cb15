"""One line of `reflect doctor`."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    topic: str
    severity: Literal["ok", "info", "warning", "error"]
    message: str
    remedy: str = ""
