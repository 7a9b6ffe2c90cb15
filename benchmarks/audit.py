"""The CPU time of `reflect audit` with no judge, on an invented history that has been read.

python benchmarks/audit.py [SESSIONS]
"""

import json
import os
import random
import resource
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

from measuring import REFLECT, scratch_home

CALLS = 70
CHECKABLE = """\
- Never use `--amend`.
- Never commit to main.
- Always use pnpm.
- Run `make lint` before committing.
- Before writing code, run `make build`.
- Update `docs/api.md` whenever `src/api/` changes.
- Run `make test` before you finish.
- Never edit `src/generated/`.
"""
COMMANDS = (
    "make lint 2>&1 | tail -{n}",
    "make build && make test",
    "grep -rn 'order{n}' src | head -20",
    "git add -A && git commit -m 'Change {n}'",
    "git commit --amend --no-edit",
    "cd src && ls -la part{n} && cat part{n}/index.ts",
    "pnpm install left-pad-{n}",
)


def write_rules(root):
    """Twenty versions of a file that grows to 300 lines."""
    for version in range(1, 21):
        notes = (
            f"- The module part{n} keeps its orders in table {n}. Do not bypass its cache.\n"
            for n in range(15 * version)
        )
        (root / "CLAUDE.md").write_text(f"# Shop\n\n## Rules\n\n{CHECKABLE}\n## Notes\n\n{''.join(notes)}")
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"2026-01-{version:02}T08:00:00Z")
        for command in (
            ["add", "-A"],
            ["-c", "user.name=B", "-c", "user.email=b@example.com", "commit", "-qm", "Rules"],
        ):
            subprocess.run(["git", *command], cwd=root, env={**os.environ, **dates}, check=True)


def messages(root, chance):
    for number in range(CALLS):
        n = chance.randrange(500)
        if number % 10 == 0:
            yield {"role": "assistant", "content": "That is done."}
            yield {"role": "user", "content": f"Now make part{n} keep its orders sorted. Check the cache of table {n}."}
        edit = {"name": "Edit", "input": {"file_path": f"{root}/src/part{n}/index.ts", "new_string": f"let a = {n}"}}
        shell = {"name": "shell", "input": {"command": chance.choice(COMMANDS).format(n=n)}}
        yield {"role": "assistant", "content": "", "tool_calls": [edit if number % 2 else shell]}


def write_sessions(folder, root, sessions):
    chance = random.Random(1)
    for session in range(sessions):
        day = date(2026, 2, 1) + timedelta(days=session)
        rows = (
            {**message, "cwd": str(root), "timestamp": f"{day}T10:{place // 60:02}:{place % 60:02}Z"}
            for place, message in enumerate(messages(root, chance))
        )
        (folder / f"s{session}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(sessions):
    with scratch_home() as home:
        os.environ["REFLECT_EMBEDDING_PROVIDER"] = "none"
        root, folder = Path(home, "shop"), Path(home, "sessions")
        folder.mkdir()
        subprocess.run(["git", "init", "-q", root], check=True)
        write_rules(root)
        write_sessions(folder, root, sessions)
        subprocess.run([REFLECT, "learn", folder, "--judge", "none"], cwd=root, capture_output=True, check=True)
        before = cpu_seconds()
        found = json.loads(
            subprocess.run([REFLECT, "audit", "--json"], cwd=root, capture_output=True, check=False).stdout
        )
        print(
            json.dumps(
                {"sessions": found["sessions"], **found["totals"], "cpu_seconds": round(cpu_seconds() - before, 2)}
            )
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
