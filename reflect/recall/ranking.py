"""Runs the retrievers for one parsed query, and orders what is relevant."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from reflect.recall import fusion, retrievers
from reflect.recall.query import Query
from reflect.recall.shelf import Card, Shelf
from reflect.store.settings.sections import Recalling

_SEEDS = 40
_REACH = 2
_NEAR_THE_BEST = 0.6
"""The more passages there are, the more pass a fixed floor by chance."""
_FLOORS = {"e5-": 0.035, "bge-": 0.08}
_USUAL_FLOOR = 0.17


@dataclass
class Ranking:
    cards: list[Card] = field(default_factory=list)
    """The relevant ones, best first."""
    candidates: list[Card] = field(default_factory=list)
    rarity: dict[str, float] = field(default_factory=dict)
    floor: float = 0.0
    milliseconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.milliseconds[step] = round(self.milliseconds.get(step, 0) + (time.perf_counter() - start) * 1000, 2)


def similarity_floor(shelves: Sequence[Shelf], settings: Recalling) -> float:
    """Each family of models has its own scale: E5's cosines all lie between 0.7 and 0.9."""
    name = next((shelf.vectors[0].name.lower() for shelf in shelves if shelf.vectors), "")
    return settings.similarity_floor or next((floor for part, floor in _FLOORS.items() if part in name), _USUAL_FLOOR)


def rank(shelves: Sequence[Shelf], query: Query, settings: Recalling) -> Ranking:
    ranking = Ranking(floor=similarity_floor(shelves, settings))
    for shelf in shelves:
        shelf.cards = {}
    size = _retrieve(shelves, query, ranking)
    with ranking.timing("fusion"):
        cards = ranking.candidates
        if settings.fusion == "rank":
            fusion.fuse_by_rank(cards)
        else:
            fusion.fuse_standardised(cards, query, size, ranking.rarity)
        fusion.apply_negations(cards, query)
        ranking.cards = sorted(_relevant(cards, query, ranking.floor), key=lambda card: (-card.score, card.order))
    return ranking


def _cards(shelves: Sequence[Shelf]) -> list[Card]:
    return [card for shelf in shelves for card in shelf.cards.values()]


def _retrieve(shelves: Sequence[Shelf], query: Query, ranking: Ranking) -> int:
    vectors = retrievers.Nearest(shelves, query)
    with ranking.timing("keywords"):
        keywords = retrievers.Bm25(shelves, query)
        keywords.find()
    with ranking.timing("time"):
        for shelf in shelves if query.window or query.plan == "timeline" else ():
            retrievers.by_time(shelf, query)
    with ranking.timing("labels"):
        for shelf in shelves:
            retrievers.by_label(shelf, query)
            retrievers.by_suggestion(shelf, query)
    with ranking.timing("vectors"):
        vectors.find()

    def score(cards: Sequence[Card]) -> None:
        with ranking.timing("keywords"):
            keywords.score(cards)
        with ranking.timing("vectors"):
            vectors.score(cards)

    score(found := _cards(shelves))
    with ranking.timing("graph"):
        by_words, by_meaning = fusion.text_scores(found, keywords.size)
        matches = (card for card in found if _matches(card, ranking.floor))
        best = sorted(matches, key=lambda card: (-by_words.get(card, 0) - by_meaning.get(card, 0), card.order))[:_SEEDS]
        for shelf in shelves:
            retrievers.by_graph(shelf, query, best)
            shelf.near([card for card in best if card.shelf is shelf], _REACH)
    ranking.candidates, ranking.rarity, scored = _cards(shelves), keywords.rarity, set(found)
    score([card for card in ranking.candidates if card not in scored])
    with ranking.timing("labels"):
        retrievers.score_labels(shelves, query)
    return int(keywords.size)


def _matches(card: Card, floor: float) -> bool:
    return bool(card.matched) or card.lift >= floor


def _relevant(cards: Sequence[Card], query: Query, floor: float) -> list[Card]:
    """Nothing relevant gives nothing: a passage needs a reason of its own, or to stand beside one that has."""
    if query.plan == "timeline" and query.window:
        cards = [card for card in cards if "time" in card.scores]
    if query.plan == "timeline" and (query.anchor or not query.weights):
        return [card for card in cards if card.score > 0 or not query.negated]
    if query.plan == "exact":  # Every unknown identifier is near every other one, so nearness alone shows little.
        floor *= 3
    floor = max(floor, _NEAR_THE_BEST * max((card.lift for card in cards), default=0))
    own = {card for card in cards if _matches(card, floor) or card.scores.keys() & {"graph", "labels", "suggested"}}
    spots = {(card.shelf, card.thread, card.place + step) for card in own if card.thread for step in (-1, 1, 2)}
    return [
        card for card in cards if card.score > 0 and (card in own or (card.shelf, card.thread, card.place) in spots)
    ]
