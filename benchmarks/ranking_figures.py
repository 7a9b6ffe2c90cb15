"""Measures the ranking on turns that the weights were not fitted on."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from ranking_data import Example
from sklearn.metrics import average_precision_score, roc_auc_score

from reflect.learn.ranking import Feedback, Rating
from reflect.learn.ranking.rating import rank_with
from reflect.learn.ranking.weights import Weights

Trial = tuple[Sequence[Example], Weights]


def figures(trials: Sequence[Trial], *, with_vectors: bool) -> dict[str, float | None]:
    """Sizes count the natural turns alone. The shortlist is the ranking's, before it is cut to its share."""
    count: Counter[str] = Counter()
    rules, scores = [], []
    for examples, weights in _projects(trials):
        turns = [example for example in examples if example.stratum != "ranked"]
        for turn, rating in zip(turns, _rate(weights, turns, with_vectors), strict=True):
            count.update(rules=int(turn.is_rule), kept=turn.is_rule and rating.shortlisted)
            if turn.stratum == "natural":
                count.update(turns=1, listed=rating.shortlisted)
                rules.append(turn.is_rule)
                scores.append(rating.score)
    return {
        "turns": count["turns"],
        "rules": count["rules"],
        "auc": round(roc_auc_score(rules, scores), 3),
        "average_precision": round(average_precision_score(rules, scores), 3),
        "shortlist_size": _share(count["listed"], count["turns"]),
        "shortlist_recall": _share(count["kept"], count["rules"]),
    }


def feedback_figures(trials: Sequence[Trial], *, with_vectors: bool) -> dict[str, float]:
    """Ranks each half of a repository's sessions before and after verdicts on the other half's shortlist."""
    rules, before, after, verdicts = [], [], [], []
    for examples, weights in _projects(trials):
        first = set(sorted({example.candidate.session for example in examples})[::2])
        halves = [[each for each in examples if (each.candidate.session in first) == side] for side in (True, False)]
        for judged, rest in (halves, halves[::-1]):
            shown = zip(judged, _rate(weights, judged, with_vectors), strict=True)
            feedback = [Feedback(t.candidate, t.vector, t.is_rule) for t, rating in shown if rating.shortlisted]
            if len(feedback) >= 10:
                verdicts.append(len(feedback))
                rules += [example.is_rule for example in rest]
                before += [rating.score for rating in _rate(weights, rest, with_vectors)]
                after += [rating.score for rating in _rate(weights, rest, with_vectors, feedback)]
    if not any(rules):
        return {}
    measures = {"auc": roc_auc_score, "average_precision": average_precision_score}
    return {"turns": len(rules), "median_verdicts": float(np.median(verdicts))} | {
        f"{name}_{when}": round(measure(rules, scores), 3)
        for name, measure in measures.items()
        for when, scores in (("before", before), ("after", after))
    }


def _projects(trials: Sequence[Trial]) -> Iterator[Trial]:
    for examples, weights in trials:
        by_project = defaultdict(list)
        for example in examples:
            by_project[example.candidate.project].append(example)
        yield from ((turns, weights) for turns in by_project.values())


def _rate(
    weights: Weights, turns: Sequence[Example], with_vectors: bool, feedback: Sequence[Feedback] = ()
) -> list[Rating]:
    vectors = np.array([turn.vector for turn in turns]) if with_vectors else None
    return rank_with(weights, [turn.candidate for turn in turns], vectors, feedback)


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 3) if whole else None
