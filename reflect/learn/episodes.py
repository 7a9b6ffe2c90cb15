"""An episode: what the person typed in one session, and a line of what the agent did about each turn."""

import re
from collections.abc import Mapping, Sequence

from reflect.index.index import Index
from reflect.learn.corrections import describe_calls, source_of
from reflect.learn.report import Report
from reflect.learn.said import DROPPED, Said, typed_words
from reflect.model.note import Note, digest
from reflect.model.text import block_quote, code_span, one_line, sentences, slug
from reflect.store.change import Change

TURN_CHARS = 600
EPISODE_BYTES = 32_000
_HEADER_BYTES = 1000
_IGNORE_ALL = b'# learn.episodes is "local", so episodes stay on this machine.\n*\n'
_NAME = re.compile(r"`([\w./:@-]{3,60})(?:\(\))?`")


class Episodes:
    """Writes and extends episodes within one change."""

    def __init__(self, index: Index, change: Change, report: Report) -> None:
        self._index = index
        self._change = change
        self._report = report

    def write(self, spoken: Sequence[Said], scores: Mapping[str, float]) -> None:
        """`spoken` is a whole session. Its file is made anew only for as long as nobody has edited it."""
        first = spoken[0]
        note_id = f"e-{digest(first.host, first.session, first.id, length=8)}"
        note = self._index.catalogue.by_id([note_id]).get(note_id)
        record = next(reversed(self._index.entries("episode", about=note_id)), None)
        ids, new = [said.id for said in spoken], spoken
        if record:
            last = record.detail.get("through")
            new = spoken[ids.index(last) + 1 :] if last in ids else ()
        if note and record and note.hash in record.evidence:
            # It may have been deleted once, and so begin in the middle of the session.
            start = record.detail.get("start")
            self._save(note, self._body(spoken[ids.index(start) if start in ids else 0 :], scores), ids[-1], start)
        elif note and new and record:
            text = self._change.body_of(note)
            added = _fitting(new, scores, EPISODE_BYTES - _HEADER_BYTES - len(text.encode()))
            self._save(note, "\n\n".join([text, *added]), ids[-1], None, edited=True)
        elif not note and new:
            self._create(note_id, new, scores)
        elif not note:
            self._report.turn_away("store", "episodes that the person has deleted")

    def keep_out_of_git(self, wanted: bool) -> None:
        """Adds or removes our own `episodes/.gitignore`."""
        if wanted or self._change.read("episodes/.gitignore") == _IGNORE_ALL:
            self._change.put("episodes/.gitignore", _IGNORE_ALL if wanted else None)

    def _create(self, note_id: str, spoken: Sequence[Said], scores: Mapping[str, float]) -> None:
        first, body = spoken[0], self._body(spoken, scores)
        day = first.at or self._change.at
        name = "-".join(filter(None, (f"{day:%Y-%m-%d}", slug(_title(spoken), 36), note_id[2:])))
        if self._change.read(path := f"episodes/{day:%Y}/{name}.md") is not None:
            self._report.turn_away("store", "episodes whose file cannot be read")
            return
        source = {name: value for name, value in source_of(first).items() if name != "line"}
        dates = {"occurred_at": first.at, "learned_at": self._change.at}
        fields = {"id": note_id, "project": first.project, **dates, "source": source, "by": "reflect"}
        note = self._change.create(path, fields, body)
        self._change.record("episode", note_id, [note.hash], start=first.id, through=spoken[-1].id)
        self._report.written["episodes"].append(note_id)

    def _save(self, note: Note, body: str, through: str, start: object, *, edited: bool = False) -> None:
        saved = self._change.set_body(note, body)
        if note.path in self._change.edits:
            self._change.record("episode", note.id, [] if edited else [saved.hash], start=start, through=through)
            self._report.updated.append(note.id)

    def _body(self, spoken: Sequence[Said], scores: Mapping[str, float]) -> str:
        blocks = _fitting(spoken, scores, EPISODE_BYTES - _HEADER_BYTES)
        self._report.turn_away("store", "turns that did not fit their episode", len(spoken) - len(blocks))
        return "\n\n".join([f"# {_title(spoken)}", *blocks])


def _title(spoken: Sequence[Said]) -> str:
    openings = (line for said in spoken[:5] for line in sentences(typed_words(said.text, TURN_CHARS))[:2])
    titles = [line.lstrip("#>*- ").rstrip(".:") for line in openings if line != DROPPED]
    return one_line(next((title for title in titles if len(title) > 12), next(filter(None, titles), "Session")), 70)


def _fitting(spoken: Sequence[Said], scores: Mapping[str, float], room: int) -> list[str]:
    """In the order spoken. When they do not all fit, the opening and the highest-ranked turns stay."""
    blocks, kept = [_block(said) for said in spoken], set()
    for place in sorted(range(len(spoken)), key=lambda place: (place > 0, -scores.get(spoken[place].id, 0))):
        if (size := len(blocks[place].encode()) + 2) <= room:
            room -= size
            kept.add(place)
    return [block for place, block in enumerate(blocks) if place in kept]


def _block(said: Said) -> str:
    heading = f"## {said.at:%Y-%m-%d %H:%M} · line {said.line}" if said.at else f"## line {said.line}"
    # Only calls and names: the agent's prose can repeat whatever a tool or a web page told it.
    names = ", ".join(map(code_span, list(dict.fromkeys(_NAME.findall(said.next)))[:4]))
    done = describe_calls(said.after, said.root, "ran") or (names and f"wrote about {names}")
    block = f"{heading}\n\n{block_quote(typed_words(said.text, TURN_CHARS))}"
    return f"{block}\n\nThe agent {done}." if done else block
