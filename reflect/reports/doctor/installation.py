"""The health of the installation. It downloads nothing and starts nothing."""

import os
from collections.abc import Iterator, Sequence

from reflect.errors import ReflectError
from reflect.index.backends import outage
from reflect.index.index import Index
from reflect.index.models.loading import open_embedder
from reflect.learn.shortlist import READ, Shortlist, read_turns
from reflect.model.kinds import FOLDERS
from reflect.model.problem import Problem
from reflect.reports.doctor.finding import Finding
from reflect.state import queue, watcher_client
from reflect.state.trust import Mount
from reflect.state.turn_log import open_turn_log
from reflect.store.git import ignored_files, working_tree
from reflect.store.git.repository import git_folder, operation_in_progress, version
from reflect.text.strings import count
from reflect.upkeep.check import unreadable

TANTIVY_FROM = 20_000


def files(index: Index) -> Iterator[Finding]:
    """What the knowledge base holds, and what in it cannot be read."""
    store = index.store
    index.reconcile()
    counts = index.catalogue.counts()
    held = ", ".join(f"{counts[kind]:,} in {folder}" for kind, folder in FOLDERS.items() if kind in counts)
    yield Finding("files", "ok", f"{store.root}: {held or 'no notes yet'}")
    if problems := [problem for problem in unreadable(index) if problem.severity == "error"]:
        message = f"{count(len(problems), 'problem')}, such as {problems[0]}"
        yield Finding("files", "error", message, "Run `reflect check`.")
    if store.exists and not os.access(store.root, os.W_OK):
        yield Finding("files", "warning", f"{store.root} is read-only, so nothing can be learned or remembered")
    for warning in store.settings.warnings:
        yield Finding("settings", "warning", str(Problem(*warning)))


def repository(index: Index) -> Iterator[Finding]:
    """Whether git can commit."""
    store = index.store
    installed = version(store.cache_folder)
    if not store.exists:
        yield Finding("git", "ok", installed)
    elif not store.commits:
        remedy = "`reflect config set commit true` commits them."
        yield Finding("git", "info", "changes are left in the working tree", remedy)
    elif reason := operation_in_progress(store.root):
        yield Finding("git", "warning", f"{reason}, so changes are saved but not committed", "Finish that first.")
    elif (lock := (git_folder(store.root) or store.root) / "index.lock").exists():
        remedy = "If no git is running, delete it."
        yield Finding("git", "warning", f"{lock} keeps changes from being committed", remedy)
    else:
        edits = len(working_tree.uncommitted(store.root))
        state = f"{count(edits, 'file')} not committed" if edits else "all committed"
        yield Finding("git", "ok", f"{installed}; {state}")
    if store.exists:
        for warning in ignored_files.warnings(store.root, commits=store.commits):
            yield Finding("git", "warning", warning)


def search(index: Index) -> Iterator[Finding]:
    """The keyword index, the embedding model and the watcher."""
    settings, passages = index.store.settings, index.catalogue.meta().get("texts", 0)
    if settings.index.keywords == "whoosh" and passages >= TANTIVY_FROM:
        remedy = "Install the `tantivy` extra, and run `reflect config set index.keywords tantivy`."
        yield Finding("keywords", "warning", f"Whoosh grows slow at {passages:,} passages", remedy)
    else:
        yield Finding("keywords", "ok", f"{settings.index.keywords}, {count(passages, 'passage')}")
    if cause := outage(index.store):
        yield Finding("keywords", "warning", f"PostgreSQL is down, so the local index answers: {cause}")
    try:
        yield _vectors(index, passages)
    except ReflectError as error:
        yield Finding("vectors", "warning", f"{error}, so recall uses keywords alone", error.remedy)
    if status := watcher_client.ask(str(index.store.root), "status", {}, timeout=2):
        yield Finding("watcher", "ok", f"running as process {status['pid']}")
        yield from (Finding("watcher", "warning", trouble) for trouble in status["troubles"])
    else:
        yield Finding("watcher", "info", "not running" + ("; it starts with the next recall" if settings.watch else ""))


def _vectors(index: Index, passages: int) -> Finding:
    settings = index.store.settings.embedding
    if (embedder := open_embedder(settings, download=False)) is None:
        return Finding("vectors", "info", "switched off")
    if settings.provider == "local":
        return Finding("vectors", "ok", embedder.name)
    missing = len(index.rebuild_if_corrupt(index.vectors.missing))
    state = f"{embedder.name}, {count(missing, 'passage')} of {passages:,} without a vector"
    if failure := index.vectors.last_failure():
        return Finding("vectors", "warning", f"{state}; its last request failed: {failure}", failure.remedy)
    if missing:
        return Finding("vectors", "warning", state, "Run `reflect index`.")
    return Finding("vectors", "ok", embedder.name)


def learning(index: Index) -> Iterator[Finding]:
    """The transcripts that were read or wait, and the judge."""
    root, backend = str(index.store.root), index.store.settings.judge.backend
    with open_turn_log(root) as log:
        states = log.files()
        unread = Shortlist(log).unread(read_turns(index.entries(READ)), None, only_shortlisted=False)
    failed = {path: state.error for path, state in states.items() if state.error and state.stamp}
    waiting = len({record.get("transcript") for record in queue.queued(root)})
    yield Finding("transcripts", "ok", f"{sum(not state.error for state in states.values()):,} read, {waiting} queued")
    for error in list(failed.values())[:3]:
        yield Finding("transcripts", "warning", f"not read: {error}")
    if backend in ("unset", "none"):
        yield Finding("judge", "ok", "none, so no LLM is ever called")
    else:
        cap = index.store.settings.judge.daily_tokens
        background = f"at most {cap:,} tokens a day in the background" if cap else "nothing in the background"
        yield Finding("judge", "ok", f"{backend}, {background}; {count(len(unread), 'turn')} unread")


def trust(mounts: Sequence[Mount]) -> Iterator[Finding]:
    """The knowledge bases that wait for `reflect trust`."""
    for mount in mounts:
        if not mount.trusted:
            message = f"{mount.root} is not trusted, so it is not injected or enforced"
            yield Finding("trust", "warning", message, f"See what it would do: `reflect trust {mount.root}`.")
        elif mount.waiting:
            message = f"new or changed guards, important notes or skills in {mount.root} wait for you"
            yield Finding("trust", "warning", message, f"See their diff: `reflect trust {mount.root}`.")
