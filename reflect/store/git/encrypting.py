"""Sets up git-crypt, unlocks a clone, and checks that commits are encrypted. The working tree stays plain."""

import contextlib
import os
import shutil
from pathlib import Path

from reflect.errors import Conflict, InvalidInput, Unavailable
from reflect.store.git import listings
from reflect.store.git.ancestry import only_in
from reflect.store.git.blobs import read_blobs
from reflect.store.git.crypt import MAGIC, installed_key, key_file, stays_readable
from reflect.store.git.repository import setting
from reflect.store.git.runner import GitError, git
from reflect.store.git.working_tree import tracked, uncommitted

_KEY_MAGIC = b"\0GITCRYPTKEY"


def require_program() -> None:
    if not shutil.which("git-crypt"):
        raise Unavailable("git-crypt is not installed", "Install it with your package manager, and try again.")


def start(root: Path) -> None:
    """Makes a key for a repository that has none."""
    if not installed_key(root).exists():
        git(root, "crypt", "init")
    move_key_outside(root)


def unlock(root: Path, key: Path) -> None:
    """Decrypts a clone's files, after checking that the key is theirs."""
    require_program()
    if not key.read_bytes().startswith(_KEY_MAGIC):
        raise InvalidInput(f"{key} is not a git-crypt key")
    if (installed := installed_key(root)).is_symlink():  # Its target is gone.
        installed.parent.mkdir(exist_ok=True)
        installed.unlink()
    elif not setting(root, "filter.git-crypt.clean") and uncommitted(root):
        raise Conflict(f"{root} has uncommitted changes", "Move them away, unlock it, and put them back.")
    if sample := _a_ciphertext(root):
        try:
            git(root, "crypt", "smudge", f"--key-file={key.resolve()}", stdin=sample)
        except GitError as error:
            raise InvalidInput(f"{key} is not the key of this knowledge base", "Nothing was changed.") from error
    installed.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    installed.touch(mode=0o600)
    installed.write_bytes(key.read_bytes())
    git(root, "crypt", "unlock", str(key.resolve()))


def move_key_outside(root: Path) -> None:
    """So that a copy of the folder, `.git` included, holds no key. Git-crypt finds it through a link."""
    installed, outside = installed_key(root), key_file(root)
    if installed.is_symlink():
        return
    outside.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    if outside.exists() and outside.read_bytes() != installed.read_bytes():  # It may still open an old remote.
        outside.rename(outside.with_suffix(f".{os.urandom(3).hex()}.key"))
    outside.touch(mode=0o600)
    outside.write_bytes(installed.read_bytes())
    with contextlib.suppress(OSError):  # Where links are not allowed, git-crypt keeps its own copy.
        link = installed.with_name("link")
        link.symlink_to(os.path.relpath(outside.resolve(), installed.parent.resolve()))
        link.replace(installed)


def readable_in(root: Path, tip: str, without: str | None = None) -> list[str]:
    """The files that these commits store unencrypted, of those that should not be."""
    paths = {}
    for commit in listings.log_with_files(root, "-m", *only_in(tip, without)):
        for file in commit.files:
            if file.after and file.after.is_regular and not stays_readable(file.path):
                paths[file.after.id] = file.path
    stored = zip(paths.values(), read_blobs(root, list(paths)), strict=True)
    return sorted({path for path, data in stored if data and not data.startswith(MAGIC)})


def _a_ciphertext(root: Path) -> bytes | None:
    names = [name for name in sorted(tracked(root)) if not stays_readable(name)]
    stored = (git(root, "cat-file", "blob", f":0:{name}") for name in names[:20])
    return next((data for data in stored if data.startswith(MAGIC)), None)
