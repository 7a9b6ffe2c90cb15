"""A recall as a person or an agent gets it: over all the sources, with its trace kept and its notices."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from reflect.errors import Unavailable
from reflect.index.backends import FALLBACK_NOTICE, outage
from reflect.index.engines import CacheDamaged
from reflect.index.scope import Scope
from reflect.index.source import Source
from reflect.recall.request import Recall, Request
from reflect.recall.trace import keep
from reflect.workspace import Workspace

Search = Callable[[Sequence[Source], Request], Recall]
_FEW_PASSAGES = 64
"""So many new passages are embedded at once even in the watcher, so that a saved note is found by meaning too."""


def answer(workspace: Workspace, request: Request, search: Search, earlier: Sequence[str] = ()) -> Recall:
    """`search` is ours, alone or with Hindsight. `earlier` are notices from before the search."""
    notices = list(earlier)
    mounts = workspace.mounts()
    sources = workspace.sources(mounts=mounts)
    if request.vectors:
        notices += _fill_vectors(sources, wait=workspace.index.embeds_in_background)
    found = search(sources, replace(request, scope=widened(request.scope, sources)))
    notices += found.notices
    if request.counted and not workspace.index.read_only and (not_kept := keep(str(workspace.root), found)):
        notices.append(not_kept)
    notices += workspace.index.trouble()
    if outage(workspace.store):
        notices.append(FALLBACK_NOTICE)
    untrusted = [mount.root for mount in mounts[1:] if not mount.trusted]
    notices += [f"{root} is left out until `reflect trust` is run on it" for root in untrusted]
    return replace(found, notices=tuple(dict.fromkeys(notices)))


def for_display(
    workspace: Workspace, recall: Callable[..., Recall], query: str, *, as_printed: bool, explain: bool, **options: Any
) -> dict[str, Any]:
    """What `recall` finds, as the command line shows it, in a form that the watcher can send."""
    if as_printed and options.get("budget") is None and options.get("max_tokens") is None:
        options["budget"] = workspace.store.settings.recall.budget
    found = recall(query, as_printed=as_printed, **options)
    shown = found.to_json(explain=explain)
    if not as_printed:
        return shown
    return {**shown, "printed": [hit.printed() for hit in found.results], "hint": _hint(workspace, found)}


def _hint(workspace: Workspace, found: Recall) -> str:
    if over := list(found.explanation["dropped"].values()).count("over the budget"):
        return f"{over} more did not fit the budget (--budget CHARS)."
    if found.results:
        return ""
    if "projects" in found.explanation["scope"] and workspace.index.catalogue.has_project():
        return "Nothing found. --all-projects looks further."
    return "Nothing found."


def _fill_vectors(sources: Sequence[Source], *, wait: bool) -> list[str]:
    notices = []
    for source in sources:
        index = source.index
        if not index.catalogue.meta().get("texts"):
            continue
        try:
            if not index.embeds_in_background or len(index.rebuild_if_corrupt(index.vectors.missing)) <= _FEW_PASSAGES:
                index.embed(wait=wait)
        except CacheDamaged:
            raise
        except Unavailable as error:
            notices.append(f"new notes got no vectors: {error}")
    return notices


def widened(scope: Scope, sources: Sequence[Source]) -> Scope:
    """A plain folder counts as a project only if some note names it."""
    if not scope.outside_projects or any(each.index.catalogue.has_project(scope.projects or ()) for each in sources):
        return scope
    return replace(scope, projects=None)
