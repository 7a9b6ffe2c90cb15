"""Times the tool hook and the finish hook against a bare `python -c pass`, with no watcher.

There are 200 guards of every kind and 200 triggers, and the session has made 2,000 calls.
The targets are 6 and 8 times.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple

from reflect.hook.tool import answer_tool
from reflect.hosts.dialects import parse_event
from reflect.inject.window import Window
from reflect.state import journals
from reflect.store.home import make_private
from reflect.store.kb_folders import state_folder
from reflect.store.locks import locked

HOOK = [str(Path(sys.executable).with_name("reflect")), "hook", "claude-code"]
BARE = [sys.executable, "-c", "pass"]
GUARDS = [
    "command: tool{n} run",
    "path: generated{n}/**",
    "content: 'legacy_{n}\\('",
    "command: git commit, branch: release{n}",
    "command: git commit, changed: plans{n}/**",
    "command: git push, changed: src/part{n}/**, unless: {{ran: make test}}",
    "command: gh pr create, unless: {{used: review}}, changed: api{n}/**",
    "finish: true, changed: src/part{n}/**, unless: {{changed: tests/**}}",
]
SPECIAL_GUARDS = [
    "command: pip install",
    "command: git tag, unless: {ran: make release-check}",
    "finish: true, changed: README.md, unless: {changed: README.de.md}",
]
TRIGGERS = [
    "paths: docs{n}/**",
    "paths: '*.type{n}'",
    "commands: job{n} run",
    "paths: lib{n}/**, commands: npm publish",
]
_IDS = count()


class Case(NamedTuple):
    event: dict[str, object]
    stops: bool = False
    target: int = 6
    gives: bool = False
    """A lesson, which each run's context window has not had yet."""


def call(tool: str, event: str = "PreToolUse", **arguments: str) -> dict[str, object]:
    return {"hook_event_name": event, "tool_name": tool, "tool_input": arguments}


FINISH = {"hook_event_name": "Stop", "last_assistant_message": "Done."}
CASES = {
    "file read": Case(call("Read", file_path="src/app.py")),
    "no guard's program": Case(call("Bash", command="ls -la src && git status")),
    "near miss": Case(call("Bash", command="echo 'drop pip install'")),
    "file write": Case(call("Write", file_path="src/app.py", content="print('hello')\n" * 200)),
    "after a command": Case(call("Bash", "PostToolUse", command="make test")),
    "commit": Case(call("Bash", command="git add -A && git commit -m 'Add it'")),
    "push after tests": Case(call("Bash", command="git push")),
    "blocked command": Case(call("Bash", command="cd src && pip install httpx"), stops=True),
    "blocked content": Case(call("Write", file_path="src/app.py", content="legacy_10(x)\n"), stops=True),
    "blocked, not run": Case(call("Bash", command="git tag v1"), stops=True),
    "lesson at a read": Case(call("Read", file_path="docs4/a.md"), gives=True),
    "lesson at a command": Case(call("Bash", command="job6 run"), gives=True),
    "finish": Case(FINISH, target=8),
    "finish, sent back": Case(FINISH, stops=True, target=8),
}


def fill(root: Path, guards: int, memories: int) -> None:
    """Each guard has two corrections and a trigger. Nothing is indexed."""
    files = {"reflect.toml": "format = 1\n"}
    for n in range(guards):
        fields = SPECIAL_GUARDS[n] if n < len(SPECIAL_GUARDS) else GUARDS[n % len(GUARDS)].format(n=n)
        guard = f"guard: {{{fields}, action: block}}\napplies_to: {{{TRIGGERS[n % len(TRIGGERS)].format(n=n)}}}"
        files[f"patterns/p-{n}.md"] = f"---\nid: p-{n}\n{guard}\nby: reflect\naccepted: true\n---\n# Lesson {n}\n"
        for name in (f"c-{n}-a", f"c-{n}-b"):
            files[f"corrections/{name}.md"] = f"---\nid: {name}\nsupports: [p-{n}]\nby: reflect\n---\n> Never do {n}.\n"
    files |= {f"memories/{n // 1000}/{n}.md": f"Fact number {n}.\n" for n in range(memories)}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


