"""Merges two commits beside the working tree, and moves the files only once the whole result is known."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from reflect.errors import Conflict, Unavailable
from reflect.state import trust
from reflect.store.git import ancestry, committing, crypt, trees, working_tree
from reflect.store.git.blobs import PLAIN, Blob
from reflect.store.store import Store
from reflect.team.sync.resolving import resolve
from reflect.text.diffs import unified_diff
from reflect.text.strings import count

SIDES = ("mine", "theirs")
_Blobs = dict[str, Blob | None]


class MergeConflict(Conflict):
    """Two machines changed the same words. No file was touched."""

    def __init__(self, root: Path, paths: list[str], theirs: str) -> None:
        compare = shlex.join(["git", "-C", str(root), "diff", "HEAD", theirs, "--", paths[0]])
        remedy = (
            f"Nothing was merged or pushed: your version is in the file, and the other in {theirs}.\n"
            f"Compare them with `{compare}`.\n"
            "Then mend your file and run `reflect sync --keep mine`, or run `reflect sync --keep theirs`."
        )
        super().__init__(
            f"conflict in {count(len(paths), 'file')} changed here and in {theirs}: {', '.join(paths)}", remedy
        )
        self.paths = paths


@dataclass
class _Versions:
    """One file as it was before the two sides parted, and on each. None is a file that is not there."""

    base: Blob | None
    mine: Blob | None
    theirs: Blob | None


def merge(store: Store, mine: str, theirs: str, name: str, keep: str | None = None, author: str | None = None) -> str:
    """The commit that has both. `keep` is the side that wins a real conflict; the other stays in history."""
    root, base = store.root, ancestry.merge_base(store.root, mine, theirs)
    if base in (mine, theirs):
        return theirs if base == mine else mine
    own, other = trees.changes(root, base, mine), trees.changes(root, base, theirs)
    both = sorted(path for path in own.keys() & other.keys() if own[path] != other[path])
    result = {path: blob for path, blob in other.items() if path not in both}
    old = trees.changes(root, mine, base) if base and both else {}
    contested = {path: _Versions(old.get(path), own[path], other[path]) for path in both}
    if base and any(None in (own[path], other[path]) for path in both):
        result |= _follow_renames(contested, trees.renames(root, base, mine), own, "mine")
        result |= _follow_renames(contested, trees.renames(root, base, theirs), other, "theirs")
    merged = _merge_files(root, contested, keep)
    if conflicts := [path for path in contested if path not in merged]:
        raise MergeConflict(root, conflicts, name)
    return committing.make_commit(root, (mine, theirs), result | merged, f"Merge {name}\n", author)


def _follow_renames(contested: dict[str, _Versions], renames: dict[str, str], changed: _Blobs, side: str) -> _Blobs:
    """A file that `side` moved and the other side edited is merged in its new place. Returns the deletions."""
    deleted: _Blobs = {}
    for old, new in renames.items():
        versions = contested.get(old)
        if versions and (versions.mine or versions.theirs) and new not in contested:
            setattr(versions, side, changed[new])
            contested[new], deleted[old] = contested.pop(old), None
    return deleted


def _merge_files(root: Path, contested: dict[str, _Versions], keep: str | None) -> _Blobs:
    """Without the files that are in real conflict, unless `keep` decides those."""
    bases, mine, theirs = (
        read_plain(root, {path: getattr(versions, side) for path, versions in contested.items()})
        for side in ("base", *SIDES)
    )
    result: _Blobs = {}
    for path, versions in contested.items():
        merged = None
        if versions.theirs and path in mine and path in theirs:
            merged = resolve(path, bases.get(path), mine[path], theirs[path])
            if merged is None and keep and path in bases:
                option = "--ours" if keep == "mine" else "--theirs"
                merged = trees.merge_text(bases[path], mine[path], theirs[path], option)
        if versions.theirs and merged is not None:
            result[path] = trees.store_file(root, path, merged, versions.theirs.mode)
        elif keep:
            result[path] = getattr(versions, keep)
    return result


def read_plain(root: Path, blobs: _Blobs) -> dict[str, bytes]:
    """The content of these files, decrypted. Refuses those that this clone has no key for."""
    files = trees.read_files(root, blobs)
    if any(data.startswith(crypt.MAGIC) for data in files.values()):
        remedy = "Clone it afresh with `reflect init DIR --from URL --key FILE`, and copy your notes there."
        raise Unavailable("the remote is encrypted, and this knowledge base is not", remedy)
    return files


def preview(store: Store, old: str, new: str) -> str:
    """The diff between two commits, decrypted."""
    after = trees.changes(store.root, old, new)
    olds, news = read_plain(store.root, trees.changes(store.root, new, old)), read_plain(store.root, after)
    return "".join(unified_diff(path, olds.get(path), news.get(path)) for path in sorted(after))


def move_to(store: Store, old: str, new: str) -> list[str]:
    """Writes a commit's files and moves the branch there. Needs the write lock. Returns the files that changed.

    The files go through the store's journal. If this is killed, whoever comes next completes them and commits them as
    an ordinary change, which the next sync finds to be the same on both sides.
    """
    root = store.root
    after, before = trees.changes(root, old, new), trees.changes(root, new, old)
    files = read_plain(root, after)
    trust.catch_up(str(root), new)
    folders = {parent.as_posix() for path in after for parent in Path(path).parents}
    unusual = any(blob and blob.mode != PLAIN for blob in (*after.values(), *before.values()))
    if unusual or folders & after.keys():  # Links, programs, and a file in place of a folder are for git to write.
        trees.check_out(root, old, new)
    else:
        change = store.change("Take in the remote's changes", by="reflect", origin="background")
        for path in after:
            change.put(path, files.get(path))
        edited = working_tree.uncommitted(root) | {
            path for path, edit in change.edits.items() if edit.before and not before[path]
        }
        if blocked := sorted(edited & change.edits.keys()):
            remedy = "Nothing was merged. Mend and commit the file, or move it away, and sync again."
            raise Conflict(f"the remote has changed {blocked[0]}, which has uncommitted changes here", remedy)
        store.apply(change, defer_commit=True)
        trees.stage(root, after)
    committing.move_head(root, old, new)
    store.commit_pending()
    return sorted(after)
