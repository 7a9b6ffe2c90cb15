"""The notes whose moment a prompt brings: it asks for their command, or to change one of their files."""

import re
from collections.abc import Mapping, Sequence

from reflect.guard.paths import glob_matches
from reflect.index.scope import Scope
from reflect.index.source import Source
from reflect.index.view import Newest
from reflect.inject.block import Block
from reflect.inject.chores import Asked
from reflect.inject.cues import needed_at, paths_named
from reflect.inject.notes import newest
from reflect.model.applies_to import AppliesTo
from reflect.text.sentences import own_sentences

_CHANGES = re.compile(r"(?i)\b(?:create|add|write|rewrite|edit|update|change|fix|refactor|delete|remove|rename|move)\b")


def add_called_for(block: Block, sources: Sequence[Source], scope: Scope, prompt: str, due: Mapping[str, str]) -> None:
    """The most often said first. `due` are those that a tool call has called for, with why, and still waits for."""
    asked = Asked(prompt)
    paths = [path for sentence in own_sentences(prompt) if _CHANGES.search(sentence) for path in paths_named(sentence)]
    groups = (Newest.PATTERNS, Newest.TRIGGERED_MEMORIES)
    notes = [found for group in groups for found in newest(sources, scope, group)]
    for found in sorted(notes, key=lambda found: -found.note.proof_count):
        if why := due.get(found.note.id) or _why(needed_at(found.note), asked, paths):
            block.add(found.item({why: 1.0}))


def _why(needed: AppliesTo, asked: Asked, paths: Sequence[str]) -> str | None:
    for command in needed.commands:
        if asked.means(command):
            return f"asks for {command}"
    for glob in needed.paths:
        if any(glob_matches(glob, path.rstrip("/"), None, folder=path.endswith("/")) for path in paths):
            return f"asks to change {glob}"
    return None
