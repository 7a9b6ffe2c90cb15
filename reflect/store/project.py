"""Which project a folder belongs to. Reads git's files directly, because a hook has no time to start git."""

import os
import re
from typing import NamedTuple

from reflect.store.home import ancestors

PIN_FILE = ".reflect-project"


class Project(NamedTuple):
    """A code base, which notes can be limited to."""

    name: str
    """The pinned name, else the normalised remote, else the path."""
    root: str
    names: tuple[str, ...]
    """Every name that its notes may carry: a project keeps its lessons when it gains a remote or a pin."""
    branch: str | None = None
    marked: bool = False
    """It is a git repository or has a pin file, not merely a folder."""


def identify(cwd: str, remote: str | None = None) -> Project:
    """`remote` is what a transcript recorded. It names the project if the folder is no longer a repository."""
    # A folder from another system's transcript is only a name.
    folders = ancestors(os.path.realpath(cwd)) if os.path.isabs(cwd) else []
    checkout = find_checkout(folders[0]) if folders else None
    within = folders[: folders.index(checkout) + 1] if checkout else folders
    pinned = next(((name, folder) for folder in within if (name := _first_line(folder, PIN_FILE))), None)
    root, names, branch = folders[0] if folders else cwd, [], None
    if checkout:
        own, common = git_folders(checkout)
        root, remote = checkout, _remote(common) or remote
        names = [os.path.dirname(common) if os.path.basename(common) == ".git" else checkout]
        head = _first_line(own, "HEAD")
        branch = head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else None
    else:
        above_projects = ancestors(os.path.realpath(os.path.expanduser("~")))
        names = [root, *(folder for folder in folders[1:] if folder not in above_projects)]
    if remote:
        names.insert(0, normalise_remote(remote))
    if pinned:
        names.insert(0, pinned[0])
        root = checkout or pinned[1]
    return Project(names[0], root, tuple(dict.fromkeys(names)), branch, bool(checkout or pinned))


def switched_off(cwd: str) -> bool:
    """Whether the nearest marker at or above this folder is `.noreflect`, not `.yesreflect`."""
    for folder in ancestors(os.path.realpath(cwd)) if os.path.isabs(cwd) else ():
        if os.path.exists(os.path.join(folder, ".noreflect")):
            return True
        if os.path.exists(os.path.join(folder, ".yesreflect")):
            return False
    return False


def normalise_remote(url: str) -> str:
    """One name for the SSH and HTTPS forms of a remote, without credentials or a port."""
    url = url.strip().strip('"').rstrip("/").removesuffix(".git")
    if url.startswith(("/", ".", "file://")) or re.match(r"[A-Za-z]:[\\/]", url):
        return url.removeprefix("file://")
    if "://" in url:
        host, _, path = url.partition("://")[2].partition("/")
    else:
        host, _, path = url.partition(":")
    return f"{host.rpartition('@')[2].partition(':')[0]}/{path.strip('/')}".rstrip("/").lower()


def git_folders(checkout: str) -> tuple[str, str]:
    """A checkout's own git folder, and the one that it shares with the repository's other worktrees."""
    own = os.path.join(checkout, ".git")
    if os.path.isfile(own):
        own = os.path.realpath(os.path.join(checkout, _first_line(checkout, ".git").removeprefix("gitdir:").strip()))
    return own, os.path.realpath(os.path.join(own, _first_line(own, "commondir") or "."))


def head_stamp(folder: str) -> str:
    """Changes when the HEAD of the repository around this folder moves."""
    checkout = find_checkout(folder)
    files = [os.path.join(git_folders(checkout)[0], name) for name in ("HEAD", "logs/HEAD")] if checkout else []
    return " ".join(f"{status.st_size}:{status.st_mtime_ns}" for status in map(os.stat, filter(os.path.exists, files)))


def find_checkout(folder: str) -> str | None:
    """The top of the repository that holds this folder."""
    return next((above for above in ancestors(folder) if os.path.exists(os.path.join(above, ".git"))), None)


def _remote(git_folder: str) -> str | None:
    sections = re.findall(r'(?m)^\s*\[remote "([^"]+)"\][^\[]*?^\s*url\s*=\s*(.+)$', _read(git_folder, "config"))
    urls: dict[str, str] = dict(reversed(sections))
    return urls.get("origin") or (sections[0][1] if sections else None)


def _first_line(folder: str, name: str) -> str:
    lines = (line.strip() for line in _read(folder, name).splitlines())
    return next((line for line in lines if line and not line.startswith("#")), "")


def _read(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            data = file.read(1 << 20)
    except (OSError, ValueError):
        return ""
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
