"""A caller's view offers only what it lists."""

from contextlib import nullcontext

import pytest

from reflect import InvalidInput, KnowledgeBase
from reflect.learn.editing import remember
from reflect.server.access import Caller, CallerView, Forbidden, Observers
from reflect.workspace import Workspace


def view_of(kb, caller):
    return CallerView(kb.workspace, caller, Observers(lambda _: nullcontext(), id, id, None))


@pytest.mark.parametrize("role", ["person", "agent", "admin"])
def test_a_new_method_is_closed_until_it_is_opened(kb, monkeypatch, role):
    monkeypatch.setattr(KnowledgeBase, "dump", lambda kb: kb.notes(), raising=False)
    view = view_of(kb, Caller("bob", role))
    closed = ("dump", "learn", "ingest", "init", "reindex", "tasks", "team", "exchange", "guards", "workspace", "root")
    assert all(hasattr(kb, name) for name in closed)
    assert [name for name in closed if hasattr(view, name) or hasattr(view.using(by="agent"), name)] == []
    offered = [getattr(view, name) for name in dir(view) if not name.startswith("_")]
    assert not any(isinstance(each, KnowledgeBase | Workspace) for each in offered)


def test_only_an_admin_gets_the_whole_workspace_and_cannot_write_through_it(no_vectors, kb):
    kb.remember("Ports start at 8080")
    with pytest.raises(Forbidden, match="only an admin can see all"):
        view_of(kb, Caller("bob")).whole_workspace("see all")
    whole = view_of(kb, Caller("root", "admin")).whole_workspace("see all")
    with pytest.raises(InvalidInput, match="only for reading"):
        remember(whole, [{"text": "New"}], dry_run=False)
    assert len(whole.readable().notes()) == 1
