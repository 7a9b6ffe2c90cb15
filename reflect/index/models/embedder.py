"""What the rest of the product needs from an embedding model."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]


class Embedder(Protocol):
    """Turns texts into vectors."""

    name: str
    space: str
    """Vectors can be compared only when this is equal."""

    def __hash__(self) -> int: ...

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        """One unit-length row for each text. `query` is for questions, and for comparing like with like."""

    def embed_fixed_queries(self, texts: Sequence[str]) -> Matrix:
        """As `embed`, for queries that every process needs. An embedder that is paid for keeps the answer."""
