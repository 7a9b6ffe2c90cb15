"""Recall and batch writes through a real server on PostgreSQL: `python -m benchmarks.postgres [NOTES]`.

The targets at 100,000 notes are a recall p99 under 200 ms, and 100 notes a second written in batches.
"""

import json
import os
import sys
import time

import numpy as np

from benchmarks import corpus
from benchmarks.measuring import milliseconds, scratch_home
from reflect import KnowledgeBase
from reflect.server.tokens import Tokens
from tests.server.running import Server
from tests.support.postgres import Postgres
from tests.support.product import git

QUERIES, WARM_UP, BATCHES, BATCH = 500, 20, 4, 500


def prepare(count: int) -> dict:
    with KnowledgeBase() as kb:
        kb.init()
        corpus.write_notes(kb.root, count)
        git(kb.root, "add", ".")
        git(kb.root, "commit", "-qm", "Notes")
        started = time.perf_counter()
        kb.workspace.index.reconcile()
        indexed = time.perf_counter()
        corpus.seed_vectors(kb.workspace.index)
        kb.workspace.index.embed()
        return {"index_s": round(indexed - started), "vectors_and_hnsw_s": round(time.perf_counter() - indexed)}


def recall(client) -> dict:
    taken, stages = [], []
    for query in corpus.queries(WARM_UP + QUERIES):
        started = time.perf_counter()
        found = client.post("/api/recall", json={"query": query, "explain": True}).raise_for_status().json()
        taken.append(time.perf_counter() - started)
        stages.append(found["explain"]["milliseconds"])
        if found["notices"] or not found["explain"]["candidates"].get("vectors"):
            raise SystemExit(f"not a whole recall on PostgreSQL: {found['notices']}")
    return {
        **{f"recall_{rank}_ms": value for rank, value in milliseconds(taken[WARM_UP:]).items()},
        "median_stage_ms": {name: float(np.median([each.get(name, 0) for each in stages])) for name in stages[-1]},
    }


def write(client) -> dict:
    """Acknowledged, so committed and found by keyword. Vectors follow in the background."""
    made = [{"text": f"{note['text']} Case {note['id']}."} for note in corpus.notes(BATCHES * BATCH, seed=7)]
    started = time.perf_counter()
    for first in range(0, len(made), BATCH):
        client.post("/api/remember/batch", json={"memories": made[first : first + BATCH]}).raise_for_status()
    return {"notes_per_s": round(len(made) / (time.perf_counter() - started))}


def main(count: int) -> None:
    def report(figures: dict) -> None:
        print(json.dumps({**figures, "load": round(os.getloadavg()[0], 1)}), flush=True)

    with scratch_home(), Postgres("shared_buffers=1GB") as postgres:
        os.environ["REFLECT_INDEX_POSTGRES_URL"] = postgres.url
        report({"notes": count, "cores": os.cpu_count(), **prepare(count)})
        token = Tokens().create("bench")[1]
        with Server("--rate", 0) as server, server.client(token) as client:
            for measure, times in ((recall, WARM_UP + QUERIES), (write, BATCHES * BATCH)):
                before, figures = server.cpu_seconds(), measure(client)
                report(figures | {"server_cpu_ms_each": round((server.cpu_seconds() - before) * 1000 / times, 1)})


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
