"""Makes commits and tags again without a purge's target. No ref moves here.

This uses git's plumbing, since git-filter-repo cannot read a SHA-256 repository and signs nothing.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from reflect.store import git, trees
from reflect.store.trees import Blob
from reflect.upkeep.purge_history import Holders
from reflect.upkeep.purge_target import Target

_IDENTITY = {
    "GIT_AUTHOR_NAME": "%an",
    "GIT_AUTHOR_EMAIL": "%ae",
    "GIT_AUTHOR_DATE": "@%ad",
    "GIT_COMMITTER_NAME": "%cn",
    "GIT_COMMITTER_EMAIL": "%ce",
    "GIT_COMMITTER_DATE": "@%cd",
}
_COMMIT_ID = re.compile(r"\b[0-9a-f]{40,64}\b")
_SIGNATURE = re.compile(r"(?ms)^-----BEGIN [A-Z ]*SIGN[A-Z ]*-----$.*")


class Cleaner:
    """Remembers the files that it has cleaned, since most stand in many commits."""

    def __init__(self, root: Path, target: Target) -> None:
        self._root = root
        self._target = target
        self._cleaned: dict[tuple[str, Blob], Blob | None] = {}

    def commits(self, holders: Holders) -> dict[str, str]:
        """The new id of each commit that holds it or comes after one that does. The others keep theirs."""
        root, replaced = self._root, dict[str, str]()
        sign = git.signs_commits(root)
        fields = ("%H", "%T", "%P", *_IDENTITY.values(), "%B")
        options = ("--all", "-z", "--topo-order", "--reverse", "--date=raw", f"--format={'%n'.join(fields)}")
        for record in git.split_names(git.git(root, "log", *options, "--", timeout=3600)):
            commit, tree, parents, *people, message = record.split("\n", len(fields) - 1)
            if commit not in holders.commits and replaced.keys().isdisjoint(parents.split()):
                continue
            if edits := self.files(trees.files_at(root, commit, holders.paths)):
                tree = trees.make_tree(root, tree, edits)
            message = _COMMIT_ID.sub(lambda found: replaced.get(found[0], found[0]), self._target.words.scrub(message))
            new_parents = [replaced.get(parent, parent) for parent in parents.split()]
            env = dict(zip(_IDENTITY, people, strict=True))
            replaced[commit] = git.commit_tree(root, tree, new_parents, os.fsencode(message), env, sign=sign)
        return replaced

    def files(self, files: Mapping[str, Blob]) -> dict[str, Blob | None]:
        """The edits that take the target out of these files and their names. None deletes a file."""
        edits: dict[str, Blob | None] = {}
        for path, blob in files.items():
            new_path, new_blob = self._target.words.scrub(path), self._blob(path, blob)
            if (new_path, new_blob) != (path, blob):
                edits.setdefault(path, None)
            if (new_path, new_blob) != (path, blob) and new_blob:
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

    def _blob(self, path: str, blob: Blob) -> Blob | None:
        if blob.mode not in trees.REGULAR:
            return blob
        if (path, blob) not in self._cleaned:
            data = self._target.clean(path, next(git.read_blobs(self._root, [blob.id])))
            self._cleaned[path, blob] = trees.store_blob(self._root, data, blob.mode)
        return self._cleaned[path, blob]
