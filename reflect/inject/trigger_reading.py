"""Reads triggers from the notes themselves. The tool hook imports this only when a file has changed."""

from reflect.guard.compiling import text_of_file
from reflect.inject.chores import steps_before
from reflect.inject.cues import needed_at
from reflect.inject.trigger import Trigger
from reflect.inject.wording import item_for
from reflect.store.notes import layout, notefile


def read_triggers(root: str, origin: str, path: str, signature: str) -> list[Trigger]:
    """Those of one file's active notes. A memory is parsed only if it could have one."""
    text = text_of_file(root, path, signature)
    if layout.kind_of(path) == "memory":
        pieces = text.split("\n") if notefile.is_jsonl(path) else [text]
        text = "\n".join(piece if "applies_to" in piece.lower() else "" for piece in pieces)
    if not text.strip():
        return []
    triggers = []
    for note in notefile.parse_file(path, text.encode()).notes:
        if note.stored_status == "active" and any(needed := needed_at(note)):
            item = item_for(note, origin)
            who = (note.project, note.context, note.fingerprint)
            when = (needed.paths, needed.commands, steps_before(needed.commands))
            triggers.append(Trigger(note.id, path, *who, *when, item.line, item.is_rule, item.sentences))
    return triggers
