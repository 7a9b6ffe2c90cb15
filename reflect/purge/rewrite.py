"""Moves a repository to a history without a purge's target, and deletes the old one."""

from pathlib import Path

from reflect.errors import Conflict
from reflect.purge import history
from reflect.purge.commits import Cleaner
from reflect.purge.target import Target
from reflect.store.git import purge_marks, repository, rewriting, trees


def rewrite(root: Path, target: Target) -> None:
    """On every branch and tag. The working tree, what is staged and the remotes' settings stay."""
    cleaner, scrub = Cleaner(root, target), target.words.scrub
    holders, staged = history.search(root, target), trees.staged(root)
    purge_marks.announce(root, holders.commits)
    rewriting.move_refs(root, cleaner.commits(holders), scrub)
    rewriting.rename_refs(root, scrub)
    deleted = {scrub(path): None for path, blob in staged.items() if blob is None}
    written = {path: blob for path, blob in staged.items() if blob}
    rewriting.remake_index(root, deleted | written | cleaner.files(written))
    rewriting.delete_old_history(root)
    if kept := next((commit for commit in sorted(holders.commits) if repository.resolve(root, commit)), None):
        remedy = "The cause can be a pack with a `.keep` file, or objects that it shares with another repository."
        raise Conflict(f"history was rewritten, but git still keeps the old commit {kept[:10]}", remedy)
