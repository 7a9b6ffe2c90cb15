"""A run of learning that somebody asked for and waits for."""

from collections.abc import Sequence
from contextlib import nullcontext

from reflect.learn.coverage.kept import prepare_coverage
from reflect.learn.pipeline import Run, learn
from reflect.learn.projects.sweeping import note_folder
from reflect.learn.report import Report
from reflect.state import queue
from reflect.store.projects.identity import switched_off
from reflect.workspace import Workspace


def learn_now(
    workspace: Workspace,
    paths: Sequence[str],
    *,
    all_projects: bool = False,
    judge: str | None = None,
    rejudge: bool = False,
    branch: str | None = None,
    dry_run: bool = False,
) -> Report:
    """From these files and folders or, given none, from the queue and the hosts' new sessions."""
    this_project = not paths and not all_projects
    if this_project and switched_off(workspace.cwd):
        note_folder(workspace.cwd)
        return Report(notices=["a .noreflect marker switches reflect off in this folder"])
    reader = None
    if llm := workspace.llm(judge):
        from reflect.learn.judge.reader import Judge

        reader = Judge(llm, workspace.store.settings.judge.max_tokens, again=rejudge)
    root = str(workspace.root)
    only_looking = nullcontext([] if paths else queue.queued(root))
    # The queue is emptied only by a run whose result stays.
    with only_looking if paths or dry_run or branch else queue.claim(root) as records:
        run = Run(
            paths=paths,
            queued=[path for record in records if isinstance(path := record.get("transcript"), str)],
            sweep=all_projects or not paths,
            project=workspace.project if this_project else None,
            episodes=workspace.keeps_episodes,
            judge=reader,
            dry_run=dry_run,
            branch=branch,
        )
        report = learn(workspace, run)
    if report.applied.paths and not (dry_run or branch):
        prepare_coverage(workspace)
    report.notices += workspace.index.trouble()
    return report
