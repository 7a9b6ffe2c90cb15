"""The trained numbers, and the file that holds them."""

import os
import zipfile
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from reflect.errors import InvalidInput
from reflect.learn.ranking.candidate import Vector
from reflect.learn.ranking.features import BUCKETS, CUES
from reflect.learn.ranking.head import Head

WEIGHTS_MODEL = "intfloat/e5-small-v2"
SHIPPED = Path(__file__).with_name("weights.npz")
_VARIABLE = "REFLECT_RANKING_WEIGHTS"


@dataclass(frozen=True)
class Weights:
    """Everything that training produces, for the ranking and for likeness."""

    with_vectors: Head
    text_only: Head
    centre: Vector
    """The mean embedding of a turn. E5 vectors all point much the same way until it is taken off."""
    rarity: Vector
    """Inverse document frequency, by hashed term."""

    def centred(self, vectors: Vector) -> Vector:
        """Unit rows around the centre. A zero row stays zero."""
        if vectors.shape[-1] != len(self.centre):
            raise InvalidInput(f"the ranking needs vectors from {WEIGHTS_MODEL}, not ones of size {vectors.shape[-1]}")
        moved = (vectors - self.centre) * vectors.any(axis=-1, keepdims=True)
        return np.asarray(moved / np.maximum(np.linalg.norm(moved, axis=-1, keepdims=True), 1e-9), dtype=np.float32)

    def save(self, path: Path) -> None:
        """Writes the file that `current_weights` reads."""
        arrays: dict[str, ArrayLike] = {"centre": self.centre, "cue_names": CUES}
        arrays["rarity"] = self.rarity.astype(np.float16)
        for name, head in (("with_vectors", self.with_vectors), ("text_only", self.text_only)):
            for field in fields(head):
                precision = np.float16 if field.name == "buckets" else np.float32
                arrays[f"{name}.{field.name}"] = np.asarray(getattr(head, field.name), dtype=precision)
        with path.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **arrays)


def current_weights() -> Weights:
    """The shipped weights, or those that `REFLECT_RANKING_WEIGHTS` names."""
    return _load(Path(os.environ.get(_VARIABLE) or SHIPPED).expanduser())


@cache
def _load(path: Path) -> Weights:
    remedy = f"Train them again with benchmarks/train_ranking.py, or unset {_VARIABLE}."
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = dict(archive)
        names = tuple(arrays["cue_names"].tolist())
        heads = _head(arrays, "with_vectors"), _head(arrays, "text_only")
        weights = Weights(*heads, arrays["centre"], arrays["rarity"].astype(np.float32))
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise InvalidInput(f"cannot read the ranking weights {path}: {error}", remedy) from error
    if names != CUES or len(weights.rarity) != BUCKETS:
        raise InvalidInput(f"the ranking weights {path} were trained on other features", remedy)
    return weights


def _head(arrays: dict[str, Vector], name: str) -> Head:
    cues, buckets, meaning, *numbers = (arrays[f"{name}.{field.name}"].astype(np.float32) for field in fields(Head))
    return Head(cues, buckets, meaning, *map(float, numbers))
