"""Which lessons are held back though their files say `active`: the unconfirmed, and those in an open conflict."""

from collections.abc import Iterable, Mapping

from reflect.model.ledger import Entry, in_force
from reflect.model.note import CONFLICTS_WITH, Note, Standing


def held_back(notes: Mapping[str, Note], standings: Mapping[str, Standing], entries: Iterable[Entry]) -> set[str]:
    """Never a note that the person has accepted."""
    in_use = {key: note for key, note in notes.items() if standings[key].usable and not note.accepted}
    unconfirmed = _written_on_a_score(in_use, entries)
    patterns = {
        key
        for key, note in in_use.items()
        if note.kind == "pattern" and standings[key].evidence and unconfirmed.issuperset(standings[key].evidence)
    }
    sound = {key for key, standing in standings.items() if standing.usable} - patterns
    corrections = {key for key in unconfirmed if sound.isdisjoint(notes[key].supports)}
    contested = {
        rival
        for note in notes.values()
        if note.stored_status == "pending"
        for rival in note.relations.get(CONFLICTS_WITH, ())
        if rival in in_use and in_use[rival].project == note.project and not in_use[rival].important
    }
    return patterns | corrections | contested


def _written_on_a_score(notes: Mapping[str, Note], entries: Iterable[Entry]) -> set[str]:
    """Release 0.1.0 also wrote the turns that merely ranked high. Its ledger lines name no `basis`."""
    lines = in_force(entries)
    judged = {
        turn for line in lines if line.action == "verdict" and line.detail.get("lasting") for turn in line.evidence
    }
    learned = [line for line in lines if line.action == "learn" and line.id in notes]
    confirmed = {line.id for line in learned if "basis" in line.detail or judged.intersection(line.evidence)}
    if not (unsure := {line.id for line in learned} - confirmed):
        return set()
    from reflect.model.outright import outright_rules

    return {key for key in unsure if not outright_rules(notes[key].quote)}
