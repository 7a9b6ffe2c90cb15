"""Opens the keyword engine and the vector store that the settings choose."""

from pathlib import Path

from reflect.errors import Unavailable
from reflect.index.engines import Keywords, Vectors
from reflect.store.store import Store


def open_keywords(store: Store, folder: Path) -> Keywords:
    engine = store.settings.index.keywords
    if engine == "whoosh":
        from reflect.index.whoosh_keywords import WhooshKeywords

        return WhooshKeywords(folder / engine)
    try:
        from reflect.index.tantivy_keywords import TantivyKeywords
    except ImportError as error:
        remedy = "Install reflect with its `tantivy` extra, or run `reflect config unset index.keywords`."
        raise Unavailable("index.keywords is tantivy, which is not installed", remedy) from error
    return TantivyKeywords(folder / engine)


def open_vectors(store: Store, folder: Path, space: str) -> Vectors:
    from reflect.index.lance_vectors import LanceVectors

    return LanceVectors(folder / space, store.settings.index.vector_index_from)
