"""Fuzzes the transcript readers and the hook's payload reader: `python fuzz/transcripts.py SECONDS`.

Needs `atheris`, which is no dependency of the project. Each case is a sample from `tests/samples/`, or a hook payload,
with a few of its values, lines or bytes changed. A case passes if it gives a result that can be stored or one of our
own errors, within the limits below. Each new kind of failure is printed, and its input is kept. Exits 1 if any was.
"""

import json
import os
import resource
import signal
import sqlite3
import sys
import tempfile
import time
import traceback
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["reflect.hosts"]):
    from reflect.errors import ReflectError
    from reflect.hosts import dialects
    from reflect.hosts.transcripts import Cursor, read_transcript
    from reflect.hosts.transcripts.formats import formats
    from reflect.store.projects.identity import identify

    formats()

CPU_SECONDS = 10
"""The slowest honest case, a megabyte of bytes that are not UTF-8, takes about three."""
MEMORY_BYTES = 2 << 30
LONG_TEXT = 400_000
SAMPLES = sorted((Path(__file__).parents[1] / "tests" / "samples").glob("*/*"))
PAYLOADS = sorted((Path(__file__).parents[1] / "tests" / "hook_samples").glob("*/*.json"))

TEXTS = [
    *("", " ", "\n", "\0", "\ud83d", "\udc80", "\x1b[0m", "依赖", "a/", "/", "C:\\", "..", "{", "[", '"', "`", "`a\n"),
    *("<private>", "</private>", "<reflect-memory>", "&amp;", "<hook_context>", "<session_context>\n- /", "x <ide_#>"),
    *("<user_query>", "\n<user_query>", "<task>", "[attempt_completion", "<feedback>", "<think>", "<cwd>", "key "),
    *("-----BEGIN PRIVATE KEY-----", "*** Begin Patch\n", "*** Add File: a\n+", "<<<<<<< SEARCH\n", "=======\n"),
    *('tools.exec_command({cmd:"', "Exit code: 1\n", "[Request interrupted by user]", "\0json:", "```bash\n", "#### "),
    *('<tool-use data-tool-type="shell" data-tool-name="Bash">\n', "</tool-use>\n", "_**User**_\n", "> Running "),
    *("</task-notification>\n", "# a\n## b", "<timestamp>", "Mar 2, 2026, 9:15 AM (UTC+99)", '"a"="', " user notes: "),
    *("0001-01-01T00:00:00+23:59", "0001-01-02T00:00:00Z", "9999-12-31T23:59:59", "1 Jan 99999999999 0:0", "9"),
]
VALUES = [None, True, 0, -1, 2**63, 10**400, 1e308, float("nan"), [], {}, [[]], [{}], {"commands": []}]
CALLS = [
    ("Bash", {"command": "pip install x"}),
    ("shell", {"command": ["bash", "-lc", "ls"], "args": []}),
    ("run_commands", {"commands": [{"command": "ls"}]}),
    ("apply_patch", {"command": "*** Begin Patch\n*** Add File: a\n+b\n*** End Patch"}),
    ("MultiEdit", {"file_path": "a", "edits": [{"old_string": "b", "new_string": "c"}]}),
    ("replace_in_file", {"path": "a", "diff": "<<<<<<< SEARCH\nb\n=======\nc\n>>>>>>> REPLACE"}),
]
EVENTS = {
    "claude-code": ["SessionStart", "UserPromptSubmit", "PreToolUse"],
    "codex": ["SessionStart", "PreToolUse"],
    "gemini": ["BeforeAgent", "BeforeTool"],
    "copilot": ["userPromptTransformed", "preToolUse"],
    "cursor": ["sessionStart", "beforeShellExecution"],
    "hermes": ["pre_llm_call", "pre_tool_call"],
}


