"""The jobs. Each returns its summary. Files are changed through `Work.changing`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from reflect.entities import register
from reflect.errors import Unavailable
from reflect.index.index import Index
from reflect.model.note import Note
from reflect.state import queue
from reflect.store.change import Change
from reflect.text.strings import count
from reflect.upkeep import expiry, tiers, use
from reflect.upkeep.check import check
from reflect.upkeep.consolidate.derived import Derived
from reflect.upkeep.consolidate.recurrence import recurrences
from reflect.upkeep.consolidate.wording import word_headlines
from reflect.upkeep.drift import drifting
from reflect.upkeep.linking import Linker, link_preferences
from reflect.workspace import Workspace

if TYPE_CHECKING:
    from reflect.llm import Llm

_CHAT_SECONDS = 30 * 86400


@dataclass
class Work:
    """What one run of a job is given, and what it has to report besides its summary."""

    workspace: Workspace
    index: Index
    dry_run: bool = False
    details: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    paths: tuple[str, ...] = ()
    diff: str = ""

    @contextmanager
    def changing(self, subject: str) -> Iterator[Change]:
        """A transaction whose commit waits, since the run commits all its jobs' changes together."""
        with self.workspace.transaction(
            subject, by="reflect", origin="background", dry_run=self.dry_run, defer_commit=True, create=False
        ) as change:
            yield change
        self.paths = tuple(sorted({*self.paths, *change.applied.paths}))
        self.diff += change.applied.diff

    def tally(self, **ids: list[str]) -> str:
        """Keeps these ids as details, and sums them up in words."""
        self.details |= ids
        return ", ".join(f"{name} {len(found)}" for name, found in ids.items() if found) or "nothing to change"


def consolidate(work: Work, *, afresh: bool = False) -> str:
    """Turns recurring events into notes, links preferences, and files the entities that notes declare."""
    index, headlines = work.index, dict[str, str]()
    # The LLM is asked before the lock is taken, so that nobody's write waits for it.
    if not work.dry_run and (llm := _llm(work)):
        derived = Derived(index)
        planned = derived.plan(recurrences(_events(index)))
        drafts = [draft for draft, note in planned if derived.needs_words(draft, note, reword=afresh)]
        headlines, notices = word_headlines(index, llm, drafts)
        work.warnings += notices
    with work.changing("Upkeep: re-extract" if afresh else "Upkeep: consolidate") as change:
        linker = Linker(index, change)
        done = Derived(index).write(change, linker, recurrences(_events(index)), headlines)
        if len(preferences := index.preferences()) > 1:
            link_preferences(linker, preferences)
        named = register.resolve(register.Register(index), change, from_text=afresh)
    return work.tally(**done, linked=linker.linked, entities=named)


def _llm(work: Work) -> "Llm | None":
    try:
        return work.workspace.llm()
    except Unavailable as error:
        work.warnings.append(f"notes keep their plain wording: {error}")
        return None


def _events(index: Index) -> list[Note]:
    return list({note.id: note for note in index.events() if not note.derived_from}.values())


def freshness(work: Work) -> str:
    """Moves notes between tiers."""
    moves = tiers.follow_use(work.index, dry_run=work.dry_run)
    work.details["moves"] = [vars(move) for move in moves]
    arrivals = [move.after for move in moves]
    return ", ".join(f"{arrivals.count(tier)} moved to {tier}" for tier in sorted({*arrivals})) or "nothing moved"


def prune(work: Work) -> str:
    """Records the week's use, and expires what has faded."""
    with work.changing("Upkeep: restore what a wrong clock expired") as change:
        restored = expiry.take_back_premature(work.index, change)
    with work.changing("Upkeep: record the week's use") as change:
        notes = expiry.expirable(work.index)
        summarised = use.summarise(work.index, change, {note.id for note in notes})
        if expired := expiry.expire_faded(work.index, change, notes):
            change.subject = f"Upkeep: expire {count(len(expired), 'unused note')}"
    if not work.dry_run:
        _delete_old_chats(work.index)
    work.details |= {"expired": expired, "summarised": summarised, "restored": restored}
    counts = {"recorded the use of": summarised, "restored": len(restored)}
    return ", ".join([f"expired {len(expired)}", *(f"{what} {number}" for what, number in counts.items() if number)])


def _delete_old_chats(index: Index) -> None:
    """The chat wrapper's transcripts, which no host cleans up. One that is not learned yet stays, whatever its age."""
    waiting = {record.get("transcript") for record in queue.queued(str(index.store.root))}
    for transcript in (index.store.state_folder / "chats").glob("*.jsonl"):
        if str(transcript) not in waiting and time.time() - transcript.stat().st_mtime > _CHAT_SECONDS:
            transcript.unlink(missing_ok=True)


def re_embed(work: Work) -> str:
    """Embeds what has no vector from the current model."""
    index = work.index
    missing = len(index.rebuild_if_corrupt(index.vectors.missing))
    work.details["embedded"] = embedded = missing if work.dry_run else index.embed(patient=True)
    if index.vectors.trouble:
        work.warnings.append(index.vectors.trouble)
    return f"embedded {count(embedded, 'passage')}" if index.vectors.embedder() else "there is no model"


def re_extract(work: Work) -> str:
    """Consolidation that also reads names out of the notes' text, and rewords what was written without an LLM."""
    return consolidate(work, afresh=True)


def drift(work: Work) -> str:
    """Tests each entity's recent notes against its older ones."""
    work.details["drifting"], tested = drifting(work.index)
    return f"{len(work.details['drifting'])} of {count(tested, 'entity', 'entities')} with enough notes drifted"


def audit(work: Work) -> str:
    """Checks the files."""
    problems = check(work.index)
    work.details["problems"] = [vars(problem) for problem in problems]
    if problems:
        work.warnings.append(f"see `reflect check`, starting with {problems[0].path}")
    return f"{count(len(problems), 'problem')} in {count(sum(work.index.catalogue.counts().values()), 'note')}"


JOBS: dict[str, Callable[[Work], str]] = {
    "consolidate": consolidate,
    "freshness": freshness,
    "prune": prune,
    "re-extract": re_extract,
    "re-embed": re_embed,
    "drift": drift,
    "audit": audit,
}
