"""Work that outlives the agent doing it."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from reflect.errors import InvalidInput, NotFound
from reflect.model.ids import worded_ids
from reflect.model.note import Note, digest
from reflect.model.task import Task, plain_data
from reflect.recall.filters import projects_meant
from reflect.store.change import read_inside
from reflect.store.redaction.redact import redact
from reflect.store.store import Applied
from reflect.tasks.taskfile import parse_task, read_tasks, write_task
from reflect.text.strings import one_line, slug
from reflect.workspace import Workspace

log = logging.getLogger("reflect")

_LINE_CHARS = 2000
Data = Mapping[str, Any]


@dataclass(frozen=True)
class SavedTask(Task):
    """A task as a change left it."""

    applied: Applied = field(default_factory=Applied)


class Tasks:
    """Resumable tasks, as `kb.tasks`.

    Each change is on disk before its method returns. A task is named by its id, or a unique start or end of that.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def start(
        self, title: str, data: Data | None = None, *, project: str | None = None, dry_run: bool = False
    ) -> SavedTask:
        """A new running task, in the working folder's repository unless a project is named."""
        if not (title := redact(_line(title, "title"))):
            raise InvalidInput("the task needs a title")
        data = plain_data({} if data is None else data)
        with self._workspace.transaction(f"Start task: {title}", dry_run=dry_run, use_index=False) as change:
            stems = worded_ids("t", title, "task", title, str(change.at))
            task_id = next(stem for stem in stems if change.read(f"tasks/{stem}.md") is None)
            fields = {"id": task_id, "state": "running", "project": project or self._workspace.current_project}
            writer = {"learned_at": change.at, "by": None if change.by == "person" else change.by}
            change.create(path := f"tasks/{task_id}.md", fields | writer, f"# {title}")
            task, note = parse_task(path, change.read(path) or b"")
            task = write_task(change, note, replace(task, updated_at=None), replace(task, data=data))
        return SavedTask(**vars(task), applied=change.applied)

    def checkpoint(
        self, id: str, step: str = "", data: Data | None = None, *, branch: str | None = None, dry_run: bool = False
    ) -> SavedTask:
        """Saves progress. `data` is JSON, and replaces only the keys that it has. Parallel workers name a branch."""
        step, data = _line(step, "step"), plain_data({} if data is None else data)
        return self._move(id, "Checkpoint", lambda task: task.checkpoint(step, data, branch), dry_run)

    def merge(self, id: str, *, dry_run: bool = False) -> SavedTask:
        """Moves the branches' keys into the data as `branch.key`. Their order of arrival makes no difference."""
        return self._move(id, "Merge the branches of", Task.merge, dry_run)

    def pause(self, id: str, *, approval: str | None = None, dry_run: bool = False) -> SavedTask:
        """With `approval`, a question, nothing moves the task until the person has approved or rejected it."""
        if not (question := _line(approval or "", "question")) and approval is not None:
            raise InvalidInput("say what the person is asked to approve")
        return self._move(id, "Pause", lambda task: task.pause(question), dry_run)

    def resume(self, id: str, *, dry_run: bool = False) -> SavedTask:
        """The task at its last checkpoint, running again. After a question, its `approval` holds the answer."""
        return self._move(id, "Resume", Task.resume, dry_run)

    def approve(self, id: str, *, dry_run: bool = False) -> SavedTask:
        """Says yes to a waiting task's question. Only for the person."""
        return self._decide(id, True, dry_run)

    def reject(self, id: str, *, dry_run: bool = False) -> SavedTask:
        """Says no, after which the task can be resumed to do something else, or finished. Only for the person."""
        return self._decide(id, False, dry_run)

    def finish(self, id: str, outcome: str = "", *, dry_run: bool = False) -> SavedTask:
        """Merges any branches and ends the task for good."""
        outcome = _line(outcome, "outcome")
        return self._move(id, "Finish", lambda task: task.finish(outcome), dry_run)

    def get(self, id: str) -> Task:
        """The task as it stands, without changing its state."""
        self._workspace.store.recover()
        return self._find(id)[0]

    def list(self, *, finished: bool = False, project: str | None = "*") -> Sequence[Task]:
        """The open tasks, the latest first. `project` is as for `recall`, but all by default."""
        self._workspace.store.require_folder()
        self._workspace.store.recover()
        found, broken = read_tasks(self._workspace.root, only_open=not finished)
        for problem in broken.values():
            log.warning("%s", problem)
        projects = projects_meant(self._workspace, project)
        tasks = [task for task, _ in found if projects is None or task.project in (None, *projects)]
        return sorted(tasks, key=lambda task: (-task.updated_at.timestamp() if task.updated_at else 0, task.id))

    def _decide(self, id: str, approved: bool, dry_run: bool) -> SavedTask:
        self._workspace.require_person("approve or reject a task", "Ask them to run `reflect task approve`.")
        return self._move(id, "Approve" if approved else "Reject", lambda task: task.decide(approved), dry_run)

    def _move(self, id: str, verb: str, move: Callable[[Task], Task], dry_run: bool) -> SavedTask:
        self.get(id)  # A name that means nothing must not make a knowledge base.
        with self._workspace.transaction(dry_run=dry_run, use_index=False) as change:
            task, note = self._find(id)
            if (moved := move(task)) != task:
                change.subject = f"{verb} task: {task.title}"
                moved = write_task(change, note, task, moved)
                if task.state == "waiting":
                    change.record(verb.lower(), task.id, [digest(task.question)])
        return SavedTask(**vars(moved), applied=change.applied)

    def _find(self, name: str) -> tuple[Task, Note]:
        self._workspace.store.require_folder()
        if name == slug(name, 100) and (data := read_inside(self._workspace.root, path := f"tasks/{name}.md")):
            return parse_task(path, data)
        tasks, broken = read_tasks(self._workspace.root)
        found = [pair for pair in tasks if name in (pair[0].id, pair[0].path)]
        if not found and len(name) >= 4:
            found = [pair for pair in tasks if pair[0].id.startswith(name) or pair[0].id.endswith(name)]
        if len(found) > 1:
            raise InvalidInput(
                f"{name!r} could be {', '.join(task.path for task, _ in found[:5])}", "Give the whole id."
            )
        if not found:
            unread = [f"A file could not be read: {problem}" for path, problem in broken.items() if name in path]
            raise NotFound(f"there is no task {name!r}", (unread or ["`reflect task list --all` shows the ids."])[0])
        return found[0]


def _line(text: str, what: str) -> str:
    if len(line := one_line(text)) > _LINE_CHARS:
        raise InvalidInput(f"the {what} is longer than {_LINE_CHARS:,} characters", "Put the details in the data.")
    return line
