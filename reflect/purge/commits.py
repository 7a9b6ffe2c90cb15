"""Makes commits and tags again without a purge's target. No ref moves here.

This uses git's plumbing, since git-filter-repo cannot read a SHA-256 repository and signs nothing.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from reflect.purge.history import Holders
from reflect.purge.target import Target
from reflect.store import git
from reflect.store.git import bulk_trees, trees
from reflect.store.git.trees import Blob

_IDENTITY = {
    "GIT_AUTHOR_NAME": "%an",
    "GIT_AUTHOR_EMAIL": "%ae",
    "GIT_AUTHOR_DATE": "@%ad",
    "GIT_COMMITTER_NAME": "%cn",
    "GIT_COMMITTER_EMAIL": "%ce",
    "GIT_COMMITTER_DATE": "@%cd",
}
_COMMITS_PER_BATCH = 50
_COMMIT_ID = re.compile(r"\b[0-9a-f]{40,64}\b")
_SIGNATURE = re.compile(r"(?ms)^-----BEGIN [A-Z ]*SIGN[A-Z ]*-----$.*")


class _Commit(NamedTuple):
    id: str
    tree: str
    parents: list[str]
    identity: dict[str, str]
    message: str


class Cleaner:
    """Remembers the files that it has cleaned, since most stand in many commits."""

    def __init__(self, root: Path, target: Target) -> None:
        self._root = root
        self._target = target
        self._cleaned: dict[tuple[str, Blob], Blob | None] = {}

    def commits(self, holders: Holders) -> dict[str, str]:
        """The new id of each commit that holds it or comes after one that does. The others keep theirs."""
        root, replaced = self._root, dict[str, str]()
        sign, changing = git.signs_commits(root), list(_commits_from(root, holders.commits))
        for start in range(0, len(changing), _COMMITS_PER_BATCH):
            batch = changing[start : start + _COMMITS_PER_BATCH]
            new_trees = self._trees([commit.tree for commit in batch], holders.paths)
            for commit in batch:
                message = self._target.words.scrub(commit.message)
                message = _COMMIT_ID.sub(lambda found: replaced.get(found[0], found[0]), message)
                parents = [replaced.get(parent, parent) for parent in commit.parents]
                tree = new_trees.get(commit.tree, commit.tree)
                replaced[commit.id] = git.commit_tree(
                    root, tree, parents, os.fsencode(message), commit.identity, sign=sign
                )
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

    def tag(self, tag: str, replaced: Mapping[str, str]) -> str:
        """An annotated tag for the new commit, or the same one if nothing about it changes."""
        old = os.fsdecode(git.git(self._root, "cat-file", "tag", tag))
        tagged, kind, rest = old.removeprefix("object ").split("\n", 2)
        new_tagged = self.tag(tagged, replaced) if kind == "type tag" else replaced.get(tagged, tagged)
        name, _, after_name = rest.partition("\n")
        tagger, gap, message = after_name.partition("\n\n")
        new_name, new_message = map(self._target.words.scrub, (name, message))
        if (new_tagged, new_name, new_message) == (tagged, name, message):
            return tag
        new = f"object {new_tagged}\n{kind}\n{new_name}\n{tagger}{gap}{_SIGNATURE.sub('', new_message)}"
        return git.git_text(self._root, "hash-object", "-w", "-t", "tag", "--stdin", stdin=os.fsencode(new))

    def _trees(self, old: Sequence[str], paths: set[str]) -> dict[str, str]:
        """Without the trees that stay as they are."""
        listed = bulk_trees.files_in(self._root, old, paths)
        self._clean(file for files in listed.values() for file in files.items())
        edits = {tree: changed for tree, files in listed.items() if (changed := self.files(files))}
        return bulk_trees.edit_trees(self._root, edits)

    def _clean(self, files: Iterable[tuple[str, Blob]]) -> None:
        new = [file for file in set(files) if file[1].mode in trees.REGULAR and file not in self._cleaned]
        kept = {}
        for (path, blob), data in zip(new, git.read_blobs(self._root, [blob.id for _, blob in new]), strict=True):
            if (cleaned := self._target.clean(path, data)) is None:
                self._cleaned[path, blob] = None
            else:
                kept[path, blob] = cleaned
        for (path, blob), stored in zip(kept, bulk_trees.store_blobs(self._root, list(kept.values())), strict=True):
            self._cleaned[path, blob] = Blob(blob.mode, stored)


def _commits_from(root: Path, first: set[str]) -> Iterator[_Commit]:
    """These commits and all that come after them, parents first. Only those that a ref leads to."""
    fields, seen = ("%H", "%T", "%P", *_IDENTITY.values(), "%B"), set[str]()
    options = ("--all", "-z", "--topo-order", "--reverse", "--date=raw", f"--format={'%n'.join(fields)}")
    for record in git.split_names(git.git(root, "log", *options, "--", timeout=3600)):
        commit, tree, parents, *people, message = record.split("\n", len(fields) - 1)
        if commit in first or seen.intersection(parents.split()):
            seen.add(commit)
            yield _Commit(commit, tree, parents.split(), dict(zip(_IDENTITY, people, strict=True)), message)
