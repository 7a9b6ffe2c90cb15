"""The notes that have been edited or deleted since a moment, as they stood then."""

from datetime import datetime

from reflect.index.catalogue import Catalogue
from reflect.index.catalogue_writer import CatalogueWriter
from reflect.index.keywords.scan import ScannedKeywords
from reflect.index.scope import Scope
from reflect.index.view import View
from reflect.store.git import history
from reflect.store.notes.layout import kind_of


def past_view(present: View, scope: Scope, moment: datetime) -> View | None:
    """A small index in memory, from git. The same files are hidden on the present view."""
    root = present.source.index.store.root
    files = {
        path: data for path, data in history.files_as_of(root, moment).items() if kind_of(path) not in (None, "ledger")
    }
    if not files:
        return None
    catalogue = Catalogue(":memory:")
    committed = history.first_committed(root, list(files))
    with catalogue.transaction() as database:
        writer = CatalogueWriter(database, 0)
        for path, data in files.items():
            writer.put(path, data, min(committed.get(path, moment), moment).timestamp())
        totals = {"texts": len(writer.added), "terms": writer.finish()[1]}
        database.executemany("INSERT INTO meta VALUES (?, ?)", totals.items())
        database.executemany("INSERT INTO muted VALUES (?, ?, ?)", present.catalogue.rows("SELECT * FROM muted"))
    past = View(present.source, catalogue, ScannedKeywords(catalogue), scope)
    if not scope.inactive:
        past.hide("id", present.catalogue.column("SELECT id FROM notes WHERE until <= ?", moment.timestamp()))
    present.hide("path", files)
    if present.vectors:
        from reflect.index.vectors.in_memory import MemoryVectors

        embedder, vectors = present.vectors[0], MemoryVectors()
        texts = dict(catalogue.rows("SELECT key, searched FROM texts"))
        for key, vector in present.source.index.vectors.of_past_passages(texts).items():
            vectors.add([key], vector[None])
        past.vectors = embedder, vectors
    return past
