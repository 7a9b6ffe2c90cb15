"""What passes between a knowledge base and the agents' own files: export, import and token usage."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from reflect.recall.filters import ALL_PROJECTS, When, end_of, projects_meant, several, start_of
from reflect.workspace import Workspace

if TYPE_CHECKING:
    from reflect.exchange.export.exported import Exported
    from reflect.exchange.importing import Imported


class Exchange:
    """Export, import and token usage, as `kb.exchange`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def export(
        self,
        hosts: Sequence[str] = (),
        *,
        scope: str | None = None,
        remove: bool = False,
        force: bool = False,
        dry_run: bool = False,
    ) -> "Exported":
        """Writes accepted patterns and skills into the files of these hosts, or of those that are found.

        `scope` is `project`, the default inside one, or `user`. `remove` withdraws everything. `force` also replaces
        a block or a copy that was edited by hand.
        """
        from reflect.exchange.export.export import export, project_for

        project = project_for(self._workspace, scope)
        return export(self._workspace, several(hosts), project, remove=remove, force=force, dry_run=dry_run)

    def import_(
        self,
        sources: Sequence[str | os.PathLike[str]] = (),
        *,
        everywhere: bool = False,
        accept: bool = False,
        dry_run: bool = False,
    ) -> "Imported":
        """Copies in hosts' memory, rule files and home-grown notes. A source is a host's name or a path.

        `everywhere` files the notes under no project, and `accept` vouches for them.
        """
        from reflect.exchange.importing import import_from

        names = [os.fspath(source) for source in sources]
        return import_from(self._workspace, names, everywhere=everywhere, accept=accept, dry_run=dry_run)

    def usage(
        self,
        by: Sequence[str] = ("day",),
        *,
        project: str | None = None,
        since: When | None = None,
        until: When | None = None,
    ) -> dict[str, Any]:
        """Tokens by any of `day`, `project`, `host` and `model`, in the transcripts that have been learned from."""
        from reflect.reports.usage import usage

        projects = projects_meant(self._workspace, project or ALL_PROJECTS)
        groups = list(dict.fromkeys(several(by)))
        return usage(str(self._workspace.root), groups, projects=projects, since=start_of(since), until=end_of(until))
