"""One knowledge base's guards, compiled into the cache so that a tool call need not parse a note or wait for the index.

Every call compares `patterns/` with the compiled file and reads the patterns that changed. Whether a lesson still holds
is asked only of a guard that matches, and the answer is kept until a file that it rests on changes.
"""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from reflect import __version__
from reflect.guard.rules import LESSON_FOLDERS, Compiled, Rule, RuleEvidence, catalogues
from reflect.store import kb_folders
from reflect.store.json_state import read_record, write_json
from reflect.store.notes import layout
from reflect.store.projects.identity import head_stamp
from reflect.store.sha import text_hash

_FORMAT = f"{__version__}-5"
_SAVE_EVERY_SECONDS = 0.2


class GuardCache:
    """The guards of the knowledge base at `root`. For one use: it looks at `patterns/` only once."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._folder = kb_folders.cache_folder(root)

    @cached_property
    def rules(self) -> list[Rule]:
        """The guards of the patterns whose files call them active."""

        def read(path: str, signature: str) -> list[Any]:
            from reflect.guard.compiling import read_rules

            return [rule.to_row() for rule in read_rules(self.root, path, signature)]

        return sorted(map(Rule.from_row, self.compiled("guards.json", self.patterns, read)), key=lambda rule: rule.id)

    def compiled(self, name: str, on_disk: Mapping[str, str], read: Callable[[str, str], list[Any]]) -> list[Any]:
        """The rows that `read` makes of each path and signature, kept in the file `name`. A row starts with its id."""
        kept, files, saved = self._load(name), {}, time.monotonic()
        for path, signature in on_disk.items():
            if path in kept and kept[path][0] == signature:
                files[path] = kept[path]
                continue
            rows = read(path, signature)
            files[path] = [signature if _is_settled(signature) else "", rows]
            # A hook that runs out of time leaves the next one less to do.
            if time.monotonic() - saved > _SAVE_EVERY_SECONDS:
                self._save(name, kept | files)
                saved = time.monotonic()
        if files != kept:
            self._save(name, files)
        # Where files share an id, the shortest path counts, as it does in the index.
        by_id: dict[str, Any] = {}
        for path in sorted(files, key=lambda path: (len(path), path)):
            for row in files[path][1]:
                by_id.setdefault(row[0], row)
        return list(by_id.values())

    def grounds(self, rules: Sequence[Compiled]) -> dict[str, RuleEvidence]:
        """Whether each rule's lesson still holds, by id and in the order given."""
        if not rules:
            return {}
        on_disk = self.patterns | layout.scan(self.root, self._named(LESSON_FOLDERS[1:]))
        on_disk |= {rule.path: layout.look(self.root, rule.path) for rule in rules if rule.path not in on_disk}
        kept = self._load("guard-grounds.json")
        known = {name: RuleEvidence(*row) for name, row in kept.get("grounds", {}).items()}
        if kept.get("stamp") != self._stamp(on_disk, known):
            known = {}
        if missing := [rule.id for rule in rules if rule.id not in known]:
            from reflect.guard.compiling import read_grounds

            known |= read_grounds(self.root, on_disk, missing)
            if all(map(_is_settled, on_disk.values())):
                self._save("guard-grounds.json", {"stamp": self._stamp(on_disk, known), "grounds": known})
        return {rule.id: known[rule.id] for rule in rules}

    @cached_property
    def patterns(self) -> dict[str, str]:
        """The signature of each file in `patterns/`."""
        return layout.scan(self.root, self._named(LESSON_FOLDERS[:1]))

    def _named(self, folders: Sequence[str]) -> list[str]:
        """These folders as they are spelled on disk."""
        try:
            return [name for name in os.listdir(self.root) if name.lower() in folders]
        except OSError:
            return []

    def _stamp(self, on_disk: Mapping[str, str], known: Mapping[str, RuleEvidence]) -> str:
        """Changes whenever something that the grounds rest on does."""
        elsewhere = {path: layout.look(self.root, path) for each in known.values() for path in each.elsewhere}
        indexed = [_written(path + ending) for path in catalogues(self.root) for ending in ("", "-wal")]
        state = (sorted({**on_disk, **elsewhere}.items()), indexed, head_stamp(self.root))
        return text_hash(repr(state))

    def _load(self, name: str) -> dict[str, Any]:
        content = read_record(os.path.join(self._folder, name)).get(_FORMAT)
        return content if isinstance(content, dict) else {}

    def _save(self, name: str, content: Mapping[str, Any]) -> None:
        try:
            write_json(os.path.join(self._folder, name), {_FORMAT: content})
        except OSError:
            return  # Without a cache, guards are slower and no less right.


def _written(path: str) -> tuple[int, int] | None:
    """None for an empty file too: merely opening a database can leave an empty log behind."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (status.st_size, status.st_mtime_ns) if status.st_size else None


def _is_settled(signature: str) -> bool:
    """A second write within the clock's grain would leave the signature as it is, so a fresh one proves nothing."""
    changed = signature.rpartition(":")[2]
    if not changed.isdigit():
        return True
    return abs(time.time_ns() - int(changed)) > (2 * 10**9 if int(changed) % 10**9 == 0 else 2 * 10**7)
