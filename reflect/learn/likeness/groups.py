"""Groups the sentences that a person has typed, in like words, in several sessions. It needs no model. Pure."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from reflect.index.terms import terms

ALIKE = 0.5
"""The cosine of two sentences' TF-IDF vectors."""
_FEWEST_TERMS = 2
_LONGEST_POSTING = 300
"""A word that more wordings share leads only to the latest of them, so that the cost grows with the history."""

Vector = Mapping[str, float]


class Sentence(NamedTuple):
    """One sentence of a turn."""

    text: str
    turn: str
    session: str


class Group(NamedTuple):
    """Sentences that are all like one of them."""

    typical: Sentence
    sentences: list[Sentence]
    """One for each turn, in the order in which they were given."""

    @property
    def sessions(self) -> set[str]:
        return {sentence.session for sentence in self.sentences}


class Weights:
    """How rare each term is among some texts."""

    def __init__(self, texts: Iterable[Iterable[str]]) -> None:
        documents = [set(text) for text in texts]
        self._size = len(documents)
        self._holders = Counter(term for document in documents for term in document)

    def vector(self, text: Iterable[str]) -> Vector:
        """Of length 1, for a text's terms."""
        weights = {term: 1 + math.log((1 + self._size) / (1 + self._holders[term])) for term in sorted(set(text))}
        length = math.hypot(*weights.values())
        return {term: weight / length for term, weight in weights.items()}


def cosine(one: Vector, other: Vector) -> float:
    return math.fsum(one[term] * other[term] for term in one.keys() & other.keys())


def like_sentences(sentences: Sequence[Sentence], *, sessions: int = 3, alike: float = ALIKE) -> list[Group]:
    """The groups that span so many sessions, largest first. A sentence is in at most one. Give one project's."""
    by_wording: dict[frozenset[str], list[int]] = defaultdict(list)
    for place, sentence in enumerate(sentences):
        if len(wording := frozenset(terms(sentence.text))) >= _FEWEST_TERMS:
            by_wording[wording].append(place)
    weights = Weights(wording for wording, places in by_wording.items() for _ in places)
    places_of = list(by_wording.values())
    neighbours = _neighbours([weights.vector(wording) for wording in by_wording], alike)
    sessions_of = [{sentences[place].session for place in places} for places in places_of]

    groups = []
    for centre, members in _largest_first(neighbours, sessions_of, sessions):
        places = sorted(place for member in members for place in places_of[member])
        one_a_turn = {sentences[place].turn: sentences[place] for place in places}
        groups.append(Group(sentences[places_of[centre][-1]], list(one_a_turn.values())))
    return groups


def _neighbours(vectors: Sequence[Vector], alike: float) -> list[set[int]]:
    """For each vector, itself and those that are like it."""
    neighbours = [{number} for number in range(len(vectors))]
    holders: dict[str, list[int]] = defaultdict(list)
    for number, vector in enumerate(vectors):
        met = {other for term in _telling_terms(vector, alike) for other in holders[term][-_LONGEST_POSTING:]}
        for other in met:
            if cosine(vector, vectors[other]) > alike:
                neighbours[number].add(other)
                neighbours[other].add(number)
        for term in vector:
            holders[term].append(number)
    return neighbours


def _telling_terms(vector: Vector, alike: float) -> Iterator[str]:
    """The rarest terms. A vector that has none of them cannot be like this one, as the others weigh too little."""
    left = 1.0
    for term in sorted(vector, key=lambda term: -vector[term]):
        if left <= alike**2:
            return
        yield term
        left -= vector[term] ** 2


def _largest_first(
    neighbours: Sequence[set[int]], sessions_of: Sequence[set[str]], fewest: int
) -> Iterator[tuple[int, set[int]]]:
    """Each centre with those of its neighbours that no larger group has taken."""
    taken: set[int] = set()

    def size(centre: int) -> int:
        return len({session for member in neighbours[centre] - taken for session in sessions_of[member]})

    waiting = [(-size(centre), centre) for centre in range(len(neighbours))]
    heapq.heapify(waiting)
    while waiting and -waiting[0][0] >= fewest:
        earlier_size, centre = heapq.heappop(waiting)
        if centre in taken:
            continue
        if size(centre) < -earlier_size:
            heapq.heappush(waiting, (-size(centre), centre))
            continue
        yield centre, neighbours[centre] - taken
        taken |= neighbours[centre]
