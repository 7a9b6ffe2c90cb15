"""The ground and store stages for one turn: a correction, with the person's quote and what the agent had just done."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from reflect.learn.documents import shown_path
from reflect.learn.lessons import Lessons
from reflect.learn.ranking import lesson_sentence, title_for
from reflect.learn.said import Said, typed_words
from reflect.model.call import ToolCall
from reflect.model.note import Note, digest
from reflect.model.text import block_quote, code_span, one_line, sentences
from reflect.store.resources import fill

QUOTE_CHARS = 600


def holds_quote(text: str, quote: str) -> bool:
    """Whether these really are words of that text, however either is spaced, cased or quoted."""

    def plain(words: str) -> str:
        return "".join(words.casefold().translate(str.maketrans("‘’“”", "''\"\"")).split()).strip("\"'.…")

    return len(plain(quote)) >= 2 and plain(quote) in plain(text)


def source_of(said: Said) -> dict[str, object]:
    """With the transcript's path under `~`, so that the file names no user."""
    return {**said.source, "file": shown_path(Path(said.file))}


def write_correction(lessons: Lessons, said: Said, *, quote: str = "", accepted: bool = False) -> Note:
    """`quote` is the part of the turn that a judge pointed to, and must be grounded already."""
    point, words = quote or lesson_sentence(said.text), typed_words(said.text, QUOTE_CHARS)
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
    shown = words if holds_quote(words, point) else point[:QUOTE_CHARS]
    body = fill("correction.md", title=one_line(title_for(point)), quote=block_quote(shown), context=_context(said))
    note = lessons.create(path, fields, body)
    lessons.record_learned(said.id, note)
    return note


def _context(said: Said) -> str:
    if done := describe_calls(said.before[-2:], said.root):
        return f"The agent had tried to act, and was refused: {done}." if said.refusal else f"The agent had {done}."
    if last := sentences(said.previous):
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
