"""Whoosh's answers without Whoosh, for a process that asks one question: a scan is quicker than importing it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from reflect.index.catalogue import Catalogue
from reflect.index.engines import Keywords, Postings, folder_seal, rank_postings


class ScannedKeywords:
    """Reads the terms from the catalogue, and passes writes on to the engine that keeps its files in `folder`."""

    def __init__(self, catalogue: Callable[[], Catalogue], folder: Path, engine: Callable[[], Keywords]) -> None:
        self._catalogue = catalogue
        self._folder = folder
        self._engine = engine
        self._known: dict[str, Postings] = {}

    def update(self, added: Iterable[tuple[int, str]], removed: Collection[int]) -> None:
        self.close()
        self._engine().update(added, removed)

    def frequency(self, term: str) -> int:
        return len(self._postings(term))

    def ranked(self, weights: Mapping[str, float], mean_length: float) -> Iterator[int]:
        return rank_postings(self._postings, weights, mean_length)

    def seal(self) -> str:
        return folder_seal(self._folder)

    def clear(self) -> None:
        self.close()
        self._engine().clear()

    def close(self) -> None:
        self._known.clear()
        vars(self).pop("_texts", None)

    @cached_property
    def _texts(self) -> list[tuple[int, str]]:
        # Doubled, so that a term that stands twice in a row is counted twice.
        return self._catalogue().rows("SELECT key, ' ' || replace(terms, ' ', '  ') || ' ' FROM texts")

    def _postings(self, term: str) -> Postings:
        if term not in self._known:
            word = f" {term} "
            self._known[term] = [
                (key, text.count(word), text.count(" ") // 2) for key, text in self._texts if word in text
            ]
        return self._known[term]
