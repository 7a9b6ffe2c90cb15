"""Joins a transcript that was read again to what the log holds of it, so that a host's trimming loses nothing. Pure."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from reflect.model.turn import Place, Turn


def merge_turns(logged: Sequence[Turn], read: Sequence[Turn], left_out: Collection[Place]) -> list[Turn]:
    """The turns just read, and in their old order those logged ones that the file no longer has.

    A logged turn that is still in the file gives way to the reader, which may have revised it or left it out.
    """
    read = _still_purged(logged, read)
    same = 0
    while same < min(len(logged), len(read)) and _identity(logged[same]) == _identity(read[same]):
        same += 1
    merged, logged, read = list(read[:same]), logged[same:], read[same:]
    in_file, prompt_is_lost = _InFile(read, left_out), False
    matcher = SequenceMatcher(None, list(map(_identity, logged)), list(map(_identity, read)))
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        for turn in logged[old_start:old_end]:
            is_lost = change != "equal" and not in_file.has(turn)
            if turn.role == "user":
                prompt_is_lost = is_lost
            # Without a time, a reply that is gone cannot be told from one that was still being written.
            if is_lost and (prompt_is_lost or _has_own_time(turn)):
                merged.append(turn)
        merged += read[new_start:new_end]
    return merged


class _InFile:
    """Knows the messages of a reading by their time, or by their line."""

    def __init__(self, read: Sequence[Turn], left_out: Collection[Place]) -> None:
        self._left_out_lines = {place.line for place in left_out}
        self._times = {(turn.role, turn.at) for turn in read if _has_own_time(turn)}
        self._times |= {("user", place.at) for place in left_out}
        self._lines = {(turn.role, turn.line, turn.text, turn.calls) for turn in read}

    def has(self, turn: Turn) -> bool:
        if (turn.role, turn.line, turn.text, turn.calls) in self._lines:
            return True
        if _has_own_time(turn):
            return (turn.role, turn.at) in self._times
        return turn.role == "user" and turn.line in self._left_out_lines


def _still_purged(logged: Sequence[Turn], read: Sequence[Turn]) -> Sequence[Turn]:
    """A purge blanks turns in the log, and their transcript still has the words."""
    if not any(turn.role == "user" and not turn.text for turn in logged):
        return read
    blank = [turn for turn in logged if not turn.text]
    times = {(turn.role, turn.at) for turn in blank if _has_own_time(turn)}
    lines = {(turn.role, turn.line) for turn in blank if not _has_own_time(turn)}
    return [
        replace(turn, text="") if (turn.role, turn.at) in times or (turn.role, turn.line) in lines else turn
        for turn in read
    ]


def _identity(turn: Turn) -> tuple[object, ...]:
    # Without a call's folder and what it starts, which a log of release 0.1.0 does not have.
    calls = tuple(call[:4] for call in turn.calls)
    return turn.role, turn.text, calls, turn.at, turn.outcome and turn.call_id


def _has_own_time(turn: Turn) -> bool:
    return turn.at is not None and not turn.guessed_time
