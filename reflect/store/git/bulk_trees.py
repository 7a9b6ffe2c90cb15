"""Reads and writes many blobs and trees with one run of git each, as a rewrite of history needs."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from reflect.store.git.blobs import Blob
from reflect.store.git.runner import LONG_TIMEOUT, git
from reflect.store.git.trees import empty_tree

_PATHS_PER_COMMAND = 200
_SCRATCH_REF = "refs/reflect/scratch"


def files_in(root: Path, trees: Sequence[str], paths: Collection[str]) -> dict[str, dict[str, Blob]]:
    """For each tree, those of the paths that it has."""
    found: dict[str, dict[str, Blob]] = {tree: {} for tree in trees}
    if not paths:
        return found
    nothing = empty_tree(root)
    named = paths if len(paths) < _PATHS_PER_COMMAND else ()
    pairs = "".join(f"{nothing} {tree}\n" for tree in found).encode()
    listing = os.fsdecode(git(root, "diff-tree", "--stdin", "-r", "-z", "--raw", "--", *named, stdin=pairs))
    files: dict[str, Blob] = {}
    for row in re.finditer(r"\w+ (?P<tree>\w+)\n|:\d+ (?P<mode>\d+) \w+ (?P<id>\w+) A\0(?P<path>[^\0]+)\0", listing):
        if row["tree"]:
            files = found[row["tree"]]
        elif row["path"] in paths:
            files[row["path"]] = Blob(row["mode"], row["id"])
    return found


def store_blobs(root: Path, contents: Sequence[bytes]) -> list[str]:
    """Byte for byte. Returns their ids."""
    commands = (b"blob\nmark :1\ndata %d\n%b\nget-mark :1\n" % (len(data), data) for data in contents)
    return _fast_import(root, b"".join(commands))


def edit_trees(root: Path, edits: Mapping[str, Mapping[str, Blob | None]]) -> dict[str, str]:
    """For each tree, the one that has these files replaced. None deletes a file."""
    commands = []
    for tree, blobs in edits.items():
        # fast-import builds a tree only within a commit. No ref is left on that.
        commands += [f"commit {_SCRATCH_REF}", "committer <> 0 +0000", "data 0", f'M 040000 {tree} ""']
        commands += (f"D {_quoted(path)}" for path, blob in blobs.items() if blob is None)
        commands += (f"M {blob.mode} {blob.id} {_quoted(path)}" for path, blob in blobs.items() if blob)
        commands += ['ls ""', "", f"reset {_SCRATCH_REF}", ""]
    answers = _fast_import(root, "".join(f"{command}\n" for command in commands).encode())
    ids = (empty_tree(root) if answer.startswith("missing") else answer.split()[2] for answer in answers)
    return dict(zip(edits, ids, strict=True))


def _fast_import(root: Path, commands: bytes) -> list[str]:
    if not commands:
        return []
    answers = git(root, "-c", "core.ignoreCase=false", "fast-import", "--quiet", stdin=commands, timeout=LONG_TIMEOUT)
    return answers.decode().splitlines()


def _quoted(path: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'
