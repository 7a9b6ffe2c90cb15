"""Scores each turn, and decides what may be done with it."""

from collections.abc import Sequence

import numpy as np

from reflect.errors import InvalidInput
from reflect.index.embedder import Matrix
from reflect.learn.ranking.adaptation import adapt
from reflect.learn.ranking.candidate import Candidate, Feedback, Rating
from reflect.learn.ranking.features import CUES, SHAPES, TALLIES, Features, features_of
from reflect.learn.ranking.head import Head, logit_of, sigmoid
from reflect.learn.ranking.prose import sentences
from reflect.learn.ranking.stance import is_for_once, is_task_brief, pushes_back, states_rule, why_no_lesson
from reflect.learn.ranking.weights import Weights, current_weights
from reflect.learn.ranking.wording import lesson_sentence

# Inside a longer request, "always" and "never" mostly describe the feature, so there the score has to agree.
_SHORT_CHARS = 140
# Training sets `write_at` by recall. Below this score too much of what is written would be junk.
_LEAST_WRITTEN_SCORE = 0.45
_UNTOLD_CUES = {*SHAPES, *TALLIES} - {"interrupted"}


def rank(candidates: Sequence[Candidate], vectors: Matrix | None, feedback: Sequence[Feedback] = ()) -> list[Rating]:
    """One rating for each candidate, whatever else is in the batch.

    `vectors` holds the embedding of each candidate's `embedding_text`, or is None to rank by text alone.
    """
    return rank_with(current_weights(), candidates, vectors, feedback)


def rank_with(
    weights: Weights, candidates: Sequence[Candidate], vectors: Matrix | None, feedback: Sequence[Feedback] = ()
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
            ratings.append(Rating(0.0, shortlisted=False, write=False, outright=False, corrective=False, reason=reason))
        else:
            features = features_of(candidate)
            ratings.append(_decide(head, candidate, features, float(sigmoid(logit_of(head, features, meaning)))))
    return ratings


def needs_judge(text: str) -> bool:
    """No score is enough to write this turn unasked."""
    return is_task_brief(text) or is_for_once(lesson_sentence(text))


def _decide(head: Head, candidate: Candidate, features: Features, score: float) -> Rating:
    stated = states_rule(candidate.text)
    short = sum(map(len, sentences(candidate.text))) <= _SHORT_CHARS
    outright = stated and (short or score >= head.write_at)
    if outright:
        score = max(score, head.write_at)
    doubtful = needs_judge(candidate.text)
    write = outright or (score >= max(head.write_at, _LEAST_WRITTEN_SCORE) and not doubtful)
    shortlisted = stated or score >= head.shortlist_at
    objects = stated or candidate.refusal or pushes_back(candidate.text)
    corrective = write or (shortlisted and (objects or score >= head.write_at) and not doubtful)
    if outright:
        reason = "stated as a standing rule"
    elif shortlisted:
        reason = ("very likely a rule" if write else "might be a rule") + _evidence(head, features)
    else:
        reason = "reads as a task or a one-off fix"
    return Rating(score, shortlisted, write, outright, corrective, reason)


def _evidence(head: Head, features: Features) -> str:
    pulls = sorted(zip(head.cues * features.cues, CUES, strict=True), reverse=True)
    names = [name for pull, name in pulls if pull > 0.1 and name not in _UNTOLD_CUES][:3]
    return f" ({'; '.join(names)})" if names else ""
