"""Turns the retrievers' scores into one. Pure: candidates in, the same candidates scored."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from reflect.recall.query import Plan, Query
from reflect.recall.retrievers import DEPTH
from reflect.recall.shelf import Card

WEIGHTS: Mapping[str, float] = {
    "keywords": 0.2,
    "vectors": 1.2,
    "phrase": 1.0,
    "graph": 1.5,
    "suggested": 2.0,
    "time": 4.0,
    "labels": 1.0,
    "type": 0.5,
    "author": 2.0,
    "nearby keywords": 0.4,
    "neighbours": 0.15,
    "answers": 0.4,
    "session": 0.25,
    "session keywords": 1.5,
    "opening": 0.5,
    "written down": 0.7,
    "substance": 0.2,
    "question": -0.8,
    "dated": 0.5,
    "says when": 2.0,
}
"""In standard deviations of the vector scores. docs/recall.md says how they were chosen."""
_BY_PLAN: Mapping[Plan, Mapping[str, float]] = {"exact": {"keywords": 0.7, "vectors": 0.4, "phrase": 4.0}}
_WITHOUT_VECTORS = {"keywords": 0.5}
_RANK_WEIGHTS = {
    "suggested": 1.0,
    "keywords": 1.0,
    "vectors": 1.0,
    "graph": 0.5,
    "time": 1.0,
    "labels": 0.3,
    "type": 0.1,
    "author": 0.5,
}
_NEGATED = 0.5
_TELLS_TIME = re.compile(
    r"(?i)\b(?:yesterday|today|tonight|tomorrow|ago|recently|since|(?:19|20)\d\d|for \w+ (?:years|months|weeks)"
    r"|(?:last|next|this|past) (?:week|weekend|month|year|night|summer|winter|spring|fall|autumn|\w+day))\b"
)


def standardised(values: Mapping[Card, float], size: int, least: float = 0.0) -> dict[Card, float]:
    """How far each score stands above the retriever's cut-off, in units of that retriever's own spread."""
    best = sorted(values.values(), reverse=True)[:DEPTH]
    floor = best[-1] if len(best) == DEPTH else least
    spread = math.sqrt(sum(max(value - floor, 0) ** 2 for value in best) / min(max(size, DEPTH // 3), DEPTH))
    return {card: (value - floor) / spread for card, value in values.items() if value > floor}


def _of(cards: Sequence[Card], retriever: str) -> dict[Card, float]:
    return {card: card.scores[retriever] for card in cards if retriever in card.scores}


def text_scores(cards: Sequence[Card], size: int) -> tuple[dict[Card, float], dict[Card, float]]:
    vectors = _of(cards, "vectors")
    # With too few passages for a cut-off, the floor is what they would score if they had nothing to do with the query.
    unrelated = math.fsum(score - card.lift for card, score in vectors.items()) / (len(vectors) or 1)
    return standardised(_of(cards, "keywords"), size), standardised(vectors, size, unrelated)


def fuse_standardised(cards: Sequence[Card], query: Query, size: int, rarity: Mapping[str, float]) -> None:
    keywords, vectors = text_scores(cards, size)
    weights = {**WEIGHTS, **_BY_PLAN.get(query.plan, {})}
    if not any(card.cosine is not None for card in cards):
        weights |= _WITHOUT_VECTORS
    elif keywords and query.plan != "exact":
        # The only passage with one word of a long question stands far out, yet may have little to do with it.
        best = max(keywords, key=lambda card: (keywords[card], card.order))
        covered = math.fsum(rarity[term] for term in best.matched) / math.fsum(rarity.values())
        weights |= {name: weights[name] * covered for name in ("keywords", "nearby keywords", "session keywords")}
    match = {card: (keywords.get(card, 0) + vectors.get(card, 0)) / 2 for card in cards}
    for card, signals in _context(cards, match, size).items():
        signals |= card.scores
        signals["keywords"], signals["vectors"] = keywords.get(card, 0), vectors.get(card, 0)
        if query.phrases and card.matched:
            text = card.text.casefold()
            signals["phrase"] = sum(phrase in text for phrase in query.phrases) / len(query.phrases)
        if card.thread:
            signals |= _worth_of_turn(card.text)
        if query.asks_when:
            signals["says when"] = _worth_of_turn(card.text)["dated"]
        card.parts = {name: weights[name] * value for name, value in signals.items() if value}
        card.score = max(sum(card.parts.values()), 0.01)


@lru_cache(maxsize=5000)
def _worth_of_turn(text: str) -> Mapping[str, float]:
    return {
        "substance": math.log(min(len(text) + 1, 400) / 120),
        "question": text.rstrip().endswith(("?", "？")),
        "dated": bool(_TELLS_TIME.search(text)),
    }


def _context(cards: Sequence[Card], match: Mapping[Card, float], size: int) -> dict[Card, dict[str, float]]:
    """An answer often lacks the question's words, which stand in the turn before it or elsewhere in its session."""
    threads: dict[object, list[Card]] = defaultdict(list)
    signals: dict[Card, dict[str, float]] = {}
    nearby: dict[Card, float] = {}
    for card in cards:
        if card.thread:
            threads[card.shelf, card.thread].append(card)
        else:  # A note that stands alone is its own context, and must not lose to a conversation for having no other.
            nearby[card] = own = card.scores.get("keywords", 0)
            signals[card] = {"written down": 1, "session": match[card], "neighbours": 3 * match[card]}
            signals[card]["session keywords"] = own
    for thread in threads.values():
        places = {card.place: card for card in sorted(thread, key=match.__getitem__)}
        whole = {"session": max(map(match.__getitem__, thread)), "session keywords": _covered(thread)}
        for card in thread:
            earlier, before, after, later = (places.get(card.place + step) for step in (-2, -1, 1, 2))
            nearby[card] = _covered([other for other in (earlier, before, card, after) if other and other.matched])
            signals[card] = {
                **whole,
                "neighbours": sum(match[other] for other in (earlier, before, after, later) if other),
                "answers": match[before] if before and "?" in before.text else 0,
                "opening": card.place <= (0 if card.turn else 2),
            }
    fullest = max((own["session keywords"] for own in signals.values()), default=0) or 1
    spread = standardised(nearby, size)
    for card, own_signals in signals.items():
        own_signals["session keywords"] /= fullest
        own_signals["nearby keywords"] = spread.get(card, 0)
    return signals


