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
from reflect.learn.shortlist import Shortlist, decided
from reflect.model.fields import parse_flag
from reflect.model.guard import Guard, parse_guard
from reflect.model.note import Note
from reflect.model.text import one_line

_MAX_LESSON_CHARS = 400


@dataclass(frozen=True)
class Verdict:
    id: str
    """A pending turn, or a note that is proposed."""
    lasting: bool
    lesson: str = ""
    """One imperative sentence. Without it, the person's own words are the lesson."""
    same_as: str = ""
    """A pattern, a correction or another turn that teaches the same."""
    replaces: str = ""
    quote: str = ""
    guard: Guard | None = None


def parse_verdicts(data: object) -> list[Verdict]:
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
    turns = {key: ranked.said for key, ranked in Shortlist(lessons.log).by_id({v.id for v in verdicts} | links).items()}
    names = ({verdict.id for verdict in verdicts} | links) - turns.keys() - lessons.notes.keys()
    lessons.notes |= lessons.index.by_id(names)
    if unknown := sorted(names - lessons.notes.keys()):
        raise InvalidInput(f"{unknown[0]!r} is no pending turn and no note", "`reflect pending --json` gives the ids.")
    done = decided(entry for entry in lessons.entries if entry.action in ("learn", "verdict", "undo"))
    on_turns = sorted((v for v in verdicts if v.id in turns), key=lambda v: _spoken_order(turns[v.id]))
    for verdict in on_turns:
        if verdict.id in done:
            lessons.report.turn_away("de-duplicate", "turns that had a verdict already")
        else:
            _decide_turn(lessons, verdict, turns[verdict.id], _kin(verdict, on_turns), by, compared)
    for verdict in verdicts:
        if verdict.id not in turns:
            _decide_note(lessons, verdict, lessons.notes[verdict.id], by)


def _spoken_order(said: Said) -> tuple[float, str, int]:
    return said.at.timestamp() if said.at else 0.0, said.session, said.line


def _kin(verdict: Verdict, verdicts: Sequence[Verdict]) -> list[str]:
    """Everything that a chain of `same_as` ties this turn to, whichever way the links point."""
    kin = [verdict.id]
    for name in kin:
        pairs = ((other.id, other.same_as) for other in verdicts if other.lasting and other.same_as)
        kin += dict.fromkeys(each for pair in pairs if name in pair for each in pair if each not in kin)
    return kin[1:]


def _decide_turn(lessons: Lessons, verdict: Verdict, said: Said, kin: list[str], by: str, compared: bool) -> None:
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
        same_as=list(filter(None, map(find, kin))),
        replaces=old if old and old.usable and old.kind in ("pattern", "correction") else None,
        guard=verdict.guard if by == "person" or not verdict.guard else verdict.guard._replace(action="watch"),
        accepted=by == "person",
        compared=compared or bool(kin),
    )
    teach(lessons, write_correction(lessons, said, quote=verdict.quote, accepted=by == "person"), said, ruling)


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
        first, _, rest = lessons.change.body_of(note).partition("\n")
        note = lessons.rewrite(
            note, f"# {verdict.lesson.removesuffix('.')}\n{rest}" if first.startswith("# ") else verdict.lesson
        )
    for rival in rivals:
        if rival in lessons.notes and lessons.notes[rival].usable:
            supersede(lessons, lessons.notes[rival], lessons.notes[note.id])
    if note.kind == "correction" and not note.supports:
        teach(lessons, lessons.notes[note.id], None, Ruling(lasting=True, lesson=verdict.lesson, accepted=True))
    lessons.report.accepted.append(note.id)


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
    backing = (
        [each for each in lessons.supporters(note) if each.supports == (note.id,)] if note.kind == "pattern" else []
    )
    for each in (note, *(backing if note.stored_status == "active" else ())):
        lessons.update(each, {"status": "expired"})
        lessons.change.record("forget", each.id, [each.hash])
    lessons.report.rejected.append(note.id)
