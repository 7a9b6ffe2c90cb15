"""Says whether git-crypt encrypts a knowledge base, and where its key is. It runs no git."""

from pathlib import Path

from reflect.errors import Unavailable
from reflect.store import home, kb_folders
from reflect.store.projects.identity import git_folders

MAGIC = b"\0GITCRYPT\0"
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
    return Path(home.reflect_home(), "keys", f"{home.path_key(kb_folders.first_root(str(root)))}.key")


def is_locked(root: Path) -> bool:
    """Whether it is an encrypted clone that has no key yet."""
    return (root / ".git").exists() and is_encrypted(root) and not installed_key(root).exists()


def require_unlocked(root: Path) -> None:
    """In a locked clone the notes are unreadable, and git would commit a new one in the clear."""
    if is_locked(root):
        remedy = f"Copy the key from the machine that made it, and run `reflect init {root} --key FILE`."
        raise Unavailable(f"{root} is encrypted, and this clone is locked", remedy)


def installed_key(root: Path) -> Path:
    """Where git-crypt looks for the key."""
    return Path(git_folders(str(root))[0], "git-crypt", "keys", "default")
