"""Takes a purge's target out of the local state."""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from reflect.errors import Unavailable
from reflect.learn.skills.by_judge import forget_answers
from reflect.purge.target import Target
from reflect.purge.words import Words
from reflect.state.turn_log import open_turn_log
from reflect.store import home, kb_folders
from reflect.store.atomic import replace_atomically


def turns_of(root: str, target: Target) -> list[str]:
    """The ids of the turns that the target's notes quote."""
    with open_turn_log(root) as log:
        rows = log.database.execute("SELECT id, session, json_extract(said, '$.line') FROM said")
        return [turn for turn, session, line in rows if target.holds_turn(session, line)]


def purge_turn_log(root: str, target: Target) -> list[str]:
    """Returns the transcripts that the target came from."""
    doomed, transcripts = turns_of(root, target), []
    with open_turn_log(root) as log:
        execute = log.database.execute
        for key, file, session, unlearned in execute("SELECT key, file, session, unlearned FROM parts").fetchall():
            rows = execute("SELECT text, calls, line FROM turns WHERE part = ?", (key,)).fetchall()
            lines = [line for _, _, line in rows if target.holds_turn(session, line)]
            if lines or any(target.words.found_in(f"{text}\n{calls}") for text, calls, _ in rows):
                transcripts.append(file)
                # A turn is known by its words, so a scrubbed one would be learned as new when its session goes on.
                # Learning is done with these words; the calls and the token counts stay.
                blank = "UPDATE turns SET text = '' WHERE part = ? AND (? OR line IN (SELECT value FROM json_each(?)))"
                execute(blank, (key, not unlearned, json.dumps(lines)))
        execute("DELETE FROM said WHERE id IN (SELECT value FROM json_each(?))", (json.dumps(doomed),))
        execute(
            "DELETE FROM candidates WHERE EXISTS (SELECT 1 FROM json_each(?) WHERE instr(said, value))",
            (json.dumps(doomed),),
        )
        for turn in doomed:
            execute("DELETE FROM skill_patches WHERE instr(patch, ?)", (turn,))
        if transcripts:
            execute("DELETE FROM vectors")
    forget_answers(root, doomed)
    for path in Path(kb_folders.state_folder(root)).glob("judge.sqlite"):
        with closing(sqlite3.connect(path, timeout=30)) as database, database:
            for (table,) in database.execute(
                "SELECT name FROM sqlite_master WHERE name IN ('answers', 'readings')"
            ).fetchall():
                # A judge's words for a turn need not hold the purged ones, so its whole answer goes.
                column = "turn" if table == "answers" else "reading"
                database.executemany(f"DELETE FROM {table} WHERE instr({column}, ?)", [(turn,) for turn in doomed])
    return list(dict.fromkeys(transcripts))


def purge_state(root: str, words: Words) -> None:
    """Every file, whatever part of `reflect` keeps it."""
    for path in list(_state_files(root)):
        if path.suffix == ".sqlite":
            _scrub_database(path, words)
        elif not path.name.endswith(("-wal", "-shm")):
            scrub_file(path, words)


def scrub_file(path: Path, words: Words) -> None:
    try:
        text = path.read_bytes().decode("utf-8", "surrogateescape")
    except FileNotFoundError:
        return
    if words.found_in(text, "state"):
        replace_atomically(path, words.scrub(text, "state").encode("utf-8", "surrogateescape"))


def _state_files(root: str) -> Iterator[Path]:
    state = Path(home.state_path())
    for path in state.rglob("*"):
        first = path.relative_to(state).parts[0]
        # Another knowledge base's traces can quote this one's notes. The rest of its state is its own to purge.
        foreign = first == "servers" or (re.fullmatch("[0-9a-f]{12}", first) and first != home.kb_key(root))
        if path.is_file() and not path.is_symlink() and (not foreign or path.name == "activity.sqlite"):
            yield path


def _scrub_database(path: Path, words: Words) -> None:
    def holds(value: object) -> bool:
        return isinstance(value, str) and words.found_in(value, "state")

    try:
        with closing(sqlite3.connect(path, timeout=30)) as database:
            database.create_function("scrub", 1, lambda value: words.scrub(value, "state"))
            database.create_function("holds", 1, holds)
            with database:
                for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                    for (column,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,)).fetchall():
                        # A trace also has its query in stemmed pieces, so it goes whole.
                        update = f'UPDATE OR REPLACE "{table}" SET "{column}" = scrub("{column}")'
                        action = "DELETE FROM traces" if table == "traces" else update
                        database.execute(f'{action} WHERE holds("{column}")')
            database.execute("VACUUM")
            if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another process is reading it")
    except sqlite3.Error as error:
        raise Unavailable(f"cannot purge {path}: {error}", "Run the command again, or delete that file.") from error
