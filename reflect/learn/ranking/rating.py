"""Scores each turn, and decides whether it is worth a judge's time."""

from collections.abc import Sequence

import numpy as np

from reflect.errors import InvalidInput
from reflect.index.models.embedder import Matrix
from reflect.learn.ranking.adaptation import adapt
from reflect.learn.ranking.candidate import Feedback, Rating, TurnToRank
from reflect.learn.ranking.features import CUES, SHAPES, TALLIES, Features, features_of
from reflect.learn.ranking.head import Head, logit_of, sigmoid
from reflect.learn.ranking.weights import Weights, current_weights
from reflect.model.stance import states_rule, why_no_lesson

_STATED_SCORE = 0.4
_UNTOLD_CUES = {*SHAPES, *TALLIES} - {"interrupted"}


def rank(candidates: Sequence[TurnToRank], vectors: Matrix | None, feedback: Sequence[Feedback] = ()) -> list[Rating]:
    """One rating for each candidate, whatever else is in the batch.

    `vectors` holds the embedding of each candidate's `embedding_text`, or is None to rank by text alone.
    """
    return rank_with(current_weights(), candidates, vectors, feedback)


def rank_with(
    weights: Weights, candidates: Sequence[TurnToRank], vectors: Matrix | None, feedback: Sequence[Feedback] = ()
) -> list[Rating]:
    """`rank` with the given weights, as cross-validation needs."""
    if not candidates:
        return []
    if vectors is not None and len(vectors) != len(candidates):
        raise InvalidInput(f"the ranking got {len(vectors)} vectors for {len(candidates)} turns")
    head = adapt(weights, feedback, with_vectors=vectors is not None)
    meanings = np.zeros((len(candidates), 0), dtype=np.float32) if vectors is None else weights.centred(vectors)
    ratings = []
    for candidate, meaning in zip(candidates, meanings, strict=True):
        if reason := why_no_lesson(candidate.text):
            ratings.append(Rating(0.0, shortlisted=False, reason=reason))
        else:
            features = features_of(candidate)
            ratings.append(_decide(head, candidate, features, float(sigmoid(logit_of(head, features, meaning)))))
    return ratings


def _decide(head: Head, candidate: TurnToRank, features: Features, score: float) -> Rating:
    if states_rule(candidate.text):
        return Rating(max(score, _STATED_SCORE), shortlisted=True, reason="worded as a standing rule")
    if score >= head.shortlist_at:
        return Rating(score, shortlisted=True, reason=f"might be a rule{_evidence(head, features)}")
    return Rating(score, shortlisted=False, reason="reads as a task or a one-off fix")


def _evidence(head: Head, features: Features) -> str:
    pulls = sorted(zip(head.cues * features.cues, CUES, strict=True), reverse=True)
    names = [name for pull, name in pulls if pull > 0.1 and name not in _UNTOLD_CUES][:3]
    return f" ({'; '.join(names)})" if names else ""
