"""Carries out verdicts on single turns and on notes, by the person or by a program of theirs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from reflect.errors import InvalidInput
from reflect.learn.lessons.corrections import whole_quote
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.lessons.patterns import Teaching, pattern_of, teach_correction, teach_turn
from reflect.learn.lessons.rivals import merge_patterns, out_of_conflict, supersede
from reflect.learn.review.verdict import Verdict
from reflect.learn.review.widening import widened
from reflect.learn.user_turns import UserTurn
from reflect.model.guard import Guard
from reflect.model.note import CONFLICTS_WITH, Note
from reflect.text.strings import one_line


def apply_verdicts(lessons: Lessons, verdicts: Sequence[Verdict], *, by: str) -> None:
    """Only a verdict by the person accepts anything, or lets a guard do more than watch."""
    links = {name for verdict in verdicts for name in (verdict.same_as, verdict.replaces) if name}
    known = lessons.shortlist.in_order(list(lessons.shortlist.by_id({verdict.id for verdict in verdicts} | links)))
    turns, worded = {each.said.id: each.said for each in known}, {each.said.id: each.lesson for each in known}
    names = ({verdict.id for verdict in verdicts} | links) - turns.keys() - lessons.notes.keys()
    lessons.include(*lessons.index.by_id(names).values())
    if unknown := sorted(names - lessons.notes.keys()):
        raise InvalidInput(f"{unknown[0]!r} is no pending turn and no note", "`reflect review --list` gives the ids.")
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
    quote = whole_quote(said.text, verdict.quote or "")
    if verdict.lasting and verdict.quote and not quote:
        raise InvalidInput(f"the quote for {verdict.id} is not in that turn", "Copy it exactly, or leave it out.")
    lessons.record_verdict(said.id, [said.id], by=by, lasting=verdict.lasting)
    lessons.report.judged += 1
    if not verdict.lasting:
        lessons.report.rejected.append(said.id)
        lessons.report.decisions.append(f"Reject: {name_in_git(lessons, said.text)}")
        return

    def find(name: str) -> Note | None:
        return lessons.notes.get(name) or next(iter(lessons.corrections_of(name)), None)

    old = find(verdict.replaces or "")
    old = old and (pattern_of(lessons, old) or old)
    same = list(filter(None, map(find, tied)))
    teaching = Teaching(
        "verdict",
        lesson=verdict.lesson or "",
        quote=quote,
        same_as=same,
        replaces=old if old and old.current and old.kind in ("pattern", "correction") else None,
        guard=guard_by(verdict, by),
        accepted=by == "person",
    )
    pattern = teach_turn(lessons, said, teaching)
    lessons.report.decisions.append(f"{'Accept' if by == 'person' else 'Learn'}: {pattern.lesson}")


def guard_by(verdict: Verdict, by: str) -> Guard | None:
    """Anybody but the person gets a guard that only watches."""
    guard = verdict.parsed_guard
    return guard._replace(action="watch") if guard and by != "person" else guard


def name_in_git(lessons: Lessons, words: str) -> str:
    """Words that became no lesson go into a commit's message only where the episodes that hold them are committed."""
    is_committed = lessons.index.store.commits_episodes and not lessons.change.author
    return one_line(words, 100) if is_committed else "a turn that was no lesson"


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
        lessons.report.decisions.append(f"Reject: {note.title}")
    elif verdict.same_as:
        _merge(lessons, note, into := lessons.notes.get(verdict.same_as))
        lessons.report.decisions.append(f"Merge: {one_line(note.title, 30)} into {into and into.title}")
    else:
        note = widened(lessons, note)
        if verdict.lesson and verdict.lesson.removesuffix(".") != note.title:
            note = retitle(lessons, note, verdict.lesson.removesuffix("."))
        accept_note(lessons, note, verdict)
        lessons.report.decisions.append(f"Accept: {note.title}")


def accept_note(lessons: Lessons, note: Note, verdict: Verdict) -> None:
    """Puts it in force as the person's, in the place of what it conflicts with or is meant to supersede."""
    if note.status in ("superseded", "expired"):
        raise InvalidInput(f"{note.id} is {note.status}", "To bring it back, use `reflect undo` or edit its file.")
    opposites = [*note.relations.get(CONFLICTS_WITH, ()), verdict.replaces]
    if note.held_back:  # Its conflict is recorded in the other lesson's file.
        opposites += [n.id for n in lessons.of_kind("pattern") if note.id in n.relations.get(CONFLICTS_WITH, ())]
    rivals = [*note.supersedes, *([] if verdict.keep_both else opposites)]
    changes: dict[str, Any] = out_of_conflict(note)
    changes |= {} if note.accepted else {"accepted": True}
    changes |= {"guard": verdict.guard} if verdict.guard else {}
    note = lessons.update(note, changes)
    for rival in rivals:
        if rival in lessons.notes and lessons.notes[rival].current:
            supersede(lessons, lessons.notes[rival], lessons.notes[note.id])
    if note.kind == "correction" and not note.supports:
        teach_correction(lessons, lessons.notes[note.id], Teaching("verdict", verdict.lesson or "", accepted=True))
    lessons.report.accepted.append(note.id)


def retitle(lessons: Lessons, note: Note, title: str) -> Note:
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
