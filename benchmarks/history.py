"""Whether recall and learning stay quick as a history grows from 360 sessions to 3,600. Linux only.

python benchmarks/history.py [--keep FOLDER] [--times 10]

The first 360 invented sessions are really learned, and have as many passages each as real ones. The rest are copies
of their transcripts, episodes, ledger lines and local state, with other sentences. Passages get random vectors, which
are searched as fast as real ones, and learning runs without the model, whose loading would hide any growth.
"""

import argparse
import json
import os
import random
import re
import resource
import statistics
import subprocess
import time
from datetime import UTC, datetime, timedelta

import corpus
import numpy as np
from measuring import REFLECT, milliseconds, scratch_home

from reflect import KnowledgeBase
from reflect.hosts.transcripts import stamp
from reflect.model.note import digest
from reflect.state.turn_log import open_turn_log

SESSIONS, EXCHANGES = 360, 6
WITHOUT_MODEL = {"REFLECT_EMBEDDING_PROVIDER": "none"}


def write_session(folder, number):
    rng, lines = random.Random(number), []
    start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number, minutes=1)

    def text(sentences):
        return [{"type": "text", "text": " ".join(rng.sample(corpus.sentences(), sentences))}]

    for turn in range(EXCHANGES):
        edit = {"file_path": f"/home/dev/app/src/part{rng.randrange(300)}.py", "content": "pass"}
        call = {"type": "tool_use", "id": f"t{turn}", "name": "Write", "input": edit}
        result = {"type": "tool_result", "tool_use_id": f"t{turn}", "content": "ok"}
        messages = (("user", text(2)), ("assistant", [*text(3), call]), ("user", [result]), ("assistant", text(9)))
        for role, content in messages:
            at = (start + timedelta(seconds=20 * len(lines))).isoformat()
            common = {"uuid": f"u{len(lines)}", "sessionId": f"s0x{number}", "cwd": "/home/dev/app", "timestamp": at}
            lines.append({"type": role, **common, "message": {"role": role, "content": content}})
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"s0x{number}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


def learn():
    """The CPU seconds of the command, with git's."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [REFLECT, "learn", "--all", "--judge", "none"]
    subprocess.run(command, env=os.environ | WITHOUT_MODEL, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def one_more_session(folder):
    seconds = []
    for _ in range(3):
        write_session(folder, len(os.listdir(folder)))
        seconds.append(learn())
    return round(statistics.median(seconds), 2)


def rewording(copy):
    """Gives a text other sentences, sessions and ids."""
    sentences = corpus.sentences()
    others = dict(zip(sentences, random.Random(copy).sample(sentences, len(sentences)), strict=True))

    def reword(text):
        if not isinstance(text, str):
            return text
        text = re.sub(r"The [^.\n]+\.", lambda found: others.get(found[0], found[0]), text.replace("s0x", f"s{copy}x"))
        return re.sub(
            r"\b[0-9a-f]{16}\b|(?<=-)[0-9a-f]{8}\b", lambda old: digest(old[0], str(copy))[: len(old[0])], text
        )

    return reword


def multiply(root, folder, times):
    files = {file: file.read_text() for file in (*folder.iterdir(), *root.glob("episodes/*/*.md"))}
    ledgers = {file: file.read_text() for file in root.glob("ledger/*.jsonl")}
    with open_turn_log(str(root)) as log:
        execute = log.database.execute
        tables = {name: execute(f"SELECT * FROM {name}").fetchall() for name in ("files", "parts", "turns", "said")}
        for copy in range(1, times):
            reword = rewording(copy)
            for file, text in files.items():
                file.with_name(reword(file.name)).write_text(reword(text))
            for file, text in ledgers.items():
                with file.open("a") as ledger:
                    ledger.write(reword(text))
            for name, rows in tables.items():
                for first, *rest in rows:
                    row = [first + copy * 10**6 if isinstance(first, int) else reword(first), *map(reword, rest)]
                    execute(f"INSERT INTO {name} VALUES ({', '.join('?' * len(row))})", row)
        for file in folder.iterdir():
            execute("UPDATE files SET stamp = ? WHERE path = ?", (stamp(file), str(file)))
    for command in (["add", "--all"], ["-c", "user.name=B", "-c", "user.email=b@example.com", "commit", "-qm", "Copy"]):
        subprocess.run(["git", *command], cwd=root, check=True)


def warm_recall(kb):
    """As in the watcher, which is told of changes and so scans no folder."""
    index = kb.workspace.readable()
    index.changes = list
    embedder, vectors = index.vectors.open()
    keys, width = list(index.vectors.missing()), embedder.embed(["a"]).shape[1]
    matrix = np.random.default_rng(0).standard_normal((len(keys), width), np.float32)
    vectors.add(keys, matrix / np.linalg.norm(matrix, axis=1, keepdims=True))
    kb.recall("first")
    seconds, cpu = [], []
    for query in corpus.queries(100):
        started, used = time.perf_counter(), time.process_time()
        assert kb.recall(query, budget=2000).results
        seconds.append(time.perf_counter() - started)
        cpu.append(time.process_time() - used)
    passages = index.catalogue.meta()["texts"]
    return {"passages": passages, "warm recall, ms": milliseconds(seconds), "its CPU time, ms": milliseconds(cpu)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", help="build in this folder, and reuse what is there")
    parser.add_argument("--times", type=int, default=10)
    options = parser.parse_args()
    with scratch_home(options.keep) as home, KnowledgeBase() as kb:
        folder = home / ".claude" / "projects" / "-home-dev-app"
        if not folder.exists():
            for number in range(SESSIONS):
                write_session(folder, number)
            learn()
            print(json.dumps({"sessions": SESSIONS, "one more session, CPU s": one_more_session(folder)}), flush=True)
            multiply(kb.root, folder, options.times)
            learn()
        figures = {"sessions": len(os.listdir(folder)), "one more session, CPU s": one_more_session(folder)}
        print(json.dumps({**figures, **warm_recall(kb), "load": round(os.getloadavg()[0], 1)}))
