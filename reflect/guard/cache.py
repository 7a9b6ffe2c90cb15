"""One knowledge base's guards, compiled into the cache so that a tool call need not parse a note or wait for the index.

Every call compares `patterns/` with the compiled file and reads the patterns that changed. Whether a lesson still holds
is asked only of a guard that matches, and the answer is kept until a file that it rests on changes.
"""

import os
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from reflect import __version__
from reflect.model.guard import Guard, Unless
from reflect.store import kb_folders
from reflect.store.json_state import read_record, write_json
from reflect.store.notes import layout
from reflect.store.projects.identity import head_stamp

LESSON_FOLDERS = ("patterns", "corrections", "ledger")
_FORMAT = f"{__version__}-4"
_SAVE_EVERY_SECONDS = 0.2


class Rule(NamedTuple):
    """A guard, with what the hook needs of its pattern."""

    id: str
    path: str
    title: str
    project: str | None
    context: str | None
    accepted: bool
    fingerprint: str | None
    guard: Guard

    @property
    def action(self) -> str:
        """What it may do: until its pattern is accepted, a guard only watches."""
        return self.guard.action if self.accepted else "watch"

    def to_row(self) -> list[Any]:
        """For JSON, with only the parts of the guard that it has: the hook reads them all on every call."""
        parts = {name: value for name, value in self.guard._asdict().items() if value and name != "unless"}
        return [*self[:-1], {name: value for name, value in self.guard.unless._asdict().items() if value}, parts]

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> "Rule":
        """Reads a rule back from JSON, where every tuple has become a list."""
        return cls._make((*row[:-2], Guard(**_with_tuples(row[-1]), unless=Unless(**_with_tuples(row[-2])))))


class RuleEvidence(NamedTuple):
    """Whether a guard's lesson still holds, and what it rests on."""

    status: str
    quote: str = ""
    """The person's latest words on it."""
    day: str = ""
    evidence: Sequence[str] = ()
    """The ids and paths of the notes that back it."""
    elsewhere: Sequence[str] = ()
    """The files outside `LESSON_FOLDERS` that had a say."""


class GuardCache:
    """The guards of the knowledge base at `root`. For one use: it looks at `patterns/` only once."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._folder = kb_folders.cache_folder(root)

    @cached_property
    def rules(self) -> list[Rule]:
        """The guards of the patterns whose files call them active."""
        kept, files, saved = self._load("guards.json"), {}, time.monotonic()
        for path, signature in self._patterns.items():
            if path in kept and kept[path][0] == signature:
                files[path] = kept[path]
                continue
            from reflect.guard.compiling import read_rules

            rows = [rule.to_row() for rule in read_rules(self.root, path, signature)]
            files[path] = [signature if _is_settled(signature) else "", rows]
            # A hook that runs out of time leaves the next one less to do.
            if time.monotonic() - saved > _SAVE_EVERY_SECONDS:
                self._save("guards.json", kept | files)
                saved = time.monotonic()
        if files != kept:
            self._save("guards.json", files)
        # Where files share an id, the shortest path counts, as it does in the index.
        rules: dict[str, Rule] = {}
        for path in sorted(files, key=lambda path: (len(path), path)):
            for rule in map(Rule.from_row, files[path][1]):
                rules.setdefault(rule.id, rule)
        return [rules[name] for name in sorted(rules)]

    def grounds(self, rules: Sequence[Rule]) -> dict[str, RuleEvidence]:
        """Whether each rule's lesson still holds, by id and in the order given."""
        if not rules:
            return {}
        on_disk = self._patterns | layout.scan(self.root, self._named(LESSON_FOLDERS[1:]))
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
    def _patterns(self) -> dict[str, str]:
        return layout.scan(self.root, self._named(LESSON_FOLDERS[:1]))

    def _named(self, folders: Sequence[str]) -> list[str]:
        """These folders as they are spelled on disk."""
        try:
            return [name for name in os.listdir(self.root) if name.lower() in folders]
        except OSError:
            return []

    def _stamp(self, on_disk: Mapping[str, str], known: Mapping[str, RuleEvidence]) -> str:
        """Changes whenever something that the grounds rest on does."""
        from hashlib import sha256

        elsewhere = {path: layout.look(self.root, path) for each in known.values() for path in each.elsewhere}
        indexed = [_written(path + ending) for path in catalogues(self.root) for ending in ("", "-wal")]
        state = (sorted({**on_disk, **elsewhere}.items()), indexed, head_stamp(self.root))
        return sha256(repr(state).encode("utf-8", "replace")).hexdigest()

    def _load(self, name: str) -> dict[str, Any]:
        content = read_record(os.path.join(self._folder, name)).get(_FORMAT)
        return content if isinstance(content, dict) else {}

    def _save(self, name: str, content: Mapping[str, Any]) -> None:
        try:
            write_json(os.path.join(self._folder, name), {_FORMAT: content})
        except OSError:
            return  # Without a cache, guards are slower and no less right.


def _with_tuples(parts: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in parts.items()}


def catalogues(root: str) -> list[str]:
    """The index's catalogue, if this version of reflect has made one."""
    folder = kb_folders.cache_folder(root)
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    paths = (os.path.join(folder, name, "catalogue.sqlite") for name in names if name.startswith(f"{__version__}-"))
    return [path for path in paths if os.path.exists(path)][-1:]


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
