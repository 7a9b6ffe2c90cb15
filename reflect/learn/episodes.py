"""An episode: what the person typed in one session, and a line of what the agent did about each turn."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from reflect.index.index import Index
from reflect.learn.lessons.corrections import describe_calls, source_of
from reflect.learn.lessons.lessons import chronological
from reflect.learn.report import Report
from reflect.learn.user_turns import DROPPED, UserTurn, typed_words
from reflect.model.ledger import Entry
from reflect.model.note import Note, digest
from reflect.store import local_episodes
from reflect.store.change import Change
from reflect.store.git import cleaned_files, working_tree
from reflect.text.markdown import block_quote, code_span
from reflect.text.sentences import split_sentences
from reflect.text.strings import one_line, slug

TURN_CHARS = 600
EPISODE_BYTES = 32_000
_HEADER_BYTES = 1000
_NAME = re.compile(r"`([\w./:@-]{3,60})(?:\(\))?`")


class Episodes:
    """Writes and extends episodes within one change."""

    def __init__(self, index: Index, change: Change, report: Report) -> None:
        self._index = index
        self._change = change
        self._report = report
        self._cleaned = cleaned_files.has_run(change.root)

    def write(self, spoken: Sequence[UserTurn], scores: Mapping[str, float]) -> None:
        """`spoken` is a whole session. Its file is made anew only for as long as nobody has edited it."""
        note_id, spoken = self._current_part(spoken)
        if not spoken:
            return
        note, record = self._note(note_id), self._record(note_id, spoken)
        if not note and record and self._was_cleaned(record):
            record = None
        ids, new = [said.id for said in spoken], _unwritten(spoken, record, note)
        start = record.detail.get("start") if record else ids[0]
        # It may have been deleted once, and so begin in the middle of the session.
        whole = spoken[ids.index(start) if start in ids else 0 :]
        if note and (note.hash in record.evidence if record else _is_start_of(note, whole)):
            self._save(note, self._body(whole, scores), ids[-1], start)
        elif note and new:
            text = self._change.body_of(note)
            added = _fitting(new, scores, EPISODE_BYTES - _HEADER_BYTES - len(text.encode()))
            self._save(note, "\n\n".join([text, *added]), ids[-1], None, edited=True)
        elif not note and new:
            self._create(note_id, new, scores)
        elif not note:
            self._report.count_skipped("store", "episodes that the person has deleted")

    def keep_out_of_git(self, wanted: bool) -> None:
        """Keeps our own `episodes/.gitignore` in line with the setting."""
        local_episodes.ignore(self._change, wanted=wanted)

    def _current_part(self, spoken: Sequence[UserTurn]) -> tuple[str, Sequence[UserTurn]]:
        """The id of the episode that takes new turns, and the turns that are its own.

        Git ignores no file that it has. So once episodes are local, such an episode ends and another continues it.
        """
        first = spoken[0]
        note_id = f"e-{digest(first.host, first.session, first.id, length=8)}"
        if not self._index.entries("episode", about=note_id):
            note_id = self._begun_otherwise(spoken) or note_id
        while True:
            next_id, note = f"e-{digest(note_id, length=8)}", self._note(note_id)
            is_continued = self._note(next_id) or self._index.entries("episode", about=next_id)
            if not is_continued and not (note and note.path in self._closed):
                return note_id, spoken
            note_id, spoken = next_id, _unwritten(spoken, self._record(note_id, spoken), note)

    def _begun_otherwise(self, spoken: Sequence[UserTurn]) -> str | None:
        """The id of this session's episode, if that was named after a first turn which has since been taken back."""
        source = source_of(spoken[0])
        ids = self._by_transcript.get((str(source["file"]), spoken[0].session), ())
        notes = sorted(self._index.catalogue.by_id(ids).values(), key=chronological)
        return next((note.id for note in notes if any(_quoted(said) in note.text for said in spoken)), None)

    @cached_property
    def _by_transcript(self) -> dict[tuple[str, str], list[str]]:
        found = defaultdict(list)
        for file, session, note_id in self._index.catalogue.episode_sources():
            found[file, session].append(note_id)
        return found

    @cached_property
    def _closed(self) -> set[str]:
        """The files that may take no more words."""
        is_local = self._index.store.settings.learn.episodes == "local"
        return working_tree.tracked(self._change.root) if is_local else set()

    def _note(self, note_id: str) -> Note | None:
        return self._index.catalogue.by_id([note_id]).get(note_id)

    def _record(self, note_id: str, spoken: Sequence[UserTurn]) -> Entry | None:
        """The ledger line that reaches furthest into the session. Its date may be from a wrong clock."""
        places = {said.id: place for place, said in enumerate(spoken)}
        records = reversed(self._index.entries("episode", about=note_id))
        return max(records, key=lambda record: places.get(str(record.detail.get("through")), len(places)), default=None)

    def _was_cleaned(self, record: Entry) -> bool:
        """Whether its file is gone because `git clean` came before its first commit."""
        if not self._cleaned or record.detail.get("waits_in") != self._index.store.writer:
            return False
        return not cleaned_files.was_committed(self._change.root, f"episodes/*-{record.id[2:]}.md")

    def _add_record(self, note_id: str, evidence: list[str], start: object, through: str) -> None:
        waits_in = None
        if self._change.origin == "background":
            cleaned_files.leave_witness(self._change.root)
            waits_in = self._index.store.writer
        self._change.record("episode", note_id, evidence, start=start, through=through, waits_in=waits_in)

    def _create(self, note_id: str, spoken: Sequence[UserTurn], scores: Mapping[str, float]) -> None:
        first, body = spoken[0], self._body(spoken, scores)
        day = first.at or self._change.at
        name = "-".join(filter(None, (f"{day:%Y-%m-%d}", slug(_title(spoken), 36), note_id[2:])))
        if self._change.read(path := f"episodes/{day:%Y}/{name}.md") is not None:
            self._report.count_skipped("store", "episodes whose file cannot be read")
            return
        source = {name: value for name, value in source_of(first).items() if name != "line"}
        dates = {"occurred_at": first.at, "learned_at": self._change.at}
        fields = {"id": note_id, "project": first.project, **dates, "source": source, "by": "reflect"}
        note = self._change.create(path, fields, body)
        self._add_record(note_id, [note.hash], first.id, spoken[-1].id)
        self._report.written["episodes"].append(note_id)

    def _save(self, note: Note, body: str, through: str, start: object, *, edited: bool = False) -> None:
        saved = self._change.set_body(note, body)
        if note.path in self._change.edits:
            self._add_record(note.id, [] if edited else [saved.hash], start, through)
            self._report.updated.append(note.id)

    def _body(self, spoken: Sequence[UserTurn], scores: Mapping[str, float]) -> str:
        blocks = _fitting(spoken, scores, EPISODE_BYTES - _HEADER_BYTES)
        self._report.count_skipped("store", "turns that did not fit their episode", len(spoken) - len(blocks))
        return "\n\n".join([f"# {_title(spoken)}", *blocks])


