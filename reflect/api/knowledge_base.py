"""`KnowledgeBase`. Each method imports its feature when it is called, so that a command loads only what it uses."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from reflect.index.scope import Scope
from reflect.model.dates import zone_named
from reflect.model.note import Note, kind_named
from reflect.model.problem import Problem
from reflect.recall.filters import When, end_of, projects_meant, several, start_of
from reflect.recall.request import Recall, Request
from reflect.state.activity import Activity
from reflect.store.store import Applied
from reflect.workspace import Workspace

if TYPE_CHECKING:
    from reflect.api.exchange import Exchange
    from reflect.api.guards import Guards
    from reflect.api.team import Team
    from reflect.entities.entities import Entities
    from reflect.exchange.ingest.ingest import Ingested
    from reflect.learn.judge.in_session import PageToRead
    from reflect.learn.projects.projects import Projects
    from reflect.learn.report import Report
    from reflect.learn.review.proposals import Proposal
    from reflect.recall.ask import Answer
    from reflect.recall.endings import Ending
    from reflect.reports.audit.findings import Audit
    from reflect.reports.doctor.finding import Finding
    from reflect.state.short_term import ShortTerm
    from reflect.store.git.history import Commit
    from reflect.tasks.tasks import Tasks
    from reflect.upkeep.upkeep import Upkeep
    from reflect.workspace.transaction import Saved


class KnowledgeBase:
    """A folder of notes with its indexes. Safe to share between threads, and with other processes.

    ```python
    with KnowledgeBase("path/to/kb") as kb:
        kb.remember("Staging runs Postgres 16", type="fact")
        for hit in kb.recall("which database does staging use?").results:
            print(hit.id, hit.score, hit.text)
    ```
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        cwd: str | os.PathLike[str] | None = None,
        settings: Mapping[str, object] | None = None,
        by: str = "person",
        download: bool = True,
        patience: float = 600,
    ) -> None:
        """Opens the knowledge base at `path`, or the one that the command line would. It is made on the first write.

        `cwd` decides the project, and is the working folder by default. `settings` override all others, by dotted
        name. `by` is `agent` where an agent writes on its own. `download=False` never fetches a model, and
        `patience` is how many seconds to wait for another process that is indexing.
        """
        self.workspace = Workspace.open(path, cwd=cwd, settings=settings, by=by, download=download, patience=patience)
        """For this package's own front doors. It is no part of the public API."""

    @classmethod
    def over(cls, workspace: Workspace) -> Self:
        """One over a workspace that is open already."""
        kb = cls.__new__(cls)
        kb.workspace = workspace
        return kb

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Releases the indexes. Leaving a `with` block does so too."""
        self.workspace.close()

    @property
    def root(self) -> Path:
        """The knowledge base's folder."""
        return self.workspace.root

    @property
    def current_project(self) -> str | None:
        """The name of the repository that the working folder is in, unless that is the knowledge base itself."""
        return self.workspace.current_project

    def using(
        self,
        *,
        cwd: str | os.PathLike[str] | None = None,
        named: bool | None = None,
        by: str | None = None,
        name: str | None = None,
    ) -> Self:
        """The same open knowledge base from another folder, or for another writer.

        `name` goes on the commits. `named` says whether the person chose it, as with `--kb`, which makes it trusted.
        """
        return self.over(self.workspace.using(cwd=cwd, named=named, by=by, name=name))

    def for_learning(self) -> Self:
        """The knowledge base that the person's words go to: this one if it was named, and else the personal one."""
        return self.over(self.workspace.for_learning())

    def init(self, *, dry_run: bool = False) -> Applied:
        """Makes the knowledge base, adopting any Markdown in its folder. It changes nothing in one that exists."""
        return self.workspace.create(dry_run=dry_run)

    def recall(
        self,
        query: str,
        limit: int = 10,
        *,
        budget: int | None = None,
        max_tokens: int | None = None,
        rerank: bool = False,
        as_printed: bool = False,
        **filters: Any,
    ) -> Recall:
        """Searches this knowledge base and the trusted others. `filters` are the arguments of `scope`.

        `budget` is in characters, and counts each result's heading too if `as_printed`. Only whole items are given.
        """
        return self.search(Request(query, self.scope(**filters), limit, budget, max_tokens, as_printed, rerank))

    def recall_for_display(self, query: str, **options: Any) -> dict[str, Any]:
        """`recall` as the command line shows it, in a form that the watcher can send."""
        from reflect.recall.answering import for_display

        return for_display(self.workspace, self.recall, query, **options)

    def timeline(self, topic: str = "", limit: int = 30, **filters: Any) -> Recall:
        """The notes on a topic, or the latest of all, in the order in which things happened."""
        return self.search(Request(topic, self.scope(**filters), limit, timeline=True))

    def last(self, limit: int = 3, *, project: str | None = None) -> list["Ending"]:
        """Where the latest sessions ended, the latest first. `project` is as for `scope`."""
        from reflect.recall.last import last_sessions

        return last_sessions(self.workspace, self.scope(project=project), limit)

    def search(self, request: Request) -> Recall:
        """Recall for a request that is built already."""
        from reflect.recall.answering import answer
        from reflect.recall.search import search

        workspace, settings, notices = self.workspace, self.workspace.store.settings, []
        if any("://" in name for name in settings.team.kbs):
            from reflect.team.mounts.mounts import Mounts

            notices = Mounts(workspace).refresh()
        if settings.hindsight.mode == "off":
            return answer(workspace, request, search, notices)
        from reflect.hindsight.search import search_with_hindsight

        return answer(workspace, request, partial(search_with_hindsight, workspace), notices)

    def scope(
        self,
        *,
        project: str | None = None,
        kinds: Sequence[str] = (),
        types: Sequence[str] = (),
        tags: Sequence[str] = (),
        contexts: Sequence[str] | None = None,
        since: When | None = None,
        until: When | None = None,
        learned_since: When | None = None,
        learned_until: When | None = None,
        as_of: When | None = None,
        inactive: bool = False,
        timezone: str | None = None,
    ) -> Scope:
        """The filters that `recall`, `timeline` and `ask` take. A time is a `date`, a `datetime` or text.

        `project` is a name, a folder or `*` for all. By default it is the working folder's, or all outside any project.
        `since` and `until` go by when a thing happened. `as_of` gives what was believed then. `inactive` adds what is
        pending, superseded or expired. Days are this machine's, or those of a `timezone` such as `Europe/Berlin`.
        """
        zone = zone_named(timezone)
        return Scope(
            projects=projects_meant(self.workspace, project),
            kinds=tuple(map(kind_named, several(kinds))),
            types=several(types),
            tags=several(tags),
            contexts=None if contexts is None else several(contexts),
            occurred=(start_of(since, zone), end_of(until, zone)),
            learned=(start_of(learned_since, zone), end_of(learned_until, zone)),
            as_of=end_of(as_of, zone),
            zone=zone,
            inactive=inactive,
            outside_projects=project is None and self.current_project is None,
        )

    def ask(self, question: str, **filters: Any) -> "Answer":
        """An answer with citations. It is worded by the judge's LLM if one is set, and quoted from the notes if not."""
        from reflect.recall.ask import ask_and_count

        return ask_and_count(self.workspace, question, partial(self.recall, **filters))

    def get(self, id: str) -> Note:
        """One note, by its id, its path, or a unique start or end of its id."""
        from reflect.learn.coverage.kept import with_coverage

        return with_coverage(self.workspace, [self.workspace.get(id)])[0]

    def notes(self, kind: str | None = None, *, status: str | None = None) -> list[Note]:
        """This knowledge base's notes of one kind or all, in every project."""
        from reflect.learn.coverage.kept import with_coverage

        kinds = [kind_named(kind)] if kind else []
        return with_coverage(self.workspace, self.workspace.readable().notes(*kinds, status=status))

    def why(self, id: str) -> dict[str, Any]:
        """A note's evidence, what derives from it, the parts of its confidence, its history and its use."""
        from reflect.reports.why import why

        return why(self.workspace.index_holding(id), id, Activity(str(self.root)))

    def trace(self, id: str | None = None) -> dict[str, Any]:
        """The explanation of one recall or injection, by default the latest."""
        from reflect.recall.trace import kept_trace

        return kept_trace(str(self.root), id)

    def log(self, id: str | None = None, limit: int = 20) -> list["Commit"]:
        """The commits that touched one note, which may be a deleted one, or any. Newest first."""
        from reflect.index.deleted import present_or_deleted
        from reflect.store.git.history import commits

        self.workspace.store.require_folder()
        return commits(self.root, present_or_deleted(self.workspace.readable(), id).path if id else ".", limit)

    def audit(self, *, judge: str | None = None) -> "Audit":
        """This project's rule files against its sessions. It changes no note. `judge` overrides `judge.backend`."""
        from reflect.reports.audit.audit import audit
        from reflect.reports.audit.broken import keep

        result = audit(self.workspace, self.workspace.llm(judge))
        keep(self.workspace, result)
        return result

    def check(self) -> list[Problem]:
        """What is wrong with the files, each with its line."""
        from reflect.upkeep.check import check

        return check(self.workspace.readable())

    def doctor(self) -> list["Finding"]:
        """The health of the installation. One part that is broken does not hide the others."""
        from reflect.reports.doctor.doctor import doctor

        return doctor(self.workspace)

    def reindex(self, *, rebuild: bool = False) -> dict[str, Any]:
        """Brings the whole cache into line with the files, vectors included. `rebuild` starts from nothing."""
        from reflect.upkeep.reindex import reindex

        return reindex(self.workspace, rebuild=rebuild)

    def remember(
        self,
        text: str,
        *,
        type: str | None = None,
        occurred_at: When | None = None,
        tags: Sequence[str] = (),
        entities: Sequence[str] = (),
        project: str | None = None,
        dry_run: bool = False,
        **fields: Any,
    ) -> "Saved":
        """Adds a memory, for every project unless one is named. `fields` are any others that a note can have."""
        given = {"type": type, "project": project, "occurred_at": occurred_at, "tags": tags, "entities": entities}
        return self.remember_many([{"text": text, **given, **fields}], dry_run=dry_run)[0]

    def remember_many(self, memories: Iterable[Mapping[str, Any]], *, dry_run: bool = False) -> list["Saved"]:
        """Adds them all in one commit, or none. Each has `text`, and any fields."""
        from reflect.learn.editing import remember

        return remember(self.workspace, memories, dry_run=dry_run)

    def correct(self, id: str, text: str, *, occurred_at: When | None = None, dry_run: bool = False) -> "Saved":
        """Supersedes a note with a new one, which is returned. What was derived from the old one goes stale."""
        from reflect.learn.editing import correct

        return correct(self.workspace, id, text, {"occurred_at": occurred_at}, dry_run=dry_run)

    def forget(self, id: str, *, dry_run: bool = False) -> "Saved":
        """Expires a note. Its file stays, for audits."""
        from reflect.learn.editing import forget

        return forget(self.workspace, id, dry_run=dry_run)

    def update(self, id: str, fields: Mapping[str, object], *, dry_run: bool = False) -> "Saved":
        """Changes fields, one line each. None removes one, and a dotted name such as `guard.action` changes a part."""
        from reflect.learn.editing import set_fields

        return set_fields(self.workspace, id, fields, dry_run=dry_run)

    def undo(self, commit: str | None = None, *, dry_run: bool = False) -> tuple["Commit", Applied]:
        """Reverts the last change that was asked for here, or this one, as a new commit. Returns the one taken back."""
        from reflect.workspace.undo import undo

        return undo(self.workspace, commit, dry_run=dry_run)

    def ingest(
        self,
        paths: Sequence[str | os.PathLike[str]] | str | os.PathLike[str],
        *,
        everywhere: bool = False,
        dry_run: bool = False,
    ) -> "Ingested":
        """Copies documents and code into `knowledge/`, in chunks by heading and by definition.

        They are for the project that they lie in, unless `everywhere`.
        """
        from reflect.exchange.ingest.ingest import ingest

        return ingest(self.workspace, _paths(paths), everywhere=everywhere, dry_run=dry_run)

    def learn(
        self,
        paths: Sequence[str | os.PathLike[str]] | str | os.PathLike[str] = (),
        *,
        all_projects: bool = False,
        judge: str | None = None,
        rejudge: bool = False,
        branch: str | None = None,
        dry_run: bool = False,
    ) -> "Report":
        """Learns from these files and folders or, given none, from the queue and this project's new sessions.

        `all_projects` reads every project's sessions. `judge` overrides the setting `judge.backend`, and `rejudge` also
        sends it the turns that once got no usable answer. `branch` leaves the commit there without checking it out.
        """
        from reflect.learn.foreground import learn_now

        return learn_now(
            self.workspace,
            _paths(paths),
            all_projects=all_projects,
            judge=judge,
            rejudge=rejudge,
            branch=branch,
            dry_run=dry_run,
        )

    def pending(self, limit: int | None = 20, *, project: str | None = None) -> list[dict[str, Any]]:
        """The turns that wait for a judge, best first, with likely repeats side by side. `limit=None` gives all."""
        from reflect.learn.shortlist import waiting_turns

        projects = projects_meant(self.workspace, project) if project else None
        return [ranked.to_json() for ranked in waiting_turns(self.workspace.readable(), projects, limit)]

    def next_page(self, *, all_projects: bool = False) -> "PageToRead | None":
        """The oldest unread turns of this project, with the notebook, for a judge of your own. None if all are read."""
        from reflect.learn.judge.in_session import next_page

        return next_page(self.workspace.readable(), None if all_projects else self.workspace.project.names)

    def answer_page(self, page: str, answer: object, *, all_projects: bool = False, dry_run: bool = False) -> "Report":
        """Applies a judge's answer to a page of `next_page`. It accepts nothing, whoever gives it."""
        from reflect.learn.pipeline import Run, answer_page

        run = Run(project=None if all_projects else self.workspace.project, dry_run=dry_run)
        return answer_page(self.workspace, page, answer, run)

    def proposals(self) -> list["Proposal"]:
        """The patterns, skills, procedures and conflicts that wait for the person."""
        from reflect.learn.review.in_force import InForce
        from reflect.learn.review.proposals import proposals

        return proposals(index := self.workspace.readable(), InForce(index))

    def cards(self) -> list[dict[str, Any]]:
        """What waits for the person, in order, as `reflect review --list --json` gives it. `review` takes the ids."""
        from reflect.api.review import Review

        queue = Review(self.workspace).queue()
        return [queue.complete(card).to_json() for card in queue.cards()]

    def review(self, verdicts: object, *, branch: str | None = None, dry_run: bool = False) -> "Report":
        """Applies `[{id, lasting, lesson?, same_as?, replaces?, quote?, guard?}]`, all or none.

        An id is a card, a pending turn or, for the person, a note. The person's verdicts accept; an agent's do not.
        """
        from reflect.api.review import Review
        from reflect.learn.pipeline import Run
        from reflect.learn.review.verdict import parse_verdicts

        return Review(self.workspace).decide(parse_verdicts(verdicts), Run(dry_run=dry_run, branch=branch))

    def accept(self, *ids: str, dry_run: bool = False) -> "Report":
        """Vouches for notes, which lets them be exported and shared, and lets their guards warn or block."""
        index = self.workspace.readable()
        return self.review([{"id": index.get(name).id, "lasting": True} for name in ids], dry_run=dry_run)

    @property
    def guards(self) -> "Guards":
        """Guards, their replay and their outcomes."""
        from reflect.api.guards import Guards

        return Guards(self.workspace)

    @property
    def tasks(self) -> "Tasks":
        """Resumable tasks."""
        from reflect.tasks.tasks import Tasks

        return Tasks(self.workspace)

    @property
    def entities(self) -> "Entities":
        """Entities, their aliases and their graph."""
        from reflect.entities.entities import Entities

        return Entities(self.workspace)

    @property
    def projects(self) -> "Projects":
        """The projects that notes are filed under, and their merging."""
        from reflect.learn.projects.projects import Projects

        return Projects(self.workspace)

    @property
    def upkeep(self) -> "Upkeep":
        """The scheduled jobs, and tiers."""
        from reflect.upkeep.upkeep import Upkeep

        return Upkeep(self.workspace)

    @property
    def exchange(self) -> "Exchange":
        """Export, import and token usage."""
        from reflect.api.exchange import Exchange

        return Exchange(self.workspace)

    @property
    def team(self) -> "Team":
        """Sharing, syncing and the fleet."""
        from reflect.api.team import Team

        return Team(self.workspace)

    @property
    def short_term(self) -> "ShortTerm":
        """Values scoped to a session. They live in this process only, and never reach git."""
        from reflect.state.short_term import short_term_of

        return short_term_of(str(self.root))


def _paths(given: Sequence[str | os.PathLike[str]] | str | os.PathLike[str]) -> list[str]:
    if isinstance(given, str | os.PathLike):
        return [os.fspath(given)]
    return [os.fspath(path) for path in given]
