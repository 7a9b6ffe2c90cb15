"""The projects whose notes nothing recalls."""

import shlex
from collections.abc import Iterator

from reflect.learn.projects.projects import Projects
from reflect.reports.doctor.finding import Finding
from reflect.text.strings import count
from reflect.workspace import Workspace

_ORPHANS_SHOWN = 10


def findings(workspace: Workspace) -> Iterator[Finding]:
    """The orphans, those with the most lessons first."""
    orphans = [project for project in Projects(workspace).list() if project.orphan and project.notes]
    orphans.sort(key=lambda project: (-project.lessons, -project.notes))
    for orphan in orphans[:_ORPHANS_SHOWN]:
        message = f"no folder here goes by {orphan.name}, so nothing recalls its {count(orphan.notes, 'note')}"
        if orphan.candidates:
            message += f"; it may be {' or '.join(orphan.candidates)}"
        remedy = f"In the repository that it belongs to, run `reflect project merge {shlex.quote(orphan.name)} .`"
        yield Finding("projects", "warning" if orphan.lessons else "info", message, remedy)
    if more := len(orphans[_ORPHANS_SHOWN:]):
        yield Finding("projects", "info", f"and {count(more, 'more orphan')}", "`reflect project list` shows all.")
