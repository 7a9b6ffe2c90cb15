"""Finds the few texts that are worth comparing with a new one, at a cost that does not grow with their number."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

_LONGEST_POSTING = 100
"""A word that more texts share finds only the latest of them. It still counts for those that a rarer word finds."""


class WordIndex:
    """Keys, by the terms of their texts."""

    def __init__(self) -> None:
        self._holders: dict[str, dict[str, None]] = defaultdict(dict)
        self._terms: dict[str, frozenset[str]] = {}

    def put(self, key: str, terms: Iterable[str]) -> None:
        """Adds a text, or replaces the one with this key."""
        for term in self._terms.get(key, ()):
            del self._holders[term][key]
        self._terms[key] = frozenset(terms)
        for term in self._terms[key]:
            self._holders[term][key] = None

    def nearest(self, terms: Iterable[str], limit: int) -> list[str]:
        """The keys of the texts that share the most and the rarest of these terms, best first."""
        held = {term: holders for term in set(terms) if (holders := self._holders.get(term))}
        weights = {term: math.log(1 + len(self._terms) / len(holders)) for term, holders in held.items()}
        found = {key for holders in held.values() for key in islice(reversed(holders), _LONGEST_POSTING)}

        def overlap(key: str) -> float:
            shared = math.fsum(weights[term] for term in self._terms[key] & weights.keys())
            return shared / math.sqrt(len(self._terms[key]))

        return heapq.nsmallest(limit, found, key=lambda key: (-overlap(key), key))
