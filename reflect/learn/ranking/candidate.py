"""What the ranking is given, and what it answers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]


@dataclass(frozen=True)
class TurnToRank:
    """One human turn, with the agent's words on either side."""

    text: str
    previous: str = ""
    next: str = ""
    interrupted: bool = False
    refusal: bool = False
    changed_call: bool = False
    """The agent's next tool call differs from, and replaces, the one before."""
    opening: bool = False
    """The first message of the session, with no agent text before it."""
    project: str | None = None
    session: str = ""


@dataclass(frozen=True)
class Feedback:
    """A turn that this person accepted or rejected."""

    candidate: TurnToRank
    vector: Vector | None
    lasting: bool


@dataclass(frozen=True)
class Rating:
    """How much a turn looks like a lasting rule."""

    score: float
    """Roughly the chance that the turn is a lasting rule."""
    shortlisted: bool
    """Worth showing to a judge."""
    reason: str
