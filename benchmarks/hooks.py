"""How long hooks take, as multiples of a bare `python -c pass`.

    python benchmarks/hooks.py [NOTES] [RUNS]

Medians, of runs that take turns with the bare interpreter. CPU time is the hook's own, without the watcher's.
On a busy machine set REFLECT_HOOK_SECONDS=60: a run that is cut off at its deadline counts under `faults`.
"""

import json
import os
import resource
import subprocess
import sys
import time
from itertools import count
from pathlib import Path
from statistics import median

from corpus import notes, write_notes
from measuring import scratch_home

from reflect.hosts import health
from reflect.state import queue, watcher_client
from reflect.store import home, kb_folders
from reflect.store.locks import locked

REFLECT = str(Path(sys.executable).with_name("reflect"))
SESSIONS = count()
LESSONS = 200


def timed(command: list[str], stdin: str = "") -> tuple[float, float, bytes]:
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    output = subprocess.run(command, input=stdin.encode(), capture_output=True, check=True).stdout
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def measure(name: str, event: str, prompts: list[str], pause: float = 0.0) -> None:
    bare, hooks, faults = [], [], len(health.faults())
    for prompt in prompts:
        payload = {"hook_event_name": event, "session_id": f"s{next(SESSIONS)}", "cwd": os.getcwd(), "prompt": prompt}
        payload["transcript_path"] = os.path.abspath("none.jsonl")
        bare.append(timed([sys.executable, "-c", "pass"]))
        hooks.append(timed([REFLECT, "hook", "claude-code"], json.dumps(payload)))
        time.sleep(pause)
    wall, cpu, bare_wall, bare_cpu = (median(run[part] for run in runs) for runs in (hooks, bare) for part in (0, 1))
    figures = {"ms": round(wall * 1000), "ratio": round(wall / bare_wall, 1), "cpu_ratio": round(cpu / bare_cpu, 1)}
    figures |= {"max_ms": round(max(run[0] for run in hooks) * 1000), "answered": sum(bool(run[2]) for run in hooks)}
    print(json.dumps({"hook": name, **figures, "faults": len(health.faults()) - faults}), flush=True)


def write_lessons(root: Path) -> None:
    """Far more than fit a start, each with two corrections, and every other one with a trigger."""
    files = {}
    for n in range(LESSONS):
        trigger = f"applies_to: {{paths: part{n}/**}}\n" * (n % 2)
        files[f"patterns/p-{n}.md"] = f"---\nid: p-{n}\n{trigger}by: reflect\n---\n# Keep widget{n} out of layer{n}\n"
        for name in (f"c-{n}-a", f"c-{n}-b"):
            files[f"corrections/{name}.md"] = f"---\nsupports: [p-{n}]\nby: reflect\n---\n> No widget{n} there.\n"
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)


def main(size: int = 10_000, runs: int = 15) -> None:
    root = home.personal_root()
    subprocess.run([REFLECT, "init"], check=True, capture_output=True)
    write_notes(Path(root), size)
    write_lessons(Path(root))
    prompts = [" ".join(str(note["text"]).split()[:20]) for note in list(notes(size))[:: size // runs][:runs]]
    subprocess.run([REFLECT, "index"], check=True, capture_output=True)
    # With the waiting worker's place taken, each new worker exits at once and does not load the machine.
    with locked(Path(kb_folders.state_folder(root)) / "work-next", "waiting"):
        measure("end of turn, which only queues", "Stop", prompts, pause=0.5)
        measure("session start, no watcher", "SessionStart", prompts)
        measure("prompt, no watcher", "UserPromptSubmit", prompts)
    with queue.claim(root), subprocess.Popen([REFLECT, "watch"], stderr=subprocess.DEVNULL) as watcher:
        try:
            while watcher.poll() is None and not (watcher_client.ask(root, "status", {}, 1) or {}).get("warm"):
                time.sleep(0.2)
            measure("session start, watcher up", "SessionStart", prompts)
            measure("prompt, watcher up", "UserPromptSubmit", prompts)
        finally:
            watcher.terminate()


if __name__ == "__main__":
    with scratch_home():
        main(*map(int, sys.argv[1:]))
