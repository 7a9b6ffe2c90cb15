"""Looks through every version that git keeps, and rewrites them with git-filter-repo."""

import os
import pickle
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from reflect.store import git
from reflect.upkeep.purge_target import Target

_EVERY_COMMIT = ("log", "--all", "--reflog", "--full-history")
_AN_HOUR = 3600.0


def versions(root: Path, wanted: Callable[[str], bool] = lambda _: True) -> Iterator[tuple[str, str, bytes]]:
    """Each commit, with the path and content of each file that it added or changed."""
    if not git.checkout_of(root):
        return
    options = ("--raw", "-m", "--root", "--relative", "--no-abbrev", "--no-renames", "-z", "--format=%x01%H")
    rows = []
    for record in git.git(root, *_EVERY_COMMIT, *options, "--", ".", timeout=_AN_HOUR).split(b"\1")[1:]:
        commit, *fields = git.split_names(record)
        for change, path in zip(fields[::2], fields[1::2], strict=False):
            _, mode, _, blob, _ = change.split()
            if mode.startswith("100") and wanted(path):
                rows.append((commit, path, blob))
    for (commit, path, _), data in zip(rows, git.read_blobs(root, [blob for _, _, blob in rows]), strict=True):
        yield commit, path, data


def commits_holding(root: Path, target: Target) -> set[str]:
    """The commits that have the target in their message, or in a file that they added or changed."""
    if not git.checkout_of(root):
        return set()
    only_ours = () if (root / ".git").exists() else ("--", ".")
    log = git.git_text(root, *_EVERY_COMMIT, "-z", "--format=%H %B", *only_ours)
    messages = (record.partition(" ") for record in log.split("\0"))
    found = {commit for commit, _, message in messages if target.words.found_in(message)}
    for commit, path, data in versions(root):
        if commit not in found and (target.words.found_in(path) or target.clean(path, data) != data):
            found.add(commit)
    return found


def obstacle(root: Path) -> str | None:
    """Why rewriting now would lose something of the person's."""
    if git.resolve(root, "refs/stash"):
        return "git has stashed changes, which a rewrite would lose"
    if git.git_text(root, "worktree", "list", "--porcelain").count("\nworktree "):
        return "the repository has other worktrees"
    return git.operation_in_progress(root)


def rewrite(root: Path, target: Target) -> None:
    """Every branch and tag. The working tree and the remotes' settings stay as they are."""
    folder = git.git_folder(root) or root
    shutil.rmtree(folder / "filter-repo", ignore_errors=True)  # With an earlier run's marks, it would ask questions.
    # In a process of its own, since git-filter-repo prints, exits and works on the current folder.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or "CONFIG" in name}
    command = [sys.executable, "-P", "-m", __name__]
    done = subprocess.run(command, input=pickle.dumps(target), cwd=root, env=environment, capture_output=True)
    shutil.rmtree(folder / "filter-repo", ignore_errors=True)
    if done.returncode:
        for report in folder.glob("fast_import_crash_*"):
            report.unlink()
        reason = target.words.scrub((done.stderr or done.stdout).decode("utf-8", "replace").strip())
        raise git.GitError(f"git-filter-repo failed: {''.join(reason.splitlines()[-1:])}", "History still holds it.")
    (folder / "index").unlink(missing_ok=True)
    git.git(root, "reset", "--quiet")
    for name in ("ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG"):
        (folder / name).unlink(missing_ok=True)
    git.git(root, "reflog", "expire", "--expire=now", "--expire-unreachable=now", "--all")
    git.git(root, "gc", "--quiet", "--prune=now", timeout=_AN_HOUR)


def _filter(target: Target) -> None:
    import git_filter_repo  # type: ignore[import-untyped]

    def scrub(data: bytes) -> bytes:
        return target.words.scrub(data.decode("utf-8", "surrogateescape")).encode("utf-8", "surrogateescape")

    def each_file(name: bytes, mode: bytes, blob: bytes, helper: Any) -> tuple[bytes, bytes | None, bytes]:
        if not mode.startswith(b"100"):
            return scrub(name), mode, blob
        data = helper.get_contents_by_identifier(blob)
        if (clean := target.clean(os.fsdecode(name), data)) is None:
            return scrub(name), None, blob  # No mode deletes it.
        return scrub(name), mode, blob if clean == data else helper.insert_file_with_contents(clean)

    def each_commit(commit: Any, _metadata: object) -> None:
        for change in commit.file_changes:
            if change.type == b"D":  # These never reach `each_file`.
                change.filename = scrub(change.filename)
        # The purge's own rename is now a deletion and a write of one name, and the write has to win.
        commit.file_changes.sort(key=lambda change: change.type != b"D")
        commit.file_changes = list({change.filename: change for change in commit.file_changes}.values())

    class Filter(git_filter_repo.RepoFilter):  # type: ignore[misc]
        @staticmethod
        def cleanup(*_: object, **__: object) -> None:
            """Its own would be `git reset --hard`, and the end of any uncommitted edit."""

    # --partial keeps the remotes.
    options = git_filter_repo.FilteringOptions.parse_args(
        ["--force", "--partial", "--quiet", "--replace-refs=delete-no-add"]
    )
    Filter(options, message_callback=scrub, file_info_callback=each_file, commit_callback=each_commit).run()


if __name__ == "__main__":
    _filter(pickle.load(sys.stdin.buffer))
