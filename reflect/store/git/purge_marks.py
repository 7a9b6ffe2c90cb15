"""Recognises the commits that a purge has replaced, in any clone and with no local state.

A purge leaves one empty commit that lists them. It lists stamps, because a commit's id could confirm a guess at the
purged text.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from reflect.model.note import digest
from reflect.store.git import ancestry, committing, history, listings, repository

TRAILER = "Reflect-Replaced"


def stamps(root: Path, *revisions: str) -> dict[str, str]:
    """For each commit, newest first, a hash of what a rewrite leaves as it is: its author, its date and its change."""
    found = {}
    for commit in listings.log(root, "--topo-order", *revisions):
        author = commit.author
        changes = re.findall(rf"(?m)^{history.TRAILER}: .*", commit.message)
        found[commit.id] = digest(author.at.isoformat(), author.name, author.email, *changes, length=12)
    return found


def announce(root: Path, doomed: Collection[str]) -> None:
    """Says on the current branch that these commits are being replaced. It comes first, so that no crash omits it."""
    if (head := repository.resolve(root)) is None:
        return
    if listed := sorted({stamp for commit, stamp in stamps(root, head).items() if commit in doomed}):
        unique = os.urandom(6).hex()  # A later purge may replace the same commits again.
        message = f"Mark the history as rewritten\n\n{TRAILER}: {unique} {' '.join(listed)}\n"
        mark = committing.make_commit(root, [head], {}, message)
        committing.move_head(root, head, mark, "commit: reflect purge")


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
    return ancestry.merge_base(root, one, other) in (one, other)
