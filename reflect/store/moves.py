"""Lets the local state and the cache follow a knowledge base that has moved, alone or with a home around it.

Their folders are named after its path. Each state folder has a record of that path, by which it is found again.
"""

import os
from contextlib import suppress
from typing import NamedTuple

from reflect.store import home
from reflect.store.atomic import replace_atomically
from reflect.store.json_state import read_record, write_json


class Place(NamedTuple):
    """Where a knowledge base was when it was last used."""

    root: str
    first_root: str
    """Its path when it was new, and unique on this machine. Names that must outlast a move are made from this."""
    reflect_home: str = ""
    user_home: str = ""
    token: str = ""
    """Also kept in the knowledge base, outside git. Being random, it cannot come with somebody else's clone."""


def follow(root: str) -> None:
    """For a knowledge base with no record at its path: takes over the state that it left behind, and records it."""
    from pathlib import Path

    from reflect.store.locks import Busy, locked

    own = home.state_path(home.kb_key(root))
    # In a read-only home, the state stays where it is.
    with suppress(OSError, Busy), locked(Path(home.make_private(home.state_path()), "moving"), "moving state", 10):
        if recorded_place(own) is None:  # Or another process has just done this.
            place = Place(root, _take_over(root), *_homes(), _new_token(root))
            write_json(os.path.join(own, home.PLACE_FILE), place._asdict())


def _take_over(root: str) -> str:
    """Returns its first root."""
    folders = [home.state_path(name) for name in os.listdir(home.state_path()) if len(name) == home.KEY_CHARS]
    places = {folder: place for folder in folders if (place := recorded_place(folder))}
    left = {folder: place for folder, place in places.items() if _has_moved(place, root)}
    if not left and home.state_path(home.kb_key(root)) not in folders:
        left = _unrecorded(root, [folder for folder in folders if folder not in places])
    if len(left) == 1:
        folder, place = left.popitem()
        _move_folders(os.path.basename(folder), home.kb_key(root))
        return place.first_root
    if any(place.first_root == root for place in places.values()):
        return f"{root}#{os.urandom(4).hex()}"
    return root


def _has_moved(place: Place, root: str) -> bool:
    reflect_home, user_home = _homes()
    if _rebased(place.root, place.reflect_home, reflect_home) == root:
        return True  # The state came along, so this holds for a copy of the home too.
    if home.is_knowledge_base(place.root):
        return False
    if _rebased(place.root, place.user_home, user_home) == root:
        return True
    return bool(place.token) and place.token == _token(root)


def _unrecorded(root: str, folders: list[str]) -> dict[str, Place]:
    """State from release 0.1.0, whose home was moved before any record was made. Its trust file has the old path."""
    tail, found = root.removeprefix(_homes()[0]), {}
    if tail == root:
        return {}
    for folder in folders:
        with suppress(KeyError):
            record = read_record(os.path.join(folder, "trust.json"))
            old = str(record["root"])
            was_copied = os.path.isdir(os.path.join(old.removesuffix(tail), "state"))
            if record["own"] and old.endswith(tail) and (was_copied or not home.is_knowledge_base(old)):
                found[folder] = Place(old, old)
    return found


def _move_folders(old_key: str, new_key: str) -> None:
    for part in ("state", "cache"):
        old, new = (os.path.join(home.reflect_home(), part, key) for key in (old_key, new_key))
        if os.path.isdir(old):
            if os.path.isdir(new):
                os.rename(new, f"{new}.{os.urandom(4).hex()}")  # Of whatever had this path before.
            os.rename(old, new)


def _homes() -> tuple[str, str]:
    return os.path.realpath(home.reflect_home()), os.path.realpath(os.path.expanduser("~"))


def _rebased(path: str, old_folder: str, new_folder: str) -> str | None:
    return new_folder + path.removeprefix(old_folder) if path.startswith(old_folder + os.sep) else None


def _token_file(root: str) -> str:
    """In a folder that git never commits."""
    own_repository = os.path.isdir(os.path.join(root, ".git"))
    return os.path.join(root, ".git" if own_repository else ".reflect-local", "reflect-token")


def _token(root: str) -> str:
    with suppress(OSError), open(_token_file(root), encoding="ascii", errors="replace") as file:
        return file.read(100)
    return ""


def _new_token(root: str) -> str:
    """Never one that is there already, which a copy of the folder would share with its original."""
    file, token = _token_file(root), os.urandom(16).hex()
    if os.path.islink(folder := os.path.dirname(file)) or not os.path.isdir(folder):
        return ""
    with suppress(OSError):
        replace_atomically(file, token.encode(), durable=False)
        return token
    return ""


def recorded_place(folder: str) -> Place | None:
    """The record in a knowledge base's state folder, if it has one."""
    with suppress(TypeError):
        return Place(**read_record(os.path.join(folder, home.PLACE_FILE)))
    return None
