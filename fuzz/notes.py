"""Fuzzes the readers of Markdown notes, JSONL notes, ledgers and settings: `python fuzz/notes.py SECONDS`.

Needs `pip install atheris`. Whatever the bytes, a reader must return notes and problems or raise one of our own
errors, within 5 seconds and 1 GB. What it read must be storable, and changing one field must change no other.
An input that fails is saved in the working folder. `python fuzz/notes.py FILE` runs it again.
"""

import contextlib
import json
import os
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["reflect"]):
    from reflect.errors import ReflectError
    from reflect.model.lifecycle import standings
    from reflect.model.note import Note
    from reflect.store.notes.jsonl_lines import JsonlLines
    from reflect.store.notes.notefile import edit_fields, parse_file
    from reflect.store.settings import load_settings
    from reflect.store.settings.edit import with_setting
    from reflect.tasks.taskfile import parse_task

NOTE = b"""---
id: p-1  # a comment
Tags: a, b
status: &s active
occurred_at: 2026-06-08T09:14:02Z
half_life_days: 30
source: {host: codex, line: 41}
relations: {depends_on: [postgres]}
supports:
  - "[[p-2]]"
guard:
  command: pip install
  except: ['pip install -e .']
other: |
  password: hunter2
---
# Use uv

> No, <private>not</private> pip.
"""
LINES = b'{"id": "a", "text": "One \\u00e9", "tags": ["x"], "n": 1.5, "guard": {"path": "*.lock"}}\r\n{"Text": "Two"}\n'
SEEDS = {
    "patterns/a.md": NOTE,
    "skills/a/SKILL.md": b"---\nname: a\ndescription: B\nmetadata:\n  by: reflect\n  derived_from: x, y\n---\n# A\n",
    "tasks/a.md": b'---\nstate: paused\ncheckpoints: 2\n---\n## Checkpoint\n\n```json\n{"data": {"a": 1}}\n```\n',
    "memories/a.jsonl": LINES,
    "ledger/a.jsonl": b'{"at": "2026-06-08", "action": "derive", "id": "a", "by": "reflect", "from": ["b"], '
    b'"evidence": ["c"], "dropped": ["d"]}\n',
    "reflect.toml": b"# Mine\nformat = 1\n[recall]\nbudget = 2_000\nfusion = 'rank'\n[half-life]\nevent = 1.5\n",
}
PATHS = list(SEEDS)
WORDS = ["*s", "&t ", "? ", "!!set ", "<<: ", ">-", "{{a}}", "\t", "\\ud800", "\\0", "1e999", "null", "8 June 2026"]
WORDS += ["03/04/2026", "<<<<<<< a\n", "\n>>>>>>> b\n", "\n...\n", "\ufeff", "\u2028", "\x85", "²", "[[recall]]", "inf"]


def read_one(data: bytes) -> None:
    """The first byte chooses the kind of file, and the rest is its content."""
    path, content = PATHS[data[0] % len(PATHS) if data else 0], data[1:]
    if path == "reflect.toml":
        read_settings(content)
        return
    parsed = parse_file(path, content)
    storable([str(problem) for problem in parsed.problems], [entry.to_json() for entry in parsed.entries.values()])
    standings({note.id: note for note in parsed.notes}, parsed.entries.values(), lambda *_: False)
    for note in parsed.notes[:2]:
        storable(note.to_json(), note.fingerprint, note.quote)
        change_status(content, note)
    if path.startswith("tasks/"):
        with contextlib.suppress(ReflectError):
            storable(parse_task(path, content)[0].title)


def storable(*values: object) -> None:
    json.dumps(values, ensure_ascii=False, allow_nan=False).encode()


def change_status(content: bytes, note: Note) -> None:
    try:
        if note.line is None:
            edited = edit_fields(content, note, {"status": "expired"})
        else:
            lines = JsonlLines(note.path, content)
            lines.set_fields(note, {"status": "expired"})
            edited = lines.to_bytes()
    except ReflectError:
        return
    parsed = parse_file(note.path, edited)
    [after] = [found for found in parsed.notes if found.line == note.line]
    assert after.status == "expired" or len(parsed.problems) <= len(parse_file(note.path, content).problems)
    assert (after.id, after.text, after.tags, after.guard) == (note.id, note.text, note.tags, note.guard)


def read_settings(content: bytes) -> None:
    home = Path(os.environ["REFLECT_HOME"])
    for name in ("reflect.toml", "config.toml"):
        (home / name).write_bytes(content)
        with contextlib.suppress(ReflectError):
            storable(load_settings(str(home)).as_mapping())
        (home / name).unlink()
    with contextlib.suppress(ReflectError):
        with_setting(content.decode(errors="replace"), "recall.budget", "5")


def main(argument: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["REFLECT_HOME"] = folder
        (corpus := Path(folder, "corpus")).mkdir()
        for number, seed in enumerate(SEEDS.values()):
            (corpus / str(number)).write_bytes(bytes([number]) + seed)
        escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in WORDS)
        (words := Path(folder, "words")).write_text("".join(f'"{word}"\n' for word in escaped))
        run = [f"-max_total_time={argument}", f"-dict={words}", str(corpus)] if argument.isdigit() else [argument]
        parse_file("a.md", b"---\noccurred_at: no date\n---\n")  # Loads every language's dates, outside the time limit.
        limits = ["-timeout=5", "-rss_limit_mb=1024", "-max_len=2048", "-len_control=0"]
        atheris.Setup([sys.argv[0], *limits, *run], read_one)
        atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
