"""Times the tool hook against a bare `python -c pass`, with 200 guards and no watcher. The target is 6 times."""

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
from itertools import count
from pathlib import Path

TARGET = 6
HOOK = [str(Path(sys.executable).with_name("reflect")), "hook", "claude-code"]
BARE = [sys.executable, "-c", "pass"]
CALLS = {
    "no guard's program": ("Bash", {"command": "ls -la src && git status"}, False),
    "near miss": ("Bash", {"command": "git commit -m 'drop pip install'"}, False),
    "file write": ("Write", {"file_path": "src/app.py", "content": "print('hello')\n" * 200}, False),
    "blocked command": ("Bash", {"command": "cd app && pip install httpx"}, True),
    "blocked content": ("Write", {"file_path": "src/app.py", "content": "legacy_2(x)\n"}, True),
}
_IDS = count()


def fill(root: Path, guards: int, memories: int) -> None:
    """Each guard has two corrections. Nothing is indexed."""
    files = {"reflect.toml": "format = 1\n"}
    for n in range(guards):
        kinds = [f"command: tool{n} run", f"path: generated{n}/**", f"content: 'legacy_{n}\\('"]
        guard = f"guard:\n  {kinds[n % 3] if n else 'command: pip install'}\n  action: block"
        files[f"patterns/p-{n}.md"] = f"---\nid: p-{n}\n{guard}\nby: reflect\naccepted: true\n---\n# Lesson {n}\n"
        for name in (f"c-{n}-a", f"c-{n}-b"):
            files[f"corrections/{name}.md"] = f"---\nid: {name}\nsupports: [p-{n}]\nby: reflect\n---\n> Never do {n}.\n"
    files |= {f"memories/{n // 1000}/{n}.md": f"Fact number {n}.\n" for n in range(memories)}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def timed(command: list[str], env: dict[str, str], call: str | None = None) -> tuple[float, float]:
    """Wall and CPU milliseconds. A wrong answer ends the benchmark."""
    tool, arguments, blocked = CALLS[call] if call else ("", {}, False)
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": env["HOME"], "tool_use_id": str(next(_IDS))}
    stdin = json.dumps({**event, "tool_name": tool, "tool_input": arguments})
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    answer = subprocess.run(command, input=stdin, env=env, capture_output=True, text=True, check=True).stdout
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if ('"deny"' in answer) != blocked:
        sys.exit(f"{call}: the hook answered {answer!r}")
    return 1000 * wall, 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--guards", type=int, default=200)
    parser.add_argument("--memories", type=int, default=10_000, help="notes that are never indexed")
    parser.add_argument("--runs", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder, ".reflect")
        env = {"HOME": folder, "REFLECT_HOME": str(home), "REFLECT_WATCH": "off", "REFLECT_HOOK_SECONDS": "60"}
        env["PATH"] = os.environ["PATH"]
        fill(home / "kb", options.guards, options.memories)
        for call in CALLS:
            timed(HOOK, env, call)
        print(f"{'median':20} {'wall ms':>8} {'× bare':>7} {'CPU ms':>8} {'× bare':>7}")

        def measure(name: str, call: str, runs: int, prepare=lambda: None) -> float:
            samples = []
            for _ in range(runs):
                prepare()
                samples.append((*timed(BARE, env), *timed(HOOK, env, call)))
            bare_wall, bare_cpu, wall, cpu = map(statistics.median, zip(*samples, strict=True))
            print(f"{name:20} {wall:8.0f} {wall / bare_wall:7.1f} {cpu:8.0f} {cpu / bare_cpu:7.1f}")
            return cpu / bare_cpu

        worst = max([measure(call, call, options.runs) for call in CALLS])
        measure("after a hand edit", "blocked command", 5, (home / "kb/patterns/p-0.md").touch)
        measure("with no cache", "blocked command", 5, lambda: shutil.rmtree(home / "cache"))
    if worst > TARGET:
        sys.exit(f"over the target: {worst:.1f} times the CPU of a bare interpreter")


if __name__ == "__main__":
    main()
