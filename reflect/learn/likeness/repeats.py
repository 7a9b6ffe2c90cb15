"""Finds the turns that say again what was said in another session."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reflect.learn.likeness.opposition import opposed
from reflect.learn.likeness.statement import Profile, Statement, profile_of
from reflect.learn.ranking.candidate import Vector
from reflect.learn.ranking.weights import current_weights

_BLOCK = 256
_PLAUSIBLE = 0.05
"""A score. Most similar pairs are tasks and retries, so a pair counts only if one of the two might be a rule."""
_ALIKE = 0.4


@dataclass(frozen=True)
class Repeat:
    """Two statements that are alike, by their places in the `new` and `pool` of `find_repeats`."""

    new: int
    pool: int


def find_repeats(new: Sequence[Statement], pool: Sequence[Statement]) -> list[Repeat]:
    """For each new statement, the nearest one from another session, if any is near and does not oppose it."""
    if not new or not pool:
        return []
    weights = current_weights()
    asked, known = ([profile_of(statement, weights) for statement in group] for group in (new, pool))
    plausible = np.array([statement.score >= _PLAUSIBLE for statement in pool])
    repeats = []
    for row, close in enumerate(_closeness_rows(asked, known, len(weights.centre))):
        statement = new[row]
        near = np.flatnonzero((close >= _ALIKE) & (plausible | (statement.score >= _PLAUSIBLE)))
        for place in near[np.argsort(-close[near].round(4), kind="stable")].tolist():
            other = pool[place]
            same_session = other is statement or (other.session and other.session == statement.session)
            if not same_session and not opposed(statement.text, other.text):
                repeats.append(Repeat(row, place))
                break
    return repeats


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
