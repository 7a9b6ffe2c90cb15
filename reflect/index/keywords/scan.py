"""Keyword search without an engine, by scanning the terms in the catalogue."""

from reflect.index.catalogue import Catalogue
from reflect.index.keywords.bm25 import Postings, PostingsSearch


class ScannedKeywords(PostingsSearch):
    """For a single question, where a scan is quicker than importing an engine or filling one."""

    def __init__(self, catalogue: Catalogue) -> None:
        # Each term gets its own pair of spaces, so that one that stands twice in a row is counted twice.
        self._texts = catalogue.rows("SELECT key, ' ' || replace(terms, ' ', '  ') || ' ' FROM texts")
        self._known: dict[str, Postings] = {}

    def postings(self, term: str) -> Postings:
        if term not in self._known:
            word = f" {term} "
            self._known[term] = [
                (key, text.count(word), text.count(" ") // 2) for key, text in self._texts if word in text
            ]
        return self._known[term]
