"""`reflect sync`: the person's own knowledge base, each team's clone and each mounted server."""

import logging

from reflect.errors import ReflectError
from reflect.state import trust
from reflect.store.git.remotes import Offline
from reflect.team.finding import find_mount, team_folders
from reflect.team.mounts.mounts import Mounts
from reflect.team.sharing import approve_own_shares
from reflect.team.sync.sync import NoRemote, Synced, SyncReport, sync
from reflect.team.trusting import review_mount
from reflect.workspace import Workspace

log = logging.getLogger("reflect")


def sync_everything(workspace: Workspace, *, keep: str | None = None, dry_run: bool = False) -> SyncReport:
    """One that fails does not stop the others, and is among the report's `errors`."""
    report, without_remote = SyncReport(), []
    for root in dict.fromkeys([str(workspace.root), *team_folders(workspace)]):
        try:
            report.synced.append(_sync_clone(workspace, root, keep, dry_run))
        except NoRemote as error:
            without_remote.append(error)
        except ReflectError as error:
            if root != str(workspace.root):
                error.remedy = f"{error.remedy}\nThis is the team knowledge base {root}."
            report.errors.append(error)
    if not dry_run:
        _sync_servers(workspace, report)
    if not (report.synced or report.errors):
        report.errors += without_remote[:1]
    return report


def sync_if_wanted(workspace: Workspace) -> None:
    """The watcher's chore. Being offline is no trouble; anything else is raised, for `doctor` to show."""
    if not workspace.store.settings.watcher.sync:
        return
    for error in sync_everything(workspace).errors:
        if not isinstance(error, Offline):
            raise error
        log.info("not synced: %s", error)


def _sync_clone(workspace: Workspace, root: str, keep: str | None, dry_run: bool) -> Synced:
    own = root == str(workspace.root)
    if own:
        workspace.prepare()
        clone = workspace
    else:
        trust.mount("team", root)  # From here on, an address on a commit proves nothing there.
        workspace.index_of(root)
        clone = workspace.at(root)
    result = sync(clone, dry_run=dry_run, keep=keep, join=own)
    if dry_run:
        return result
    if own and workspace.store.is_personal:
        approve_own_shares(workspace.index)
    mount = trust.mount("named" if own else "team", root, named=own and workspace.named)
    if result.changed and (mount.waiting or mount.approved is not None):
        result.waiting = [each.note.id for each in review_mount(workspace, mount).waiting]
    return result


def _sync_servers(workspace: Workspace, report: SyncReport) -> None:
    for server in Mounts(workspace).sync():
        if server.error:
            report.errors.append(Offline(server.error, "Recall goes on from the local copy."))
            continue
        result = Synced(server.url, pulled=server.changed, pushed=len(server.sent))
        result.notices = [f"a write was refused, and stays in `reflect mount list`: {why}" for why in server.refused]
        if (mount := find_mount(workspace, server.url)).trusted:
            result.waiting = [each.note.id for each in review_mount(workspace, mount).waiting]
        report.synced.append(result)
