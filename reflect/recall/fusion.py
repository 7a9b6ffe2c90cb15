"""Turns the retrievers' scores into one. Pure: candidates in, the same candidates scored."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from reflect.recall.query import Plan, Query
from reflect.recall.retrievers import DEPTH
from reflect.recall.shelf import Card

WEIGHTS: Mapping[str, float] = {
    "keywords": 0.15,
    "vectors": 1.0,
    "phrase": 1.0,
    "graph": 1.5,
    "time": 4.0,
    "labels": 1.0,
    "type": 0.5,
    "author": 2.0,
    "nearby keywords": 0.3,
    "neighbours": 0.15,
    "answers": 0.4,
    "session": 0.25,
    "session keywords": 1.0,
    "opening": 0.5,
    "substance": 0.2,
    "question": -0.8,
    "dated": 0.5,
    "says when": 2.0,
}
"""In standard deviations of the vector scores. docs/recall.md says how they were chosen."""
_BY_PLAN: Mapping[Plan, Mapping[str, float]] = {"exact": {"keywords": 0.7, "vectors": 0.4, "phrase": 4.0}}
_WITHOUT_VECTORS = {"keywords": 0.5}
_RANK_WEIGHTS = {"keywords": 1.0, "vectors": 1.0, "graph": 0.5, "time": 1.0, "labels": 0.3, "type": 0.1, "author": 0.5}
_BELOW_FLOOR = 0.07
"""In a knowledge base too small to show how an unrelated note scores, it is taken to lie this far under the floor."""
_NEGATED = 0.5
_TELLS_TIME = re.compile(
    r"(?i)\b(?:yesterday|today|tonight|tomorrow|ago|recently|since|(?:19|20)\d\d|for \w+ (?:years|months|weeks)"
    r"|(?:last|next|this|past) (?:week|weekend|month|year|night|summer|winter|spring|fall|autumn|\w+day))\b"
)


def standardised(values: Mapping[Card, float], size: int, least: float = 0.0) -> dict[Card, float]:
    """How far each score stands above the retriever's cut-off, in units of that retriever's own spread."""
    best = sorted(values.values(), reverse=True)[:DEPTH]
    floor = best[-1] if len(best) == DEPTH else least
    spread = math.sqrt(sum(max(value - floor, 0) ** 2 for value in best) / min(max(size, DEPTH // 6), DEPTH))
    return {card: (value - floor) / spread for card, value in values.items() if value > floor}


def _of(cards: Sequence[Card], retriever: str) -> dict[Card, float]:
    return {card: card.scores[retriever] for card in cards if retriever in card.scores}


def text_scores(cards: Sequence[Card], size: int, floor: float) -> tuple[dict[Card, float], dict[Card, float]]:
    return standardised(_of(cards, "keywords"), size), standardised(_of(cards, "vectors"), size, floor - _BELOW_FLOOR)


def fuse_standardised(cards: Sequence[Card], query: Query, size: int, floor: float) -> None:
    keywords, vectors = text_scores(cards, size, floor)
    has_vectors = any("vectors" in card.scores for card in cards)
    weights = {**WEIGHTS, **({} if has_vectors else _WITHOUT_VECTORS), **_BY_PLAN.get(query.plan, {})}
    match = {card: (keywords.get(card, 0) + vectors.get(card, 0)) / 2 for card in cards}
    context = _context(cards, match, size)
    for card in cards:
        signals = {**card.scores, "keywords": keywords.get(card, 0), "vectors": vectors.get(card, 0), **context[card]}
        if query.phrases and card.matched:
            text = card.text.casefold()
            signals["phrase"] = sum(phrase in text for phrase in query.phrases) / len(query.phrases)
        if card.thread:
            signals["substance"] = math.log(min(len(card.text) + 1, 400) / 120)
            signals["question"] = card.text.rstrip().endswith(("?", "？"))
        if _TELLS_TIME.search(card.text):
            signals |= {"dated": bool(card.thread), "says when": query.asks_when}
        card.parts = {name: weights[name] * value for name, value in signals.items() if value}
        card.score = max(sum(card.parts.values()), 0.01)


def _context(cards: Sequence[Card], match: Mapping[Card, float], size: int) -> dict[Card, dict[str, float]]:
    """An answer often lacks the question's words, which stand in the turn before it or elsewhere in its session."""
    spots = {
        (card.shelf, card.thread, card.place): card for card in sorted(cards, key=match.__getitem__) if card.thread
    }
    best: dict[object, float] = defaultdict(float)
    covered: dict[object, dict[str, float]] = defaultdict(dict)
    for card in cards:
        thread = (card.shelf, card.thread) if card.thread else card
        best[thread] = max(best[thread], match[card])
        _keep_best(covered[thread], card.matched)
    coverage = {thread: math.fsum(terms.values()) for thread, terms in covered.items()}
    fullest = max(coverage.values(), default=0) or 1
    signals, nearby = {}, {}
    for card in cards:
        thread = (card.shelf, card.thread) if card.thread else card
        signals[card] = own = {"session": best[thread], "session keywords": coverage[thread] / fullest}
        terms = dict(card.matched)
        if card.thread:
            around = {step: spots.get((card.shelf, card.thread, card.place + step)) for step in (-2, -1, 1, 2)}
            own["neighbours"] = sum(match[other] for other in around.values() if other)
            own["answers"] = match[before] if (before := around[-1]) and "?" in before.text else 0
            own["opening"] = card.place <= (0 if card.turn else 2)
            for other in filter(None, (around[-2], before, around[1])):
                _keep_best(terms, other.matched)
        else:  # A note that stands alone is its own context, and must not lose to a conversation for having no other.
            own["neighbours"] = 3 * match[card]
        nearby[card] = math.fsum(terms.values())
    for card, value in standardised(nearby, size).items():
        signals[card]["nearby keywords"] = value
    return signals


def _keep_best(best: dict[str, float], terms: Mapping[str, float]) -> None:
    for term, share in terms.items():
        if share > best.get(term, 0):
            best[term] = share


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
