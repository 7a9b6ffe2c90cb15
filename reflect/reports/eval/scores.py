"""How well questions were answered, and how that differs from a saved baseline."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from reflect.errors import InvalidInput
from reflect.text.decoding import decode


@dataclass(frozen=True)
class Answered:
    text: str
    kind: str
    evidence: tuple[str, ...]
    results: tuple[str | None, ...]
    """Best first. None stands for a result that leads to no note in force."""
    tokens: int
    milliseconds: float

    @property
    def recall(self) -> float:
        return fmean(name in self.results for name in self.evidence)

    @property
    def reciprocal_rank(self) -> float:
        return next((1 / rank for rank, name in enumerate(self.results, start=1) if name in self.evidence), 0.0)

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "recall": round(self.recall, 4), "reciprocal_rank": round(self.reciprocal_rank, 4)}


def percentile(values: Iterable[float], share: int) -> float:
    """By nearest rank, so that it is always a value that was measured."""
    ordered = sorted(values)
    return ordered[math.ceil(len(ordered) * share / 100) - 1]


def summary(answers: Sequence[Answered]) -> dict[str, float]:
    results = [name for each in answers for name in each.results]
    return {
        "recall": round(fmean(each.recall for each in answers), 4),
        "mrr": round(fmean(each.reciprocal_rank for each in answers), 4),
        "tokens_mean": round(fmean(each.tokens for each in answers), 1),
        "tokens_p95": percentile((each.tokens for each in answers), 95),
        "ms_p50": percentile((each.milliseconds for each in answers), 50),
        "ms_p95": percentile((each.milliseconds for each in answers), 95),
        "traceable": round(sum(name is not None for name in results) / (len(results) or 1), 4),
    }


LABELS = {
    "recall": "recall@{k}",
    "mrr": "MRR",
    "tokens_mean": "tokens, mean",
    "tokens_p95": "tokens, p95",
    "ms_p50": "latency p50, ms",
    "ms_p95": "latency p95, ms",
    "traceable": "results that lead to a file",
}


@dataclass(frozen=True)
class Scores:
    k: int
    answers: Sequence[Answered]
    settings: Mapping[str, object]
    """Those that bear on recall."""
    notices: Sequence[str] = ()

    def to_json(self) -> dict[str, Any]:
        head = {"k": self.k, "count": len(self.answers), **summary(self.answers), "settings": dict(self.settings)}
        return {**head, "questions": [each.to_json() for each in self.answers], "notices": list(self.notices)}


def read_baseline(path: Path) -> Scores:
    try:
        saved = json.loads(decode(path.read_bytes())[0])
        answers = [
            Answered(
                str(each["text"]),
                str(each["kind"]),
                (str(each["evidence"][0]), *map(str, each["evidence"][1:])),
                tuple(each["results"]),
                int(each["tokens"]),
                float(each["milliseconds"]),
            )
            for each in saved["questions"]
        ]
        return Scores(int(saved["k"]), answers, dict(saved["settings"]))
    except (ValueError, LookupError, TypeError, InvalidInput) as error:
        raise InvalidInput(f"{path} is not a baseline", "Make one with `reflect eval --save FILE`.") from error


def against(now: Scores, baseline: Scores, tolerance: float = 0.0) -> dict[str, Any]:
    """Over the questions that both have. It has `regressed` if recall or MRR fell by more than the tolerance."""
    if now.k != baseline.k:
        raise InvalidInput(f"the baseline was scored at k = {baseline.k}, not {now.k}", f"Give -k {baseline.k}.")
    earlier = {(each.text, frozenset(each.evidence)): each for each in baseline.answers}
    pairs = [(old, new) for new in now.answers if (old := earlier.get((new.text, frozenset(new.evidence))))]
    if not pairs:
        raise InvalidInput("the baseline has none of these questions")
    before, after = summary([old for old, _ in pairs]), summary([new for _, new in pairs])
    change = {name: round(after[name] - before[name], 4) for name in after}
    return {
        "shared": len(pairs),
        "before": before,
        "after": after,
        "change": change,
        "better": [new.text for old, new in pairs if relevance(new) > relevance(old)],
        "worse": [new.text for old, new in pairs if relevance(new) < relevance(old)],
        "settings": {
            name: [baseline.settings.get(name), value]
            for name, value in now.settings.items()
            if baseline.settings.get(name) != value
        },
        "regressed": min(change["recall"], change["mrr"]) < -tolerance,
    }


def relevance(answer: Answered) -> tuple[float, float]:
    """What makes one answer better than another: more of the evidence, and then the first piece sooner."""
    return answer.recall, answer.reciprocal_rank
