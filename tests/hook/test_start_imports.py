import subprocess
import sys


def test_what_a_start_without_the_watcher_needs_loads_no_numpy():
    script = "import sys, reflect.hook.without_watcher, reflect.learn.shortlist; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "reflect.learn.written_down" in loaded and "numpy" not in loaded
