"""What a note links to, and the form in which names are compared."""

import re
from itertools import islice

from reflect.model.episode import split_episode
from reflect.model.note import CONFLICTS_WITH, Note
from reflect.store.notes.layout import is_adopted
from reflect.text.strings import shorten
from reflect.text.words import UNSPACED

_WIKILINK = re.compile(r"\[\[([^\[\]|#\n]{1,200})(?:[|#][^\[\]\n]{0,200})?\]\]")
_SPACED_LETTER = rf"[^\W{UNSPACED}]"
_NAME_PART = rf"[{UNSPACED}]|{_SPACED_LETTER}+[+#]*"
_MOST_PARTS, _PARTS_A_NAME, _WORDS_A_NAME = 256, 12, 4
_PROPERTY_CHARS = 300


def link_name(name: str) -> str:
    """The form in which names are compared: `Billing-API` and `billing api` are one."""
    return " ".join(re.findall(r"\w+[+#]*", name.casefold().replace("_", " ")))


def names_within(text: str) -> set[str]:
    """Every run of words that could be a name, as `link_name` has it. In Chinese a name may start at any character."""
    plain = link_name(text)
    parts = list(islice(re.finditer(_NAME_PART, plain), _MOST_PARTS))
    runs = (
        plain[first.start() : last.end()]
        for place, first in enumerate(parts)
        for last in parts[place : place + _PARTS_A_NAME]
    )
    return {run for run in runs if run.count(" ") < _WORDS_A_NAME}


def holds_name(text: str, name: str) -> bool:
    """Whether the name stands in the text, and not within a longer word. Both are as `link_name` gives them."""
    if not name or name not in text:
        return False
    before = f"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, name[0]) else ""
    after = f"(?!{_SPACED_LETTER}|[+#])" if re.match(_SPACED_LETTER, name[-1]) else ""
    return bool(re.search(before + re.escape(name) + after, text))


def name_and_properties(note: Note) -> list[str]:
    """In other tools' notes, the file's name is the title and the properties are part of what it says."""
    if not is_adopted(note.path):
        return []
    from reflect.model.foreign_fields import words_in

    name = note.path.rpartition("/")[2].rpartition(".")[0]
    properties = shorten(" ".join(words_in([note.author, note.extra])), _PROPERTY_CHARS)
    return [words for words in (name, properties) if words.casefold() not in note.title.casefold()]


def wikilinks(note: Note) -> list[str]:
    """The targets in its text and its properties. What an agent wrote between such brackets is no link."""
    text = note.text
    if note.kind == "episode" and "[[" in text:
        text = "\n".join(section.words for section in split_episode(text))
    return _WIKILINK.findall("\n".join([text, *name_and_properties(note)]))


def links(note: Note) -> set[tuple[str, str]]:
    """Each link's kind and target. Targets are ids for `evidence`, and otherwise names."""
    found = {("evidence", target) for target in (*note.supports, *note.supersedes, *note.derived_from)}
    found |= {
        ("evidence", target) for name in ("contradicts", CONFLICTS_WITH) for target in note.relations.get(name, ())
    }
    found |= {("tag", link_name(tag)) for tag in note.tags}
    found |= {("mentions", link_name(name)) for name in (*note.entities, *wikilinks(note))}
    found |= {("relation", link_name(name)) for targets in note.relations.values() for name in targets}
    if note.author:
        name = link_name(note.author)
        found |= {("author", name), ("author", name.partition(" ")[0])}
    if note.type == "entity":
        found |= {("entity", link_name(name)) for name in (note.title, *note.aliases)}
    if note.line is None and note.kind != "episode":  # What a [[wikilink]] to it may say.
        stem = note.path.rpartition("/")[2].rpartition(".")[0]
        found |= {("name", link_name(name)) for name in (note.id, note.title, stem)}
    return {(kind, target) for kind, target in found if target}
