"""Runs in memsearch's own environment: a warm process that watches a folder, and answers one JSON query a line.

Its database admits one process, so watching and searching cannot be left to its command line.
"""

import asyncio
import json
import os
import sys

from memsearch import MemSearch


async def serve(notes, database, reranker, replies):
    memory = MemSearch([notes], embedding_provider="local", milvus_uri=database, reranker_model=reranker)
    watcher = memory.watch()
    while line := await asyncio.to_thread(sys.stdin.readline):
        hits = await memory.search(json.loads(line), top_k=10)
        print(json.dumps([hit["source"] for hit in hits]), file=replies, flush=True)
    watcher.stop()
    memory.close()


if __name__ == "__main__":
    with os.fdopen(os.dup(1), "w") as output:
        os.dup2(2, 1)  # The libraries print too.
        asyncio.run(serve(*sys.argv[1:], output))
