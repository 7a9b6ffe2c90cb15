"""A linear ranking over cues, hashed terms and the embedding."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reflect.learn.ranking.candidate import Vector
from reflect.learn.ranking.features import Features


@dataclass(frozen=True)
class Head:
    """The weights and the threshold of one logistic regression."""

    cues: Vector
    buckets: Vector
    meaning: Vector
    """For the centred embedding. Empty in the ranking that reads text alone."""
    bias: float
    shortlist_at: float
    """A score, from 0 to 1."""


def logit_of(head: Head, features: Features, meaning: Vector) -> float:
    """The log-odds that the turn is a lasting rule."""
    worded = head.buckets[features.buckets].sum() * features.bucket_value
    return float(head.bias + features.prior + head.cues @ features.cues + worded + head.meaning @ meaning)


def sigmoid(logits: ArrayLike) -> NDArray[np.float64]:
    """Log-odds as chances. Written with `tanh`, which cannot overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh(np.asarray(logits, dtype=np.float64) / 2))
