"""One verdict format for every judge: the person, their agent in a session, or an LLM."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reflect.errors import InvalidInput
from reflect.guard.match import check_guard
from reflect.learn.corrections import holds_quote, write_correction
from reflect.learn.lessons import Lessons
from reflect.learn.patterns import CONFLICTS_WITH, Ruling, supersede, teach
from reflect.learn.said import Said
from reflect.model.fields import parse_flag
from reflect.model.guard import Guard, parse_guard
from reflect.model.note import Note
from reflect.model.text import one_line

_MAX_LESSON_CHARS = 400


@dataclass(frozen=True)
class Verdict:
    """A judge's decision about one turn or proposal."""

    id: str
    """A pending turn, or a note that is proposed."""
    lasting: bool
    lesson: str = ""
    """One imperative sentence. Without it, the person's own words are the lesson."""
    same_as: str = ""
    """A pattern, a correction or another turn that teaches the same."""
    replaces: str = ""
    """One that it overturns."""
    quote: str = ""
    """The words of the turn that hold the lesson."""
    guard: Guard | None = None


def parse_verdicts(data: object) -> list[Verdict]:
    """From decoded JSON: a list, one verdict, or `{"verdicts": […]}`. An error names the verdict by its number."""
    if isinstance(data, Mapping):
        data = data.get("verdicts", [data])
    if not isinstance(data, list | tuple):
        raise InvalidInput('the verdicts must be a JSON list, such as [{"id": "…", "lasting": true}]')
    verdicts: dict[str, Verdict] = {}
    for number, item in enumerate(data, start=1):
        try:
            verdict = item if isinstance(item, Verdict) else parse_verdict(item)
            if verdicts.setdefault(verdict.id, verdict) != verdict:
                raise InvalidInput(f"{verdict.id} has another verdict further up")
        except InvalidInput as error:
            raise InvalidInput(f"verdict {number}: {error}", "Nothing was changed.") from error
    return list(verdicts.values())


def parse_verdict(item: object) -> Verdict:
    """Raises `InvalidInput` with what is wrong."""
    if not isinstance(item, Mapping) or not isinstance(item.get("id"), str) or item.get("lasting") is None:
        raise InvalidInput('it needs "id" and "lasting"')
    texts = {name: item.get(name) or "" for name in ("lesson", "same_as", "replaces", "quote")}
    if wrong := [name for name, value in texts.items() if not isinstance(value, str)]:
        raise InvalidInput(f"{wrong[0]} must be text")
    if len(texts["lesson"]) > _MAX_LESSON_CHARS:
        raise InvalidInput(f"the lesson is longer than {_MAX_LESSON_CHARS} characters; make it one sentence")
    guard = parse_guard(item["guard"]) if item.get("guard") else None
    if guard and (faults := check_guard(guard)):
        raise InvalidInput(faults[0])
    lesson, same_as, replaces, quote = texts.values()
    return Verdict(item["id"].strip(), parse_flag(item["lasting"]), one_line(lesson), same_as, replaces, quote, guard)


def apply_verdicts(lessons: Lessons, verdicts: Sequence[Verdict], *, by: str, compared: bool = False) -> None:
    """Only a verdict by the person accepts anything, or lets a guard do more than watch."""
    links = {name for verdict in verdicts for name in (verdict.same_as, verdict.replaces) if name}
    turns = {key: ranked.said for key, ranked in lessons.shortlist.by_id({v.id for v in verdicts} | links).items()}
    names = ({verdict.id for verdict in verdicts} | links) - turns.keys() - lessons.notes.keys()
    lessons.notes |= lessons.index.by_id(names)
    if unknown := sorted(names - lessons.notes.keys()):
        raise InvalidInput(f"{unknown[0]!r} is no pending turn and no note", "`reflect pending --json` gives the ids.")
    done = lessons.decided_turns()
    # Notes first: a turn that joined a pattern which is then rejected would go with it.
    _decide_notes(lessons, [verdict for verdict in verdicts if verdict.id not in turns], by)
    merged = {v.id: v.same_as for v in verdicts if v.id not in turns and v.lasting and v.same_as}
    on_turns = sorted((v for v in verdicts if v.id in turns), key=lambda v: _spoken_order(turns[v.id]))
    for verdict in on_turns:
        if verdict.id in done:
            lessons.report.turn_away("de-duplicate", "turns that had a verdict already")
        else:
            tied = [merged.get(name, name) for name in _tied_to(verdict, on_turns)]
            _decide_turn(lessons, verdict, turns[verdict.id], tied, by, compared)


def _spoken_order(said: Said) -> tuple[float, str, int]:
    return said.at.timestamp() if said.at else 0.0, said.session, said.line


def _tied_to(verdict: Verdict, verdicts: Sequence[Verdict]) -> list[str]:
    """Everything that a chain of `same_as` ties this turn to, whichever way the links point."""
    tied = [verdict.id]
    for name in tied:
        pairs = ((other.id, other.same_as) for other in verdicts if other.lasting and other.same_as)
        tied += dict.fromkeys(each for pair in pairs if name in pair for each in pair if each not in tied)
    return tied[1:]


