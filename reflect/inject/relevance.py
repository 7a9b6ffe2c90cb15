"""How relevant a note is to a prompt. Being the best result of a search is no reason to be shown unasked."""

import math
import re
from collections.abc import Collection, Sequence
from functools import cache
from itertools import pairwise

from reflect.index.index import Index
from reflect.index.models.families import family_of
from reflect.index.source import Source
from reflect.index.terms import terms
from reflect.text.sentences import own_sentences, split_sentences

TOO_WEAK = "too weak a match"
_EVERYDAY = """add ahead all already always any anything app back bad best better big break broken bug call change
    check code create current day different done even every everything exist expect fail file find first fix follow
    get give go good great hello help hey hi instead issue keep know last let like little long look lot make many
    maybe much must name need never new next nice now off ok okay old one only out over problem project put really
    repo right run say see set should show something sound start still stop sure take tell test thank thing think time
    today try two up update use want way well without work write wrong yeah yes"""
_PLACEHOLDER = re.compile(r"\[(?:Image|Pasted text) #\d+[^\]]*\]")
_EVERYDAY_WEIGHT = 0.2
_ALIKE, _ALIKE_BY_ONE_WORD = 0.27, 0.36
"""The cosines of two texts' terms that are just enough."""
_PHRASE_SHARE = 0.6
_CHANCE_SHARE = 1.25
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
    return index.catalogue.frequencies([term]).get(term, 0)


class Relevance:
    """How well texts bear on one prompt. 1 is just enough."""

    def __init__(self, prompt: str, sources: Sequence[Source], model: str | None) -> None:
        """What was pasted into the prompt counts only if nothing else is there. `model` made the vectors, if any."""
        self.prompt = prompt
        self.weights = TermWeights(sources)
        self._model = model
        words = _PLACEHOLDER.sub("", prompt)
        self._sentences = [_terms(sentence) for sentence in own_sentences(words) or [words]]
        self.asked = frozenset[str]().union(*self._sentences)

    def of_note(self, text: str) -> float:
        """A long note is as good as its best sentence, or its best two in a row."""
        sentences = [_terms(sentence) for sentence in split_sentences(text)]
        parts = (_terms(text), *sentences, *(one | other for one, other in pairwise(sentences)))
        return min(max(map(self._likeness, parts)), _CHANCE_SHARE * self.of_many_words(text))

    def of_lesson(self, lesson: str, quotes: Sequence[str]) -> float:
        """Also by the words in which the person has said it. Those must be much closer: a turn has other business."""
        own = _terms(lesson) - _everyday()
        turns = [list(map(_terms, own_sentences(quote))) for quote in quotes]
        phrases = [phrase for turn in turns for phrase in turn if len(turn) == 1 or phrase & own]
        said_again = [self._likeness(phrase) for phrase in phrases if len(phrase & self.asked - _everyday()) > 1]
        return max(self.of_note(lesson), _PHRASE_SHARE * max(said_again, default=0.0))

    def of_many_words(self, text: str) -> float:
        """More is asked where more is shared by chance: of long texts, and among many notes."""
        held = _terms(text)
        if not held & self.asked - _everyday():
            return 0.0
        for_many_notes = 0.15 * math.log10(self.weights.size / _LEAST_SIZE)
        for_long_texts = 0.055 * math.pow(len(self.asked - _everyday()), 0.35) * math.sqrt(len(held - _everyday()))
        return self.weights.of(held & self.asked) / (0.45 + for_many_notes + for_long_texts)

    def focus(self, turns: Sequence[str]) -> float:
        """How much of a session is about the prompt, above all its opening, which tends to name the subject."""
        parts = (_terms(turns[0]), _terms(" ".join(turns)))
        return sum(self.weights.of(part & self.asked) / math.sqrt(len(part) + 10) for part in parts)

    def with_meaning(self, by_words: float, cosine: float | None) -> float:
        """Where both can be had, each checks the other: a shared word can be chance, and so can a near vector."""
        if cosine is None:
            return by_words
        floor = family_of(self._model or "").unrelated_cosine
        signs = (by_words, max(cosine - floor, 0) / (0.28 * (1 - floor)))
        return 0.65 * max(signs) + 0.35 * min(signs)

    def _likeness(self, held: frozenset[str]) -> float:
        """To one of the prompt's sentences, and to all of it, so that a stray line of a long prompt is not enough."""
        shared = held & self.asked - _everyday()
        if not shared or len(self.asked - _everyday()) < 2:
            return 0.0
        closest = max(self._cosine(held, sentence) for sentence in self._sentences)
        return math.sqrt(closest * self._cosine(held, self.asked)) / (_ALIKE if len(shared) > 1 else _ALIKE_BY_ONE_WORD)

    def _cosine(self, one: frozenset[str], other: frozenset[str]) -> float:
        shared = self.weights.of(one & other)
        return shared and shared / math.sqrt(self.weights.of(one) * self.weights.of(other))


def _terms(text: str) -> frozenset[str]:
    """`PR`, `PRs` and `pull request` are one term."""
    text = re.sub(r"(?i)\bpull requests?\b", "PR", text)
    return frozenset(terms(re.sub(r"\b([A-Z]{2,})s\b", r"\1", text)))
