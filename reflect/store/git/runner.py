"""Runs git so that nothing around it can misdirect it, change its output or keep it waiting."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import reflect.store.git
from reflect.errors import ReflectError, Unavailable
from reflect.store import clock

TIMEOUT = 120.0
LONG_TIMEOUT = 3600.0
"""Seconds, for what goes through a whole history."""

_INHERITED = (
    # Inside somebody's git hook, these point at their repository.
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"),
    # Git refuses these beside literal paths.
    *("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
)
_ENVIRONMENT = {
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",  # What we look through has to be what a push sends.
    "LC_ALL": "C",
}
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
    root: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, timeout: float = TIMEOUT
) -> bytes:
    """Runs git without a terminal, so that it can never wait for a password. Paths are literal, never patterns."""
    with running(root, *args, env=env) as process:
        try:
            output, errors = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            stop(process)
            raise GitError(f"git did not finish within {timeout:.0f} seconds") from None
    if process.returncode:
        raise GitError((errors or output).decode("utf-8", "replace").strip() or f"git exited {process.returncode}")
    return output


def git_text(root: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
    """Runs git, and returns its output as stripped text."""
    return git(root, *args, stdin=stdin, env=env).decode("utf-8", "replace").strip()


@contextmanager
def running(root: Path, *args: str, env: Mapping[str, str] | None = None) -> Iterator["subprocess.Popen[bytes]"]:
    """A git process with three pipes. The end of the block closes them, and waits for it."""
    added = {**_ENVIRONMENT, **_dates(), **(env or {})}
    command = [*_without_inherited(added), "git", "-C", str(root), *_SETTINGS, *args]
    try:
        if reflect.store.git.in_hook:
            process = _start_plainly(command, added)
        else:
            from reflect.store.git import gitpython

            started = gitpython.start(command, added)
            assert started.proc
            process = started.proc
    except FileNotFoundError as error:
        raise Unavailable("git is not installed", "Install git, and run the command again.") from error
    with process:
        yield process


def stop(process: "subprocess.Popen[bytes]") -> None:
    """Ends git with its hooks and helpers. SIGTERM lets it remove its lock files."""
    with suppress(ProcessLookupError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGTERM)
        else:
            process.terminate()


def split_names(listing: bytes) -> list[str]:
    """The names in git's NUL-separated output."""
    return [os.fsdecode(name) for name in listing.split(b"\0") if name]


def join_names(paths: Iterable[str]) -> bytes:
    """Names as git's NUL-separated input."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def _start_plainly(command: Sequence[str], added: Mapping[str, str]) -> "subprocess.Popen[bytes]":
    pipe, env = subprocess.PIPE, {**os.environ, **added}
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=env, start_new_session=True)


def _without_inherited(added: Mapping[str, str]) -> list[str]:
    """The start of a command that drops them. GitPython can only add variables, and `os.environ` is every thread's."""
    dropped = [f"-u{name}" for name in _INHERITED if name in os.environ and name not in added]
    if not dropped:
        return []
    return [shutil.which("env", path=os.defpath) or "env", *dropped]


def _dates() -> dict[str, str]:
    if not os.environ.get("REFLECT_NOW"):
        return {}
    return dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{clock.now().timestamp():.0f} +0000")
