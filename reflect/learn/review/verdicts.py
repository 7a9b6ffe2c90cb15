"""A verdict on one turn or proposal, by the person or by a program of theirs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from reflect.errors import InvalidInput
from reflect.guard.checking import check_guard
from reflect.learn.lessons.corrections import whole_quote
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.lessons.patterns import Teaching, pattern_of, teach_correction, teach_turn
from reflect.learn.lessons.rivals import merge_patterns, out_of_conflict, supersede
from reflect.learn.user_turns import UserTurn
from reflect.model.fields import parse_flag
from reflect.model.guard import Guard, parse_guard
from reflect.model.note import CONFLICTS_WITH, Note
from reflect.text.strings import one_line

_MAX_LESSON_CHARS = 600


@dataclass(frozen=True)
class Verdict:
    """A judge's decision about one turn or proposal."""

    id: str
    """A pending turn, or a note that is proposed."""
    lasting: bool
    lesson: str = ""
    """One imperative sentence. Without it, the lesson is as a judge worded it, or else the person's own words."""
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


def apply_verdicts(lessons: Lessons, verdicts: Sequence[Verdict], *, by: str) -> None:
    """Only a verdict by the person accepts anything, or lets a guard do more than watch."""
    links = {name for verdict in verdicts for name in (verdict.same_as, verdict.replaces) if name}
    known = lessons.shortlist.in_order(list(lessons.shortlist.by_id({verdict.id for verdict in verdicts} | links)))
    turns, worded = {each.said.id: each.said for each in known}, {each.said.id: each.lesson for each in known}
    names = ({verdict.id for verdict in verdicts} | links) - turns.keys() - lessons.notes.keys()
    lessons.include(*lessons.index.by_id(names).values())
    if unknown := sorted(names - lessons.notes.keys()):
        raise InvalidInput(f"{unknown[0]!r} is no pending turn and no note", "`reflect pending --json` gives the ids.")
    done = lessons.decided_turns()
    # Notes first: a turn that joined a pattern which is then rejected would go with it.
    _decide_notes(lessons, [verdict for verdict in verdicts if verdict.id not in turns], by)
    merged = {v.id: v.same_as for v in verdicts if v.id not in turns and v.lasting and v.same_as}
    on_turns = sorted((v for v in verdicts if v.id in turns), key=lambda v: turns[v.id].order)
    ties = _ties(on_turns)
    for verdict in on_turns:
        if verdict.id in done:
            lessons.report.count_skipped("de-duplicate", "turns that had a verdict already")
        else:
            tied = [merged.get(name, name) for name in _tied_to(verdict.id, ties)]
            verdict = replace(verdict, lesson=verdict.lesson or worded[verdict.id] or "")
            _decide_turn(lessons, verdict, turns[verdict.id], tied, by)


def _ties(verdicts: Sequence[Verdict]) -> dict[str, list[str]]:
    """What each `same_as` ties together, in both directions."""
    ties = defaultdict(list)
    for verdict in verdicts:
        if verdict.lasting and verdict.same_as:
            ties[verdict.id].append(verdict.same_as)
            ties[verdict.same_as].append(verdict.id)
    return ties


def _tied_to(turn: str, ties: Mapping[str, list[str]]) -> list[str]:
    """Everything that a chain of `same_as` leads to from this turn."""
    tied, seen = [turn], {turn}
    for name in tied:
        tied += [each for each in dict.fromkeys(ties.get(name, ())) if each not in seen]
        seen.update(ties.get(name, ()))
    return tied[1:]


def _decide_turn(lessons: Lessons, verdict: Verdict, said: UserTurn, tied: list[str], by: str) -> None:
    quote = whole_quote(said.text, verdict.quote)
    if verdict.lasting and verdict.quote and not quote:
        raise InvalidInput(f"the quote for {verdict.id} is not in that turn", "Copy it exactly, or leave it out.")
    lessons.record_verdict(said.id, [said.id], by=by, lasting=verdict.lasting)
    lessons.report.judged += 1
    if not verdict.lasting:
        lessons.report.rejected.append(said.id)
        return

    def find(name: str) -> Note | None:
        return lessons.notes.get(name) or next(iter(lessons.corrections_of(name)), None)

    old = find(verdict.replaces)
    old = old and (pattern_of(lessons, old) or old)
    same = list(filter(None, map(find, tied)))
    teaching = Teaching(
        "verdict",
        lesson=verdict.lesson,
        quote=quote,
        same_as=same,
        replaces=old if old and old.current and old.kind in ("pattern", "correction") else None,
        guard=verdict.guard if by == "person" or not verdict.guard else verdict.guard._replace(action="watch"),
        accepted=by == "person",
    )
    teach_turn(lessons, said, teaching)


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
    lessons.record_verdict(note.id, turns, by=by, lasting=verdict.lasting)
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
    if note.held_back:  # Its conflict is recorded in the other lesson's file.
        rivals += [each.id for each in lessons.of_kind("pattern") if note.id in each.relations.get(CONFLICTS_WITH, ())]
    changes: dict[str, Any] = out_of_conflict(note)
    changes |= {} if note.accepted else {"accepted": True}
    changes |= {"guard": verdict.guard.to_fields()} if verdict.guard else {}
    note = lessons.update(note, changes)
    if verdict.lesson and verdict.lesson.removesuffix(".") != note.title:
        note = _retitle(lessons, note, verdict.lesson.removesuffix("."))
    for rival in rivals:
        if rival in lessons.notes and lessons.notes[rival].current:
            supersede(lessons, lessons.notes[rival], lessons.notes[note.id])
    if note.kind == "correction" and not note.supports:
        teach_correction(lessons, lessons.notes[note.id], Teaching("verdict", verdict.lesson, accepted=True))
    lessons.report.accepted.append(note.id)


def _retitle(lessons: Lessons, note: Note, title: str) -> Note:
    """Replaces the line that the title comes from, and nothing else that the note says."""
    first, _, rest = lessons.change.body_of(note).partition("\n")
    if first.startswith("# ") or one_line(first) == note.title:
        note = lessons.rewrite(note, f"# {title}\n{rest}")
    return note if note.title == title else lessons.update(note, {"title": title})


def _merge(lessons: Lessons, note: Note, into: Note | None) -> None:
    if into is None or into.id == note.id or not into.current or {note.kind, into.kind} != {"pattern"}:
        raise InvalidInput(f"{note.id} can be merged only into another pattern that is in use")
    merge_patterns(lessons, note, into)


def expire(lessons: Lessons, note: Note) -> None:
    """With a pattern go the corrections that back only it, or the same words would still be recalled."""
    ended = [note]
    if note.kind == "pattern" and (note.stored_status == "active" or CONFLICTS_WITH in note.relations):
        ended += [each for each in lessons.supporters(note) if each.supports == (note.id,)]
    for each in ended:
        lessons.update(each, {"status": "expired"})
        lessons.change.record("forget", each.id, [each.hash])
    lessons.report.rejected.append(note.id)
