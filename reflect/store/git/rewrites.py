"""Recognises the commits that a purge has replaced, in any clone and with no local state.

A purge leaves one empty commit that lists them. It lists stamps, because a commit's id could confirm a guess at the
purged text.
"""

import os
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from reflect.model.note import digest
from reflect.store import git
from reflect.store.git import history, trees

TRAILER = "Reflect-Replaced"


def stamps(root: Path, *revisions: str) -> dict[str, str]:
    """For each commit, newest first, a hash of what a rewrite leaves as it is: its author, its date and its change."""
    described = f"--format=%H %at %an %ae %(trailers:key={history.TRAILER})"
    rows = git.split_names(git.git(root, "log", "-z", "--topo-order", described, *revisions, "--"))
    return {commit: digest(rest, length=12) for commit, _, rest in (row.partition(" ") for row in rows)}


def announce(root: Path, doomed: Collection[str]) -> None:
    """Says on the current branch that these commits are being replaced. It comes first, so that no crash omits it."""
    head = git.resolve(root)
    listed = sorted({stamp for commit, stamp in stamps(root, head).items() if commit in doomed}) if head else []
    if head and listed:
        unique = os.urandom(6).hex()  # A later purge may replace the same commits again.
        message = f"Mark the history as rewritten\n\n{TRAILER}: {unique} {' '.join(listed)}\n"
        trees.move_head(root, head, trees.make_commit(root, [head], {}, message), "commit: reflect purge")


def replaced(root: Path, one: str, other: str) -> list[str]:
    """The commits that only one of two histories has, and that a purge in either has replaced."""
    announcements = defaultdict(list)
    for commit, message in history.messages(root, "--fixed-strings", f"--grep={TRAILER}: ", one, other):
        announcements[message.rpartition(f"{TRAILER}: ")[2].strip()].append(commit)
    if not announcements:
        return []
    found = []
    for commit, stamp in stamps(root, f"{one}...{other}").items():
        for listed, versions in announcements.items():
            # The commit that took its place has the same stamp, and lies in one line with the announcement.
            if stamp in listed and not any(_in_line(root, commit, version) for version in versions):
                found.append(commit)
    return found


def last_in_common(root: Path, old: str, new: str) -> str | None:
    """The newest commit of an old history that the rewritten one has in another form."""
    kept = set(stamps(root, new).values())
    return next((commit for commit, stamp in stamps(root, old, f"^{new}").items() if stamp in kept), None)


def _in_line(root: Path, one: str, other: str) -> bool:
    return trees.merge_base(root, one, other) in (one, other)
