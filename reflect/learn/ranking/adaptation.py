"""Moves the ranking towards one person's accept and reject decisions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reflect.learn.ranking.candidate import Feedback
from reflect.learn.ranking.features import BUCKETS, features_of
from reflect.learn.ranking.head import Head, logit_of, sigmoid
from reflect.learn.ranking.weights import Weights

_LATEST = 500
_NEWTON_STEPS = 12
# Variances of a Gaussian prior around the trained weights: how far each kind of weight may move.
_CUE_VARIANCE, _BUCKET_VARIANCE, _MEANING_VARIANCE = 0.02, 1.0, 1.0


def adapt(weights: Weights, feedback: Sequence[Feedback], *, with_vectors: bool) -> Head:
    """Logistic regression on the latest decisions, solved with one unknown for each decision."""
    head = weights.with_vectors if with_vectors else weights.text_only
    decisions = feedback[-_LATEST:]
    if not decisions:
        return head
    features = [features_of(decision.candidate) for decision in decisions]
    cues = np.array([each.cues for each in features])
    buckets = np.zeros((len(decisions), BUCKETS), dtype=np.float32)
    meanings = np.zeros((len(decisions), len(head.meaning)), dtype=np.float32)
    trained = np.zeros(len(decisions))
    for row, (decision, each) in enumerate(zip(decisions, features, strict=True)):
        buckets[row, each.buckets] = each.bucket_value
        if with_vectors and decision.vector is not None:
            meanings[row] = weights.centred(decision.vector)
        trained[row] = logit_of(head, each, meanings[row])

    kernel = _CUE_VARIANCE * cues @ cues.T + _BUCKET_VARIANCE * buckets @ buckets.T
    kernel += _MEANING_VARIANCE * meanings @ meanings.T
    lasting = np.array([decision.lasting for decision in decisions], dtype=np.float64)
    pull = np.zeros(len(decisions))
    for _ in range(_NEWTON_STEPS):
        chance = sigmoid(trained + kernel @ pull)
        # Where the ranking is sure and wrong the true curvature is near zero, and a full step would overshoot.
        curvature = np.maximum(chance * (1 - chance), np.abs(lasting - chance) / 4)
        pull += np.linalg.solve(np.eye(len(pull)) + curvature[:, None] * kernel, lasting - chance - pull)
    step = pull.astype(np.float32)
    return replace(
        head,
        cues=head.cues + _CUE_VARIANCE * step @ cues,
        buckets=head.buckets + _BUCKET_VARIANCE * step @ buckets,
        meaning=head.meaning + _MEANING_VARIANCE * step @ meanings,
    )