def _covered(cards: Sequence[Card]) -> float:
    """The BM25 score that these passages reach between them, each term counted where it is strongest."""
    best: dict[str, float] = {}
    for card in cards:
        for term, share in card.matched.items():
            if share > best.get(term, 0):
                best[term] = share
    return math.fsum(best.values())


def ranks(cards: Sequence[Card], retriever: str) -> dict[Card, int]:
    """1-based. Equal scores share a rank."""
    scores = _of(cards, retriever)
    first = {score: rank for rank, score in reversed(list(enumerate(sorted(scores.values(), reverse=True), start=1)))}
    return {card: first[score] for card, score in scores.items()}


def fuse_by_rank(cards: Sequence[Card]) -> None:
    """`weight × sqrt(score) / (60 + rank)`, with each retriever's scores scaled to run from 0 to 1."""
    for retriever, weight in _RANK_WEIGHTS.items():
        scores = _of(cards, retriever)
        low, high = min(scores.values(), default=0) * (retriever == "vectors"), max(scores.values(), default=0)
        for card, rank in ranks(cards, retriever).items():
            scaled = (scores[card] - low) / (high - low) if high > low else 1.0
            card.parts[retriever] = weight * math.sqrt(scaled) / (60 + rank)
    for card in cards:
        card.score = sum(card.parts.values())


def apply_negations(cards: Sequence[Card], query: Query) -> None:
    """Lowers or rules out a passage that is about an unwanted word. One that rejects it too is what was asked for."""
    for word, firm in query.negated.items():
        mention = re.compile(
            rf"(?i)(\b(?:not?|never|without|don['’]t|instead of)\s+(?:\w+\s+)?)?(?<!\w){re.escape(word)}s?(?!\w)"
        )
        for card in cards:
            mentions = mention.findall(card.text)
            if mentions and (firm or not any(mentions)):
                card.parts["negated"] = -card.score * (1 if firm else _NEGATED)
                card.score += card.parts["negated"]
