"""Stops a sync between a rewritten history and the old one, where a merge would bring back what was purged."""

import shlex
from pathlib import Path

from reflect.errors import Conflict
from reflect.store.git import ancestry, purge_marks, remotes, repository
from reflect.store.git.remotes import Upstream


def require_one_history(root: Path, upstream: Upstream, head: str, theirs: str, last_synced: str | None) -> None:
    """A purge announces itself in the history. Any other rewrite shows in one side having lost `last_synced`."""
    if head == theirs:
        return
    if replaced := purge_marks.replaced(root, head, theirs):
        if ancestry.contains(root, theirs, replaced[0]):
            remotes.forget_fetched(root, upstream)  # The fetch has brought the purged text into `.git` again.
            raise _old_there(root, upstream)
        raise _old_here(root, upstream, purge_marks.last_in_common(root, head, theirs) or replaced[0])
    if not last_synced or ancestry.merge_base(root, head, theirs) in (head, theirs):
        return
    here, there = ancestry.contains(root, head, last_synced), ancestry.contains(root, theirs, last_synced)
    if here and not there:
        raise _old_here(root, upstream, last_synced)
    if there and not here:
        raise _old_there(root, upstream)


def last_fetched(root: Path, upstream: Upstream) -> str | None:
    """The newest commit here that the remote had when it was last fetched or cloned."""
    head, theirs = repository.resolve(root), repository.resolve(root, upstream.ref)
    return ancestry.merge_base(root, head, theirs) if head and theirs else None


def _old_here(root: Path, upstream: Upstream, last_shared: str) -> Conflict:
    rebase = shlex.join(["git", "-C", str(root), "rebase", "--onto", str(upstream), last_shared[:12]])
    remedy = f"To keep only what is new here, run `{rebase}`. After a purge, run the same purge here too."
    return Conflict(f"the history of {upstream} has been rewritten, so nothing was merged", remedy)


def _old_there(root: Path, upstream: Upstream) -> Conflict:
    push = shlex.join(["git", "-C", str(root), "push", "--force", upstream.remote, f"HEAD:{upstream.branch}"])
    remedy = f"reflect never forces a push. To replace the remote's history, run `{push}`."
    return Conflict("the history here has been rewritten, and the remote still has the old one", remedy)
