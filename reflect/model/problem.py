"""Something wrong with an input, returned beside whatever could still be read."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Problem:
    """A fault in a file, with its line where one can be named."""

    path: str
    line: int | None
    message: str
    severity: Literal["error", "warning"] = "error"

    @property
    def place(self) -> str:
        """`path:line`, as editors and compilers write it."""
        return f"{self.path}:{self.line}" if self.line else self.path

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"
