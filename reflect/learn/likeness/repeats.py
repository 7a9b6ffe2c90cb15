"""Finds the turns that say again what was said in another session."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reflect.learn.likeness.opposition import opposed
from reflect.learn.likeness.statement import Profile, Statement, profile_of, teach_the_same
from reflect.learn.ranking.candidate import Vector
from reflect.learn.ranking.weights import Weights, current_weights

_NEAREST = 8
_BLOCK = 256
# Scores. Most similar pairs are tasks and retries, so a pair counts only if one of the two might be a rule.
_PLAUSIBLE, _FAIR, _HIGH = 0.05, 0.1, 0.35
_BRIEF_CHARS, _TEMPLATE_CHARS = 100, 250
# Similarities.
_WORTH_SHOWING, _COPY, _SAME_WORDS = 0.4, 0.7, 0.85


@dataclass(frozen=True)
class Repeat:
    """Two statements that are alike, by their places in the `new` and `pool` of `find_repeats`."""

    new: int
    pool: int
    similarity: float
    sure: bool
    """Enough to write both under one pattern. The other pairs are only shown to a judge."""
    pasted: bool = False
    """Two copies of one long prompt: a template, however much it reads like a rule."""


def find_repeats(new: Sequence[Statement], pool: Sequence[Statement]) -> list[Repeat]:
    """For each new statement, its nearest few wordings from other sessions. None is paired with the same object."""
    return find_repeats_with(current_weights(), new, pool)


def find_repeats_with(weights: Weights, new: Sequence[Statement], pool: Sequence[Statement]) -> list[Repeat]:
    """`find_repeats` with the given weights, as cross-validation needs."""
    if not new or not pool:
        return []
    asked, known = ([profile_of(statement, weights) for statement in group] for group in (new, pool))
    plausible = np.array([_might_be_rule(statement) for statement in pool])
    repeats = []
    for row, close in enumerate(_closeness_rows(asked, known, len(weights.centre))):
        statement = new[row]
        near = np.flatnonzero((close >= _WORTH_SHOWING) & (plausible | _might_be_rule(statement)))
        seen: set[tuple[str, bool]] = set()
        for place in near[np.argsort(-close[near].round(4), kind="stable")].tolist():
            other = pool[place]
            wording = other.text, other.corrective
            if other is statement or (other.session and other.session == statement.session) or wording in seen:
                continue
            seen.add(wording)
            if not opposed(statement.text, other.text):
                alike = min(float(close[place]), 1.0)
                pasted = min(len(statement.text), len(other.text)) > _TEMPLATE_CHARS and alike >= _COPY
                sure = not pasted and _both_teach(statement, other, alike) and teach_the_same(asked[row], known[place])
                repeats.append(Repeat(row, place, alike, sure, pasted))
            if len(seen) == _NEAREST:
                break
    return repeats


def _might_be_rule(statement: Statement) -> bool:
    return statement.corrective or statement.score >= _PLAUSIBLE


def _both_teach(a: Statement, b: Statement, alike: float) -> bool:
    if a.corrective and b.corrective and max(len(a.text), len(b.text)) <= _BRIEF_CHARS:
        return True
    # In other words, it needs no corrective wording. In the same words it does, or it would be a task given again.
    if alike < _SAME_WORDS and min(a.score, b.score) >= _PLAUSIBLE and max(a.score, b.score) >= _HIGH:
        return True
    return any(
        one.corrective and one.score >= _HIGH and (other.corrective or other.score >= _FAIR)
        for one, other in ((a, b), (b, a))
    )


def _closeness_rows(asked: Sequence[Profile], known: Sequence[Profile], size: int) -> Iterator[Vector]:
    """`closeness` of each asked profile to all the known ones, in memory that grows with their sum."""
    holders = defaultdict(list)
    for place, profile in enumerate(known):
        for term in profile.terms:
            holders[term].append(place)
    postings = {
        term: (np.array(places), np.array([known[place].terms[term] for place in places], dtype=np.float32))
        for term, places in holders.items()
    }
    meanings = _meanings(known, size)
    embedded = meanings.any(axis=1)
    for start in range(0, len(asked), _BLOCK):
        block = asked[start : start + _BLOCK]
        for profile, meant in zip(block, np.maximum(_meanings(block, size) @ meanings.T, 0), strict=True):
            worded = np.zeros(len(known), dtype=np.float32)
            for term, value in profile.terms.items():
                if term in postings:
                    places, values = postings[term]
                    worded[places] += value * values
            yield worded if profile.meaning is None else np.where(embedded, (worded + meant) / 2, worded)


def _meanings(profiles: Sequence[Profile], size: int) -> Vector:
    nothing = np.zeros(size, dtype=np.float32)
    return np.array([nothing if profile.meaning is None else profile.meaning for profile in profiles])
