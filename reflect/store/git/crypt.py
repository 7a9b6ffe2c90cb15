"""Encrypts what git stores, with git-crypt. The working tree stays plain."""

import contextlib
import os
from pathlib import Path

from reflect.errors import Conflict, InvalidInput, Unavailable
from reflect.store import home
from reflect.store.projects.identity import git_folders

MAGIC = b"\0GITCRYPT\0"
_KEY_MAGIC = b"\0GITCRYPTKEY"
_CLEAR = (".gitattributes", ".gitignore", "reflect.toml")
# `merge=binary` overrides the union merge, which would splice two ciphertexts together.
ATTRIBUTES = (
    "\n# Git stores every file encrypted, but for these few. File names stay visible.\n"
    "* filter=git-crypt diff=git-crypt merge=binary\n" + "".join(f"{name} !filter !diff !merge\n" for name in _CLEAR)
)


def is_encrypted(root: Path) -> bool:
    """Whether git is told to store this knowledge base encrypted."""
    attributes = root / ".gitattributes"
    return attributes.is_file() and b"filter=git-crypt" in attributes.read_bytes()


def stays_readable(path: str) -> bool:
    """Whether git stores this file unencrypted even in an encrypted knowledge base."""
    return Path(path).name in _CLEAR


def key_file(root: Path) -> Path:
    """Where its key is kept, outside the knowledge base."""
    from reflect.store.moves import first_root

    return Path(home.reflect_home(), "keys", f"{home.path_key(first_root(str(root)))}.key")


def is_locked(root: Path) -> bool:
    """Whether it is an encrypted clone that has no key yet."""
    return (root / ".git").exists() and is_encrypted(root) and not _installed_key(root).exists()


def require_unlocked(root: Path) -> None:
    """In a locked clone the notes are unreadable, and git would commit a new one in the clear."""
    if is_locked(root):
        remedy = f"Copy the key from the machine that made it, and run `reflect init {root} --key FILE`."
        raise Unavailable(f"{root} is encrypted, and this clone is locked", remedy)


def require_program() -> None:
    from shutil import which  # Slow to import, and every command loads this module.

    if not which("git-crypt"):
        raise Unavailable("git-crypt is not installed", "Install it with your package manager, and try again.")


def start(root: Path) -> None:
    """Makes a key for a repository that has none."""
    from reflect.store.git import git

    if not _installed_key(root).exists():
        git(root, "crypt", "init")
    move_key_outside(root)


def unlock(root: Path, key: Path) -> None:
    """Decrypts a clone's files, after checking that the key is theirs."""
    from reflect.store.git import GitError, git, uncommitted

    require_program()
    if not key.read_bytes().startswith(_KEY_MAGIC):
        raise InvalidInput(f"{key} is not a git-crypt key")
    if (installed := _installed_key(root)).is_symlink():  # Its target is gone.
        installed.parent.mkdir(exist_ok=True)
        installed.unlink()
    elif not git(root, "config", "--default=", "--get", "filter.git-crypt.clean").strip() and uncommitted(root):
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
    installed, outside = _installed_key(root), key_file(root)
    if installed.is_symlink():
        return
    outside.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    if outside.exists() and outside.read_bytes() != installed.read_bytes():  # It may still open an old remote.
        outside.rename(outside.with_suffix(f".{os.urandom(3).hex()}.key"))
    outside.touch(mode=0o600)
    outside.write_bytes(installed.read_bytes())
    with contextlib.suppress(OSError):  # Where links are not allowed, git-crypt keeps its own copy.
        (link := installed.with_name("link")).symlink_to(os.path.relpath(outside.resolve(), installed.parent.resolve()))
        link.replace(installed)


def readable_in(root: Path, tip: str, without: str | None = None) -> list[str]:
    """The files that these commits store unencrypted, of those that should not be."""
    from reflect.store.git import git, read_blobs, split_names

    options = ("-z", "--raw", "-m", "--root", "--no-abbrev", "--no-renames", "--diff-filter=d", "--format=")
    parts = split_names(git(root, "log", *options, tip, *([f"^{without}"] if without else []), "--"))
    rows = ((head.split(), path) for head, path in zip(parts[::2], parts[1::2], strict=True))
    paths = {row[3]: path for row, path in rows if row[1].startswith("100") and not stays_readable(path)}
    stored = zip(paths.values(), read_blobs(root, list(paths)), strict=True)
    return sorted({path for path, data in stored if data and not data.startswith(MAGIC)})


def _a_ciphertext(root: Path) -> bytes | None:
    from reflect.store.git import git, split_names

    names = [name for name in split_names(git(root, "ls-files", "-z")) if not stays_readable(name)]
    stored = (git(root, "cat-file", "blob", f":0:{name}") for name in names[:20])
    return next((data for data in stored if data.startswith(MAGIC)), None)


def _installed_key(root: Path) -> Path:
    return Path(git_folders(str(root))[0], "git-crypt", "keys", "default")
