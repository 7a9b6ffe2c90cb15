"""Makes commits again without a purge's target. No ref moves here."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from reflect.purge.history import Holders
from reflect.purge.target import Target
from reflect.store.git import bulk_trees, committing, rewriting
from reflect.store.git.blobs import Blob, read_blobs

COMMITS_PER_BATCH = 50
_COMMIT_ID = re.compile(r"\b[0-9a-f]{40,64}\b")


class Cleaner:
    """Remembers the files that it has cleaned, since most stand in many commits."""

    def __init__(self, root: Path, target: Target) -> None:
        self._root = root
        self._target = target
        self._cleaned: dict[tuple[str, Blob], Blob | None] = {}

    def commits(self, holders: Holders) -> dict[str, str]:
        """The new id of each commit that holds it or comes after one that does. The others keep theirs."""
        root, sign = self._root, committing.signs_commits(self._root)
        changing = list(rewriting.commits_from(root, holders.commits))
        replaced: dict[str, str] = {}
        for start in range(0, len(changing), COMMITS_PER_BATCH):
            batch = changing[start : start + COMMITS_PER_BATCH]
            new_trees = self._trees([commit.tree for commit in batch], holders.paths)
            for commit in batch:
                message = self._target.words.scrub(commit.message)
                message = _COMMIT_ID.sub(lambda found: replaced.get(found[0], found[0]), message)
                parents = [replaced.get(parent, parent) for parent in commit.parents]
                tree = new_trees.get(commit.tree, commit.tree)
                cleaned = replace(commit, tree=tree, parents=parents, message=message)
                replaced[commit.id] = rewriting.store_commit(root, cleaned, sign=sign)
        return replaced

    def files(self, files: Mapping[str, Blob]) -> dict[str, Blob | None]:
        """The edits that take the target out of these files and their names. None deletes a file."""
        self._clean(files.items())
        edits: dict[str, Blob | None] = {}
        for path, blob in files.items():
            new_path, new_blob = self._target.words.scrub(path), self._cleaned.get((path, blob), blob)
            if (new_path, new_blob) == (path, blob):
                continue
            edits.setdefault(path, None)
            if new_blob:
                edits[new_path] = new_blob
        return edits

    def _trees(self, old: Sequence[str], paths: set[str]) -> dict[str, str]:
        """Without the trees that stay as they are."""
        listed = bulk_trees.files_in(self._root, old, paths)
        self._clean(file for files in listed.values() for file in files.items())
        edits = {tree: changed for tree, files in listed.items() if (changed := self.files(files))}
        return bulk_trees.edit_trees(self._root, edits)

    def _clean(self, files: Iterable[tuple[str, Blob]]) -> None:
        new = [(path, blob) for path, blob in set(files) if blob.is_regular and (path, blob) not in self._cleaned]
        kept = {}
        for (path, blob), data in zip(new, read_blobs(self._root, [blob.id for _, blob in new]), strict=True):
            if (cleaned := self._target.clean(path, data)) is None:
                self._cleaned[path, blob] = None
            else:
                kept[path, blob] = cleaned
        for (path, blob), stored in zip(kept, bulk_trees.store_blobs(self._root, list(kept.values())), strict=True):
            self._cleaned[path, blob] = Blob(blob.mode, stored)
