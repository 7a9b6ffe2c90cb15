"""Finds the entities whose recent notes have moved away from their older ones."""

from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any
from zlib import crc32

from reflect.entities.names import declared_names
from reflect.entities.register import Register
from reflect.index.index import Index
from reflect.index.links import link_name
from reflect.index.passages import passages
from reflect.index.terms import terms
from reflect.model.note import Note
from reflect.store import clock

if TYPE_CHECKING:
    from reflect.index.models.embedder import Matrix

RECENT = timedelta(days=30)
_FEWEST, _MOST = 5, 150
_WORD_BUCKETS = 2048


def drifting(index: Index) -> tuple[list[dict[str, Any]], int]:
    """Those that drift, and how many had enough notes on both sides to be tested."""
    register, boundary = Register(index), clock.now() - RECENT
    dated = sorted((note.when, note.id, note) for note in {n.id: n for n in register.notes}.values() if note.when)
    # Derived notes quote their evidence, and would count it twice.
    notes = [(when, note) for when, _, note in dated if not note.derived_from and note.kind != "pattern"]
    texts = [f" {link_name(' '.join([note.text, *declared_names(note)]))} " for _, note in notes]
    samples = {}
    for entity in register.all():
        names = [f" {link_name(name)} " for name in entity.names]
        about = [pair for pair, text in zip(notes, texts, strict=True) if any(name in text for name in names)]
        older, recent = (
            [note for when, note in about if (when >= boundary) == side][-_MOST:] for side in (False, True)
        )
        if min(len(older), len(recent)) >= _FEWEST:
            samples[entity.name] = older, recent
    if not samples:
        return [], 0
    from reflect.model.drift import discrepancy, significant

    tests = {}
    for name, (older, recent) in samples.items():
        matrix = index.rebuild_if_corrupt(lambda notes=(*older, *recent): _vectors(index, notes))  # type: ignore[misc]
        tests[name] = discrepancy(matrix[: len(older)], matrix[len(older) :])
    found = [
        {"entity": name, "older": len(samples[name][0]), "recent": len(samples[name][1])}
        | {"mmd": round(tests[name].mmd, 4), "p_value": round(tests[name].p_value, 4)}
        for name in significant({name: test.p_value for name, test in tests.items()})
    ]
    return found, len(tests)


def _vectors(index: Index, notes: Sequence[Note]) -> "Matrix":
    """Each note's embedding or, without a model, the words that it holds."""
    import numpy as np

    keys = [passage.key for note in notes for passage in passages(note)[:1]]
    index.embed()
    if opened := index.vectors.open():
        with index.lock:
            stored = opened[1].fetch(set(keys))
        if len(keys) == len(notes) and all(key in stored for key in keys):
            return np.array([stored[key] for key in keys])
    matrix = np.zeros((len(notes), _WORD_BUCKETS), np.float32)
    for row, note in zip(matrix, notes, strict=True):
        row[[crc32(term.encode()) % _WORD_BUCKETS for term in terms(note.text)]] = 1
        row /= max(float(np.linalg.norm(row)), 1)
    return matrix
