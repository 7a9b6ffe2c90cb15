"""The ground and store stages for one turn: a correction, with the person's quote and what the agent had just done."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from reflect.learn.lessons.lessons import Lessons
from reflect.learn.ranking import lesson_sentence, title_for
from reflect.learn.user_turns import UserTurn, typed_words
from reflect.model.call import ToolCall
from reflect.model.note import Note, Standing, digest
from reflect.model.outright import with_exceptions
from reflect.store.resources import fill
from reflect.text.markdown import block_quote, code_span
from reflect.text.paths import shown_path
from reflect.text.sentences import split_sentences
from reflect.text.strings import one_line

QUOTE_CHARS = 600
_QUOTE_MARKS = str.maketrans("‘’“”", "''\"\"")


def holds_quote(text: str, quote: str) -> bool:
    """Whether these really are words of that text, however either is spaced, cased or quoted."""
    return _find_quote(text, quote) is not None


def whole_quote(text: str, quote: str) -> str:
    """The sentences of the text that hold these words, with their exception. Empty if it does not hold them."""
    found = _find_quote(text, quote)
    return with_exceptions(text, *found) if found else ""


def _find_quote(text: str, quote: str) -> tuple[int, int] | None:
    places = [place for place, letter in enumerate(text) if not letter.isspace() for _ in letter.casefold()]
    wanted, whole = ("".join(words.casefold().translate(_QUOTE_MARKS).split()) for words in (quote, text))
    wanted = wanted.strip("\"'.…")
    if len(wanted) < 2 or (start := whole.find(wanted)) < 0:
        return None
    return places[start], places[start + len(wanted) - 1] + 1


def source_of(said: UserTurn) -> dict[str, object]:
    """With the transcript's path under `~`, so that the file names no user."""
    return {**said.source, "file": shown_path(Path(said.file))}


def write_correction(lessons: Lessons, said: UserTurn, quote: str, basis: str, *, accepted: bool = False) -> Note:
    """`quote` is the part of the turn that holds the lesson, and must be grounded already. Empty means all of it."""
    if unconfirmed := next((note for note in lessons.corrections_of(said.id) if note.held_back), None):
        lessons.record_learned(said.id, unconfirmed, basis)
        lessons.include(replace(lessons.update(unconfirmed, {"supports": None}), standing=Standing()))
        return lessons.notes[unconfirmed.id]
    point = lesson_sentence(quote or said.text)
    day = f"{said.at or lessons.change.at:%Y%m%d}"
    note_id, path = lessons.free_path("corrections", (f"c-{day}-{digest(said.id, str(n), length=8)}" for n in count()))
    fields = {
        "id": note_id,
        "project": said.project,
        "occurred_at": said.at,
        "learned_at": lessons.change.at,
        "source": source_of(said),
        "by": "reflect",
        "accepted": accepted or None,
    }
    words = typed_words(said.text, QUOTE_CHARS)
    shown = quote or (words if holds_quote(words, point) else whole_quote(said.text, point))
    body = fill("correction.md", title=one_line(title_for(point)), quote=block_quote(shown), context=_context(said))
    note = lessons.create(path, fields, body)
    lessons.record_learned(said.id, note, basis)
    return note


def _context(said: UserTurn) -> str:
    if done := describe_calls(said.before[-2:], said.root):
        return f"The agent had tried to act, and was refused: {done}." if said.refusal else f"The agent had {done}."
    if last := split_sentences(said.previous):
        # Only the shape of a command or a name: the agent's prose may repeat what a tool told it.
        names = [word for word in last[-1].split("`")[1::2] if len(word.split()) <= 4]
        return f"The agent had proposed {code_span(names[-1])}." if names else ""
    return ""


def describe_calls(calls: Sequence[ToolCall], root: str | None, verb: str = "run") -> str:
    """Such as "run `make` and edited `app.py`". Empty if the calls did neither."""
    commands = dict.fromkeys(
        code_span(call.command.strip().split("\n")[0], 70) for call in calls if call.command and not call.writes
    )
    paths = dict.fromkeys(code_span(write.path.removeprefix(f"{root}/")) for call in calls for write in call.writes)
    done = {verb: list(commands), "edited": list(paths)}
    return " and ".join(f"{word} {_first_few(items)}" for word, items in done.items() if items)


def _first_few(items: Sequence[str], limit: int = 3) -> str:
    listed = ", ".join(items[:limit])
    return f"{listed} and {len(items) - limit} more" if len(items) > limit else listed
