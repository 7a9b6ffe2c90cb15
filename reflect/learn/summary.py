"""Words a change for its commit, and fills in the rest of its report."""

from collections import Counter
from collections.abc import Sequence

from reflect.learn.lessons.lessons import Lessons
from reflect.model.dates import format_day
from reflect.text.strings import count, one_line

_NOUNS = {"patterns": "pattern", "skills": "skill", "corrections": "correction", "memories": "memory"}
_QUOTES = 3


def summarise(lessons: Lessons) -> None:
    """The last step before the change is applied."""
    report, notes = lessons.report, lessons.notes
    corrections = set(report.written["corrections"])
    for pattern in (notes[name] for name in (*report.written["patterns"], *report.updated) if name in notes):
        evidence = lessons.supporters(pattern) if pattern.kind == "pattern" and pattern.usable else []
        # Where the person wrote the pattern, that was the first time that they said it.
        if len(evidence) + (pattern.by == "person") > 1 and any(note.id in corrections for note in evidence):
            quotes = [
                {"id": note.id, "day": format_day(note.when), "quote": note.quote, **note.source} for note in evidence
            ]
            report.repeats.append({"pattern": pattern.id, "title": pattern.lesson, "quotes": quotes})
    report.repeats.sort(key=lambda repeat: -len(repeat["quotes"]))
    new = [name for folder in _NOUNS for name in report.written[folder]]
    report.proposed = [name for name in new if notes[name].stored_status == "pending" and notes[name].kind != "skill"]
    report.pending = len(lessons.shortlist.waiting_ids(lessons.entries))
    report.proposals = sum(
        (note.stored_status == "pending" and note.kind != "discovery")
        or (note.kind in ("pattern", "skill") and note.usable and not note.accepted)
        for note in notes.values()
    )
    lessons.change.subject, lessons.change.reasons = _subject(lessons), _reasons(lessons)


def _subject(lessons: Lessons) -> str:
    report = lessons.report
    if report.decisions:
        first, *others = report.decisions
        return _several(report.decisions) if others else first
    made = {folder: report.written[folder] for folder in _NOUNS if report.written[folder]}
    new = report.written["patterns"]
    if len(new) == 1:
        return f"Learn: {report.titles[new[0]]}"
    if not new and len(report.repeats) == 1:
        return f"Said again: {report.repeats[0]['title']}"
    if made:
        amounts = " and ".join([count(len(ids), _NOUNS[folder], folder) for folder, ids in made.items()][:2])
        return f"Learn {amounts} from {count(report.sessions, 'session')}" if report.sessions else f"Learn {amounts}"
    if report.judged and not report.sessions:
        return f"Judge {count(report.judged, 'turn')}"
    if report.sessions:
        return f"Record {count(report.sessions, 'session')}"
    if filled := sum(entry.action == "episode" for entry in lessons.change.entries):
        return f"Add what the agent did to {count(filled, 'episode')}"
    return report.refiled[0] if report.refiled else "Follow edits and deletions"


def _several(decisions: Sequence[str]) -> str:
    """Such as "Accept 3, reject 1: Use uv; Keep commits small; …". The commit's body has each in full."""
    verbs = Counter(decision.split()[0].rstrip(":").lower() for decision in decisions)
    amounts = ", ".join(f"{verb} {number}" for verb, number in verbs.items()).capitalize()
    return f"{amounts}: {'; '.join(one_line(decision.partition(': ')[2], 30) for decision in decisions)}"


def _reasons(lessons: Lessons) -> list[str]:
    report, notes = lessons.report, lessons.notes
    lines = [*report.decisions, ""] if report.decisions else []
    for name in dict.fromkeys((*report.written["patterns"], *report.updated)):
        if name in notes and (pattern := notes[name]).kind == "pattern":
            new = "Pattern" if name in report.written["patterns"] else "Updated"
            lines.append(f"{'Proposed' if pattern.status == 'pending' else new}: {pattern.lesson}")
            if pattern.usable:
                for note in lessons.supporters(pattern)[-_QUOTES:]:
                    host = note.source.get("host", "by hand")
                    lines.append(f'- {format_day(note.when)}, {host}: "{one_line(note.quote, 100)}"')
            lines.append("")
    others = [name for name in report.updated if name in notes and notes[name].kind != "pattern"]
    listed = {
        "Skill": report.written["skills"],
        "Memory": [name for name in report.written["memories"] if name not in report.proposed],
        "Proposed": [name for name in report.written["memories"] if name in report.proposed],
        "Updated": others,
        "Superseded": report.superseded,
        "Retired, as its evidence is gone": report.retired,
    }
    lines += [
        f"{label}: {report.titles[name]}" for label, ids in listed.items() for name in ids if name in report.titles
    ]
    lines += report.refiled
    lines += [f"Deleted by hand: {entry.id}" for entry in lessons.change.entries if entry.action == "delete"]
    if report.sessions:
        if lines and lines[-1]:
            lines.append("")
        lines.append(f"Read {count(report.turns, 'human turn')} in {count(report.sessions, 'session')}.")
    return lines