class Session:
    """A long session in a repository."""

    def __init__(self, home: Path) -> None:
        self.shop, self.root = home / "shop", home / ".reflect/kb"
        subprocess.run(["git", "init", "-q", self.shop], check=True)
        journals.append("claude-code", "s", ["start"])

    def payload(self, event: dict[str, object]) -> dict[str, object]:
        return {"session_id": "s", "cwd": str(self.shop), "tool_use_id": str(next(_IDS)), **event}

    def make(self, event: dict[str, object]) -> None:
        """A call that passes, through the hooks' own code."""
        before = self.payload(event)
        for payload in (before, before | {"hook_event_name": "PostToolUse"}):
            answer_tool(parse_event("claude-code", payload), str(self.root), False, sys.exit)

    def work(self, calls: int) -> None:
        for n in range(calls - 1):
            file = f"{'tests' if n % 40 == 1 else 'src'}/part{n % 97}/file{n % 3}.py"
            edit, read = call("Edit", file_path=file, new_string="x"), call("Read", file_path=file)
            self.make(
                [read, edit, call("Bash", command=f"git diff {file} | head"), call("Bash", command="make")][n % 4]
            )

    def prepare(self, case: Case) -> None:
        """A turn that has changed a file, and has run the tests."""
        journals.append("claude-code", "s", ["turn", []])
        Window(str(self.root), "claude-code", "s").reopen()
        self.make(call("Edit", file_path="README.md" if case.stops else "src/part7/a.py", new_string="x"))
        self.make(call("Bash", command="make test"))
        if case.event is FINISH and not case.stops:
            journals.append("claude-code", "s", ["finish", ["p-2"], False])
            self.make(call("Edit", file_path="src/part7/a.py", new_string="x"))


def timed(command: list[str], stdin: str = "") -> tuple[float, float, str]:
    """Wall and CPU milliseconds, and the answer."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    answer = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stdout
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * wall, 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime), answer


def measure(session: Session, name: str, case: Case, runs: int, disturb: Callable[[], object] = str) -> float:
    """Prints the medians, and returns the ratio of CPU times. A wrong answer ends the benchmark."""
    samples = []
    for _ in range(runs + 1):
        session.prepare(case)
        disturb()
        *hook, answer = timed(HOOK, json.dumps(session.payload(case.event)))
        if bool(answer) != (case.stops or case.gives):
            sys.exit(f"{name}: the hook answered {answer!r}")
        samples.append((*timed(BARE)[:2], *hook))
    bare_wall, bare_cpu, wall, cpu = map(statistics.median, zip(*samples[1:], strict=True))
    print(f"{name:20} {wall:8.0f} {wall / bare_wall:7.1f} {cpu:8.0f} {cpu / bare_cpu:7.1f}")
    return cpu / bare_cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--guards", type=int, default=200)
    parser.add_argument("--calls", type=int, default=2000, help="that the session has made")
    parser.add_argument("--memories", type=int, default=10_000, help="notes that are never indexed")
    parser.add_argument("--runs", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home = Path(folder).resolve()
        os.environ.pop("REFLECT_KB", None)
        os.environ.update(HOME=str(home), REFLECT_HOME=str(home / ".reflect"))
        os.environ.update(REFLECT_WATCH="off", REFLECT_HOOK_SECONDS="60")
        session = Session(home)
        session.work(options.calls)
        fill(session.root, options.guards, options.memories)
        print(f"{'median':20} {'wall ms':>8} {'× bare':>7} {'CPU ms':>8} {'× bare':>7}")
        # A finish starts the worker that learns. With its place in the queue taken, that ends at once.
        with locked(Path(make_private(state_folder(str(session.root))), "work-next"), "measuring"):
            slow = [name for name, case in CASES.items() if measure(session, name, case, options.runs) > case.target]
        blocked = CASES["blocked command"]
        measure(session, "after a hand edit", blocked, 5, (session.root / "patterns/p-0.md").touch)
        measure(session, "with no cache", blocked, 2, lambda: shutil.rmtree(home / ".reflect/cache"))
    if slow:
        sys.exit(f"over the target: {', '.join(slow)}")


if __name__ == "__main__":
    main()
