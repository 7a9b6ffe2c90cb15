"""Which project a folder belongs to. Reads git's files directly, because a hook has no time to start git."""

import os
import re
import sys
from typing import NamedTuple

from reflect.store.home import ancestors
from reflect.store.projects import project_records
from reflect.text.decoding import searchable_text

PIN_FILE = ".reflect-project"


class Project(NamedTuple):
    """A code base, which notes can be limited to."""

    name: str
    """The pinned name, else the normalised remote, else the path."""
    root: str
    names: tuple[str, ...]
    """Every name that its notes may carry: also those that it had before, and for a submodule its superproject's."""
    branch: str | None = None
    marked: bool = False
    """It is a git repository or has a pin file, not merely a folder."""
    superproject: str | None = None
    """The checkout that it is a submodule of."""


def identify(cwd: str, remote: str | None = None) -> Project:
    """`remote` is what a transcript recorded. It names the project if the folder is no longer a repository."""
    # A folder from another system's transcript is only a name.
    folders = ancestors(os.path.realpath(cwd)) if os.path.isabs(cwd) else []
    checkout = project_checkout(folders[0]) if folders else None
    within = folders[: folders.index(checkout) + 1] if checkout else folders
    pinned = next(((name, folder) for folder in within if (name := _pinned_name(folder))), None)
    root, branch, superproject = folders[0] if folders else cwd, None, None
    names = [pinned[0]] if pinned else []
    if checkout:
        own, common = git_folders(checkout)
        root, branch, superproject = checkout, current_branch(own), _superproject(checkout)
        if remote := next(iter(remotes(common)), remote):
            names.append(normalise_remote(remote))
        names.append(main_folder(checkout))
        names += former_names(common, names)
        if os.path.basename(common) != ".git":
            names.append(checkout)  # Older notes name each worktree of a bare repository by its own path.
        if superproject:
            names += identify(superproject).names
    else:
        if remote:
            names.append(normalise_remote(remote))
        above_projects = _home_and_above()
        names += [root, *(folder for folder in folders[1:] if folder not in above_projects)]
        root = pinned[1] if pinned else root
    names.insert(0, after_merges(names[0]))
    return Project(names[0], root, tuple(dict.fromkeys(names)), branch, bool(checkout or pinned), superproject)


def project_checkout(folder: str) -> str | None:
    """The repository that a folder belongs to. One that holds the home folder, for dotfiles, claims none below that."""
    if not (checkout := find_checkout(folder)):
        return None
    above_projects = _home_and_above()
    if checkout in above_projects and above_projects[0] in ancestors(folder)[1:]:
        return None
    return checkout


def own_names(checkout: str) -> list[str]:
    """The names that a repository has now, the one that notes are filed under first."""
    origin = remotes(git_folders(checkout)[1])[:1]
    return [*filter(None, [_pinned_name(checkout)]), *map(normalise_remote, origin), main_folder(checkout)]


def former_names(git_folder: str, current: list[str]) -> list[str]:
    """The other names that this repository was seen under, but for those that another repository has now.

    A remote that only changed its owner stays: of two clones, one is always the first to follow a transfer.
    """
    if not (identity := repository_id(git_folder)):
        return []
    kept = []
    for name in project_records.read("repositories", identity).get("names", []):
        if name in current:
            continue
        transferred = not os.path.isabs(name) and last_part(name) in map(last_part, remotes(git_folder))
        if transferred or not belongs_to_another(name, identity):
            kept.append(name)
    return kept


def belongs_to_another(name: str, identity: str) -> bool:
    """Whether a repository on this machine, other than the one with this identity, goes by the name now."""
    if os.path.isabs(name):
        return os.path.exists(os.path.join(name, ".git")) and repository_id(git_folders(name)[1]) != identity
    for other, record in project_records.read_all("repositories"):
        had_it = other != identity and name in record["names"]
        if had_it and is_still_at(other, record["folder"]) and name in own_names(record["folder"]):
            return True
    return False


def repository_id(git_folder: str) -> str | None:
    """The same after a repository is moved or renamed, and different for a copy, a clone or a new one in its place.

    It is the inode and the time of a file that git writes once. An inode alone is soon used again.
    """
    try:
        status = os.stat(os.path.join(git_folder, "description"))
    except (OSError, ValueError):
        return None
    return f"{status.st_ino:x}-{status.st_mtime_ns:x}"


def is_still_at(identity: str, folder: str) -> bool:
    """Whether the folder is a checkout of the repository with this identity."""
    return repository_id(git_folders(folder)[1]) == identity


def after_merges(name: str) -> str:
    """The name that `reflect project merge` has put in place of this one, or else this one."""
    merges, chain = project_records.read("merges", "all"), [name]
    while (into := merges.get(chain[-1])) and into not in chain:
        chain.append(into)
    return chain[-1]


