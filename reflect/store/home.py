"""Where things live on this machine. Import-light, because every hook starts here."""

import os
import time

from reflect.errors import InvalidInput
from reflect.store.formats import STATE_FORMAT, require_format
from reflect.store.sha import hex_digest

KEY_CHARS = 12
PLACE_FILE = "place.json"


def reflect_home() -> str:
    """`REFLECT_HOME`, which holds the personal knowledge base, the settings, the state and the cache."""
    return os.path.abspath(os.path.expanduser(os.environ.get("REFLECT_HOME") or "~/.reflect"))


def personal_root() -> str:
    """The personal knowledge base, whether or not it exists yet."""
    return os.path.realpath(os.path.join(reflect_home(), "kb"))


def config_file() -> str:
    """The person's own settings."""
    return os.path.join(reflect_home(), "config.toml")


def state_path(*names: str) -> str:
    """In the local state that all knowledge bases share."""
    return os.path.join(reflect_home(), "state", *names)


def kb_key(root: str) -> str:
    """The name of one knowledge base's folders in the cache and the local state."""
    return path_key(os.path.realpath(root))


def path_key(path: str) -> str:
    """The same for a path as it is written, whatever stands there today."""
    return hex_digest(os.fsencode(path))[:KEY_CHARS]


def require_known_state() -> None:
    """Refuses local state that a later release has migrated. Without its `format` file, the state has format 1."""
    try:
        with open(path := state_path("format"), "rb") as file:
            stated = file.read(20).strip() or b"1"
    except OSError:
        return
    if not stated.isdigit():
        raise InvalidInput(f"{path} must hold a whole number", "Delete that one file.")
    require_format(path, int(stated), STATE_FORMAT)


def make_private(folder: str) -> str:
    """Makes a folder of the cache or the local state, which only this user may enter."""
    if not os.path.isdir(folder):
        os.makedirs(reflect_home(), mode=0o700, exist_ok=True)  # The personal knowledge base is in there too.
        for level in (os.path.dirname(folder), folder):
            os.makedirs(level, mode=0o700, exist_ok=True)
        if os.path.isdir(state_path()) and not os.path.exists(state_path("format")):
            with open(state_path("format"), "w", encoding="ascii") as file:
                file.write(f"{STATE_FORMAT}\n")
    return folder


def remove_old_files(folder: str, days: int) -> None:
    """Deletes the files of a folder of the local state that nothing has written for so long."""
    oldest = time.time() - days * 86400
    try:
        for entry in list(os.scandir(folder)):
            if entry.stat().st_mtime < oldest:
                os.unlink(entry.path)
    except FileNotFoundError:  # There is no such folder yet, or another process was first.
        return


def ancestors(folder: str) -> list[str]:
    """The folder and everything above it, nearest first."""
    chain = [folder]
    while (parent := os.path.dirname(chain[-1])) not in (chain[-1], ""):
        chain.append(parent)
    return chain


def is_knowledge_base(folder: str) -> bool:
    """Whether the folder has the `reflect.toml` that marks one."""
    return os.path.isfile(os.path.join(folder, "reflect.toml"))


def enclosing_kb(folder: str) -> str | None:
    """The knowledge base that this folder is in."""
    return next(filter(is_knowledge_base, ancestors(os.path.realpath(folder))), None)


def locate_for_learning(named: str | None = None) -> tuple[str, bool]:
    """The knowledge base that the person's words go to, and whether they named it, which makes it trusted.

    The working folder has no say: an agent changes it at will, and it would decide who reads those words.
    """
    if named := named or os.environ.get("REFLECT_KB"):
        return os.path.realpath(os.path.expanduser(named)), True
    return personal_root(), False


def locate(named: str | None = None, cwd: str | None = None) -> tuple[str, bool]:
    """The knowledge base to look at: the one named, else the one around the working folder, else the personal one."""
    root, is_named = locate_for_learning(named)
    return (root if is_named else enclosing_kb(cwd or os.getcwd()) or root), is_named
