"""How relevant a note is to a prompt. Being the best result of a search is no reason to be shown unasked."""

import math
from collections.abc import Collection, Sequence
from functools import cache

from reflect.index.index import Index
from reflect.index.models.families import family_of
from reflect.index.source import Source
from reflect.index.terms import terms

_EVERYDAY = """add all already always any anything app back bad best better big break broken bug call change check code
    create current day different done even every everything exist expect fail file find first fix follow get give go
    good great hello help hey hi instead issue keep know last let like little long look lot make many maybe much must
    name need never new next nice now off ok okay old one only out over problem project put really repo right run say
    see set should show something sound start still stop sure take tell test thank thing think time today try two up
    update use want way well without work write wrong yeah yes"""
_EVERYDAY_WEIGHT = 0.2
_LEAST_SIZE = 200
"""A few notes say nothing of how rare a word is, so the count is taken to be among at least this many."""


@cache
def _everyday() -> frozenset[str]:
    return frozenset(terms(_EVERYDAY))


def topic(text: str) -> list[str]:
    """The terms that could say what a text is about."""
    return [term for term in dict.fromkeys(terms(text)) if term not in _everyday()]


class TermWeights:
    """How much a term says, from 0 to 1, by its rarity in the knowledge bases."""

    def __init__(self, sources: Sequence[Source]) -> None:
        sizes = [(source.index, source.index.catalogue.meta().get("texts", 0)) for source in sources]
        self._indexes = [index for index, size in sizes if size]
        self.size = max(sum(size for _, size in sizes), _LEAST_SIZE)
        self._known: dict[str, float] = {}

    def of(self, words: Collection[str]) -> float:
        """The sum over the different terms among these."""
        for term in set(words) - self._known.keys():
            count = max(sum(_frequency(index, term) for index in self._indexes), 1)
            rarity = math.log((self.size + 1) / count) / math.log(self.size + 1)
            self._known[term] = rarity * (_EVERYDAY_WEIGHT if term in _everyday() else 1)
        return math.fsum(self._known[term] for term in set(words))


def _frequency(index: Index, term: str) -> int:
    with index.lock:
        return index.keywords.frequency(term)


def by_words(prompt: Collection[str], note: Collection[str], weights: TermWeights) -> float:
    """1 is just enough. More is asked where more is shared by chance: of long texts, and among many notes."""
    shared = set(prompt) & set(note)
    if not shared - _everyday():
        return 0.0
    asked, held = (len(set(words) - _everyday()) for words in (prompt, note))
    for_many_notes = 0.15 * math.log10(weights.size / _LEAST_SIZE)
    for_long_texts = 0.055 * math.pow(asked, 0.35) * math.sqrt(held)
    return weights.of(shared) / (0.45 + for_many_notes + for_long_texts)


def focus(prompt: Collection[str], turns: Sequence[str], weights: TermWeights) -> float:
    """How much of a session is about the prompt, above all its opening, which tends to name the subject."""
    parts = (set(terms(turns[0])), set(terms(" ".join(turns))))
    return sum(weights.of(part.intersection(prompt)) / math.sqrt(len(part) + 10) for part in parts)


def by_meaning(cosine: float | None, model: str | None) -> float:
    """How near a note's vector is to the prompt's, on the scale of `by_words`."""
    floor = family_of(model or "").unrelated_cosine
    return 0.0 if cosine is None else max(cosine - floor, 0) / (0.28 * (1 - floor))
