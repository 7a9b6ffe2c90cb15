"""Scores recall on questions with known answers, alone or beside Hindsight. It leaves no trace and counts no use."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from reflect.errors import InvalidInput, NotFound
from reflect.hindsight.hindsight import Hindsight
from reflect.hindsight.mirror import Mirror
from reflect.hindsight.search import search_hybrid
from reflect.index.scope import Scope
from reflect.index.source import Source
from reflect.recall.request import Recall, Request
from reflect.recall.search import search
from reflect.recall.trace import kept_trace
from reflect.reports.eval.compare import Check, Comparison
from reflect.reports.eval.questions import Question, logged_questions, read_questions
from reflect.reports.eval.scores import Answered, Scores
from reflect.state.activity import KEPT_TRACES, Activity, Event
from reflect.store.projects.identity import normalise_remote
from reflect.store.settings import Settings
from reflect.text.strings import count, estimate_tokens
from reflect.workspace import Workspace

File = str | os.PathLike[str] | None
"""A file of questions, or None for the logged queries."""
_BEARING = ("embedding.provider", "embedding.model", "index.keywords", "recall.", "half_life.", "hindsight.mode")


class Evaluation:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._activity = Activity(str(workspace.root))

    def score(self, file: File = None, *, k: int = 10, rerank: bool = False) -> Scores:
        """Recall as it is set up, Hindsight included in `hybrid` mode."""
        settings, sources = self._workspace.store.settings, self._workspace.sources()
        questions, notices = self._questions(file, sources)
        request = Request("warm", limit=k, rerank=rerank)
        answers = self._ask(questions, sources, request, notices, hybrid=settings.hindsight.mode == "hybrid")
        bearing = {name: value for name, value in settings.as_mapping().items() if name.startswith(_BEARING)}
        return Scores(k, answers, {**bearing, "rerank": rerank}, list(dict.fromkeys(notices)))

    def compare(self, file: File, correction_test: Callable[[Settings], Check], *, k: int = 10) -> Comparison:
        """Brings the mirror up to date, then asks both, over the notes that both have."""
        mirror, sources = Hindsight(self._workspace).mirror(), self._workspace.sources()[:1]
        questions, notices = self._questions(file, sources)
        notices += [f"Hindsight refused {name}: {why}" for name, why in mirror.sync(reconcile=True).refused.items()]
        mirrored = {document.note.id for document in mirror.documents().values()}
        if not (fair := [each for each in questions if mirrored.issuperset(each.evidence)]):
            raise InvalidInput("no question has all its evidence in the mirror", "Add its kinds to hindsight.kinds.")
        if left_out := len(questions) - len(fair):
            notices.append(f"left out {count(left_out, 'question')} whose evidence is not mirrored")
        ours = self._ask(fair, sources, Request("warm", Scope(kinds=mirror.kinds), k), notices, hybrid=False)
        mirror.search("warm", None)
        theirs = [_ask_hindsight(mirror, question, own, k) for question, own in zip(fair, ours, strict=True)]
        correction = correction_test(self._workspace.store.settings)
        return Comparison(k, ours, theirs, mirror.settings.p95_limit_ms, correction, list(dict.fromkeys(notices)))

    def mark_used(self, ids: Sequence[str], trace: str | None = None, *, dry_run: bool = False) -> Question:
        """Says that these notes answered a logged query, by default the latest that was asked for."""
        if trace:
            found = kept_trace(str(self._workspace.root), trace)
        else:
            asked = (each for each in self._activity.traces(KEPT_TRACES) if each["query"] and "injected" not in each)
            found = next(asked, {})
        if not found.get("query"):
            raise NotFound("there is no query to mark", "Run `reflect recall` first.")
        notes = tuple(self._workspace.get(name).id for name in ids)
        if not dry_run:
            self._activity.record(Event("used", note, trace=found["id"]) for note in notes)
        return Question(found["query"], notes, where=found["id"])

    def _questions(self, file: File, sources: Sequence[Source]) -> tuple[list[Question], list[str]]:
        if file is not None:
            questions = [_resolved(question, sources) for question in read_questions(Path(file))]
            ended = {name for each in questions for name in each.evidence} - _in_force(questions, sources)
            return questions, [f"{name} is evidence, but is no longer in force" for name in sorted(ended)]
        logged = logged_questions(self._activity)
        live = _in_force(logged, sources)
        kept = [replace(each, evidence=tuple(name for name in each.evidence if name in live)) for each in logged]
        if not (kept := [each for each in kept if each.evidence]):
            remedy = "After a recall, name the note that answered it with `reflect eval --used ID`. Or give a file."
            raise NotFound("no logged query was followed by the use of a note", remedy)
        return kept, []

    def _ask(
        self,
        questions: Sequence[Question],
        sources: Sequence[Source],
        like: Request,
        notices: list[str],
        *,
        hybrid: bool,
    ) -> list[Answered]:
        for source in sources:
            source.index.embed(patient=True)
        search(sources, like)  # Loading the models is no part of a question's latency.
        answers = []
        for done, question in enumerate(questions):
            self._workspace.index.progress("Asking", done, len(questions))
            try:
                request = replace(like, query=question.text, scope=replace(like.scope, projects=question.projects))
            except InvalidInput as error:
                raise InvalidInput(f"{question.where}: {error}") from error
            started = time.perf_counter()
            found = search_hybrid(self._workspace, sources, request) if hybrid else search(sources, request)
            spent, ids = round((time.perf_counter() - started) * 1000, 1), tuple(hit.id for hit in found.results)
            kind = question.kind or _kind(found)
            answers.append(Answered(question.text, kind, question.evidence, ids, found.tokens, spent))
            notices += found.notices
        return answers


def _resolved(question: Question, sources: Sequence[Source]) -> Question:
    """With whole ids. A misspelt one is an error, or it would pass for a miss."""

    def whole(name: str) -> str:
        for source in sources:
            try:
                return source.index.get(name).id
            except NotFound:
                continue
        raise InvalidInput(f"{question.where}: there is no note {name!r}", "`reflect list` shows the ids.")

    projects = question.projects and (*question.projects, *map(normalise_remote, question.projects))
    return replace(question, evidence=tuple(dict.fromkeys(map(whole, question.evidence))), projects=projects)


def _in_force(questions: Sequence[Question], sources: Sequence[Source]) -> set[str]:
    names = {name for question in questions for name in question.evidence}
    return {note.id for source in sources for note in source.index.by_id(names).values() if note.usable}


def _kind(found: Recall) -> str:
    plan, parsed = found.explanation["plan"], found.explanation["parsed"]
    if plan == "timeline" or parsed.keys() & {"window", "anchor", "asks_when"}:
        return "time"
    return "entity" if parsed.keys() & {"entities", "authors"} else "other"


def _ask_hindsight(mirror: Mirror, question: Question, ours: Answered, k: int) -> Answered:
    found, milliseconds = mirror.search(question.text, question.projects, deep=True)
    results = tuple(each.note.id if each.note else None for each in found[:k])
    tokens = sum(estimate_tokens(each.text) for each in found[:k])
    return replace(ours, results=results, tokens=tokens, milliseconds=milliseconds)
