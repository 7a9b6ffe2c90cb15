"""A note as the tool hook knows it."""

from collections.abc import Sequence
from typing import NamedTuple


class Trigger(NamedTuple):
    """When a note is needed, with all that the hook needs to give it."""

    id: str
    path: str
    project: str | None
    context: str | None
    fingerprint: str | None
    paths: Sequence[str]
    commands: Sequence[str]
    steps_before: Sequence[str]
    line: str
    is_rule: bool
    sentences: Sequence[str]
