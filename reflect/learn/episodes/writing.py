"""Writes and extends the files of episodes, and leaves what the person has edited or deleted as it is."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from reflect.index.index import Index
from reflect.learn.episodes.exchanges import Exchange
from reflect.learn.episodes.page import Draft, fitting, is_start_of, title_of, with_outcomes
from reflect.learn.lessons.lessons import chronological
from reflect.learn.report import Report
from reflect.model.ledger import Entry
from reflect.model.note import Note, digest
from reflect.store import local_episodes
from reflect.store.change import Change
from reflect.store.git import cleaned_files, working_tree
from reflect.text.paths import shown_path
from reflect.text.strings import slug


class Episodes:
    """The episodes of one change.

    Each write leaves a ledger line: the exchanges that the episode runs from and `through`, the hash of its `ending`,
    and as evidence the hash of the whole text, unless the person has edited that.
    """

    def __init__(self, index: Index, change: Change, report: Report) -> None:
        self._index = index
        self._change = change
        self._report = report
        self._cleaned = cleaned_files.has_run(change.root)

    def write(self, session: Sequence[Exchange], scores: Mapping[str, float]) -> None:
        """Its file is made anew only for as long as nobody has edited it."""
        note_id, drafts = self._current_part([Draft(exchange) for exchange in session])
        if not drafts:
            return
        note, record = self._note(note_id), self._record(note_id, drafts)
        if not note and record and self._was_cleaned(record):
            record = None
        new, start = _unwritten(drafts, record, note), record.detail.get("start") if record else drafts[0].id
        whole = _starting_at(drafts, start)
        if note and (note.hash in record.evidence if record else is_start_of(note.text, whole)):
            self._save(note, self._body(whole, scores), start, drafts[-1])
        elif note:
            text = with_outcomes(self._change.body_of(note), drafts, record.detail.get("ending") if record else None)
            self._save(note, "\n\n".join([text, *fitting(new, scores, text)]), None, drafts[-1], edited=True)
        elif new:
            self._create(note_id, new, scores)
        else:
            self._report.count_skipped("store", "episodes that the person has deleted")

    def without_outcomes(self) -> list[tuple[Note, Entry]]:
        """Those that release 0.1.0 wrote and that may take more words, each with its last ledger line."""
        records = {record.id: record for record in self._index.entries("episode")}
        old = self._index.catalogue.by_id(name for name, record in records.items() if "ending" not in record.detail)
        unavailable = self._closed | self._change.edits.keys()
        return [(note, records[note.id]) for note in old.values() if note.usable and note.path not in unavailable]

    def fill_in(self, note: Note, record: Entry, session: Sequence[Exchange]) -> None:
        """Adds the outcomes of the turns that it has. It gains no turn and loses none."""
        headings = set(note.text.split("\n"))
        drafts = [draft for draft in map(Draft, session) if draft.heading in headings]
        if not drafts:
            return
        text, edited = with_outcomes(self._change.body_of(note), drafts, None), note.hash not in record.evidence
        if not edited:
            text = text.replace(f"# {note.title}", f"# {title_of(drafts)}", 1)
        through = record.detail.get("through")
        self._save(note, text, record.detail.get("start"), drafts[-1], through=through, edited=edited)

    def keep_out_of_git(self, wanted: bool) -> None:
        """Keeps our own `episodes/.gitignore` in line with the setting."""
        local_episodes.ignore(self._change, wanted=wanted)

    def _current_part(self, drafts: Sequence[Draft]) -> tuple[str, Sequence[Draft]]:
        """The id of the episode that takes new turns, and the turns that are its own.

        Git ignores no file that it has. So once episodes are local, such an episode ends and another continues it.
        """
        note_id = self._first_id(drafts)
        while True:
            next_id, note = f"e-{digest(note_id, length=8)}", self._note(note_id)
            is_continued = self._note(next_id) or self._index.entries("episode", about=next_id)
            if not is_continued and not (note and note.path in self._closed):
                return note_id, drafts
            note_id, drafts = next_id, _unwritten(drafts, self._record(note_id, drafts), note)

    def _first_id(self, drafts: Sequence[Draft]) -> str:
        """After the person's first turn, unless the episode was begun before they had typed one."""
        session = drafts[0].exchange.part.session
        spoken = [draft for draft in drafts if draft.exchange.said]
        ids = [f"e-{digest(session.host, session.id, draft.id, length=8)}" for draft in (*spoken[:1], drafts[0])]
        known = next((name for name in ids if self._index.entries("episode", about=name)), None)
        return known or self._begun_otherwise(spoken) or ids[0]

    def _begun_otherwise(self, spoken: Sequence[Draft]) -> str | None:
        """The id of this session's episode, if that was named after a first turn which has since been taken back."""
        if not spoken:
            return None
        source = _source(spoken[0].exchange)
        ids = self._by_transcript.get((source["file"], source["session"]), ())
        notes = sorted(self._index.catalogue.by_id(ids).values(), key=chronological)
        return next((note.id for note in notes if any(draft.quote in note.text for draft in spoken)), None)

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

    def _record(self, note_id: str, drafts: Sequence[Draft]) -> Entry | None:
        """The ledger line that reaches furthest into the session. Its date may be from a wrong clock."""
        places = {draft.id: place for place, draft in enumerate(drafts)}
        records = reversed(self._index.entries("episode", about=note_id))
        return max(records, key=lambda record: places.get(str(record.detail.get("through")), len(places)), default=None)

    def _was_cleaned(self, record: Entry) -> bool:
        """Whether its file is gone because `git clean` came before its first commit."""
        if not self._cleaned or record.detail.get("waits_in") != self._index.store.writer:
            return False
        return not cleaned_files.was_committed(self._change.root, f"episodes/*-{record.id[2:]}.md")

    def _add_record(self, note_id: str, evidence: list[str], start: object, last: Draft, through: str | None) -> None:
        waits_in = None
        if self._change.origin == "background":
            cleaned_files.leave_witness(self._change.root)
            waits_in = self._index.store.writer
        through, ending = through or last.id, last.outcomes_hash
        self._change.record(
            "episode", note_id, evidence, start=start, through=through, ending=ending, waits_in=waits_in
        )

    def _create(self, note_id: str, drafts: Sequence[Draft], scores: Mapping[str, float]) -> None:
        first = drafts[0].exchange
        day = first.at or self._change.at
        name = "-".join(filter(None, (f"{day:%Y-%m-%d}", slug(title_of(drafts), 36), note_id[2:])))
        if self._change.read(path := f"episodes/{day:%Y}/{name}.md") is not None:
            self._report.count_skipped("store", "episodes whose file cannot be read")
            return
        project = first.part.project and first.part.project.name
        dates = {"occurred_at": first.at, "learned_at": self._change.at}
        fields = {"id": note_id, "project": project, **dates, "source": _source(first), "by": "reflect"}
        note = self._change.create(path, fields, self._body(drafts, scores))
        self._add_record(note_id, [note.hash], first.id, drafts[-1], None)
        self._report.written["episodes"].append(note_id)

    def _save(
        self, note: Note, body: str, start: object, last: Draft, *, through: str | None = None, edited: bool = False
    ) -> None:
        if body == self._change.body_of(note):
            return
        saved = self._change.set_body(note, body)
        if note.path in self._change.edits:
            self._add_record(note.id, [] if edited else [saved.hash], start, last, through)
            self._report.updated.append(note.id)

    def _body(self, drafts: Sequence[Draft], scores: Mapping[str, float]) -> str:
        sections = fitting(drafts, scores)
        self._report.count_skipped("store", "turns that did not fit their episode", len(drafts) - len(sections))
        return "\n\n".join([f"# {title_of(drafts)}", *sections])


