"""The operations that change no file."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from reflect.api.opened import Opened
from reflect.errors import InvalidInput, NotFound, Unavailable
from reflect.index.backends import FALLBACK_NOTICE, outage
from reflect.index.catalogue import AMONG, among
from reflect.index.engines import CacheDamaged
from reflect.model.dates import parse_time
from reflect.model.note import STATUSES, Note, kind_named
from reflect.model.problem import Problem
from reflect.recall.request import Recall, Request, Scope
from reflect.state.activity import Activity
from reflect.store import clock
from reflect.store.projects.identity import identify, normalise_remote

if TYPE_CHECKING:
    from reflect.llm import Llm
    from reflect.recall.ask import Answer
    from reflect.recall.source import Source
    from reflect.store.git.history import Commit

When = date | str
"""A `date`, a `datetime`, or text such as `2026-06-08` or `last Tuesday`."""
ALL_PROJECTS = "*"
_ASKING_CHARS = 6000
_FEW_PASSAGES = 64
"""So many new passages are embedded at once even in the watcher, so that a saved note is found by meaning too."""


class Reading(Opened):
    """The part of `KnowledgeBase` that reads."""

    fills_vectors = True
    """Recall first embeds what is new. The watcher does that in the background instead, when there is much of it."""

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

    def recall_for_display(self, query: str, *, as_printed: bool, explain: bool, **options: Any) -> dict[str, Any]:
        """`recall` as the command line shows it, in a form that the watcher can send."""
        if as_printed and options.get("budget") is None and options.get("max_tokens") is None:
            options["budget"] = self.store.settings.recall.budget
        found = self.recall(query, as_printed=as_printed, **options)
        answer = found.to_json(explain=explain)
        if not as_printed:
            return answer
        return {**answer, "printed": [hit.printed() for hit in found.results], "hint": self._hint(found)}

    def _hint(self, found: Recall) -> str:
        if over := list(found.explanation["dropped"].values()).count("over the budget"):
            return f"{over} more did not fit the budget (--budget CHARS)."
        if found.results:
            return ""
        narrowed = "projects" in found.explanation["scope"]
        if narrowed and self.index.catalogue.rows("SELECT 1 FROM notes WHERE project NOT NULL LIMIT 1"):
            return "Nothing found. --all-projects looks further."
        return "Nothing found."

    def timeline(self, topic: str = "", limit: int = 30, **filters: Any) -> Recall:
        """The notes on a topic, or the latest of all, in the order in which things happened."""
        return self.search(Request(topic, self.scope(**filters), limit, timeline=True))

    def search(self, request: Request) -> Recall:
        """Recall for a request that is built already."""
        from reflect.recall.search import search
        from reflect.recall.trace import keep

        notices = []
        if any("://" in name for name in self.store.settings.team.kbs):
            from reflect.api.mounts import Mounts

            notices += Mounts(self).refresh()
        mounts = self.mounts()
        sources = self.sources(mounts=mounts)
        if request.vectors:
            notices += self._fill_vectors(sources)
        request = self._widened(request, sources)
        if self.store.settings.hindsight.mode == "off":
            found = search(sources, request)
        else:
            from reflect.api.hindsight import search_with_hindsight

            found = search_with_hindsight(self, sources, request)
        notices += found.notices
        if not_kept := keep(str(self.root), found):
            notices.append(not_kept)
        notices += self.trouble()
        if outage(self.store):
            notices.append(FALLBACK_NOTICE)
        notices += [
            f"{mount.root} is left out until `reflect trust` is run on it" for mount in mounts[1:] if not mount.trusted
        ]
        return replace(found, notices=tuple(dict.fromkeys(notices)))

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
    ) -> Scope:
        """The filters that `recall`, `timeline` and `ask` take. A time is a `date`, a `datetime` or text.

        `project` is a name, a folder or `*` for all. By default it is the working folder's, or all outside any project.
        `since` and `until` go by when a thing happened. `as_of` gives what was believed then. `inactive` adds what is
        pending, superseded or expired.
        """
        if project is None:
            projects: tuple[str, ...] | None = self.project.names
        elif os.path.isdir(project) and (os.path.isabs(project) or project.startswith(".")):
            projects = identify(os.path.abspath(project)).names
        else:
            projects = None if project == ALL_PROJECTS else (project, normalise_remote(project))
        return Scope(
            projects=projects,
            kinds=tuple(map(kind_named, _several(kinds))),
            types=_several(types),
            tags=_several(tags),
            contexts=None if contexts is None else _several(contexts),
            occurred=(_start_of(since), _end_of(until)),
            learned=(_start_of(learned_since), _end_of(learned_until)),
            as_of=_end_of(as_of),
            inactive=inactive,
            outside_projects=project is None and self.current_project is None,
        )

    def ask(self, question: str, **filters: Any) -> "Answer":
        """An answer with citations. It is worded by the judge's LLM if one is set, and quoted from the notes if not."""
        from reflect.recall.ask import ask
        from reflect.state.activity import Event

        llm = self.llm()
        answer = ask(question, lambda query: self.recall(query, budget=_ASKING_CHARS, **filters), llm)
        if llm and (spent := answer.input_tokens + answer.output_tokens):
            Activity(str(self.root)).record([Event("spent", host=llm.name, tokens=spent, detail="ask")])
        return answer

    def llm(self, backend: str | None = None, *, unasked: bool = False) -> "Llm | None":
        """The LLM that the person has chosen, if they have. Used `unasked`, it must be paid as they were told."""
        settings = self.store.settings.judge
        if (backend := backend or settings.backend) in ("unset", "none"):
            return None
        from reflect.llm import open_llm

        endpoint = {"model": settings.model, "base_url": settings.base_url, "api_key_env": settings.api_key_env}
        endpoint["promised"] = settings.payer if unasked else ""
        return open_llm(backend, **endpoint, timeout=settings.timeout)  # type: ignore[arg-type]

    def get(self, id: str) -> Note:
        """One note, by its id, its path, or a unique start or end of its id."""
        return self._holder(id).index.get(id)

    def notes(self, kind: str | None = None, *, status: str | None = None) -> list[Note]:
        """This knowledge base's notes of one kind or all, in every project."""
        if status and status not in STATUSES:
            raise InvalidInput(f"{status!r} is not a status", f"The statuses are {', '.join(STATUSES)}.")
        kinds = [kind_named(kind)] if kind else []
        return self.readable().notes(*kinds, where="n.status = coalesce(?, n.status)", values=[status])

    def why(self, id: str) -> dict[str, Any]:
        """A note's evidence, what derives from it, the parts of its confidence, its history and its use."""
        from reflect.reports.why import why

        return why(self._holder(id).index, id, Activity(str(self.root)))

    def trace(self, id: str | None = None) -> dict[str, Any]:
        """The explanation of one recall or injection, by default the latest."""
        activity = Activity(str(self.root))
        if found := activity.trace(id) if id else next(iter(activity.traces(1)), None):
            return found
        raise NotFound(
            f"there is no trace {id or 'yet'}", "Traces are local to this machine, and the oldest are dropped."
        )

    def log(self, id: str | None = None, limit: int = 20) -> list["Commit"]:
        """The commits that touched one note, or any, newest first."""
        from reflect.store.git.history import commits

        self.store.require_folder()
        return commits(self.root, self.readable().get(id).path if id else ".", limit)

    def check(self) -> list[Problem]:
        """What is wrong with the files, each with its line."""
        from reflect.reports.check import check

        return check(self.readable())

    def trouble(self) -> list[str]:
        """One line about files that could not be read, for any command to pass on. Empty if there are none."""
        errors = [problem for problem in self.index.catalogue.problems() if problem.severity == "error"]
        if len(errors) > 1:
            return [f"{errors[0]} (and {len(errors) - 1} more: `reflect check`)"]
        return [str(error) for error in errors]

    def reindex(self, *, rebuild: bool = False) -> dict[str, Any]:
        """Brings the whole cache into line with the files, vectors included. `rebuild` starts from nothing."""
        from reflect.reports.check import unreadable

        self._prepare()
        if rebuild:
            self.index.clear(paid=True)
        done, embedded = self.index.reconcile(), self.index.embed(patient=True)
        return {
            "notes": sum(self.index.catalogue.counts().values()),
            "passages": self.index.catalogue.meta().get("texts", 0),
            "changed": done.changed if done else 0,
            "removed": done.removed if done else 0,
            "embedded": embedded,
            "problems": [vars(problem) for problem in unreadable(self.index)],
            "notices": [f"keywords only: {trouble}"] if (trouble := self.index.vectors.trouble) else [],
        }

    def _holder(self, name: str) -> "Source":
        """The first knowledge base that has this note, or else the first of all, to say that it has not."""
        for source in (sources := self.sources()):
            try:
                source.index.get(name)
            except NotFound:
                continue
            return source
        return sources[0]

    def _fill_vectors(self, sources: Sequence["Source"]) -> list[str]:
        notices = []
        for index in (source.index for source in sources if source.index.catalogue.meta().get("texts")):
            try:
                ours_to_do = self.fills_vectors or index is not self.index
                if ours_to_do or len(index.rebuild_if_corrupt(index.vectors.missing)) <= _FEW_PASSAGES:
                    index.embed(wait=not self.fills_vectors)
            except CacheDamaged:
                raise
            except Unavailable as error:
                notices.append(f"new notes got no vectors: {error}")
        return notices

    def _widened(self, request: Request, sources: Sequence["Source"]) -> Request:
        """A plain folder counts as a project only if some note names it."""
        scope, named = request.scope, f"SELECT 1 FROM notes WHERE project {AMONG} LIMIT 1"
        if scope.outside_projects and not any(
            each.index.catalogue.rows(named, among(scope.projects or ())) for each in sources
        ):
            return replace(request, scope=replace(scope, projects=None))
        return request


def _start_of(when: When | None) -> datetime | None:
    return parse_time(when, now=clock.now()) if when else None


def _end_of(when: When | None) -> datetime | None:
    return parse_time(when, now=clock.now(), end_of_day=True) if when else None


def _several(values: Sequence[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)