def _unwritten(spoken: Sequence[UserTurn], record: Entry | None, note: Note | None) -> Sequence[UserTurn]:
    """The turns after the last that the ledger or the file has: `git reset` can take the one and leave the other."""
    ids, written = [said.id for said in spoken], 0
    headings = set(note.text.split("\n")) if note else set()
    present = [place + 1 for place, said in enumerate(spoken) if _heading(said) in headings]
    if record:
        last = record.detail.get("through")
        written = ids.index(last) + 1 if last in ids else max(present, default=len(ids))
    return spoken[max([written, *present]) :]


def _is_start_of(note: Note, spoken: Sequence[UserTurn]) -> bool:
    """Whether it holds just the session's first turns, as they would be written now, so that nobody has edited it."""
    return "\n\n".join([f"# {_title(spoken)}", *map(_block, spoken)]).startswith(note.text)


def _title(spoken: Sequence[UserTurn]) -> str:
    openings = (line for said in spoken[:5] for line in split_sentences(typed_words(said.text, TURN_CHARS))[:2])
    titles = [line.lstrip("#>*- ").rstrip(".:") for line in openings if line != DROPPED]
    return one_line(next((title for title in titles if len(title) > 12), next(filter(None, titles), "Session")), 70)


def _fitting(spoken: Sequence[UserTurn], scores: Mapping[str, float], room: int) -> list[str]:
    """In the order spoken. When they do not all fit, the opening and the highest-ranked turns stay."""
    blocks, kept = [_block(said) for said in spoken], set()
    for place in sorted(range(len(spoken)), key=lambda place: (place > 0, -scores.get(spoken[place].id, 0))):
        if (size := len(blocks[place].encode()) + 2) <= room:
            room -= size
            kept.add(place)
    return [block for place, block in enumerate(blocks) if place in kept]


def _heading(said: UserTurn) -> str:
    return f"## {said.at:%Y-%m-%d %H:%M} · line {said.line}" if said.at else f"## line {said.line}"


def _quoted(said: UserTurn) -> str:
    return block_quote(typed_words(said.text, TURN_CHARS))


def _block(said: UserTurn) -> str:
    # Only calls and names: the agent's prose can repeat whatever a tool or a web page told it.
    names = ", ".join(map(code_span, list(dict.fromkeys(_NAME.findall(said.next)))[:4]))
    done = describe_calls(said.after, said.root, "ran") or (names and f"wrote about {names}")
    block = f"{_heading(said)}\n\n{_quoted(said)}"
    return f"{block}\n\nThe agent {done}." if done else block