def _source(first: Exchange) -> dict[str, str]:
    """With the transcript's path under `~`, so that the file names no user."""
    session, opening = first.part.session, first.opening
    source = {"host": session.host, "session": session.id, "branch": opening.branch}
    source |= {"started_by": "program" if session.headless else None}
    source |= {"time": "guessed" if opening.guessed_time else None, "file": shown_path(Path(first.part.file))}
    return {name: value for name, value in source.items() if value is not None}


def _starting_at(drafts: Sequence[Draft], start: object) -> Sequence[Draft]:
    """An episode may have been deleted once, and so begin in the middle of its session."""
    place = next((place for place, draft in enumerate(drafts) if draft.id == start), 0)
    return drafts[place:] if any(draft.exchange.said for draft in drafts[:place]) else drafts


def _unwritten(drafts: Sequence[Draft], record: Entry | None, note: Note | None) -> Sequence[Draft]:
    """The turns after the last that the ledger or the file has: `git reset` can take the one and leave the other."""
    ids, written = [draft.id for draft in drafts], 0
    headings = set(note.text.split("\n")) if note else set()
    present = [place + 1 for place, draft in enumerate(drafts) if draft.heading in headings]
    if record:
        last = record.detail.get("through")
        written = ids.index(last) + 1 if last in ids else max(present, default=len(ids))
    return drafts[max([written, *present]) :]