class Mutator:
    """Makes every choice from the fuzzer's bytes, so that coverage can steer it."""

    def __init__(self, data):
        self._source = atheris.FuzzedDataProvider(data)

    def below(self, limit):
        return self._source.ConsumeIntInRange(0, max(0, limit - 1))

    def pick(self, choices):
        return choices[self.below(len(choices))]

    def text(self, old):
        piece = self.pick(TEXTS) + self.pick(["", self.pick(TEXTS), self._source.ConsumeUnicode(4)])
        if self.below(12) == 11:  # Long runs find the patterns that take quadratic time.
            names = (str(n).translate(str.maketrans("0123456789", "abcdefghij")) for n in range(LONG_TEXT // 12))
            piece = "".join(piece.replace("#", name) for name in names) if "#>" in piece else piece * LONG_TEXT
        place = self.pick([0, len(old), self.below(len(old))])
        return old[:place] + piece[:LONG_TEXT] + self.pick([old[place:], ""])

    def value(self, old):
        """`old` with one part changed, dropped or buried."""
        if isinstance(old, dict | list) and old and self.below(10) < 9:
            key, new = self.pick(list(old) if isinstance(old, dict) else range(len(old))), old.copy()
            if self.below(8) == 7:
                del new[key]
            else:
                new[key] = self.value(old[key])
            return new
        how = self.below(8)
        if how == 7:
            for _ in range(self.pick([1, 30, 300, 450])):
                old = {"commands": [old]}
            return old
        return self.pick(VALUES) if how > 3 else self.text(old if isinstance(old, str) else "")

    def json_text(self, text):
        try:
            return json.dumps(self.value(json.loads(text)))
        except (ValueError, RecursionError):
            return self.text(text)

    def file(self, sample):
        text = sample.read_text("utf-8")
        lines = [text] if sample.suffix == ".json" else text.splitlines()
        for _ in range(1 + self.below(6)):
            place, how = self.below(len(lines)), self.below(8)
            if how == 7:
                lines.insert(self.below(len(lines)), lines[place])
            elif how == 6:
                lines[place] = self.pick(["", self.text(lines[place])])
            else:
                lines[place] = self.json_text(lines[place])
        ending, codec = self.pick(["\n", "\n", "\r\n", "\r"]), self.pick(["utf-8"] * 5 + ["utf-16", "utf-32", "cp1252"])
        data = (ending.join(lines) + ending).encode(codec, "replace" if codec == "cp1252" else "surrogatepass")
        return data[: self.below(len(data))] if self.below(8) == 7 else data

    def database(self, sample, path):
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.executescript(f"PRAGMA synchronous = OFF; {sample.read_text('utf-8')}")
            tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
            for _ in range(1 + self.below(4)):
                rows = database.execute(f"SELECT rowid, * FROM {(table := self.pick(tables))}")
                column = self.pick(rows.description[1:])[0]
                names = [name for name, *_ in rows.description]
                row = self.pick(rows.fetchall() or [[0] * len(names)])
                new = self.pick([self.json_text(str(row[names.index(column, 1)])), None, -1, 1e308, b"\xff"])
                with suppress(sqlite3.Error, UnicodeError):
                    if self.below(8) == 7:
                        change = self.pick([f"DROP COLUMN {column}", f"RENAME COLUMN {column} TO {column.upper()}"])
                        database.execute(f"ALTER TABLE {table} {change}")
                    else:
                        database.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (new, row[0]))

    def payload(self):
        host, (tool, arguments) = self.pick(list(EVENTS)), self.pick(CALLS)
        payload = {"hook_event_name": self.pick(EVENTS[host]), "session_id": "s", "cwd": os.getcwd(), "prompt": "Hi."}
        payload |= {"transcript_path": str(SAMPLES[0]), "tool_name": tool, "tool_input": arguments, "command": "ls"}
        payload |= {"transformedPrompt": "Hi.", "workspace_roots": ["/"], "extra": {"user_message": "Hi."}}
        text = json.dumps(payload)
        if self.below(2):
            sample = self.pick(PAYLOADS)
            host, text = sample.parent.name, sample.read_text("utf-8")
        for _ in range(1 + self.below(3)):
            text = self.json_text(text)
        return host, text


def check_transcript(path, stop):
    """Reads the file as it was at `stop` bytes, and goes on from there, as a hook's worker would."""
    data, cursor = path.read_bytes(), Cursor()
    for part in (data[:stop], data):
        path.write_bytes(part)
        with suppress(ReflectError):
            reading = read_transcript(path, cursor)
            cursor = Cursor(**json.loads(json.dumps(asdict(reading.cursor))))
            for session, turns in reading.sessions:
                check_storable([session, *turns])


def check_storable(value):
    """In UTF-8 and in SQLite, and short."""
    if isinstance(value, str):
        assert "\0" not in value and len(value.encode()) < 100_000, "text with a NUL, or too long"
    elif isinstance(value, int):
        assert 0 <= value < 2**53, "a number out of range"
    elif hasattr(value, "year"):
        assert 1970 <= value.year < 9000, "a time out of range"
    elif value is not None:
        for part in value if isinstance(value, list | tuple) else vars(value).values():
            check_storable(part)


def check_payload(host, text):
    try:
        payload = json.loads(text)
    except (ValueError, RecursionError):
        return
    with suppress(ReflectError, OSError):  # The hook reports an `OSError` by its own words too.
        if event := dialects.parse_event(host, payload):
            identify(event.cwd or os.getcwd())
            dialects.compacted_unannounced(event, 0)
            json.dumps(dialects.context_answer(event, event.prompt, event.prompt))


class Campaign:
    def __init__(self, seconds, folder):
        self.end, self.folder = time.monotonic() + seconds, folder
        self.runs, self.kinds = 0, set()

    def run_one(self, data):
        mutator, path = Mutator(data), self.folder / "case"
        path.unlink(missing_ok=True)
        sample = mutator.pick([*SAMPLES, *[None] * 5])
        if sample is None:
            host, text = mutator.payload()
            path.write_text(text, "utf-8", "backslashreplace")
            self._attempt(path, check_payload, host, text)
        else:
            mutator.database(sample, path) if sample.suffix == ".sql" else path.write_bytes(mutator.file(sample))
            self._attempt(path, check_transcript, path, mutator.below(path.stat().st_size))
        self.runs += 1
        if time.monotonic() > self.end:
            print(f"{self.runs} runs, {len(self.kinds)} kinds of failure", flush=True)
            os._exit(bool(self.kinds))  # libFuzzer never returns.

    def _attempt(self, path, check, *arguments):
        signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
        try:
            check(*arguments)
        except Exception as error:  # noqa: BLE001 - anything that gets here is a finding.
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            frames = traceback.extract_tb(error.__traceback__)
            frame = next((each for each in reversed(frames) if "/reflect/" in each.filename), frames[-1])
            if (kind := (type(error), frame.filename, frame.lineno)) not in self.kinds:
                self.kinds.add(kind)
                kept = path.rename(self.folder / f"failure-{len(self.kinds)}")
                print(f"{kept}: {error!r:.100} at {frame.filename}:{frame.lineno}", flush=True)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def too_slow(*_):
    raise RuntimeError(f"over {CPU_SECONDS} s of CPU")


def main():
    if len(sys.argv) != 2 or not sys.argv[1].isdigit():
        sys.exit("usage: python fuzz/transcripts.py SECONDS")
    folder = Path(tempfile.mkdtemp(prefix="reflect-fuzz-"))
    os.environ.clear()  # No host's folder is to be found.
    os.environ.update(HOME=str(folder), REFLECT_HOME=str(folder / ".reflect"), PATH=os.defpath)
    os.chdir(folder)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGVTALRM, too_slow)
    options = ["-max_len=256", "-len_control=0", "-verbosity=0"]
    atheris.Setup([sys.argv[0], *options], Campaign(int(sys.argv[1]), folder).run_one)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
