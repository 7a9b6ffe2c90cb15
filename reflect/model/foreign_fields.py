"""Other tools use our field names for things of their own: `status: published`, `type: recipe`. Pure."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from reflect.model.fields import clean_fields, field_name
from reflect.model.note import STORED_STATUSES, TYPES, WRITERS

_OUR_WORDS = {"status": STORED_STATUSES, "type": TYPES, "by": WRITERS, "context": ("personal", "team")}
_ONLY_OURS = ("guard", "applies_to", "half_life_days", "occurred_at", "learned_at")
_MEANS_HIDDEN = re.compile(r"(?i)agent\b|private|secret|confidential")


def foreign_fields(written: Mapping[str, Any]) -> dict[str, Any]:
    """Of a note in an adopted folder: the fields that have one of our names, and a value that is not meant for us.

    A near miss of one of our own words is still a mistake, so that a typo never widens who sees a note.
    """
    mistaken = {name for name, _ in clean_fields(written).mistakes}
    foreign = {}
    for key, value in written.items():
        name = field_name(key)
        links_to_a_project = name == "project" and str(value).startswith("[[")
        if links_to_a_project or (name in mistaken and not _is_meant_for_us(name, str(value))):
            foreign[key] = value
    return foreign


def words_in(value: object) -> Iterator[str]:
    """The texts in a field's value, however they are nested."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from words_in(item)
    elif isinstance(value, str):
        yield value


def _is_meant_for_us(name: str, value: str) -> bool:
    if name in _ONLY_OURS or (name == "context" and _MEANS_HIDDEN.search(value)):
        return True
    return bool(get_close_matches(value.lower(), _OUR_WORDS.get(name, ()), cutoff=0.8))
