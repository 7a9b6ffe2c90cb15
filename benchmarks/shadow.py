"""What shadow mode adds to a warm recall, with a real Hindsight on this machine: `python -m benchmarks.shadow`.

The server is paused for one round, which leaves reflect's own cost without the server's share of the cores.
"""

import json
import os
import signal
import time

from benchmarks import corpus
from benchmarks.measuring import milliseconds, scratch_home, timed
from reflect import KnowledgeBase
from reflect.hindsight.hindsight import Hindsight
from reflect.store.locks import locked
from tests.hindsight.real_server import KEY, real_server

NOTES, QUERIES, WARM_UP = 100, 60, 5
PAUSE_SECONDS = 0.3


def measure(name, mode):
    os.environ["REFLECT_HINDSIGHT_MODE"] = mode
    with KnowledgeBase() as kb:
        taken = []
        for query in corpus.queries(WARM_UP + QUERIES):
            taken.append(timed(kb.recall, query))
            time.sleep(PAUSE_SECONDS)
    print(json.dumps({"round": name, **milliseconds(taken[WARM_UP:])}), flush=True)


if __name__ == "__main__":
    with real_server() as server, scratch_home():
        os.environ.update(REFLECT_HINDSIGHT_URL=server.url, REFLECT_HINDSIGHT_TIMEOUT="120", HINDSIGHT_API_KEY=KEY)
        os.environ["REFLECT_HINDSIGHT_MODE"] = "shadow"
        with KnowledgeBase() as kb:
            kb.init()
            corpus.write_notes(kb.root, NOTES)
            kb.workspace.index.reconcile()
            kb.workspace.index.embed()
            Hindsight(kb.workspace).sync()
            measure("off", "off")
            server.process.send_signal(signal.SIGSTOP)
            try:
                measure("shadow, server paused", "shadow")
            finally:
                server.process.send_signal(signal.SIGCONT)
            measure("shadow, server at work", "shadow")
            with locked(kb.workspace.store.state_folder / "hindsight.lock", "repeating queries", 1800):
                print(json.dumps({"queries repeated": len(Hindsight(kb.workspace).shadowed(2 * (WARM_UP + QUERIES)))}))
