"""Everything derived follows its source: which notes still hold, worked out from the files and the ledger."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from reflect.model.dates import format_time
from reflect.model.ledger import Entry, in_force
from reflect.model.note import CONFLICTS_WITH, Note, Standing

STANDING_ACTIONS = ("derive", "forget", "retire", "expire", "undo", "learn", "verdict")
OnlyTypos = Callable[[Note, str], bool]
"""Whether a note differs from its version with this hash by no more than spelling."""


def baselines(entries: Iterable[Entry]) -> dict[str, dict[str, str]]:
    """For each derived note, the hash that each piece of its evidence had when it was last counted."""
    result: dict[str, dict[str, str]] = defaultdict(dict)
    for entry in in_force(entries):
        if entry.action == "derive":
            result[entry.id].update(zip(entry.sources, entry.evidence, strict=False))
            for dropped in entry.detail.get("dropped", ()):
                result[entry.id].pop(str(dropped), None)
    return dict(result)


def supersede_cycle(notes: Mapping[str, Note], start: str) -> list[str]:
    """The ids on a chain of `supersedes` that leads from this note back to it, if there is one."""
    reached_from: dict[str, str] = {}
    waiting = [start]
    while waiting:
        newer = waiting.pop()
        if newer not in notes:
            continue
        for older in notes[newer].supersedes:
            if older == start:
                trail = [newer]
                while trail[-1] != start:
                    trail.append(reached_from[trail[-1]])
                return [*reversed(trail), start]
            if older not in reached_from:
                reached_from[older] = newer
                waiting.append(older)
    return []


def standings(notes: Mapping[str, Note], entries: Iterable[Entry], only_typos: OnlyTypos) -> dict[str, Standing]:
    """`notes` needs only those that link, are linked to, or are named in the ledger."""
    entries = list(entries)
    graph = _EvidenceGraph(notes, entries, only_typos)
    result = {note_id: graph.standing(note_id) for note_id in sorted(notes)}
    for note_id in _held_back(notes, result, entries):
        result[note_id] = replace(result[note_id], status="pending", usable=False)
    return result


class _EvidenceGraph:
    """Who supports, supersedes and contradicts whom. Each standing is worked out once."""

    def __init__(self, notes: Mapping[str, Note], entries: list[Entry], only_typos: OnlyTypos) -> None:
        self.notes = notes
        self.only_typos = only_typos
        self.baselines = baselines(entries)
        self.ended = {e.id: e.at for e in in_force(entries) if e.action in ("forget", "retire", "expire")}
        self.supporters: dict[str, set[str]] = defaultdict(set)
        self.successor: dict[str, Note] = {}
        self.contradictions: dict[str, int] = defaultdict(int)
        self.known: dict[str, Standing] = {}
        for note in sorted(notes.values(), key=lambda note: (_start(note) or "", note.id)):
            for supported in note.supports:
                self.supporters[supported].add(note.id)
            if note.stored_status != "pending" and not supersede_cycle(notes, note.id):
                for older in note.supersedes:
                    self.successor.setdefault(older, note)
            if note.stored_status == "active":
                for doubted in note.relations.get("contradicts", ()):
                    self.contradictions[doubted] += 1

    def standing(self, note_id: str) -> Standing:
        """Works out its evidence first, without recursion: a chain of notes can be of any length."""
        stack = [(note_id, False)]
        while stack:
            name, evidence_known = stack.pop()
            note = self.notes[name]
            if evidence_known:
                self.known[name] = self._with_status(note, self._from_evidence(note))
            elif name not in self.known:
                self.known[name] = Standing("stale", usable=False)  # What a cycle of evidence sees: no proof of itself.
                sources = sorted((source for source in self._linked(note) if source in self.notes), reverse=True)
                stack += [(name, True), *((source, False) for source in sources)]
        return self.known[note_id]

    def _linked(self, note: Note) -> set[str]:
        return self.supporters[note.id] | set(note.derived_from)

    def _with_status(self, note: Note, standing: Standing) -> Standing:
        standing = replace(standing, contradictions=self.contradictions[note.id])
        if (newer := self.successor.get(note.id)) and note.stored_status != "expired":
            return replace(standing, status="superseded", usable=False, superseded_by=newer.id, until=_start(newer))
        if note.stored_status != "active":
            return replace(standing, status=note.stored_status, usable=False, until=self.ended.get(note.id))
        return standing

    def _from_evidence(self, note: Note) -> Standing:
        baseline = self.baselines.get(note.id, {})
        linked = self._linked(note)
        fates = {source: self._fate(source, baseline.get(source), linked) for source in sorted({*linked, *baseline})}
        held = [source for source, fate in fates.items() if fate is None]
        counted = {*baseline, *note.derived_from} if note.id in self.baselines else fates.keys()
        lost = {source: fate for source, fate in fates.items() if fate and source in counted}
        derived = bool(fates) or note.id in self.baselines
        # What a person wrote needs no evidence. It can gain some, but cannot go stale by losing it.
        needs_evidence = note.by != "person" and (note.id in self.baselines or bool(note.derived_from))
        needs_evidence |= note.by == "reflect" and note.kind == "pattern" and derived
        weakened = any(self.known[source].status == "stale" for source in held)
        stands = bool(held or note.sources)  # A routine's skill rests on its runs, whatever becomes of its patterns.
        stale = needs_evidence and (bool(lost) or not stands or weakened)
        proofs = [self.known[source] for source in held]
        dates = [proof.last_proved for proof in proofs] + [_start(self.notes[source]) for source in held]
        return Standing(
            status="stale" if stale else "active",
            usable=stands or not needs_evidence,
            derived=derived,
            evidence=tuple(held),
            lost=lost if needs_evidence else {},
            proof_count=sum(max(proof.proof_count, 1) for proof in proofs),
            last_proved=max(filter(None, dates), default=None),
        )

    def _fate(self, source: str, counted_hash: str | None, linked: set[str]) -> str | None:
        """What happened to a piece of evidence, or None if it holds."""
        if source not in self.notes:
            return "deleted"
        if source not in linked:
            return "unlinked"
        note, standing = self.notes[source], self.known[source]
        # A discovery is evidence that waits for nobody, though it has no authority of its own.
        if not standing.usable and (note.kind, standing.status) != ("discovery", "pending"):
            return standing.status
        if counted_hash not in (None, note.hash) and not self.only_typos(note, str(counted_hash)):
            return "changed"
        return None


def _start(note: Note) -> str | None:
    return format_time(note.believed_from) if note.believed_from else None


def _held_back(notes: Mapping[str, Note], standings: Mapping[str, Standing], entries: Iterable[Entry]) -> set[str]:
    """The unconfirmed and the contested, though their files say `active`. Never a note that the person accepted."""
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
