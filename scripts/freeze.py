"""Records a release under tests/frozen/, for later releases to be tested against: `make freeze`.

It adds to the snapshot of the interface. If no knowledge base of this release is kept yet, it makes one, with its
local state and with what the reading commands answer. One that is kept is never written again.
"""

import json
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from reflect import __version__
from reflect.store.home import kb_key
from reflect.store.settings import Settings
from scripts import interface
from scripts.offered import ROOT

FROZEN = ROOT / "tests/frozen"
ENVIRONMENT = {"REFLECT_NOW": "2026-06-11T18:00:00Z", "REFLECT_EMBEDDING_PROVIDER": "none", "REFLECT_WATCH": "off"}
_HOME = "@HOME@"
"""Stands for the home folder, which differs from run to run."""

_BY_HAND = {
    "memories/by hand/on call.md": "---\r\n# Ours\r\nTags: ops, rota\r\nlearned_at: 8 June 2026\r\n"
    "reviewed: 1.10\r\n---\r\nThe on-call rota changes on Mondays. See [[Postgres]].\r\n",
    "memories/racks.jsonl": '{"id": "rack-1", "text": "Rack 1 holds 依赖 mirrors.", "learned_at": "2026-01-05"}\n',
    "patterns/migrations.md": "---\nlearned_at: 2026-01-05\napplies_to: {paths: db/**, commands: git commit}\n"
    "guard: {command: git commit, branch: [main], changed: db/**, unless: {ran: make migrate}}\n---\n"
    "# Try a migration before you commit it\n",
}
_WRITING = """
config set recall.budget 3000
config set --shared half_life.event 60
learn transcripts features releases
accept {lesson} s-release
guard set {lesson} block
guard snooze {lesson} 2h
remember "Staging runs Postgres 16" --type fact --entity Postgres --tag db --occurred-at 2026-03-01
remember "PostgreSQL backups run at two" --entity PostgreSQL --important
entity merge Postgres PostgreSQL
correct m-staging-runs "Staging runs Postgres 17"
remember "The office is in Leeds"
forget m-the-office
ingest runbook.md
task start "Migrate the orders table"
task checkpoint t-migrate "Copied 3 of 8 batches" --branch left
discover "The integration tests need TZ=UTC" --agent builder
crew send tester "The build is green" --agent builder --no-nudge
tier pin rack-1 hot
token create ci
recall "which Postgres does staging run?"
upkeep
"""
_READING = """
list
pending --all
why {lesson}
stats
guard list
task list
entity list
project list
stats --skills
tier list
crew history
token list
trace
config get recall.budget
config get half_life.event
"""


def freeze_interface() -> None:
    file, now = FROZEN / "interface.json", interface.describe()
    if file.exists() and (broken := interface.breaks(json.loads(file.read_text()), now)):
        raise SystemExit("\n".join(["This would break programs written against a release:", *broken]))
    lines = [f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in now.items()]
    file.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def freeze_format(target: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name).resolve()
        answers = _use(home)
        root = home / ".reflect/kb"
        shutil.copytree(root, target / "kb", ignore=shutil.ignore_patterns(".git"))
        for file in filter(Path.is_file, root.parent.iterdir()):
            shutil.copy(file, target)
        state = home / ".reflect/state"
        (state / kb_key(str(root))).rename(state / "kb")
        for file in sorted(state.rglob("*")):
            if file.is_file() and file.stat().st_size and not file.name.endswith(("-wal", "-shm")):
                _keep(file, target / "state" / file.relative_to(state), home)
        text = json.dumps(answers, indent=1, ensure_ascii=False).replace(str(home), _HOME)
        (target / "answers.json").write_text(text + "\n", encoding="utf-8")


def thaw(source: Path, home: Path) -> dict[str, object]:
    """Lays out what `freeze_format` kept as the `.reflect` of `home`, and returns the answers that were kept."""
    root, state = home / ".reflect/kb", home / ".reflect/state"
    shutil.copytree(source, root.parent, ignore=shutil.ignore_patterns("state", "answers.json"))
    for file in filter(Path.is_file, (source / "state").rglob("*")):
        copy = state / file.relative_to(source / "state")
        copy.parent.mkdir(parents=True, exist_ok=True)
        text = file.read_text(encoding="utf-8").replace(_HOME, str(home))
        if file.suffix == ".sql":
            with closing(sqlite3.connect(copy.with_suffix(".sqlite"))) as database:
                database.executescript(f"PRAGMA journal_mode=WAL; {text}")
        else:
            copy.write_text(text, encoding="utf-8")
    (state / "kb").rename(state / kb_key(str(root)))
    return json.loads((source / "answers.json").read_text(encoding="utf-8").replace(_HOME, str(home)))


def _use(home: Path) -> dict[str, object]:
    """Leaves a note of every kind and every sort of local state, through the command line."""
    environment = {**ENVIRONMENT, "HOME": str(home), "PATH": os.environ["PATH"], "TZ": "UTC"}

    def reflect(line: str) -> str:
        command = [sys.executable, "-m", "reflect", *shlex.split(line)]
        return subprocess.check_output(command, env=environment, cwd=home, encoding="utf-8")

    for folder in ("transcripts", "features", "releases"):
        shutil.copytree(ROOT / "examples" / folder, home / folder)
    (home / "runbook.md").write_text("# Restoring\n\nStop the workers, then restore last night's dump.\n")
    reflect("init")
    for path, text in _BY_HAND.items():
        (file := home / ".reflect/kb" / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    planned = json.loads(reflect("learn transcripts --dry-run --json"))["patterns"]
    lesson = next(name for name in planned if "pip" in name)
    for line in _WRITING.format(lesson=lesson).strip().splitlines():
        reflect(line)
    page = json.loads(reflect("read --all --json"))
    said = [{"turn": int(re.search(r"(?m)^(\d+) .*already a helper", page["text"])[1]), "quote": "already a helper"}]
    maybe = {"do": "new", "kind": "maybe", "text": "Look for a helper before writing one.", "said": said}
    (home / "answer.json").write_text(json.dumps({"changes": [maybe], "memories": []}))
    reflect(f"read --all --page {page['id']} --answer answer.json")
    return {line: json.loads(reflect(f"{line} --json")) for line in _READING.format(lesson=lesson).strip().splitlines()}


def _keep(file: Path, copy: Path, home: Path) -> None:
    """A database is kept as SQL, so that it can be read and reviewed."""
    if file.suffix == ".sqlite":
        with closing(sqlite3.connect(file)) as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            text = "\n".join([*database.iterdump(), f"PRAGMA user_version={version};\n"])
        copy = copy.with_suffix(".sql")
    else:
        text = file.read_text(encoding="utf-8")
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_text(text.replace(str(home), _HOME), encoding="utf-8")


if __name__ == "__main__":
    freeze_interface()
    if not (folder := FROZEN / f"format-{Settings().format}-{__version__}").exists():
        freeze_format(folder)
