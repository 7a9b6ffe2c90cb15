"""Puts one file's notes into the catalogue, touching only the rows that differ."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable

from reflect.errors import InvalidInput
from reflect.index.catalogue import AMONG, among
from reflect.index.links import links
from reflect.index.passages import passages
from reflect.index.terms import terms
from reflect.model.note import Note, digest
from reflect.model.problem import Problem
from reflect.store.notes import notefile
from reflect.store.notes.layout import kind_of
from reflect.text.decoding import text_of

_KEPT_VERSIONS = 3
_KEPT_RETIRED = 20_000


class CatalogueWriter:
    """One transaction's worth of changes, and what they mean for the engines."""

    def __init__(self, database: sqlite3.Connection, generation: int) -> None:
        self._database = database
        self._generation = generation
        self._let_go: dict[int, str] = {}
        """The texts of removed passages, each with its file."""
        self.added: dict[int, str] = {}
        """The terms of each text that the keyword engine lacks."""
        self.ids: set[str] = set()
        """The notes that came, went or changed."""
        self.ledger_changed = False

    def put(self, path: str, data: bytes, dated: float) -> None:
        """Replaces the rows of one file. `dated` is the learned time of the notes that state none."""
        table = "ledger" if kind_of(path) == "ledger" else "notes"
        contents: dict[int | None, str] = {}
        if notefile.is_jsonl(path) and (lines := _lines_of(path, data)):
            contents = self._keep_unchanged_lines(table, path, lines)
            data = "\n".join(lines).encode("utf-8", "replace")
        else:
            self.drop(path)
        parsed = notefile.parse_file(path, data)
        self.report(path, parsed.problems)
        for problem in parsed.problems:  # A line with a problem is read again each time, so that it stays reported.
            contents.pop(problem.line, None)
        for note in parsed.notes:
            self._add(note, contents.get(note.line, ""), dated)
        for line, entry in parsed.entries.items():
            row = (path, line, contents.get(line, ""), entry.action, entry.id, json.dumps(entry.to_json()))
            self._database.execute("INSERT INTO ledger VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
        self.ledger_changed |= table == "ledger"
        if notefile.is_jsonl(path):
            self.date(path, dated)

    def date(self, path: str, dated: float) -> None:
        """Sets the learned time of the file's notes that state none."""
        stale = "SELECT key FROM notes WHERE path = :path AND undated AND learned != :dated"
        values = {"path": path, "dated": dated}
        self._database.execute(f"UPDATE passages SET at = :dated WHERE note IN ({stale} AND occurred IS NULL)", values)
        self._database.execute(f"UPDATE notes SET learned = :dated WHERE key IN ({stale})", values)

    def drop(self, path: str) -> None:
        """Removes the rows of one file."""
        self._remove([key for (key,) in self._database.execute("SELECT key FROM notes WHERE path = ?", (path,))])
        if kind_of(path) == "ledger":
            self._database.execute("DELETE FROM ledger WHERE path = ?", (path,))
            self.ledger_changed = True
        self.report(path, ())

    def report(self, path: str, problems: Iterable[Problem]) -> None:
        """Replaces the problems of one file."""
        self._database.execute("DELETE FROM problems WHERE path = ?", (path,))
        rows = [(path, problem.line, problem.message, problem.severity) for problem in problems]
        self._database.executemany("INSERT INTO problems VALUES (?, ?, ?, ?)", rows)

    def finish(self) -> tuple[list[int], int]:
        """The texts that no passage holds any more, and the change in the total count of terms."""
        execute = self._database.execute
        unused = f"FROM texts WHERE key {AMONG} AND NOT EXISTS (SELECT 1 FROM passages p WHERE p.key = texts.key)"
        removed = dict(execute(f"SELECT key, terms {unused}", (among(self._let_go),)))
        lengths = {key: len(terms.split()) for key, terms in removed.items()}
        self._count_terms(self.added.values(), removed.values())
        execute(f"DELETE FROM texts WHERE key {AMONG}", (among(lengths),))
        # A note's last few versions keep their vectors, so that a revert or a branch switch embeds nothing twice.
        retired = [(key, self._let_go[key], self._generation) for key in lengths]
        self._database.executemany("REPLACE INTO retired VALUES (?, ?, ?)", retired)
        if retired:
            execute(
                """DELETE FROM retired WHERE key IN (SELECT key FROM (
                       SELECT key, dense_rank() OVER (PARTITION BY path ORDER BY generation DESC) AS version,
                              row_number() OVER (ORDER BY generation DESC) AS age FROM retired
                   ) WHERE version > ? OR age > ?)""",
                (_KEPT_VERSIONS, _KEPT_RETIRED),
            )
        return list(lengths), sum(len(text.split()) for text in self.added.values()) - sum(lengths.values())

    def _count_terms(self, added: Iterable[str], removed: Iterable[str]) -> None:
        changes = Counter(term for terms in added for term in set(terms.split()))
        changes.subtract(term for terms in removed for term in set(terms.split()))
        add = "INSERT INTO frequencies VALUES (?, ?) ON CONFLICT DO UPDATE SET texts = texts + excluded.texts"
        self._database.executemany(add, changes.items())
        fewer = among(term for term, change in changes.items() if change <= 0)
        self._database.execute(f"DELETE FROM frequencies WHERE term {AMONG} AND texts <= 0", (fewer,))

    def _keep_unchanged_lines(self, table: str, path: str, lines: list[str]) -> dict[int | None, str]:
        """Blanks the lines that are filed already, drops the rows of those that are gone, and hashes the rest."""
        filed = defaultdict(list)
        query = f"SELECT content, key, line FROM {table} WHERE path = ? ORDER BY line DESC"
        for content, key, line in self._database.execute(query, (path,)):
            filed[content].append((key, line))
        contents: dict[int | None, str] = {}
        moved = []
        for number, text in enumerate(lines, start=1):
            content = digest(text, length=20)
            if filed.get(content):
                key, line = filed[content].pop()
                if line != number:
                    moved.append((number, key))
                lines[number - 1] = ""
            else:
                contents[number] = content
        self._database.executemany(f"UPDATE {table} SET line = ? WHERE key = ?", moved)
        gone = [key for rows in filed.values() for key, _ in rows]
        if table == "notes":
            self._remove(gone)
        else:
            self._database.execute(f"DELETE FROM ledger WHERE key {AMONG}", (among(gone),))
        return contents

    def _remove(self, keys: list[int]) -> None:
        if not keys:
            return
        execute, values = self._database.execute, (among(keys),)
        self.ids.update(note_id for (note_id,) in execute(f"SELECT id FROM notes WHERE key {AMONG}", values))
        held = f"SELECT p.key, n.path FROM passages p JOIN notes n ON n.key = p.note WHERE p.note {AMONG}"
        self._let_go.update(execute(held, values))
        for table, column in (("passages", "note"), ("links", "note"), ("notes", "key")):
            execute(f"DELETE FROM {table} WHERE {column} {AMONG}", values)

    def _add(self, note: Note, content: str, dated: float) -> None:
        execute = self._database.execute
        occurred = note.occurred_at and note.occurred_at.timestamp()
        learned = note.learned_at.timestamp() if note.learned_at else dated
        row = (
            *(note.id, note.path, note.line, content, note.kind, note.type, note.project, note.context, note.by),
            *(note.important, note.stored_status, note.stored_status, note.stored_status == "active", note.was_said),
            *(occurred, learned, note.learned_at is None, None, None),
            json.dumps([note.fields(), note.text, note.extra]),
        )
        key = execute(f"INSERT INTO notes VALUES (NULL{', ?' * len(row)})", row).lastrowid
        self.ids.add(note.id)
        self._database.executemany("INSERT INTO links VALUES (?, ?, ?)", [(*link, key) for link in links(note)])
        for ordinal, passage in enumerate(passages(note)):
            text_key, at = passage.key, passage.at or occurred or learned
            if not execute("SELECT 1 FROM texts WHERE key = ?", (text_key,)).fetchone():
                words = terms(passage.searched)
                self.added[text_key] = joined = " ".join(words)
                execute("INSERT INTO texts VALUES (?, ?, ?, ?)", (text_key, len(words), joined, passage.searched))
            where = (passage.thread, passage.place, passage.turn)
            execute(
                "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (key, ordinal, text_key, *where, at, passage.text, passage.tells_time, passage.voice),
            )


def _lines_of(path: str, data: bytes) -> list[str]:
    """Empty for a file that has to be judged as a whole."""
    try:
        text = "" if notefile.size_problem(path, len(data)) else text_of(data)
    except InvalidInput:
        return []
    return [] if not text or notefile.conflict_line(text) else text.split("\n")