def _decide_turn(lessons: Lessons, verdict: Verdict, said: Said, tied: list[str], by: str, compared: bool) -> None:
    if verdict.lasting and verdict.quote and not holds_quote(said.text, verdict.quote):
        raise InvalidInput(f"the quote for {verdict.id} is not in that turn", "Copy it exactly, or leave it out.")
    lessons.change.record("verdict", said.id, [said.id], by=by, lasting=verdict.lasting)
    lessons.seen_turns.add(said.id)
    lessons.report.judged += 1
    if not verdict.lasting:
        lessons.report.rejected.append(said.id)
        return

    def find(name: str) -> Note | None:
        return lessons.notes.get(name) or lessons.correction_of(name)

    old = find(verdict.replaces)
    old = next((lessons.notes[name] for name in old.supports if name in lessons.notes), old) if old else None
    ruling = Ruling(
        lasting=True,
        lesson=verdict.lesson,
        same_as=list(filter(None, map(find, tied))),
        replaces=old if old and old.usable and old.kind in ("pattern", "correction") else None,
        guard=verdict.guard if by == "person" or not verdict.guard else verdict.guard._replace(action="watch"),
        accepted=by == "person",
        compared=compared or bool(tied),
    )
    teach(lessons, write_correction(lessons, said, quote=verdict.quote, accepted=by == "person"), said, ruling)


def _decide_notes(lessons: Lessons, verdicts: Sequence[Verdict], by: str) -> None:
    """One verdict can supersede the note that a later one is about. That must not cost all the others."""
    for verdict in verdicts:
        if ended := [name for name in (verdict.id, verdict.same_as) if name in lessons.report.superseded]:
            lessons.report.notices.append(
                f"the verdict on {verdict.id} was left out: an earlier one superseded {ended[0]}"
            )
        else:
            _decide_note(lessons, verdict, lessons.notes[verdict.id], by)


def _decide_note(lessons: Lessons, verdict: Verdict, note: Note, by: str) -> None:
    if by != "person":
        remedy = "The person decides those, with `reflect review` or `reflect accept`."
        raise InvalidInput(f"{note.id} is a {note.kind}, not a pending turn", remedy)
    turns = filter(None, map(lessons.turn_of, [note, *lessons.supporters(note)]))
    lessons.change.record("verdict", note.id, turns, by=by, lasting=verdict.lasting)
    if not verdict.lasting:
        expire(lessons, note)
    elif verdict.same_as:
        _merge(lessons, note, lessons.notes.get(verdict.same_as))
    else:
        _accept(lessons, note, verdict)


def _accept(lessons: Lessons, note: Note, verdict: Verdict) -> None:
    if note.status in ("superseded", "expired"):
        raise InvalidInput(f"{note.id} is {note.status}", "To bring it back, use `reflect undo` or edit its file.")
    rivals = [*note.relations.get(CONFLICTS_WITH, ()), *note.supersedes, verdict.replaces]
    changes: dict[str, Any] = {"status": None} if note.stored_status == "pending" else {}
    changes |= {} if note.accepted else {"accepted": True}
    changes |= {"guard": verdict.guard.to_fields()} if verdict.guard else {}
    if CONFLICTS_WITH in note.relations:
        changes["relations"] = {name: to for name, to in note.relations.items() if name != CONFLICTS_WITH} or None
    note = lessons.update(note, changes)
    if verdict.lesson and verdict.lesson.removesuffix(".") != note.title:
        note = _retitle(lessons, note, verdict.lesson.removesuffix("."))
    for rival in rivals:
        if rival in lessons.notes and lessons.notes[rival].usable:
            supersede(lessons, lessons.notes[rival], lessons.notes[note.id])
    if note.kind == "correction" and not note.supports:
        teach(lessons, lessons.notes[note.id], None, Ruling(lasting=True, lesson=verdict.lesson, accepted=True))
    lessons.report.accepted.append(note.id)


def _retitle(lessons: Lessons, note: Note, title: str) -> Note:
    """Replaces the line that the title comes from, and nothing else that the note says."""
    first, _, rest = lessons.change.body_of(note).partition("\n")
    if first.startswith("# ") or one_line(first) == note.title:
        note = lessons.rewrite(note, f"# {title}\n{rest}")
    return note if note.title == title else lessons.update(note, {"title": title})


def _merge(lessons: Lessons, note: Note, into: Note | None) -> None:
    if into is None or into.id == note.id or not into.usable or {note.kind, into.kind} != {"pattern"}:
        raise InvalidInput(f"{note.id} can be merged only into another pattern that is in use")
    merge_patterns(lessons, note, into)


def merge_patterns(lessons: Lessons, note: Note, into: Note) -> None:
    """The corrections of `note` move to `into`, which supersedes it."""
    moved = [
        lessons.update(
            each, {"supports": list(dict.fromkeys([*(to for to in each.supports if to != note.id), into.id]))}
        )
        for each in lessons.supporters(note)
    ]
    if moved:
        lessons.change.record_derivation(into.id, moved)
    supersede(lessons, note, into)


def expire(lessons: Lessons, note: Note) -> None:
    """With a pattern go the corrections that back only it, or the same words would still be recalled."""
    ended = [note]
    if note.kind == "pattern" and note.stored_status == "active":
        ended += [each for each in lessons.supporters(note) if each.supports == (note.id,)]
    for each in ended:
        lessons.update(each, {"status": "expired"})
        lessons.change.record("forget", each.id, [each.hash])
    lessons.report.rejected.append(note.id)
