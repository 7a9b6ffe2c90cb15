"""The cache can be damaged, swapped or missing, and the answers stay right."""

import json
import shutil
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from reflect import KnowledgeBase
from reflect.index.models.checkpoint import find_checkpoint
from reflect.index.vectors.lance import LanceVectors
from tests.index.test_engines import NOTES, answers, fill
from tests.support.product import git, run, run_json, spawn, write
from tests.support.scripted_model import ScriptedModel, word_vector


def size(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


@pytest.mark.parametrize("keywords", ["whoosh", "tantivy"])
def test_any_index_file_cut_in_half_is_noticed_and_rebuilt(kb, home, keywords):
    fill(kb)
    with KnowledgeBase(settings={"index.keywords": keywords}) as first:
        expected, cache = answers(first, "proxy reset", "pnpm"), first.workspace.store.cache_folder
    shutil.copytree(cache, home / "whole")
    files = [file.relative_to(cache) for file in cache.rglob("*") if file.is_file() and file.stat().st_size]
    assert len(files) >= 5
    for name in files if keywords == "whoosh" else [name for name in files if "tantivy" in name.parts]:
        shutil.rmtree(cache)
        shutil.copytree(home / "whole", cache)
        data = (cache / name).read_bytes()
        (cache / name).write_bytes(data[: len(data) // 2])
        with KnowledgeBase(settings={"index.keywords": keywords}) as again:
            assert answers(again, "proxy reset", "pnpm") == expected, name


def test_a_keyword_index_overwritten_with_zeros_is_rebuilt_on_the_next_edit(no_vectors, kb):
    fill(kb)
    kb.reindex()
    kb.close()
    for file in (kb.workspace.index.keywords_folder / "whoosh").iterdir():
        file.write_bytes(bytes(file.stat().st_size))
    write(kb.root / "memories/code.md", "The proxy is gone")
    assert [hit.text for hit in kb.recall("proxy").results] == ["The proxy is gone"]


def test_three_hundred_edits_leave_the_cache_within_three_times_a_fresh_one(kb):
    worst = 0
    for number in range(300):
        write(kb.root / "memories/a.md", f"---\nlearned_at: 2026-01-01\n---\nPort {number}")
        kb.reindex()
        worst = max(worst, size(kb.workspace.store.cache_folder) if number % 10 == 9 else 0)
    kb.reindex(rebuild=True)
    assert worst <= 3 * size(kb.workspace.store.cache_folder)


def test_another_model_of_the_same_size_gets_its_own_space(kb, home):
    fill(kb)
    kb.reindex()
    folder = shutil.copytree(
        find_checkpoint(kb.workspace.store.settings.embedding.model, download=True).folder, home / "e5-other"
    )
    save_file(
        {name: -w if "word_emb" in name else w for name, w in load_file(folder / "model.safetensors").items()},
        folder / "model.safetensors",
    )
    with KnowledgeBase(settings={"embedding.model": str(folder)}) as other:
        other.workspace.index.vectors.fill = lambda *_, **__: 0  # As while another process is still embedding.
        meanwhile = other.recall("proxy")
        assert meanwhile.notices == ("answered from keywords alone: 6 passages of 6 still lack a vector",)
        assert meanwhile.explanation["results"][0]["ranks"] == {"keywords": 1}
        del other.workspace.index.vectors.fill
        assert other.reindex()["embedded"] == len(NOTES)


def test_without_the_model_keywords_work_and_a_message_says_why(home):
    offline = {"HF_HOME": str(home / "hf"), "HF_HUB_OFFLINE": "1"}
    spawn("remember", "Ports start at 8080", env=offline)
    found = spawn("recall", "ports", env=offline)
    assert "8080" in found.stdout
    assert "keywords alone: the model intfloat/e5-small-v2 could not be downloaded" in found.stderr
    assert "not downloaded yet" in spawn("doctor", env=offline).stdout


def test_a_copied_note_and_a_torn_line_are_reported_and_nothing_else_is_lost(no_vectors, kb):
    note = kb.remember("Ports start at 8080")
    write(kb.root / "memories/copy.md", (kb.root / note.path).read_text().replace("Ports start at 8080", "Logs rotate"))
    write(kb.root / "memories/a.jsonl", '{"text": "Backups run nightly"}\n{"text": "torn\n')
    for _ in range(2):
        found = {(problem["path"], problem["line"]) for problem in run_json("check", code=1)}
        assert found == {(note.path, 2), ("memories/copy.md", 2), ("memories/a.jsonl", 2)}
        write(kb.root / "memories/a.jsonl", (kb.root / "memories/a.jsonl").read_text() + "\n")
    assert all(kb.recall(word).results for word in ("ports", "logs", "backups"))


def test_a_note_without_a_date_gets_its_first_commit_s(no_vectors, kb, monkeypatch):
    write(kb.root / "memories/a.md", "Undated")
    assert kb.get("memories/a").learned_at.year > 2020
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2020-02-03T04:05:06Z")
    git(kb.root, "add", ".")
    git(kb.root, "commit", "-qm", "Add")
    assert kb.get("memories/a").to_json()["learned_at"] == "2020-02-03T04:05:06Z"


def test_reading_leaves_git_status_clean(kb):
    note = kb.remember("Ports start at 8080")
    for command in (["recall", "ports"], ["index", "--rebuild"], ["why", note.id], ["timeline"], ["check"], ["doctor"]):
        run(*command)
    assert git(kb.root, "status", "--porcelain", "--ignored") == ""


def test_the_vector_index_is_built_once_it_pays_and_finds_the_nearest(home):
    matrix = np.random.default_rng(1).normal(size=(3000, 32)).astype(np.float32)
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
    vectors = LanceVectors(home / "space", index_from=2000)
    vectors.add(range(3000), matrix)
    vectors.tidy(set(range(3000)))
    assert list((home / "space").rglob("_indices/*"))
    reopened = LanceVectors(home / "space", index_from=2000)
    assert next(reopened.ranked(matrix[7])) == 7
    assert reopened.similarities(matrix[7], [7, 9999]) == {7: pytest.approx(1)}
    assert len(set(reopened.ranked(matrix[7]))) == 3000


def test_an_openai_compatible_embedder_and_what_happens_when_it_is_down(kb):
    fill(kb)
    with ScriptedModel() as server:
        settings = {"embedding.provider": "openai", "embedding.base_url": f"{server.url}/v1", "embedding.model": "m"}
        with KnowledgeBase(settings=settings) as remote:
            assert remote.recall("proxy idle").explanation["results"][0]["ranks"] == {"keywords": 1, "vectors": 1}
    with KnowledgeBase(settings=settings) as remote:
        found = remote.recall("proxy idle")
    assert (found.results[0].id, "cannot be reached" in found.notices[0]) == ("memories/code", True)


@pytest.mark.parametrize("model", ["amazon.titan-embed-text-v2:0", "cohere.embed-english-v3"])
def test_a_bedrock_embedder(kb, monkeypatch, model):
    class Bedrock(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            vectors = [word_vector(text) for text in body.get("texts") or [body["inputText"]]]
            answer = json.dumps(
                {"embeddings": vectors} if "cohere" in self.path else {"embedding": vectors[0]}
            ).encode()
            self.send_response(200 if self.headers["Authorization"].startswith("AWS4") else 403)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

    for name, value in {"ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test", "EC2_METADATA_DISABLED": "true"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    fill(kb)
    with HTTPServer(("127.0.0.1", 0), Bedrock) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings = {
            "provider": "bedrock",
            "model": model,
            "region": "eu-west-1",
            "base_url": f"http://127.0.0.1:{server.server_port}",
        }
        monkeypatch.setenv("AWS_ENDPOINT_URL", settings["base_url"])
        with KnowledgeBase(settings={f"embedding.{name}": value for name, value in settings.items()}) as remote:
            assert remote.recall("proxy idle").explanation["results"][0]["ranks"] == {"keywords": 1, "vectors": 1}
        server.shutdown()
