"""Every call of the git program, as small named operations."""

import io
import logging
import os
import signal
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from reflect.errors import ReflectError, Unavailable
from reflect.store import clock
from reflect.store.notes.own_files import is_own_file
from reflect.store.projects.identity import find_checkout, git_folders

log = logging.getLogger("reflect")

# Inside somebody's git hook, these point at their repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")
_OPERATIONS = {
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "MERGE_HEAD": "a merge",
    "BISECT_LOG": "a bisection",
}
_OPERATION_REFS = {"CHERRY_PICK_HEAD": "a cherry-pick", "REVERT_HEAD": "a revert"}
"""These are no files where git keeps its refs in a reftable."""
LOCK_FILES = ("index.lock", "HEAD.lock", "refs/heads/**/*.lock", "reftable/*.lock")
"""In the `.git` folder. Each of them stops a commit."""
_PATIENCE = 30
"""Seconds that a hook or a signing program gets."""
_BLOBS_PER_BATCH = 200
_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")
_SETTINGS = (
    *("-c", "gc.autoDetach=false"),  # A detached `gc` would outlive the lock, and race with the next change.
    # The person's own settings must not hide an edit, or refuse a file for its line endings.
    *("-c", "core.fsmonitor="),
    *("-c", "core.ignoreStat=false"),
    *("-c", "core.safecrlf=false"),
    # Nor may they change what we parse.
    *("-c", "core.quotePath=false"),
    *("-c", "log.showSignature=false"),
    *("-c", "log.showRoot=true"),
    *("-c", "log.follow=false"),
    *("-c", "log.diffMerges=separate"),
    *("-c", "i18n.logOutputEncoding=UTF-8"),
    *("-c", "i18n.commitEncoding=UTF-8"),
)


class GitError(ReflectError):
    """Git failed. The message is what it printed."""


def git(
    root: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, timeout: float = 120
) -> bytes:
    """Runs git without a terminal, so that it can never wait for a password. Paths are literal, never patterns."""
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    environment |= {"GIT_LITERAL_PATHSPECS": "1", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
    environment["GIT_NO_REPLACE_OBJECTS"] = "1"  # What we look through has to be what a push sends.
    if os.environ.get("REFLECT_NOW"):
        environment |= dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{clock.now().timestamp():.0f} +0000")
    pipe, command = subprocess.PIPE, ["git", "-C", str(root), *_SETTINGS, *args]
    try:
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env={**environment, **(env or {})}, start_new_session=True
        )
    except FileNotFoundError as error:
        raise Unavailable("git is not installed", "Install git, and run the command again.") from error
    with process:
        try:
            output, errors = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            _stop(process)
            raise GitError(f"git did not finish within {timeout:.0f} seconds") from None
    if process.returncode:
        raise GitError((errors or output).decode("utf-8", "replace").strip() or f"git exited {process.returncode}")
    return output


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """With its hooks and helpers. SIGTERM lets git remove its lock files."""
    if hasattr(os, "killpg"):
        os.killpg(process.pid, signal.SIGTERM)
    else:
        process.terminate()


