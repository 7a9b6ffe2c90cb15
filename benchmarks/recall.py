"""Speed and memory of indexing, recall and the watcher. Linux only: it reads /proc.

python benchmarks/recall.py {warm,large,first-index,edits} [--keep FOLDER]
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import corpus
import numpy as np
from measuring import REFLECT, milliseconds, run, scratch_home, timed

from reflect import KnowledgeBase
from reflect.index.vectors.in_memory import MemoryVectors
from reflect.state import watcher_client


def prepared(count):
    """The personal knowledge base with this many notes, and the seconds that its keyword index took."""
    kb = KnowledgeBase()
    if kb.workspace.store.exists:
        return kb, None
    kb.init()
    corpus.write_notes(kb.root, count)
    seconds = timed(kb.workspace.index.reconcile)
    corpus.seed_vectors(kb.workspace.index)
    return kb, round(seconds, 1)


@contextmanager
def watcher(kb):
    process = subprocess.Popen([REFLECT, "watch"], stderr=subprocess.DEVNULL)
    try:
        while not (watcher_client.ask(str(kb.root), "status", {}, 5) or {}).get("warm"):
            time.sleep(0.1)
        yield process.pid
    finally:
        process.terminate()
        process.wait()


def ask(kb, query):
    arguments = {"query": query, "as_printed": False, "explain": False, "cwd": os.getcwd(), "named": False}
    return watcher_client.ask(str(kb.root), "recall", arguments, 60)["results"]


def megabytes(pid):
    return round(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20)


def cpu_seconds(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def until_found(kb, number):
    word = f"zq{os.getpid()}x{number}"
    (kb.root / "memories" / "saved.md").write_text(f"The new codeword is {word}.")
    while not any(word in hit["text"] for hit in ask(kb, word)):
        pass


def warm_recall():
    """10,000 notes on the default engines, through the watcher."""
    kb, keywords = prepared(10_000)
    queries = corpus.queries(300)
    with watcher(kb) as pid:
        ask(kb, "first")
        seconds = [timed(ask, kb, query) for query in queries]
        pairs = [(run(REFLECT, "recall", query)[0], run(sys.executable, "-c", "pass")[0]) for query in queries[:30]]
        command, bare = map(statistics.median, zip(*pairs, strict=True))
        saved = [timed(until_found, kb, number) for number in range(20)]
        time.sleep(2)
        before = cpu_seconds(pid)
        time.sleep(10)
        idle, size = round(cpu_seconds(pid) - before, 2), megabytes(pid)
    return {
        "keyword index, s": keywords,
        "warm recall, ms": milliseconds(seconds),
        "command, ms": round(command * 1000),
        "command over bare python": round(command / bare, 1),
        "saved to searchable, ms": milliseconds(saved),
        "watcher, MB": size,
        "watcher CPU in 10 idle s": idle,
        "command without the watcher, s": round(run(REFLECT, "recall", queries[0])[0], 1),
    }


def large():
    """With the vector index, which by default starts only at twice this size, and then with the exact search."""
    os.environ["REFLECT_INDEX_KEYWORDS"] = "tantivy"
    queries, figures = corpus.queries(200), {}
    for name, index_from in (("indexed", 50_000), ("exact", 200_000)):
        os.environ["REFLECT_INDEX_VECTOR_INDEX_FROM"] = str(index_from)
        opened, keywords = prepared(100_000)
        with watcher(opened) as pid:
            ask(opened, "first")
            seconds = [timed(ask, opened, query) for query in queries]
            figures[name] = {"warm recall, ms": milliseconds(seconds), "watcher, MB": megabytes(pid)}
        if name == "indexed":
            kb, figures["keyword index, s"] = opened, keywords
    embedder, vectors = kb.workspace.index.vectors.open()
    exact, found, stored = MemoryVectors(), [], vectors.fetch(vectors.stored())
    exact.add(list(stored), np.array(list(stored.values())))
    for query in embedder.embed(queries[:100], query=True):
        # As recall uses it: the index brings 150 candidates, which are then scored exactly.
        candidates = set(itertools.islice(vectors.ranked(query), 150))
        found.append(len(candidates.intersection(itertools.islice(exact.ranked(query), 10))) / 10)
    return {**figures, "exact top 10 that the index finds": round(statistics.mean(found), 3)}


def first_index(count=5000):
    """How near a whole first index comes to the embedder's own speed."""
    kb = KnowledgeBase()
    kb.init()
    corpus.write_notes(kb.root, count)
    embedder, texts = kb.workspace.index.vectors.embedder(), [note["text"] for note in corpus.notes(count // 5)]
    embedder.embed(texts[:8])
    own, whole = len(texts) / timed(embedder.embed, texts), count / run(REFLECT, "index")[0]
    return {"embedder, notes/s": round(own), "reflect index, notes/s": round(whole), "share": round(whole / own, 2)}


def edits(count=10_000):
    """Whether the watcher grows."""
    kb, _ = prepared(10_000)
    files, sizes = sorted((kb.root / "memories").rglob("m-*.md")), {}
    with watcher(kb) as pid:
        for number in range(count + 1):
            file = files[number % 500]
            file.write_text(file.read_text().rpartition("---\n")[0] + f"---\nEdit {os.getpid()} {number}.\n")
            if number % 20 == 0:
                until_found(kb, number)
            if number % (count // 5) == 0:
                sizes[number] = megabytes(pid)
    return {"watcher MB after so many edits": sizes}


if __name__ == "__main__":
    cases = {"warm": warm_recall, "large": large, "first-index": first_index, "edits": edits}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=cases)
    parser.add_argument("--keep", help="build in this folder, and reuse what is there")
    options = parser.parse_args()
    with scratch_home(options.keep):
        print(json.dumps({**cases[options.case](), "load": round(os.getloadavg()[0], 1)}, indent=2))
