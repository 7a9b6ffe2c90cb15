"""Runs the Python code given as its argument once for each number on stdin, and kills it at that step.

Each run is a fork, so that the imports are paid for once. Its exit code is printed: 9 if it was killed.
"""

import importlib
import itertools
import os
import sys

from reflect import KnowledgeBase
from reflect.store import formats

SLOW_IMPORTS = ("filelock", "jsonschema", "whoosh.index", "reflect.learn.editing", "reflect.store.committer")


def die_at(step):
    steps = itertools.count()

    def audit(event, args):
        commits = event == "subprocess.Popen" and "commit" in args[1]
        if (commits or event in ("os.rename", "os.remove", "sqlite3.connect/handle")) and next(steps) == step:
            os._exit(9)

    sys.addaudithook(audit)


if __name__ == "__main__":
    for name in SLOW_IMPORTS:
        importlib.import_module(name)
    for line in sys.stdin:
        if not (child := os.fork()):
            die_at(step := int(line))
            exec(sys.argv[1], {"KnowledgeBase": KnowledgeBase, "formats": formats, "step": step})
            os._exit(0)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
