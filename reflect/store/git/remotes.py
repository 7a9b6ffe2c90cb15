"""The git operations that reach another repository. None waits for a password, and none forces."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from reflect.errors import ReflectError, Unavailable
from reflect.store.git.repository import checkout_of, current_branch, delete_unreachable, resolve, setting
from reflect.store.git.runner import GitError, git, git_text
from reflect.text.strings import one_line

_TIMEOUT = 600.0
_STALLED = ("-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=30", "-c", "credential.interactive=false")
_WANTS_PASSWORD = re.compile(
    r"could not read (Username|Password)|unable to get password|Authentication failed|Permission denied \("
    r"|Host key verification failed|returned error: 40[13]"
)
_OVERTAKEN = re.compile(r"fetch first|non-fast-forward|cannot lock ref|failed to update ref|incorrect old value")


class Offline(Unavailable):
    """The remote cannot be reached."""


class Upstream(NamedTuple):
    """The remote branch that a knowledge base syncs with."""

    remote: str
    branch: str

    @property
    def ref(self) -> str:
        return f"refs/remotes/{self}"

    def __str__(self) -> str:
        return f"{self.remote}/{self.branch}"


def names(root: Path) -> list[str]:
    """The remotes of the repository that holds this folder, if one does."""
    if checkout_of(root) is None:
        return []
    return git_text(root, "remote").split()


def add(root: Path, name: str, url: str) -> None:
    git(root, "remote", "add", "--", name, url)


def remote_of(root: Path) -> str | None:
    """The remote that this branch tracks, else `origin`, else the only one."""
    known = names(root)
    for name in (setting(root, f"branch.{current_branch(root)}.remote"), "origin"):
        if name in known:
            return name
    return known[0] if len(known) == 1 else None


def fetch(root: Path, remote: str) -> Upstream:
    """Fetches, and returns the branch to sync with, which the remote may not have yet."""
    try:
        # With the person's `fetch.pruneTags`, our --prune would delete their tags.
        _talk(root, "fetch", "--quiet", "--prune", "--no-prune-tags", "--no-recurse-submodules", "--", remote)
    except GitError as error:
        raise _explained(error, remote) from error
    return upstream_of(root, remote)


def forget_fetched(root: Path, upstream: Upstream) -> None:
    """Deletes what was fetched of this branch and never merged. Needs the write lock."""
    git(root, "update-ref", "-d", upstream.ref)
    git(root, "update-ref", "--no-deref", "-d", f"refs/remotes/{upstream.remote}/HEAD")
    delete_unreachable(root)


def upstream_of(root: Path, remote: str) -> Upstream:
    """The branch to sync with, as far as the last fetch tells."""
    branch = current_branch(root)
    if tracked := setting(root, f"branch.{branch}.merge"):
        return Upstream(remote, tracked.removeprefix("refs/heads/"))
    # Machines differ in what they call their first branch, and must not each sync with one of their own.
    if branch in ("main", "master"):
        for name in (branch, "main", "master"):
            if resolve(root, Upstream(remote, name).ref):
                return Upstream(remote, name)
    return Upstream(remote, branch)


def push(root: Path, upstream: Upstream, commit: str) -> bool:
    """False if somebody else pushed first. It sends that commit's history and nothing else."""
    options = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
    try:
        _talk(root, "push", *options, "--", upstream.remote, f"{commit}:refs/heads/{upstream.branch}")
    except GitError as error:
        if _OVERTAKEN.search(str(error)):
            return False
        if "failed to push some refs" in str(error):
            remedy = "Your work is committed here. Run `reflect sync` again once the remote takes it."
            raise GitError(f"{upstream.remote} rejected the push: {_cause(error)}", remedy) from error
        raise _explained(error, upstream.remote) from error
    return True


def track(root: Path, upstream: Upstream) -> None:
    """So that a plain `git pull` works too."""
    branch = current_branch(root)
    if not setting(root, f"branch.{branch}.merge"):
        git(root, "config", f"branch.{branch}.remote", upstream.remote)
        git(root, "config", f"branch.{branch}.merge", f"refs/heads/{upstream.branch}")


def clone(url: str, folder: Path) -> None:
    """Clones, and checks out a branch even if the remote's HEAD names none."""
    try:
        _talk(folder.parent, "clone", "--quiet", "--origin=origin", "--", url, str(folder))
    except GitError as error:
        raise _explained(error, _without_credentials(url), "Nothing was made.") from error
    if resolve(folder):
        return
    # A bare repository's HEAD may name a branch that was never pushed.
    branches = git_text(folder, "for-each-ref", "--format=%(refname:strip=3)", "refs/remotes/origin").split()
    if branches:
        git(folder, "checkout", "--quiet", "--track", f"origin/{'main' if 'main' in branches else branches[0]}")


def _talk(root: Path, *args: str) -> None:
    # Git runs without a terminal already. These close the other ways to ask: dialogs and credential managers.
    env = {"GIT_ASKPASS": "", "SSH_ASKPASS": "false", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
    if not (os.environ.get("GIT_SSH_COMMAND") or os.environ.get("GIT_SSH") or setting(root, "core.sshCommand")):
        env["GIT_SSH_COMMAND"] = "ssh -o BatchMode=yes -o ConnectTimeout=15 -o ServerAliveInterval=15"
    git(root, *_STALLED, *args, env=env, timeout=_TIMEOUT)


def _explained(error: GitError, remote: str, safe: str = "Your work is committed here.") -> ReflectError:
    if _WANTS_PASSWORD.search(str(error)):
        remedy = f"{safe} Set up an SSH key or a git credential helper, and run the command again."
        return Unavailable(f"{remote} wants a password or a key, and reflect never asks: {_cause(error)}", remedy)
    return Offline(f"cannot reach {remote}: {_cause(error)}", f"{safe} Run the command again when it is back.")


def _cause(error: GitError) -> str:
    lines = [line.removeprefix("fatal: ") for line in str(error).splitlines() if line.strip()]
    return one_line(_without_credentials(" ".join(lines[:3])), 400)


def _without_credentials(text: str) -> str:
    return re.sub(r"://[^/\s]*@", "://", text)
