"""Compares two statements, by their rarer words and by their embeddings."""

import math
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from reflect.learn.likeness.opposition import at_odds, demand_of
from reflect.learn.likeness.terms import topics
from reflect.learn.ranking.candidate import Vector
from reflect.learn.ranking.features import bucket_of
from reflect.learn.ranking.weights import Weights, current_weights
from reflect.text.words import is_latin

_SAME, _SAME_IF_CONTAINED, _CONTAINED = 0.6, 0.45, 0.85
_RELATED, _TOPIC_SHARE = 0.3, 0.25


@dataclass(frozen=True)
class Statement:
    """A turn, or one wording of a known lesson."""

    text: str
    vector: Vector | None = field(default=None, compare=False)
    """The embedding of `embedding_text(text)`."""
    session: str = ""
    score: float = 1.0
    """The rating's score; 1.0 for a known rule."""


@dataclass(frozen=True)
class Profile:
    """A statement made ready for many comparisons."""

    text: str
    terms: dict[str, float]
    """Weighted by rarity, to unit length."""
    meaning: Vector | None


def profile_of(statement: Statement, weights: Weights) -> Profile:
    """Weighs the terms and centres the embedding."""
    rarity = {term: float(weights.rarity[bucket_of(term)]) for term in demand_of(statement.text).terms}
    length = math.hypot(*rarity.values())
    # The model reads English. To it, any two sentences in another script are alike.
    vector = statement.vector if is_latin(statement.text) else None
    meaning = weights.centred(vector) if vector is not None and vector.any() else None
    return Profile(statement.text, {term: value / length for term, value in rarity.items()}, meaning)


def _profiles(a: Statement, b: Statement) -> tuple[Profile, Profile]:
    weights = current_weights()
    return profile_of(a, weights), profile_of(b, weights)


def closeness(one: Profile, other: Profile) -> float:
    """`similarity`, for profiles."""
    worded = sum(value * other.terms.get(term, 0.0) for term, value in one.terms.items())
    if one.meaning is None or other.meaning is None:
        return min(worded, 1.0)
    return min((worded + max(float(one.meaning @ other.meaning), 0.0)) / 2, 1.0)


def teach_the_same(one: Profile, other: Profile) -> bool:
    """`same_lesson`, for profiles."""
    shared = one.terms.keys() & other.terms.keys()
    if not shared:
        return one.text.casefold().split() == other.text.casefold().split()
    contained = max(sum(profile.terms[term] ** 2 for term in shared) for profile in (one, other))
    needed = _SAME_IF_CONTAINED if contained >= _CONTAINED and len(shared) > 1 else _SAME
    if closeness(one, other) < needed:
        return False
    return not _swap_a_word(one, other) and not at_odds(one.text, other.text)


def _swap_a_word(one: Profile, other: Profile) -> bool:
    """Two lessons in one frame look alike: run the linter before a commit, run the tests before a commit."""
    first, second = demand_of(one.text).terms, demand_of(other.text).terms
    edits = [edit for edit in SequenceMatcher(None, first, second).get_opcodes() if edit[0] != "equal"]
    swapped = len(edits) == 1 and edits[0][0] == "replace"
    return swapped and bool(set(first) - set(second)) and bool(set(second) - set(first))


def similarity(a: Statement, b: Statement) -> float:
    """From 0 to 1. Opposites are similar too: they are about the same thing."""
    return closeness(*_profiles(a, b))


def same_lesson(a: Statement, b: Statement) -> bool:
    """For two statements that are both known to be rules."""
    return teach_the_same(*_profiles(a, b))


def related(a: Statement, b: Statement) -> bool:
    """Different lessons on one topic, which can both be followed."""
    one, other = _profiles(a, b)
    first, second = topics(one.terms), topics(other.terms)
    if not first & second:
        return False
    if len(first & second) < _TOPIC_SHARE * math.sqrt(len(first) * len(second)) and closeness(one, other) < _RELATED:
        return False
    return not teach_the_same(one, other) and not at_odds(a.text, b.text)
