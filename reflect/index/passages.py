"""A note as the things that can be searched: its passages and its links."""

import hashlib
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from reflect.model.note import CONFLICTS_WITH, Note
from reflect.text.markdown import sections
from reflect.text.strings import pieces

PASSAGE_CHARS = 900
_TURN_HEADING = re.compile(r"(?:(\d{4}-\d\d-\d\d \d\d:\d\d) · )?line (\d+)")
_WIKILINK = re.compile(r"\[\[([^\[\]|#\n]{1,200})(?:[|#][^\[\]\n]{0,200})?\]\]")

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
    if note.kind == "episode" and (turns := list(_turns(note))):
        return turns
    labels = " ".join((*note.tags, *note.entities, *note.aliases))
    if len(note.text) > PASSAGE_CHARS:
        return list(_pieces_of_long_note(note, labels))
    title = "" if note.title.removesuffix("…")[:40] in " ".join(note.text[:200].split()) else note.title
    searched = "\n".join(filter(None, (title, note.text.removeprefix("# "), labels)))
    text = note.text or note.title
    if note.kind == "correction":
        return [Passage(text, searched, turn=turn_key(session, line) if session and line else None)]
    if session and line is not None:
        return [Passage(text, searched, f"{note.source.get('host', '')}/{session}", line)]
    return [Passage(text, searched)]


def _pieces_of_long_note(note: Note, labels: str) -> Iterator[Passage]:
    place = 0
    for section in sections(note.text):
        context = " / ".join(dict.fromkeys((note.title, *section.headings)))
        heading = f"## {section.headings[-1]}\n" if section.headings and section.headings[-1] != note.title else ""
        only_heading = [""] if heading else []
        for piece in pieces(section.text, PASSAGE_CHARS) or only_heading:
            yield Passage(heading + piece, f"{context}\n{piece}\n{labels}".strip(), note.path + note.id, place)
            place += 1


def _turns(note: Note) -> Iterator[Passage]:
    place = 0
    for section in sections(note.text):
        heading = _TURN_HEADING.fullmatch(section.headings[-1]) if section.headings else None
        turn = turn_key(note.source.get("session"), heading[2]) if heading else None
        for piece in pieces(section.text, PASSAGE_CHARS):
            searched = re.sub(r"(?m)^> ?", "", piece)
            yield Passage(piece, searched, note.path, place, turn, _moment(heading[1]) if heading else None)
            place += 1


def _moment(text: str | None) -> float | None:
    try:
        return datetime.fromisoformat(text or "").replace(tzinfo=UTC).timestamp()
    except ValueError:
        return None


def link_name(name: str) -> str:
    """The form in which names are compared: `Billing-API` and `billing api` are one."""
    return " ".join(re.findall(r"\w+[+#]*", name.casefold().replace("_", " ")))


def links(note: Note) -> set[tuple[str, str]]:
    """Each link's kind and target. Targets are ids for `evidence`, and otherwise names."""
    found = {("evidence", target) for target in (*note.supports, *note.supersedes, *note.derived_from)}
    found |= {
        ("evidence", target) for name in ("contradicts", CONFLICTS_WITH) for target in note.relations.get(name, ())
    }
    found |= {("tag", link_name(tag)) for tag in note.tags}
    found |= {("mentions", link_name(name)) for name in (*note.entities, *_WIKILINK.findall(note.text))}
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
