"""What a purge removes, and what that makes of any one file, past or present."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from reflect.errors import InvalidInput
from reflect.model.note import Note
from reflect.model.skill import without_rules
from reflect.purge.bookkeeping import form_of
from reflect.purge.words import MARK, SHORTEST, Words, reserved_word
from reflect.store.notes import notefile
from reflect.store.notes.layout import kind_of
from reflect.text.decoding import decode_any
from reflect.text.markdown import sections
from reflect.text.sentences import split_sentences
from reflect.text.strings import one_line

_SHORTEST_SENTENCE = 20
"""Characters. A shorter sentence of a note may well stand elsewhere by chance."""


@dataclass(frozen=True)
class Target:
    """The words to remove everywhere, and the notes and turns that go whole."""

    words: Words
    notes: Sequence[Note] = ()
    """Those that go altogether, in every version that they had."""
    shared_with: Sequence[str] = ()
    """Notes of their own standing that say some of the same. They keep those words."""
    turns: frozenset[tuple[str, int | None]] = field(default_factory=frozenset)
    """The session and line that the notes quote. None stands for every line."""
    new_titles: Mapping[str, str] = field(default_factory=dict)
    """By path, for a pattern that stays but may be worded after a correction that goes: the title of another."""

    def clean(self, path: str, data: bytes) -> bytes | None:
        """The file without the target, or None if the whole file has to go."""
        if self._owns(path):
            return None
        original, encoding = decode_any(data)
        if "\0" in original:
            return data
        text, ids = original, {note.id for note in self.notes}
        traces = {*ids, *(session for session, _ in self.turns)}
        if any(note.path == path for note in self.notes) or any(trace in text for trace in traces):
            for note in reversed(notefile.parse_file(path, data).notes):
                if note.id in ids and note.line is None:
                    return None
                if note.id in ids and note.line:
                    text = notefile.without_line(text.encode(), note.line).decode()
                elif note.kind == "episode":
                    text = self._without_turns(text, note)
            if kind_of(path) == "skill":
                text = without_rules(text, ids)
        scrubbed = self.words.scrub(text, form_of(path))
        if scrubbed != text and path in self.new_titles:
            scrubbed = re.sub(rf"(?m)^# [^\r\n]*{MARK}[^\r\n]*", lambda _: f"# {self.new_titles[path]}", scrubbed)
        if scrubbed != text and self.notes and kind_of(path) == "skill":
            scrubbed = re.sub(rf"(?m)^ *- {MARK}\b.* -->\r?\n?", "", scrubbed)
        if scrubbed == original:
            return data
        return encoding.encode(scrubbed) if scrubbed.strip() else None

    def holds_turn(self, session: object, line: object) -> bool:
        return (session, line) in self.turns or (session, None) in self.turns

    def _owns(self, path: str) -> bool:
        return any(
            path.startswith(note.path.removesuffix("SKILL.md")) if note.kind == "skill" else path == note.path
            for note in self.notes
            if note.line is None
        )

    def _without_turns(self, text: str, episode: Note) -> str:
        for session, line in self.turns:
            if session == episode.source.get("session"):
                text = re.sub(rf"(?ms)^## (?:[^\n]* · )?line {line}\r?\n.*?(?=^## |\Z)", "", text)
        return text


def text_target(text: str) -> Target:
    """Refuses a text whose removal would wreck the files."""
    if len(text := text.strip()) < SHORTEST:
        raise InvalidInput(f"the text has fewer than {SHORTEST} characters, so it would match far too much")
    if (word := reserved_word(text)) or re.fullmatch(r"(19|20)\d\d|(?!\d+$)[\d:TZ-]{1,5}|\W+", text):
        message = f"the text is part of the files' own format, as in {f'`{word}`' if word else 'dates and punctuation'}"
        raise InvalidInput(message, "Give more of the words around it.")
    return Target(Words([text], whole_words=False))


def note_target(note_id: str, present: Sequence[Note], past: Sequence[Note]) -> Target:
    """`past` is earlier versions of notes, and notes that only the history still has."""
    known = [*present, *past]
    doomed = _going_with(note_id, present, known)
    going = [note for note in known if note.id in doomed]
    turns = frozenset(
        (str(note.source["session"]), None if note.kind == "episode" else note.source.get("line", 0))
        for note in going
        if "session" in note.source and (note.kind in ("episode", "correction") or note.by == "reflect")
    )
    phrases = {phrase for note in going for phrase in _phrases(note)} | set(_episode_titles(known, turns))
    phrases = {phrase for phrase in phrases if len(phrase) >= SHORTEST and not reserved_word(phrase)}
    built_on = {lesson for note in going for lesson in note.supports}
    anywhere, shared = Words(phrases, whole_words=True), []
    for other in present:
        echoes = other.kind == "episode" or (other.by == "reflect" and (other.id in built_on or other.kind == "skill"))
        if other.id not in doomed and not echoes and anywhere.found_in(words := f"{other.title}\n{other.text}"):
            shared.append(other.id)
            phrases = {phrase for phrase in phrases if not Words([phrase], whole_words=True).found_in(words)}
    others = {lesson: note.title for note in present if note.id not in doomed for lesson in note.supports}
    titles = {note.path: others[note.id] for note in present if note.id in built_on and note.id in others}
    return Target(Words(phrases, whole_words=True), going, shared, turns, titles)


def _going_with(note_id: str, present: Sequence[Note], known: Sequence[Note]) -> set[str]:
    """With a pattern go the corrections that back only it, and with any note what `reflect` made from it alone."""
    doomed = {note_id} | {note.id for note in known if note.kind == "correction" and note.supports == (note_id,)}
    alive = {note.id for note in present}
    while True:
        more = set()
        for note in known:
            is_derived = note.kind == "pattern" or (note.derived_from and not note.sources)
            if note.by == "reflect" and note.id not in doomed and is_derived:
                evidence = {*note.derived_from, *(other.id for other in known if note.id in other.supports)}
                more |= {note.id} if evidence & doomed and not (evidence - doomed) & alive else set()
        if not more:
            return doomed
        doomed |= more


def _phrases(note: Note) -> Iterator[str]:
    if not (note.kind == "knowledge" and "hash" in note.source):  # An ingested chunk's title is only its place.
        yield note.title.removesuffix("…").rstrip(".")
    if note.kind in ("episode", "skill", "knowledge"):
        return  # Their text is a copy of words that belong elsewhere.
    text = note.quote if note.kind == "correction" else note.text
    yield one_line(text, 300).removesuffix("…").lstrip("#> ").rstrip(".")
    for sentence in split_sentences(text):
        if len(sentence := sentence.lstrip("#>-* ").rstrip(".")) >= _SHORTEST_SENTENCE:
            yield sentence


def _episode_titles(notes: Sequence[Note], turns: frozenset[tuple[str, int | None]]) -> Iterator[str]:
    """An episode is named after one of its turns, which may be one that goes."""
    for note in notes:
        lines = {f"line {line}" for session, line in turns if session == note.source.get("session")}
        if note.kind != "episode" or not lines:
            continue
        for section in sections(note.text):
            title = note.title.removesuffix("…")
            is_named_after = title.casefold() in one_line(section.text).casefold()
            if section.headings and section.headings[-1].rpartition(" · ")[2] in lines and is_named_after:
                yield title
