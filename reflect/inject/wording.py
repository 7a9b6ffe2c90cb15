"""How a note is worded for an agent. Pure."""

import re
from collections.abc import Sequence
from datetime import datetime
from zlib import crc32

from reflect.inject.block import Item, line_for
from reflect.model.note import Note
from reflect.text.sentences import split_sentences
from reflect.text.strings import one_line

_GENERATED_ID = re.compile(r"[pm]-.+-([0-9a-f]{4})")


def item_for(note: Note, origin: str, passage: str = "") -> Item:
    """`passage` stands in for the text of a long note."""
    is_rule = note.kind == "pattern" and (note.accepted or note.by == "reflect")
    words = _as_a_sentence(note.lesson) if note.kind == "pattern" else _words(note, passage)
    marks = _marks(note, origin) if is_rule else dated_marks(note, origin, note.when)
    text = said([words]) if _is_quotation(note) else words
    line = line_for(short_id(note.id), f"({', '.join(marks)}) {text}" if marks else text)
    at = note.when.timestamp() if note.when else 0.0
    return Item(note.id, line, is_rule, at, origin, sentences=tuple(map(sentence_key, split_sentences(words))))


def short_id(note_id: str) -> str:
    """`81d0` for `p-use-uv-not-pip-81d0`. Every command finds a note by the end of its id."""
    found = _GENERATED_ID.fullmatch(note_id)
    return found[1] if found else note_id


def dated_marks(note: Note, origin: str, at: datetime | None) -> list[str]:
    """When it is from, and on whose authority it stands."""
    return [*([f"{at:%Y-%m-%d}"] if at else []), *_marks(note, origin)]


def said(turns: Sequence[str]) -> str:
    """The person's words, as quotations."""
    return "the person said: " + " ".join(f"“{one_line(words)}”" for words in turns)


def sentence_key(sentence: str) -> str:
    """The same for two sentences that differ only in case, spacing and punctuation."""
    return f"#{crc32(_plain(sentence).encode('utf-8', 'replace')):x}"


def _marks(note: Note, origin: str) -> list[str]:
    marks = ["important"] if note.important else []
    if origin in ("project", "team"):
        marks.append(f"{origin} knowledge base")
    if note.by == "agent" and not note.accepted:
        marks.append("written by an agent, unconfirmed")
    if note.kind == "knowledge":
        marks.append("from a document")
    return marks


def _as_a_sentence(lesson: str) -> str:
    """With the full stop that its title has lost."""
    return f"{lesson}." if re.search(r"[A-Za-z0-9]$", lesson) else lesson


def _is_quotation(note: Note) -> bool:
    return note.kind == "correction" and (note.by == "reflect" or note.body.startswith(">"))


def _words(note: Note, passage: str) -> str:
    if note.kind == "skill":
        return f"skill: {note.extra.get('description') or note.title} (`reflect show {note.id}`)"
    if _is_quotation(note):
        return note.quote
    text = passage or note.body or note.title
    lines = [line for line in text.splitlines() if line.strip()]
    if note.kind == "memory" and note.by == "reflect":  # The turn that it came from is for `why`.
        lines = [line for line in lines if not line.startswith(">")] or [note.title]
    text = "\n".join(line.removeprefix("> ") for line in lines)
    return text if passage or _plain(note.title) in _plain(text) else f"{note.title}: {text}"


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+[+#]*", text.casefold()))
