"""Keywords in Tantivy, for knowledge bases that have outgrown Whoosh."""

import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

import tantivy

from reflect.index.engines import CacheDamaged, folder_seal, widening


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("key", indexed=True, fast=True)
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    return builder.build()


class TantivyKeywords:
    """Tantivy picks the candidates with its own BM25; recall scores them again, alike for every engine."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._schema = _schema()
        self._opened: str | None = None
        self._searcher: tantivy.Searcher | None = None

    def update(self, added: Iterable[tuple[int, str]], removed: Collection[int]) -> None:
        self.close()
        self._folder.mkdir(parents=True, exist_ok=True)
        writer = self._index().writer(heap_size=64_000_000, num_threads=1)
        for key in removed:
            writer.delete_documents_by_term("key", key)
        for key, terms in added:
            document = tantivy.Document()
            document.add_integer("key", key)
            document.add_text("terms", terms)
            writer.add_document(document)
        writer.commit()
        writer.garbage_collect_files()
        writer.wait_merging_threads()

    def ranked(self, weights: Mapping[str, float], mean_length: float) -> Iterator[int]:
        searcher = self._open()
        query = tantivy.Query.boolean_query([(tantivy.Occur.Should, self._term(term)) for term in weights])

        def search(limit: int) -> list[int]:
            addresses = [address for _, address in searcher.search(query, limit, count=False).hits]
            return [int(key or 0) for key in searcher.fast_field_values("key", addresses)]

        return widening(search, 200)

    def seal(self) -> str:
        # The count of files and their sizes can repeat after an update; the manifest's time cannot.
        manifest = self._folder / "meta.json"
        seal = folder_seal(self._folder) + (f" {manifest.stat().st_mtime_ns}" if manifest.exists() else "")
        if seal != self._opened:
            self.close()
            self._opened = seal
        return seal

    def clear(self) -> None:
        self.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def close(self) -> None:
        self._searcher = None

    def _term(self, term: str) -> tantivy.Query:
        return tantivy.Query.term_query(self._schema, "terms", term, index_option="freq")

    def _index(self) -> tantivy.Index:
        index = tantivy.Index(self._schema, str(self._folder))
        index.config_reader("manual")  # The default polls the folder twice a second.
        return index

    def _open(self) -> tantivy.Searcher:
        if self._searcher is None:
            try:
                self._searcher = self._index().searcher()
            except ValueError as error:
                raise CacheDamaged(f"the keyword index cannot be read: {error}") from error
        return self._searcher
