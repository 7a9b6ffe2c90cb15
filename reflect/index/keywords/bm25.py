"""BM25 from postings. Engines' own statistics go on counting deleted passages, so a rebuild would rank differently."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

Postings = Sequence[tuple[int, int, int]]
"""For one term: each passage's key, the term's count in it, and its length in terms."""

_K1, _B = 1.2, 0.5


def saturation(count: int, length: int, mean_length: float) -> float:
    """BM25's share for a term that a passage holds `count` times."""
    return count * (_K1 + 1) / (count + _K1 * (1 - _B + _B * length / mean_length))


class PostingsSearch(ABC):
    """A `KeywordSearch` for any engine that can list a term's postings."""

    @abstractmethod
    def postings(self, term: str) -> Postings: ...

    def ranked(self, weights: Mapping[str, float], mean_length: float) -> Iterator[int]:
        scores: dict[int, float] = defaultdict(float)
        for term, weight in weights.items():
            # `saturation`, written out: this loop is most of a keyword search.
            top, base, slope = weight * (_K1 + 1), _K1 * (1 - _B), _K1 * _B / mean_length
            for key, count, length in self.postings(term):
                scores[key] += top * count / (count + base + slope * length)
        by_score: dict[float, list[int]] = defaultdict(list)
        for key, score in scores.items():
            by_score[score].append(key)
        return (key for score in sorted(by_score, reverse=True) for key in sorted(by_score[score]))
