"""Turns the retrievers' scores into one. Pure: candidates in, the same candidates scored."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence

from reflect.index.view import FoundPassage
from reflect.recall.query import Plan, Query
from reflect.recall.retrievers import DEPTH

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
    "exchange": 0.25,
    "conclusion": 0.7,
    "deeds": -0.3,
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
_AMONG_AGENT_REPORTS = {"keywords": 1.0, "vectors": 0.6, "nearby keywords": 0.7, "neighbours": 0.05, "dated": 0.0}
"""An agent's reports are all alike in tone, and differ in their names and numbers."""
_WITHOUT_VECTORS = {"keywords": 0.5}
_REPORTS_WITHOUT_VECTORS = {"keywords": 0.6, "nearby keywords": 0.4}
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


def standardised(values: Mapping[FoundPassage, float], size: int, least: float = 0.0) -> dict[FoundPassage, float]:
    """How far each score stands above the retriever's cut-off, in units of that retriever's own spread."""
    best = sorted(values.values(), reverse=True)[:DEPTH]
    floor = best[-1] if len(best) == DEPTH else least
    squares = sum([(value - floor) ** 2 for value in best if value > floor])
    spread = math.sqrt(squares / min(max(size, DEPTH // 3), DEPTH))
    return {candidate: (value - floor) / spread for candidate, value in values.items() if value > floor}


def _of(candidates: Sequence[FoundPassage], retriever: str) -> dict[FoundPassage, float]:
    return {candidate: candidate.scores[retriever] for candidate in candidates if retriever in candidate.scores}


def text_scores(
    candidates: Sequence[FoundPassage], size: int
) -> tuple[dict[FoundPassage, float], dict[FoundPassage, float]]:
    """The standardised scores by keywords, and those by vectors."""
    vectors = _of(candidates, "vectors")
    # With too few passages for a cut-off, the floor is what they would score if they had nothing to do with the query.
    unrelated = math.fsum(score - candidate.lift for candidate, score in vectors.items()) / (len(vectors) or 1)
    return standardised(_of(candidates, "keywords"), size), standardised(vectors, size, unrelated)


def fuse_standardised(candidates: Sequence[FoundPassage], query: Query, size: int, rarity: Mapping[str, float]) -> None:
    """Gives each the weighted sum of its signals. `size` is how many passages there are in all."""
    keywords, vectors = text_scores(candidates, size)
    weights = _weights(candidates, query, keywords, rarity)
    match = {candidate: (keywords.get(candidate, 0) + vectors.get(candidate, 0)) / 2 for candidate in candidates}
    for candidate, signals in _context(candidates, match, size).items():
        signals |= candidate.scores
        signals["keywords"], signals["vectors"] = keywords.get(candidate, 0), vectors.get(candidate, 0)
        if query.phrases and candidate.matched:
            text = candidate.text.casefold()
            signals["phrase"] = sum(phrase in text for phrase in query.phrases) / len(query.phrases)
        if candidate.thread:
            signals["substance"] = math.log(min(len(candidate.text) + 1, 400) / 120)
            signals["question"] = candidate.text.rstrip().endswith(("?", "？"))
            signals["dated"] = candidate.tells_time
        if query.asks_when:
            signals["says when"] = candidate.tells_time
        candidate.parts = {name: weights[name] * value for name, value in signals.items() if value}
        candidate.score = max(sum(candidate.parts.values()), 0.01)


def _weights(
    candidates: Sequence[FoundPassage],
    query: Query,
    keywords: Mapping[FoundPassage, float],
    rarity: Mapping[str, float],
) -> dict[str, float]:
    has_reports = any(candidate.by_agent for candidate in candidates)
    weights = {**WEIGHTS, **(_AMONG_AGENT_REPORTS if has_reports else {}), **_BY_PLAN.get(query.plan, {})}
    if not any(candidate.cosine is not None for candidate in candidates):
        weights |= _REPORTS_WITHOUT_VECTORS if has_reports else _WITHOUT_VECTORS
    elif keywords and query.plan != "exact":
        # The only passage with one word of a long question stands far out, yet may have little to do with it.
        best = max(keywords, key=lambda candidate: (keywords[candidate], candidate.order))
        covered = math.fsum(rarity[term] for term in best.matched) / math.fsum(rarity.values())
        weights |= {name: weights[name] * covered for name in ("keywords", "nearby keywords", "session keywords")}
    return weights


def _context(
    candidates: Sequence[FoundPassage], match: Mapping[FoundPassage, float], size: int
) -> dict[FoundPassage, dict[str, float]]:
    """An answer often lacks the question's words, which stand in the turn before it or elsewhere in its session."""
    threads: dict[object, list[FoundPassage]] = defaultdict(list)
    signals: dict[FoundPassage, dict[str, float]] = {}
    for candidate in candidates:
        if candidate.thread:
            threads[candidate.view, candidate.thread].append(candidate)
        else:
            signals[candidate] = _context_of_lone_note(candidate, match[candidate])
    for thread in threads.values():
        signals |= _context_in_thread(thread, match)
    fullest = max((own["session keywords"] for own in signals.values()), default=0) or 1
    nearby = standardised({candidate: own["nearby keywords"] for candidate, own in signals.items()}, size)
    for candidate, own in signals.items():
        own["session keywords"] /= fullest
        own["nearby keywords"] = nearby.get(candidate, 0)
    return signals


def _context_of_lone_note(candidate: FoundPassage, match: float) -> dict[str, float]:
    """It is its own context, and must not lose to a conversation for having no other."""
    keywords = candidate.scores.get("keywords", 0)
    return {
        "written down": 1,
        "session": match,
        "neighbours": 3 * match,
        "session keywords": keywords,
        "nearby keywords": keywords,
    }


def _context_in_thread(
    thread: Sequence[FoundPassage], match: Mapping[FoundPassage, float]
) -> dict[FoundPassage, dict[str, float]]:
    at_place = {candidate.place: candidate for candidate in sorted(thread, key=match.__getitem__)}.get
    best_match, session_keywords = max(map(match.__getitem__, thread)), _covered(thread)
    exchanges: dict[int, list[FoundPassage]] = defaultdict(list)
    for candidate in thread:
        exchanges[candidate.place].append(candidate)
    signals: dict[FoundPassage, dict[str, float]] = {}
    for place, exchange in exchanges.items():
        earlier, before, after, later = (
            at_place(place - 2),
            at_place(place - 1),
            at_place(place + 1),
            at_place(place + 2),
        )
        shared = {
            "session": best_match,
            "session keywords": session_keywords,
            "neighbours": sum([match[other] for other in (earlier, before, after, later) if other]),
            "answers": match[before] if before and "?" in before.text else 0,
            "opening": place <= (0 if exchange[0].turn else 2),
            "nearby keywords": _covered([other for other in (earlier, before, *exchange, after) if other]),
        }
        for candidate in exchange:
            signals[candidate] = shared | _context_in_exchange(candidate, exchange, match)
    return signals


def _context_in_exchange(
    candidate: FoundPassage, exchange: Sequence[FoundPassage], match: Mapping[FoundPassage, float]
) -> dict[str, float]:
    """The question has the words that one searches with, and the agent's conclusion has the answer."""
    if not candidate.voice:
        return {}
    conclusion = [each.ordinal for each in exchange if each.voice == "conclusion"]
    return {
        "exchange": max(match[each] for each in exchange) - match[candidate],
        "conclusion": candidate.ordinal == min(conclusion, default=-1),
        "deeds": candidate.voice == "deeds",
    }


def _covered(candidates: Sequence[FoundPassage]) -> float:
    """The BM25 score that these passages reach between them, each term counted where it is strongest."""
    best: dict[str, float] = {}
    for candidate in candidates:
        for term, share in candidate.matched.items():
            if share > best.get(term, 0):
                best[term] = share
    return math.fsum(best.values())


class Ranks:
    """Where each of one retriever's finds stands among the others."""

    def __init__(self, candidates: Sequence[FoundPassage], retriever: str) -> None:
        self._retriever = retriever
        self._scores = sorted(_of(candidates, retriever).values())

    def __len__(self) -> int:
        return len(self._scores)

    def of(self, candidate: FoundPassage) -> int:
        """1-based. Equal scores share a rank."""
        return len(self._scores) - bisect_right(self._scores, candidate.scores[self._retriever]) + 1


def fuse_by_rank(candidates: Sequence[FoundPassage]) -> None:
    """`weight × sqrt(score) / (60 + rank)`, with each retriever's scores scaled to run from 0 to 1."""
    for retriever, weight in _RANK_WEIGHTS.items():
        scores, ranks = _of(candidates, retriever), Ranks(candidates, retriever)
        low = min(scores.values(), default=0) if retriever == "vectors" else 0
        high = max(scores.values(), default=0)
        for candidate, score in scores.items():
            scaled = (score - low) / (high - low) if high > low else 1.0
            candidate.parts[retriever] = weight * math.sqrt(scaled) / (60 + ranks.of(candidate))
    for candidate in candidates:
        candidate.score = sum(candidate.parts.values())


def apply_negations(candidates: Sequence[FoundPassage], query: Query) -> None:
    """Lowers or rules out a passage that is about an unwanted word. One that rejects it too is what was asked for."""
    for word, firm in query.negated.items():
        mention = re.compile(
            rf"(?i)(\b(?:not?|never|without|don['’]t|instead of)\s+(?:\w+\s+)?)?(?<!\w){re.escape(word)}s?(?!\w)"
        )
        for candidate in candidates:
            mentions = mention.findall(candidate.text)
            if mentions and (firm or not any(mentions)):
                candidate.parts["negated"] = -candidate.score * (1 if firm else _NEGATED)
                candidate.score += candidate.parts["negated"]
