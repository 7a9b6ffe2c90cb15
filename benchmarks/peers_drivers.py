"""How each product is given notes and asked questions. All have the same methods.

`index` takes the notes that `write` has laid out. Inside `warm(variant)`, `search` gives the ten best notes' names,
`save` adds one more note, and `pids` are the processes that the product keeps up. `cold` is one whole command.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import httpx
import yaml
from measuring import REFLECT

from reflect.state import watcher_client

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.hindsight.real_server import KEY, TOOLS, real_server

RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
INSIDE_MEMSEARCH = Path(__file__).resolve().with_name("peers_memsearch.py")


class Driver:
    variants = ("default",)
    """The quickest first."""

    def __init__(self, folder):
        self.folder, self.notes, self.pids = folder, folder / "notes", []
        self.environment = {
            "HOME": str(folder),
            "PATH": os.environ["PATH"],
            "HF_HOME": str(TOOLS / "models"),
            "HF_HUB_OFFLINE": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }

    @contextmanager
    def running(self):
        yield

    def write(self, notes):
        self.notes.mkdir(parents=True, exist_ok=True)
        for note in notes:
            self.save(note)

    def save(self, note):
        """These products search no date field, so the day goes into the text."""
        day = datetime.fromisoformat(note["occurred_at"])
        (self.notes / f"{note['id']}.md").write_text(f"{note['text']} ({day.day} {day:%B %Y})\n")

    def command(self, *arguments):
        done = subprocess.run(arguments, env=self.environment, cwd=self.folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{arguments} exited {done.returncode}: {done.stdout[-1000:]}{done.stderr[-2000:]}")
        return done.stdout + done.stderr

    @contextmanager
    def process(self, *arguments):
        with open(self.folder / "process.log", "ab") as log:
            streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log, "text": True}
            self.child = subprocess.Popen(arguments, env=self.environment, cwd=self.folder, **streams)
        self.pids = [self.child.pid]
        try:
            yield
        finally:
            self.child.terminate()
            try:
                self.child.wait(10)
            except subprocess.TimeoutExpired:
                self.child.kill()
                self.child.wait()

    def tell(self, message):
        print(json.dumps(message), file=self.child.stdin, flush=True)

    def listen(self):
        if not (line := self.child.stdout.readline()):
            raise RuntimeError(f"the process ended: {(self.folder / 'process.log').read_text()[-3000:]}")
        return json.loads(line)


class Reflect(Driver):
    name, variants = "reflect", ("default", "reranked")

    def __init__(self, folder):
        super().__init__(folder)
        self.root = folder / "kb"
        self.notes, self.environment = self.root / "memories", dict(os.environ)

    def write(self, notes):
        self.command(REFLECT, "init", self.root)
        super().write(notes)

    def save(self, note):
        header = yaml.safe_dump({name: value for name, value in note.items() if name != "text"})
        (self.notes / f"{note['id']}.md").write_text(f"---\n{header}---\n{note['text']}\n")

    def index(self, count):
        done = json.loads(self.command(REFLECT, "--kb", self.root, "index", "--json"))
        if done["notes"] != count or done["notices"] or not done["embedded"]:
            raise RuntimeError(f"the index is incomplete: {done}")

    @contextmanager
    def warm(self, variant):
        self.rerank = variant == "reranked"
        with self.process(REFLECT, "--kb", self.root, "watch"):
            while not (watcher_client.ask(str(self.root), "status", {}, 5) or {}).get("warm"):
                if self.child.poll() is not None:
                    self.listen()
                time.sleep(0.1)
            yield

    def search(self, query):
        arguments = {"query": query, "as_printed": False, "explain": False, "cwd": str(self.folder), "named": True}
        answer = watcher_client.ask(str(self.root), "recall", {**arguments, "rerank": self.rerank}, 600)
        if answer["notices"]:
            raise RuntimeError(f"the answer is not a full one: {answer['notices']}")
        return [hit["id"] for hit in answer["results"]]

    def cold(self, query):
        self.command(REFLECT, "--kb", self.root, "recall", query, "--json")

    with_server = cold


class Memsearch(Driver):
    name, variants = "memsearch", ("plain", "reranked")
    with_server = None  # Its command fails while its watcher runs.

    def __init__(self, folder):
        super().__init__(folder)
        self.program = TOOLS / "memsearch/bin/memsearch"
        self.options = ("--provider", "local", "--milvus-uri", folder / "ms.db")

    def index(self, _count):
        self.command(self.program, "index", self.notes, *self.options)

    def warm(self, variant):
        python, reranker = self.program.with_name("python"), RERANKER * (variant == "reranked")
        return self.process(python, "-P", INSIDE_MEMSEARCH, self.notes, self.options[-1], reranker)

    def search(self, query):
        self.tell(query)
        return list(dict.fromkeys(Path(source).stem for source in self.listen()))

    def cold(self, query):
        self.command(self.program, "search", query, *self.options, "--top-k", "10", "--json-output")


class BasicMemory(Driver):
    name, variants = "basic-memory", ("hybrid", "vector", "text")
    with_server = None  # Its command does not ask its server.

    def __init__(self, folder):
        super().__init__(folder)
        self.program = TOOLS / "basic-memory/bin/basic-memory"
        options = {
            "NO_PROMOS": "1",
            "AUTO_UPDATE": "false",
            "FORCE_LOCAL": "true",
            "SEMANTIC_EMBEDDING_CACHE_DIR": str(TOOLS / "models/fastembed"),
            "SEMANTIC_EMBEDDING_MODEL": "sentence-transformers/all-MiniLM-L6-v2",
            "SEMANTIC_MIN_SIMILARITY": "0",
            "CONFIG_DIR": str(folder / "state"),
            "HOME": str(self.notes),
        }
        self.environment |= {f"BASIC_MEMORY_{name}": value for name, value in options.items()}
        self.environment |= {"FASTMCP_CHECK_FOR_UPDATES": "off", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}

    def index(self, count):
        said = " ".join(self.command(self.program, "reindex").split())
        if f"{count} entities embedded" not in said:  # It exits 0 even when it has skipped the embeddings.
            raise RuntimeError(f"the index is incomplete: {said[-1000:]}")

    @contextmanager
    def warm(self, variant):
        with self.process(self.program, "mcp"):
            self.variant, self.calls = variant, 0
            client = {"name": "benchmark", "version": "1"}
            self._call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
            self.tell({"jsonrpc": "2.0", "method": "notifications/initialized"})
            yield

    def _call(self, method, **params):
        self.calls += 1
        self.tell({"jsonrpc": "2.0", "id": self.calls, "method": method, "params": params})
        while (reply := self.listen()).get("id") != self.calls:
            continue
        return reply["result"]

    def search(self, query):
        arguments = {"query": query, "search_type": self.variant, "page_size": 10, "output_format": "json"}
        hits = json.loads(self._call("tools/call", name="search_notes", arguments=arguments)["content"][0]["text"])
        return list(dict.fromkeys(Path(hit["file_path"]).stem for hit in hits["results"]))

    def cold(self, query):
        self.command(self.program, "tool", "search-notes", query, "--hybrid", "--page-size", "10", "--json")


class Hindsight(Driver):
    """Through its own API, not through our mirror. Its server package has no command, and watches no folder."""

    name, variants = "hindsight", ("plain", "reranked")
    cold = None

    @contextmanager
    def running(self):
        headers = {"Authorization": f"Bearer {KEY}"}
        with real_server() as server, httpx.Client(headers=headers, timeout=900, trust_env=False) as self.http:
            self.bank, self.pids = f"{server.url}/v1/default/banks/bench", [server.process.pid, server.postgres_pid()]
            self.http.put(self.bank, json={}).raise_for_status()
            yield

    def write(self, notes):
        self.unsent = notes

    def index(self, _count):
        for start in range(0, len(self.unsent), 100):
            self.save(*self.unsent[start : start + 100])

    def save(self, *notes):
        items = [{"content": n["text"], "document_id": n["id"], "timestamp": n["occurred_at"]} for n in notes]
        self.http.post(f"{self.bank}/memories", json={"items": items}).raise_for_status()

    @contextmanager
    def warm(self, variant):
        self.http.put(self.bank, json={"enable_reranking": variant == "reranked"}).raise_for_status()
        yield

    def _body(self, query):
        return {"query": query, "max_tokens": 4096, "min_scores": {"semantic": 0}}

    def search(self, query):
        hits = self.http.post(f"{self.bank}/memories/recall", json=self._body(query)).raise_for_status().json()
        return list(dict.fromkeys(hit["document_id"] for hit in hits["results"]))[:10]

    def with_server(self, query):
        headers = ("-H", f"Authorization: Bearer {KEY}", "-H", "Content-Type: application/json")
        self.command("curl", "-fsS", *headers, "-d", json.dumps(self._body(query)), f"{self.bank}/memories/recall")


DRIVERS = {driver.name: driver for driver in (Reflect, Hindsight, Memsearch, BasicMemory)}
