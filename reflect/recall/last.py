"""Where the latest sessions ended."""

from dataclasses import replace

from reflect.errors import InvalidInput
from reflect.index.scope import Scope
from reflect.index.view import View
from reflect.recall.answering import widened
from reflect.recall.endings import Ending, ending_of, started_by_a_program
from reflect.workspace import Workspace

_MOST_HELPERS = 20


def last_sessions(workspace: Workspace, scope: Scope, limit: int) -> list[Ending]:
    """The latest first, by their last exchange. Episodes are never shared, so only this knowledge base is read."""
    if limit < 1:
        raise InvalidInput("the limit must be 1 or more")
    source = workspace.sources()[0]
    index, scope = source.index, replace(widened(scope, [source]), kinds=("episode",))
    with index.lock:
        view = View(source, index.catalogue, index.keywords, scope)
        latest = view.one_of_each_note(None, limit + _MOST_HELPERS)
        notes = view.notes(passage.note for passage in latest)
    episodes = [notes[passage.note] for passage in latest if passage.note in notes]
    return [ending_of(episode) for episode in sorted(episodes, key=started_by_a_program)[:limit]]
