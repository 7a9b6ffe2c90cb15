"""Keywords for a catalogue that lives in memory, because the cache cannot be written."""

from collections.abc import Collection, Iterable

from reflect.index.catalogue import Catalogue
from reflect.index.keywords.bm25 import Postings, PostingsSearch
from reflect.index.keywords.scan import ScannedKeywords


class UnwrittenKeywords(PostingsSearch):
    """Stores nothing: it scans the catalogue, and so is always in line with that."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._scan: ScannedKeywords | None = None

    def postings(self, term: str) -> Postings:
        self._scan = self._scan or ScannedKeywords(self._catalogue)
        return self._scan.postings(term)

    def seal(self) -> str:
        return str(self._catalogue.meta().get("seal", ""))

    def update(self, added: Iterable[tuple[int, str]], removed: Collection[int]) -> None:
        self.close()

    def clear(self) -> None:
        self.close()

    def close(self) -> None:
        self._scan = None