def real_folder(folder: str) -> str:
    """One spelling for a folder. One from another system is only a name."""
    return os.path.realpath(folder) if os.path.isabs(folder) else folder


def last_part(name: str) -> str:
    """What people call a project: `api` for `github.com/acme/api` and for `/home/ann/API`."""
    return name.replace("\\", "/").rstrip("/").rpartition("/")[2].lower().removesuffix(".git")


def switched_off(cwd: str) -> bool:
    """Whether a `.noreflect` marker applies in this folder now."""
    return marked_folder(cwd) is not None


def marked_folder(cwd: str) -> str | None:
    """The folder whose `.noreflect` applies here: the nearest marker, unless that is a `.yesreflect`.

    A worktree is also under the markers of its main checkout, which git does not copy unless they are committed.
    """
    if not os.path.isabs(cwd):
        return None
    folder = os.path.realpath(cwd)
    places = ancestors(folder)
    if (checkout := find_checkout(folder)) and (main := main_folder(checkout)) != checkout:
        inside = places[: places.index(checkout) + 1]
        in_main = ancestors(main + folder.removeprefix(checkout))
        side_by_side = [each for pair in zip(inside, in_main, strict=False) for each in pair]
        if marked := _nearest_marked([*side_by_side, *in_main[len(inside) :]]):
            return marked
    return _nearest_marked(places)


def _nearest_marked(folders: list[str]) -> str | None:
    for folder in folders:
        if os.path.exists(os.path.join(folder, ".noreflect")):
            return folder
        if os.path.exists(os.path.join(folder, ".yesreflect")):
            return None
    return None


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
        own = os.path.realpath(os.path.join(checkout, _git_text(checkout, ".git").removeprefix("gitdir:").strip()))
    return own, os.path.realpath(os.path.join(own, _git_text(own, "commondir") or "."))


def main_folder(checkout: str) -> str:
    """The folder that stands for a repository and all its worktrees: the main checkout, or the bare repository."""
    own, common = git_folders(checkout)
    if os.path.basename(common) in (".git", ".bare"):
        return os.path.dirname(common)
    return checkout if own == common else common


def current_branch(own_git_folder: str) -> str | None:
    """None on a detached HEAD."""
    head = _git_text(own_git_folder, "HEAD")
    if head == "ref: refs/heads/.invalid":
        from reflect.store.projects import reftable

        target = reftable.head(own_git_folder)
        return target and target.removeprefix("refs/heads/")
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else None


def ignores_case(folder: str) -> bool:
    """Whether names that differ only in case are one file there. Git finds that out when it makes a repository."""
    if not os.path.exists(os.path.join(folder, ".git")):
        return sys.platform == "darwin"
    return bool(re.search(rb"(?im)^\s*ignorecase\s*=\s*true", _read(git_folders(folder)[1], "config")))


def head_stamp(folder: str) -> str:
    """Changes when the HEAD of the repository around this folder moves."""
    checkout, names = find_checkout(folder), ("HEAD", "logs/HEAD", "reftable/tables.list")
    files = [os.path.join(git_folders(checkout)[0], name) for name in names] if checkout else []
    return " ".join(f"{status.st_size}:{status.st_mtime_ns}" for status in map(os.stat, filter(os.path.exists, files)))


def find_checkout(folder: str) -> str | None:
    """The top of the repository that holds this folder."""
    return next((above for above in ancestors(folder) if os.path.exists(os.path.join(above, ".git"))), None)


def remotes(git_folder: str) -> list[str]:
    """The addresses of a repository's remotes, with that of `origin` first."""
    sections = re.findall(r'(?m)^\s*\[remote "([^"]+)"\][^\[]*?^\s*url\s*=\s*(.+)$', _git_text(git_folder, "config"))
    return [url for _, url in sorted(sections, key=lambda section: section[0] != "origin")]


def _superproject(checkout: str) -> str | None:
    if (parent := os.path.dirname(checkout)) == checkout or not (outer := project_checkout(parent)):
        return None
    listed = re.findall(r'(?m)^\s*path\s*=\s*"?(.+?)"?\s*$', _git_text(outer, ".gitmodules"))
    return outer if any(os.path.normpath(os.path.join(outer, path)) == checkout for path in listed) else None


def _home_and_above() -> list[str]:
    return ancestors(os.path.realpath(os.path.expanduser("~")))


def _pinned_name(folder: str) -> str:
    """The first line of its pin file that is no comment."""
    lines = (line.strip() for line in searchable_text(_read(folder, PIN_FILE)).splitlines())
    return next((line for line in lines if line and not line.startswith("#")), "")


def _git_text(folder: str, name: str) -> str:
    """One of git's own files."""
    return _read(folder, name).decode("utf-8-sig", "replace").strip()


def _read(folder: str, name: str) -> bytes:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            return file.read(1 << 20)
    except (OSError, ValueError):
        return b""
