"""What passes between a knowledge base and the agents' own files: export, import and token usage."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from reflect.api.learning import Learning
from reflect.api.reading import ALL_PROJECTS, When
from reflect.errors import InvalidInput

if TYPE_CHECKING:
    from reflect.exchange.export.export import Exported
    from reflect.exchange.importing import Imported


class Exchange:
    """Export, import and token usage, as `kb.exchange`."""

    def __init__(self, kb: Learning) -> None:
        self._kb = kb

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
        from reflect.exchange.export.export import export

        kb = self._kb
        if scope not in (None, "project", "user"):
            raise InvalidInput(f"the scope is {scope!r}; it must be project or user")
        if scope == "project" and not kb.current_project:
            raise InvalidInput(f"{kb.cwd} is in no project", "Run this inside a repository, or use --scope user.")
        project = kb.project if kb.current_project and scope != "user" else None
        names = [hosts] if isinstance(hosts, str) else hosts
        return export([] if remove else kb.sources(unasked=True), names, project, force=force, dry_run=dry_run)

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

        kb = self._kb
        if accept and kb.by != "person":
            raise InvalidInput("only the person can accept what is imported")
        names, project = [os.fspath(source) for source in sources], kb.project if kb.current_project else None
        index = kb.writable(dry_run=dry_run)
        return import_from(index, names, project, everywhere=everywhere, accept=accept, dry_run=dry_run)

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

        scope = self._kb.scope(project=project or ALL_PROJECTS, since=since, until=until)
        groups = [by] if isinstance(by, str) else list(dict.fromkeys(by))
        start, end = scope.occurred
        return usage(str(self._kb.root), groups, projects=scope.projects, since=start, until=end)
