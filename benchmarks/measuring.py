"""What the benchmarks share: a scratch home, and percentiles."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

REFLECT = str(Path(sys.executable).with_name("reflect"))
_POINT_ELSEWHERE = ("REFLECT_", "XDG_", "CLAUDE", "CODEX_", "GEMINI_", "COPILOT_", "HERMES_")
_PASSED_ON = ("REFLECT_HOOK_SECONDS", "REFLECT_RANKING_WEIGHTS")


@contextmanager
def scratch_home(keep=None):
    """`keep` is a folder to reuse, which saves building a large knowledge base again."""
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for name in [*os.environ]:
        if name.startswith(_POINT_ELSEWHERE) and name not in _PASSED_ON:
            del os.environ[name]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home = Path(keep or folder).resolve()
        home.mkdir(parents=True, exist_ok=True)
        os.environ.update(HOME=str(home), REFLECT_HOME=str(home / ".reflect"), REFLECT_WATCH="off")
        os.chdir(home)
        yield home


def timed(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def milliseconds(seconds):
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    return {f"p{share}": round(cuts[share - 1] * 1000, 1) for share in (50, 95, 99)}


def run(*command):
    """Seconds and peak megabytes of one command."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command} exited {process.returncode}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024
