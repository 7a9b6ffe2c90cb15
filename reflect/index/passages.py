"""A note as the passages that can be searched."""

import hashlib
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from reflect.index.links import name_and_properties
from reflect.model.episode import AGENT, GAP, Section, split_episode
from reflect.model.note import Note
from reflect.text.markdown import sections
from reflect.text.strings import pieces

PASSAGE_CHARS = 900
_REPORT_CHARS = 500
Voice = Literal["person", "finding", "conclusion", "deeds"]
"""In an episode: the person's words, what the agent said on the way and at the end, or its commits and files."""
_CALLS_BEFORE = re.compile(r"(?m)^The agent had .*")
_QUOTED_ARGUMENT = re.compile(r""" (['"])(?:(?!\1)[^`])*\1?""")
_TELLS_TIME = re.compile(
    r"(?i)\b(?:yesterday|today|tonight|tomorrow|ago|recently|since|(?:19|20)\d\d|for \w+ (?:years|months|weeks)"
    r"|(?:last|next|this|past) (?:week|weekend|month|year|night|summer|winter|spring|fall|autumn|\w+day))\b"
)


class Passage(NamedTuple):
    """A short note, one turn of an episode, or one piece of a long note."""

    text: str
    """What is shown."""
    searched: str
    """What is indexed and embedded: the text, with the words that give it context."""
    thread: str | None = None
    """Passages of one conversation or document share this."""
    place: int = 0
    turn: str | None = None
    """The transcript line that it quotes, as `turn_key` gives it."""
    at: float | None = None
    voice: Voice | None = None
    """Only in an episode, where the passages of one exchange share a place."""

    @property
    def key(self) -> int:
        """Engines know a passage by its content, so that a move, a copy or a branch switch costs them nothing."""
        return int.from_bytes(hashlib.sha256(self.searched.encode("utf-8", "replace")).digest()[:8], "big") >> 1

    @property
    def tells_time(self) -> bool:
        """Whether its own words say when something was."""
        return bool(_TELLS_TIME.search(self.text))


def turn_key(session: object, line: object) -> str:
    """Names one line of a transcript."""
    return f"{session}:{line}"


def passages(note: Note) -> list[Passage]:
    """A note's passages, in order."""
    session, line = note.source.get("session"), note.source.get("line")
    if note.kind == "episode" and (found := list(_of_episode(note))):
        return found
    labels = " ".join((*note.tags, *note.entities, *note.aliases, *name_and_properties(note)))
    if len(note.text) > PASSAGE_CHARS:
        return list(_pieces_of_long_note(note, labels))
    title = "" if note.title.removesuffix("…")[:40] in " ".join(note.text[:200].split()) else note.title
    searched = "\n".join(filter(None, (title, _subject_matter(note), labels)))
    text = note.text or note.title
    if note.kind == "correction":
        return [Passage(text, searched, turn=turn_key(session, line) if session and line else None)]
    if session and line is not None:
        return [Passage(text, searched, f"{note.source.get('host', '')}/{session}", line)]
    return [Passage(text, searched)]


def _subject_matter(note: Note) -> str:
    """A lesson is about commands, such as the one to use instead, and not about a message that one of them carried."""
    text = note.text.removeprefix("# ")
    if note.kind == "correction":
        text = _CALLS_BEFORE.sub(lambda line: _QUOTED_ARGUMENT.sub("", line[0]), text)
    instead = note.guard and note.guard.instead
    return f"{text}\n{instead}" if instead and instead not in text else text


def _pieces_of_long_note(note: Note, labels: str) -> Iterator[Passage]:
    place = 0
    for section in sections(note.text):
        context = " / ".join(dict.fromkeys((note.title, *section.headings)))
        heading = f"## {section.headings[-1]}\n" if section.headings and section.headings[-1] != note.title else ""
        only_heading = [""] if heading else []
        for piece in pieces(section.text, PASSAGE_CHARS) or only_heading:
            yield Passage(heading + piece, f"{context}\n{piece}\n{labels}".strip(), note.path + note.id, place)
            place += 1


def _of_episode(note: Note) -> Iterator[Passage]:
    for place, section in enumerate(split_episode(note.body), start=-1):
        turn = turn_key(note.source.get("session"), section.line) if section.heading else None
        at = section.at.timestamp() if section.at else None
        for voice, text, searched in _voices(section):
            yield Passage(text, searched, note.path, place, turn, at, voice)


def _voices(section: Section) -> Iterator[tuple[Voice, str, str]]:
    """Each piece of an exchange, as it is shown and as it is searched."""
    for piece in pieces(section.words, PASSAGE_CHARS):
        yield "person", piece, re.sub(r"(?m)^> ?", "", piece)
    outcomes = section.outcomes
    reports = [text.replace(f"\n{GAP}", f" {GAP}") for label, text in outcomes if label == "Agent"]
    for number, report in enumerate(reports, start=1):
        for piece in _even_pieces(report):
            yield "conclusion" if number == len(reports) else "finding", AGENT + piece, piece
    deeds = "\n".join(f"{label}: {text}" for label, text in outcomes if label in ("Commit", "Pull request", "Files"))
    for piece in pieces(deeds, _REPORT_CHARS):
        yield "deeds", piece, piece


def _even_pieces(report: str) -> list[str]:
    """A few last words say nothing alone, so they stay with the piece before them."""
    found = pieces(report, _REPORT_CHARS)
    if len(found) > 1 and len(found[-1]) < _REPORT_CHARS // 4:
        found[-2:] = ["\n".join(found[-2:])]
    return found
