"""Other machines, other people and other agents."""

from typing import Any

from reflect.team import crew, discoveries, sharing
from reflect.team.crew import Sent
from reflect.team.discoveries import Posted
from reflect.team.sharing import Shared, ShareOptions
from reflect.team.sync.everything import sync_everything
from reflect.team.sync.sync import SyncReport
from reflect.workspace import Workspace


class Team:
    """Syncing and sharing, and what the agents of a fleet leave for each other, as `kb.team`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def sync(self, *, keep: str | None = None, dry_run: bool = False) -> SyncReport:
        """Syncs this knowledge base and each team's clone or server.

        One that fails does not stop the others, and is among the report's `errors`. `keep` is `mine` or `theirs`:
        the side that wins where both changed the same words.
        """
        return sync_everything(self._workspace, keep=keep, dry_run=dry_run)

    def share(
        self,
        id: str,
        *,
        to: str | None = None,
        title: str = "",
        with_quotes: bool = False,
        everywhere: bool = False,
        replace: bool = False,
        branch: str | None = None,
        dry_run: bool = False,
    ) -> Shared:
        """Copies an accepted pattern or skill to the project's `kb/`, or `to` a team's by its path or folder name.

        `title` rewords it, `with_quotes` includes the person's words, `everywhere` drops its project, and `replace`
        overwrites a copy that somebody has edited. `branch` leaves the commit on a branch of that name.
        """
        options = ShareOptions(title, with_quotes, everywhere, replace, branch)
        return sharing.share(self._workspace, id, to, options, dry_run=dry_run)

    def discover(
        self,
        text: str = "",
        *,
        agent: str | None = None,
        confirms: str | None = None,
        project: str | None = None,
        dry_run: bool = False,
    ) -> Posted:
        """Posts what an agent found, for the others. It waits as `pending`, and is never a rule by itself.

        `confirms` is the id of another agent's discovery that holds. Without a `project`, it is for every project.
        """
        return discoveries.post(self._workspace, agent, text, confirms=confirms, project=project, dry_run=dry_run)

    def send(self, to: str, text: str, *, agent: str | None = None, dry_run: bool = False) -> Sent:
        """Leaves a message for one agent, or for `all`. `agent` is the sender, by default the setting of that name."""
        return crew.send(self._workspace, agent, to, text, dry_run=dry_run)

    def inbox(self, agent: str | None = None, *, mark: bool = True) -> list[dict[str, Any]]:
        """The agent's unread messages, oldest first. They count as read from now on, unless `mark` is false."""
        return crew.inbox(self._workspace, agent, mark=mark)

    def history(self, agent: str | None = None, *, limit: int = 50) -> list[dict[str, Any]]:
        """The last messages, read or not, oldest first: all of them, or those that one agent sent or got."""
        return crew.history(self._workspace, agent, limit)
