"""Other machines, other people and other agents. Imports are lazy, because the session-start hook comes here."""

import logging
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reflect.errors import InvalidInput, NotFound, ReflectError
from reflect.state import trust
from reflect.store import home

if TYPE_CHECKING:
    from reflect.api.learning import Learning
    from reflect.store.store import Applied
    from reflect.team.crew import Sent
    from reflect.team.discoveries import Posted
    from reflect.team.sharing import Shared
    from reflect.team.sync.sync import Synced, SyncReport
    from reflect.team.trusting import Review

log = logging.getLogger("reflect")


class Team:
    """Syncing, sharing and trust, and what the agents of a fleet leave for each other."""

    def __init__(self, kb: "Learning") -> None:
        self._kb = kb

    def init(
        self, *, url: str | None = None, encrypt: bool = False, key: str | None = None, dry_run: bool = False
    ) -> "Applied":
        """Clones one's own knowledge base, makes an encrypted one or, given only `key`, unlocks a clone."""
        from reflect.team import sharing, starting

        store, key_file = self._kb.store, Path(key).expanduser() if key else None
        if encrypt and (url is not None or key):
            raise InvalidInput("a knowledge base is encrypted when it is made", "To clone one, give --from and --key.")
        if url is not None:
            applied = starting.clone_own(store, url, key_file, dry_run=dry_run)
            if not dry_run:
                sharing.approve_own_shares(self._kb.readable())
            return applied
        if key_file:
            return starting.unlock(store, key_file, dry_run=dry_run)
        return starting.create_encrypted(store, dry_run=dry_run) if encrypt else self._kb.init(dry_run=dry_run)

    @property
    def key_file(self) -> Path | None:
        """The key of an encrypted knowledge base, which a second machine needs."""
        from reflect.store.git.crypt import key_file

        return key if self._kb.store.encrypted and (key := key_file(self._kb.root)).exists() else None

    def sync(self, *, keep: str | None = None, dry_run: bool = False) -> "SyncReport":
        """Syncs this knowledge base and each team's clone or server.

        One that fails does not stop the others, and is among the report's `errors`. `keep` is `mine` or `theirs`:
        the side that wins where both changed the same words.
        """
        from reflect.team.sync.sync import NoRemote, SyncReport

        report, without_remote = SyncReport(), []
        for root in dict.fromkeys([str(self._kb.root), *self._team_folders()]):
            try:
                report.synced.append(self._sync_clone(root, keep, dry_run))
            except NoRemote as error:
                without_remote.append(error)
            except ReflectError as error:
                if root != str(self._kb.root):
                    error.remedy = f"{error.remedy}\nThis is the team knowledge base {root}."
                report.errors.append(error)
        if not dry_run:
            self._sync_servers(report)
        if not (report.synced or report.errors):
            report.errors += without_remote[:1]
        return report

    def sync_if_wanted(self) -> None:
        """The watcher's chore. Being offline is no trouble; anything else is raised, for `doctor` to show."""
        if not self._kb.store.settings.watcher.sync:
            return
        from reflect.store.git.remotes import Offline

        for error in self.sync().errors:
            if not isinstance(error, Offline):
                raise error
            log.info("not synced: %s", error)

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
    ) -> "Shared":
        """Copies an accepted pattern or skill to the project's `kb/`, or `to` a team's by its path or folder name.

        `title` rewords it, `with_quotes` includes the person's words, `everywhere` drops its project, and `replace`
        overwrites a copy that somebody has edited. `branch` leaves the commit on a branch of that name.
        """
        from reflect.store.git.crypt import require_unlocked
        from reflect.store.store import Store
        from reflect.team.sharing import ShareOptions, share

        kb, index = self._kb, self._kb.readable()
        origin, root = self._destination(to)
        require_unlocked(Path(root))
        store, project = Store(Path(root), kb.store.overrides), kb.project if origin == "project" else None
        options = ShareOptions(title, with_quotes, everywhere, replace, branch)
        shared = share(index, id, store, project, options, dry_run=dry_run)
        if not dry_run and store.exists and not trust.mount(origin, root).trusted:
            shared.notices.append(f"it is not read on this machine until you run `reflect trust {shlex.quote(root)}`")
        return shared

    def review_trust(self, name: str) -> "Review":
        """What a knowledge base, by its path or a mounted server's URL, would inject and block that is not approved."""
        return self._review(self._mount(name))

    def grant_trust(self, review: "Review", *, authors: Sequence[str] = ()) -> None:
        """Approves what the review showed. Commits by `authors` need no approval from now on."""
        from reflect.team.trusting import grant

        grant(review, authors)

    def revoke_trust(self, name: str, *, dry_run: bool = False) -> str:
        """Stops injecting and enforcing a knowledge base. Returns its folder."""
        if (root := self._mount(name).root) == home.personal_root():
            raise InvalidInput("your personal knowledge base is always trusted")
        if not dry_run:
            trust.revoke(root)
        return root

    def discover(
        self,
        text: str = "",
        *,
        agent: str | None = None,
        confirms: str | None = None,
        project: str | None = None,
        dry_run: bool = False,
    ) -> "Posted":
        """Posts what an agent found, for the others. It waits as `pending`, and is never a rule by itself.

        `confirms` is the id of another agent's discovery that holds. Without a `project`, it is for every project.
        """
        from reflect.team.discoveries import post

        name, index = self.agent(agent), self._kb.writable(dry_run=dry_run)
        return post(index, name, text, confirms=confirms, project=project, dry_run=dry_run)

    def unread_lines(self, reader: str = "") -> list[str]:
        """For a session's start: other agents' new discoveries, which are then read, and a count of unread mail."""
        from reflect.team.board import unread_lines

        kb = self._kb
        if not trust.mount("named", str(kb.root), named=kb.named).trusted:
            return []
        return unread_lines(str(kb.root), self.agent(reader), kb.project.names)

    def send(self, to: str, text: str, *, agent: str | None = None, dry_run: bool = False) -> "Sent":
        """Leaves a message for one agent, or for `all`. `agent` is the sender, by default the setting of that name."""
        from reflect.team.crew import send

        return send(self._kb.writable(dry_run=dry_run).store, self.agent(agent), _name(to), text, dry_run=dry_run)

    def nudge(self, to: str, *, wake: bool = False) -> bool:
        """Tells the agent's tmux pane that there is mail, if there is such a pane."""
        from reflect.team.crew import nudge

        return nudge(_name(to), wake=wake)

    def inbox(self, agent: str | None = None, *, mark: bool = True) -> list[dict[str, Any]]:
        """The agent's unread messages, oldest first. They count as read from now on, unless `mark` is false."""
        from reflect.team.crew import inbox

        self._kb.store.require_folder()
        return inbox(str(self._kb.root), self.agent(agent), mark=mark)

    def history(self, agent: str | None = None, *, limit: int = 50) -> list[dict[str, Any]]:
        """The last messages, read or not, oldest first: all of them, or those that one agent sent or got."""
        from reflect.team.crew import history

        self._kb.store.require_folder()
        return history(str(self._kb.root), agent and _name(agent), limit)

    def agent(self, name: str | None = None) -> str:
        """The name given, else the setting `agent`, else this clone's."""
        return _name(name or self._kb.store.settings.agent or self._kb.store.writer)

    def _team_folders(self) -> list[str]:
        names = self._kb.store.settings.team.kbs
        return [os.path.realpath(os.path.expanduser(name)) for name in names if "://" not in name]

    def _sync_clone(self, root: str, keep: str | None, dry_run: bool) -> "Synced":
        from reflect.team.sharing import approve_own_shares
        from reflect.team.sync.sync import sync

        kb, own = self._kb, root == str(self._kb.root)
        if not own:
            trust.mount("team", root)  # From here on, an address on a commit proves nothing there.
        index = kb.writable(dry_run=True) if own else kb.index_of(root)
        result = sync(index, dry_run=dry_run, keep=keep, join=own)
        if dry_run:
            return result
        if own and kb.store.is_personal:
            approve_own_shares(index)
        mount = trust.mount("named" if own else "team", root, named=own and kb.named)
        if result.changed and (mount.waiting or mount.approved is not None):
            result.waiting = [each.note.id for each in self._review(mount).waiting]
        return result

    def _sync_servers(self, report: "SyncReport") -> None:
        from reflect.api.mounts import Mounts
        from reflect.store.git.remotes import Offline
        from reflect.team.sync.sync import Synced

        for server in Mounts(self._kb).sync():
            if server.error:
                report.errors.append(Offline(server.error, "Recall goes on from the local copy."))
                continue
            result = Synced(server.url, pulled=server.changed, pushed=len(server.sent))
            result.notices = [
                f"a write was refused, and stays in `reflect mount list`: {why}" for why in server.refused
            ]
            if (mount := self._mount(server.url)).trusted:
                result.waiting = [each.note.id for each in self._review(mount).waiting]
            report.synced.append(result)

    def _review(self, mount: trust.Mount) -> "Review":
        from reflect.store.git.crypt import require_unlocked
        from reflect.team.trusting import review

        require_unlocked(Path(mount.root))
        return review(self._kb.index_of(mount.root), mount)

    def _mount(self, name: str) -> trust.Mount:
        if "://" in name:
            if not os.path.isdir(root := trust.mirror_folder(name)):
                raise NotFound(f"nothing has been fetched from {name}", "Mount it first: `reflect mount add URL`.")
            return trust.mount("team", root)
        root = os.path.realpath(os.path.join(self._kb.cwd, os.path.expanduser(name)))
        if not home.is_knowledge_base(root) and home.is_knowledge_base(os.path.join(root, "kb")):
            root = os.path.realpath(os.path.join(root, "kb"))
        origin = next((mount.origin for mount in self._kb.mounts() if mount.root == root), None)
        if not home.is_knowledge_base(root) and not (origin and os.path.isdir(root)):
            raise NotFound(f"there is no knowledge base at {root}", "A knowledge base is a folder with a reflect.toml.")
        return trust.mount(origin or "named", root)

    def _destination(self, to: str | None) -> tuple[str, str]:
        """The origin and the folder of the knowledge base to share to."""
        kb, folders = self._kb, self._team_folders()
        if to in (None, "project") and kb.current_project:
            if os.path.islink(root := os.path.join(kb.project.root, "kb")):
                raise InvalidInput(f"{root} is a symbolic link, and those are never followed")
            return "project", root
        if to and "://" in to:
            raise InvalidInput("a mounted server is only read", "Share to a clone of its repository instead.")
        found = folders if to in (None, "team") else [root for root in folders if os.path.basename(root) == to]
        if not found and to not in (None, "team", "project"):
            mount = self._mount(str(to))
            return "project" if mount.origin == "project" else "team", mount.root
        if len(found) != 1:
            remedy = "Run this in a project, or name a knowledge base with --to PATH."
            raise InvalidInput(
                "there are several team knowledge bases" if found else "there is nowhere to share to", remedy
            )
        return "team", self._mount(found[0]).root


def _name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.@-]{0,39}", plain := name.strip().removeprefix("@").casefold()):
        raise InvalidInput(f"{name!r} cannot be an agent's name", "Use up to 40 letters, digits, dots and dashes.")
    return plain
