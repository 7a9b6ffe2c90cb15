"""Signs that the knowledge base is changing under its schema: words that are new, and fields that it does not know."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from difflib import get_close_matches

from reflect.index.index import Index
from reflect.index.terms import terms
from reflect.reports.doctor.finding import Finding
from reflect.store import clock
from reflect.store.resources import schema
from reflect.text.strings import count

_RECENT = timedelta(days=30)
_OLDER_NOTES, _NEW_IN, _SHOWN = 10, 3, 10
_KINDS = ("memory", "correction", "pattern")


def findings(index: Index) -> Iterator[Finding]:
    """For `doctor`."""
    if words := new_words(index):
        listed = ", ".join(f"{word} ({notes})" for word, notes in words[:_SHOWN])
        yield Finding("vocabulary", "info", f"new in the last {_RECENT.days} days, with the number of notes: {listed}")
    for name, paths in list(unknown_fields(index).items())[:_SHOWN]:
        message = f"the schema does not know `{name}`, in {count(len(paths), 'note')}, such as {paths[0]}"
        if near := get_close_matches(name.lower(), schema("note")["properties"], n=1, cutoff=0.8):
            yield Finding("fields", "warning", message, f"It is kept and has no effect. Did you mean `{near[0]}`?")
        else:
            yield Finding("fields", "info", message)


def new_words(index: Index) -> list[tuple[str, int]]:
    """The words that several recent notes hold and no older one does. In a young knowledge base, none."""
    boundary = clock.now() - _RECENT
    older = index.catalogue.passage_terms(_KINDS, boundary, later=False)
    recent = index.catalogue.passage_terms(_KINDS, boundary, later=True)
    if len({key for key, _, _ in older}) < _OLDER_NOTES:
        return []
    known = {term for _, held, _ in older for term in held.split()}
    holders = {(term, key) for key, held, _ in recent for term in held.split() if term not in known}
    counts = Counter(term for term, _ in holders if len(term) > 1 and not term[0].isdigit())
    written = {term: word for _, _, text in recent for word in re.findall(r"\w+", text) for term in terms(word)[:1]}
    found = [(written.get(term, term), notes) for term, notes in counts.items() if notes >= _NEW_IN]
    return sorted(found, key=lambda pair: (-pair[1], pair[0]))


def unknown_fields(index: Index) -> dict[str, list[str]]:
    """Each field's name and the files that have it, the most common first. The other kinds have fields of their own."""
    found: dict[str, list[str]] = {}
    for name, path in index.catalogue.extra_fields((*_KINDS, "episode")):
        if name not in schema("note")["properties"]:
            found.setdefault(name, []).append(path)
    return dict(sorted(found.items(), key=lambda pair: (-len(pair[1]), pair[0])))