def git_text(root: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
    """Runs git, and returns its output as stripped text."""
    return git(root, *args, stdin=stdin, env=env).decode("utf-8", "replace").strip()


def split_names(listing: bytes) -> list[str]:
    """The names in git's NUL-separated output."""
    return [os.fsdecode(name) for name in listing.split(b"\0") if name]


def join_names(paths: Iterable[str]) -> bytes:
    """Names as git's NUL-separated input."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def read_blobs(root: Path, ids: Sequence[str]) -> Iterator[bytes]:
    """The content of each blob as git stores it. Only a batch of them is in memory at a time."""
    for start in range(0, len(ids), _BLOBS_PER_BATCH):
        batch = ids[start : start + _BLOBS_PER_BATCH]
        output = io.BytesIO(git(root, "cat-file", "--batch", stdin="\n".join(batch).encode()))
        for _ in batch:
            size = int(output.readline().split()[2])
            yield output.read(size + 1)[:-1]


def checkout_of(root: Path) -> Path | None:
    """The top of the repository that holds this folder."""
    checkout = find_checkout(str(root))
    return Path(checkout) if checkout else None


def git_folder(root: Path) -> Path | None:
    """The `.git` folder of the repository that holds this folder."""
    checkout = checkout_of(root)
    return Path(git_folders(str(checkout))[0]) if checkout else None


def resolve(root: Path, revision: str = "HEAD") -> str | None:
    """The commit that a revision names, if there is one."""
    try:
        return git_text(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    except GitError:
        return None


def operation_in_progress(root: Path) -> str | None:
    """Why a commit made now could be lost, or would spoil what the person is doing."""
    if (folder := git_folder(root)) is None:
        return None
    for name, operation in _OPERATIONS.items():
        if (folder / name).exists():
            return f"git is in the middle of {operation}"
    if (folder / "reftable").is_dir():
        running = [operation for ref, operation in _OPERATION_REFS.items() if resolve(root, ref)]
    else:
        running = [operation for ref, operation in _OPERATION_REFS.items() if (folder / ref).exists()]
    if running:
        return f"git is in the middle of {running[0]}"
    if git_text(root, "branch", "--show-current"):
        return None
    return "git is on no branch"


def uncommitted(root: Path) -> set[str]:
    """The files under `root` that differ from the last commit, relative to it, but for those that are `ignored`."""
    changed, passed_over = status(root)
    own = set(filter(is_own_file, passed_over))
    return changed | (own - ignore_rules(root, own, global_list=False).keys())


def status(root: Path) -> tuple[set[str], set[str]]:
    """As the person's own `git status` has them: the files under `root` that have changed, and the ignored ones."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=traditional")
    prefix = root.relative_to(checkout_of(root) or root).as_posix()
    changed: set[str] = set()
    passed_over: set[str] = set()
    for entry in split_names(git(root, "status", *options, "--", ".")):
        (passed_over if entry.startswith("!!") else changed).add(entry[3:].removeprefix(f"{prefix}/"))
    return changed, passed_over


def identity(root: Path, author: str | None = None) -> dict[str, str]:
    """Environment that names `reflect` wherever the person has set no name or address."""
    try:
        configured = git_text(root, "config", "--name-only", "--get-regexp", r"^user\.(name|email)$").split()
    except GitError:
        configured = []
    defaults = {"name": "reflect", "email": os.environ.get("EMAIL", "reflect@localhost")}
    env = {
        variable: value
        for part, value in defaults.items()
        for variable in (f"GIT_AUTHOR_{part.upper()}", f"GIT_COMMITTER_{part.upper()}")
        if f"user.{part}" not in configured and not os.environ.get(variable)
    }
    return env | ({"GIT_AUTHOR_NAME": author, "GIT_AUTHOR_EMAIL": "reflect@localhost"} if author else {})


def signs_commits(root: Path) -> bool:
    return git_text(root, "config", "--type=bool", "--default=false", "--get", "commit.gpgSign") == "true"


def commit_paths(root: Path, paths: Sequence[str], message: str, author: str | None = None) -> str:
    """Commits these files and nothing else that is staged. A hook or a signature that fails is done without."""
    env, listing = identity(root, author), join_names(paths)
    git(root, "update-index", "--add", "--remove", "-z", "--stdin", stdin=listing)
    commit = ("commit", "--quiet", "--only", "--cleanup=whitespace", *_FROM_STDIN, f"--message={message}")
    try:
        git(root, *commit, stdin=listing, env=env, timeout=_PATIENCE)
    except GitError as error:
        without_hooks, cause = ("-c", f"core.hooksPath={os.devnull}", *commit), str(error).splitlines()[0]
        try:
            git(root, *without_hooks, stdin=listing, env=env, timeout=_PATIENCE)
            log.warning("committed without git hooks, after this failure: %s", cause)
        except GitError:
            git(root, *without_hooks, "--no-gpg-sign", stdin=listing, env=env)
            log.warning("committed unsigned and without git hooks, after this failure: %s", cause)
    return git_text(root, "rev-parse", "HEAD")


def commit_tree(
    root: Path, tree: str, parents: Iterable[str], message: bytes, env: Mapping[str, str], *, sign: bool
) -> str:
    """Makes a commit that no branch holds yet. A signature that fails is done without."""
    command = ("commit-tree", *(option for parent in parents for option in ("-p", parent)), tree)
    if sign:
        try:
            return git(root, *command, "--gpg-sign", stdin=message, env=env, timeout=_PATIENCE).decode().strip()
        except GitError as error:
            log.warning("committed unsigned, after this failure: %s", str(error).splitlines()[0])
    return git_text(root, *command, stdin=message, env=env)


def commit_to_branch(
    root: Path, branch: str, files: Mapping[str, bytes | None], message: str, scratch_index: Path
) -> str:
    """Starts a branch at HEAD with one commit, and touches neither the working tree nor what is staged."""
    try:
        git(root, "check-ref-format", "--branch", branch)
    except GitError as error:
        raise GitError(f"{branch!r} is not a legal name for a branch") from error
    if resolve(root, f"refs/heads/{branch}"):
        raise GitError(f"the branch {branch} exists already", "Merge or delete it, or name another.")
    parent, env = resolve(root), {**identity(root), "GIT_INDEX_FILE": str(scratch_index)}
    prefix = git_text(root, "rev-parse", "--show-prefix")
    try:
        git(root, "read-tree", parent or "--empty", env=env)
        rows = []
        for path, data in files.items():
            blob = git_text(root, "hash-object", "-w", f"--path={path}", "--stdin", stdin=data or b"")
            rows.append(f"{'0' if data is None else '100644'} {blob}\t{prefix}{path}")
        git(root, "update-index", "-z", "--index-info", stdin=join_names(rows), env=env)
        tree = git_text(root, "write-tree", env=env)
    finally:
        scratch_index.unlink(missing_ok=True)
    commit = commit_tree(root, tree, filter(None, [parent]), message.encode(), env, sign=signs_commits(root))
    git(root, "update-ref", f"refs/heads/{branch}", commit, "")
    return commit


def delete_unreachable(root: Path) -> None:
    """Deletes the objects that no ref and no reflog leads to, however long the person's settings would keep them."""
    git(root, "-c", "gc.bigPackThreshold=0", "-c", "gc.packRefs=true", "gc", "--quiet", "--prune=now", timeout=3600)


def ignored(root: Path, paths: Iterable[str]) -> set[str]:
    """Those of the paths that stay out of git. The person's global ignore list has no say over our own files."""
    passed_over = set(ignore_rules(root, paths))
    own = set(filter(is_own_file, passed_over))
    return (passed_over - own) | ignore_rules(root, own, global_list=False).keys()


def ignore_rules(root: Path, paths: Iterable[str], *, global_list: bool = True) -> dict[str, str]:
    """For each of the paths that git ignores, the file with the rule that says so, from the top of the repository."""
    if not (listing := join_names(paths)):
        return {}
    settings = () if global_list else ("-c", f"core.excludesFile={os.devnull}")
    # check-ignore takes its paths literally anyway, and refuses to be told so.
    env = {"GIT_LITERAL_PATHSPECS": "0"}
    try:
        fields = split_names(git(root, *settings, "check-ignore", "-z", "-v", "--stdin", stdin=listing, env=env))
    except GitError:  # It exits 1 when nothing is ignored.
        return {}
    rules = zip(fields[::4], fields[2::4], fields[3::4], strict=True)
    return {path: source for source, pattern, path in rules if not pattern.startswith("!")}
