"""The notes that a tool call can call for, compiled into the cache so that the tool hook needs no index."""

import contextlib
import os
from collections.abc import Iterable
from typing import Any

from reflect.guard.cache import GuardCache
from reflect.inject.trigger import Trigger
from reflect.store import kb_folders
from reflect.store.json_state import read_json, write_json
from reflect.store.notes import layout

_FEW_MEMORIES = 200
"""So many can be looked at on every call."""


def triggers_of(cache: GuardCache, origin: str) -> list[Trigger]:
    """Those of the patterns and memories whose files call them active."""

    def read(path: str, signature: str) -> list[Any]:
        from reflect.inject.trigger_reading import read_triggers

        return list(map(list, read_triggers(cache.root, origin, path, signature)))

    on_disk = cache.patterns | _memories(cache.root)
    return list(map(Trigger._make, cache.compiled(f"triggers-{origin}.json", on_disk, read)))


def list_memories_with_triggers(root: str, paths: Iterable[str]) -> None:
    """Tells the tool hook which files to look at, where there are too many memories to look at all."""
    if (wanted := sorted(set(paths))) != _listed(root):
        with contextlib.suppress(OSError):  # The index is in the same folder, and reports what is wrong with it.
            write_json(_list_file(root), wanted)


def _memories(root: str) -> dict[str, str]:
    listed = {path: layout.look(root, path) for path in _listed(root)}
    return listed | layout.scan(root, ["memories"]) if _has_few_memories(root) else listed


def _has_few_memories(root: str) -> bool:
    """Stops counting once they are many."""
    waiting, seen = [os.path.join(root, "memories")], 0
    while waiting:
        with contextlib.suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if (seen := seen + 1) > _FEW_MEMORIES:
                    return False
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
    return True


def _listed(root: str) -> list[str]:
    paths = read_json(_list_file(root))
    return [str(path) for path in paths] if isinstance(paths, list) else []


def _list_file(root: str) -> str:
    return os.path.join(kb_folders.cache_folder(root), "memories-with-triggers.json")
