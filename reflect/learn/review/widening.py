"""A lesson that two projects have is offered for all of them, in the person's wording where there is one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from reflect.learn.lessons.lessons import Lessons
from reflect.model.guard import Guard
from reflect.model.ids import worded_ids
from reflect.model.ledger import Entry
from reflect.model.note import CONFLICTS_WITH, Note


def offer_everywhere(lessons: Lessons) -> None:
    """Until an offer is accepted, it supersedes nothing."""
    from reflect.learn.likeness import same_lesson
    from reflect.learn.review.in_force import sharing_words

    offered = {
        source for entry in lessons.entries if entry.action == "offer" for source in entry.detail.get("patterns", ())
    }
    local = [note for note in lessons.of_kind("pattern") if note.status == "active" and note.project]
    twins: dict[str, list[Note]] = defaultdict(list)
    if len({note.project for note in local}) < 2:
        return
    for a, b in sharing_words(local):
        statements = (lessons.meaning.statement(note.title) for note in (a, b))
        if a.project != b.project and not {a.id, b.id} & offered and same_lesson(*statements):
            twins[a.id].append(b)
            offered.add(b.id)
    for first_id, others in twins.items():
        _offer(lessons, [lessons.notes[first_id], *others])


def _offer(lessons: Lessons, group: Sequence[Note]) -> None:
    model = persons_wording(group, lessons.entries)
    evidence = [correction for pattern in group for correction in lessons.supporters(pattern)]
    note_id, path = lessons.free_path("patterns", worded_ids("p", model.title, "lesson", group[0].id))
    guard = next((pattern.guard for pattern in (model, *group) if pattern.guard), None)
    fields = {
        "id": note_id,
        "status": "pending",
        "context": model.context,
        "learned_at": lessons.change.at,
        "supersedes": [pattern.id for pattern in group],
        "derived_from": [note.id for note in evidence],
        "guard": guard and guard.to_fields(),
        "applies_to": model.applies_to and model.applies_to.to_fields(),
        "by": "reflect",
    }
    offer = lessons.create(path, fields, lessons.change.body_of(model))
    lessons.record_wording(offer, "offer")
    lessons.change.record("offer", note_id, by="reflect", patterns=fields["supersedes"])
    if evidence:
        lessons.change.record_derivation(note_id, evidence)


def is_offer(note: Note) -> bool:
    """Whether it waits to take the place of some projects' lessons."""
    waits = note.kind == "pattern" and note.stored_status == "pending" and note.by == "reflect"
    return waits and note.project is None and len(note.supersedes) > 1 and CONFLICTS_WITH not in note.relations


def widened(lessons: Lessons, note: Note) -> Note:
    """An offer with what the person has made of its lessons since: their wording, guard and importance."""
    if not is_offer(note):
        return note
    local = [lessons.notes[name] for name in note.supersedes if name in lessons.notes and lessons.notes[name].current]
    if (model := persons_wording([note, *local], lessons.entries)).text != note.text:
        note = lessons.rewrite(note, lessons.change.body_of(model))
    guard = persons_guard(note, local)
    changes: dict[str, object] = {"guard": guard.to_fields()} if guard and guard != note.guard else {}
    changes |= {"important": True} if any(each.important for each in local) else {}
    return lessons.update(note, changes) if changes else note


def persons_guard(offer: Note, local: Sequence[Note]) -> Guard | None:
    return next((note.guard for note in local if note.accepted and note.guard), offer.guard)


def persons_wording(patterns: Sequence[Note], entries: Iterable[Entry]) -> Note:
    """The one that the person wrote or edited, else the one that they accepted, else the first."""
    worded = {entry.id: entry for entry in entries if entry.action == "word"}

    def is_theirs(note: Note) -> bool:
        entry = worded.get(note.id)
        edited = entry is not None and (note.hash not in entry.evidence or entry.detail.get("basis") == "person")
        return edited or note.by == "person"

    return max(patterns, key=lambda note: (is_theirs(note), note.accepted))
