"""The index follows the files, on every back end."""

import json
import os
import shutil

import pytest

from reflect import KnowledgeBase
from tests.support.product import git, write

NOTES = {
    "cjk": "安装依赖一律用 pnpm",
    "code": "The proxy answers ERR_CONN_RESET when it is idle",
    "cpp": "The renderer is written in C++",
    "c": "Vitamin C is in the kitchen",
    "camel": "Call getUserById for one account",
    "syntax": "The filter foo:bar is deprecated",
}


def fill(kb, notes=NOTES):
    for name, text in notes.items():
        write(kb.root / f"memories/{name}.md", text)


def answers(kb, *queries):
    return [[(hit.id, round(hit.score, 3)) for hit in kb.recall(query).results] for query in queries]


def test_query_text_is_never_query_syntax(engine):
    fill(engine)
    asked = {"依赖": "cjk", "ERR_CONN_RESET": "code", "c++": "cpp", "user id": "camel", "foo:bar AND (": "syntax"}
    for query, name in asked.items():
        found = engine.recall(query)
        assert found.results[0].id == f"memories/{name}"
        assert found.explanation["results"][0]["ranks"]["keywords"] == 1
    for query in ("'; DROP TABLE notes; --", "*", '"', "\\", "a\0b", "\ud800"):
        assert engine.recall(query, tags=["' OR 1=1"]).results == []


def test_meaning_finds_a_note_that_shares_no_word(engine):
    fill(engine, {**NOTES, "wifi": "The office wifi is called harbour-guest"})
    found = engine.recall("wireless network name")
    assert found.results[0].id == "memories/wifi"
    assert found.explanation["results"][0]["ranks"] == {"vectors": 1}


def test_an_edit_that_keeps_size_and_time_is_found(engine):
    file = write(engine.root / "memories/port.md", "The server listens on 8080")
    assert engine.recall("8080").results
    before = file.stat()
    file.write_text("The server listens on 9090")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [hit.text for hit in engine.recall("9090").results] == ["The server listens on 9090"]
    assert engine.recall("8080").results == []


def test_an_index_that_grew_answers_like_one_that_was_rebuilt(engine):
    lines = [{"id": f"n{n}", "text": f"Service {n} keeps its cache for {n % 5} days"} for n in range(12)]
    for step in range(10):
        lines[step]["text"] += " unless the cache is cold"
        write(engine.root / "memories/all.jsonl", "".join(json.dumps(line) + "\n" for line in lines[step // 3 :]))
        engine.reindex()
    grown = answers(engine, "cold cache", "service 7", "days")
    assert all(grown)
    shutil.rmtree(engine.workspace.store.cache_folder)
    assert answers(engine, "cold cache", "service 7", "days") == grown
    assert engine.reindex(rebuild=True)["notes"] == 9
    assert answers(engine, "cold cache", "service 7", "days") == grown


def test_switching_branch_and_back_embeds_nothing_twice(engine):
    git(engine.root, "branch", "empty")
    fill(engine)
    git(engine.root, "add", ".")
    git(engine.root, "commit", "-qm", "Notes")
    assert engine.reindex()["embedded"] == len(NOTES)
    git(engine.root, "switch", "-q", "empty")
    assert (engine.reindex()["notes"], engine.recall("pnpm").results) == (0, [])
    git(engine.root, "switch", "-q", "main")
    assert {name: engine.reindex()[name] for name in ("notes", "embedded")} == {"notes": len(NOTES), "embedded": 0}
    assert engine.recall("pnpm").results[0].id == "memories/cjk"


def test_in_a_paused_rebase_the_index_equals_the_tree_and_nothing_is_embedded_twice(kb):
    first, second = kb.remember("Ports start at 8080"), kb.remember("Ports end at 9090")
    kb.reindex()
    git(kb.root, "-c", "sequence.editor=sed -i.bak 1s/pick/edit/", "rebase", "-i", "HEAD~2")
    assert (kb.reindex()["embedded"], {hit.id for hit in kb.recall("ports").results}) == (0, {first.id})
    git(kb.root, "rebase", "--continue")
    assert (kb.reindex()["embedded"], {hit.id for hit in kb.recall("ports").results}) == (0, {first.id, second.id})


def test_a_filter_applies_before_the_cut_off(engine, monkeypatch):
    monkeypatch.setattr("reflect.recall.retrievers.DEPTH", 5)
    lines = [{"text": f"Deploy deploy number {n}", "project": "other"} for n in range(60)]
    lines += [{"id": "ours", "text": "After a long day we sometimes deploy the site", "project": "ours"}]
    write(engine.root / "memories/all.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    assert [hit.id for hit in engine.recall("deploy", project="ours").results] == ["ours"]


@pytest.mark.parametrize("reopened", [True, False])
def test_another_process_s_indexing_is_seen(engine, reopened):
    fill(engine)
    engine.reindex()
    write(engine.root / "memories/new.md", "The mailer retries twice")
    with KnowledgeBase() as other:
        other.reindex(rebuild=reopened)
    assert engine.recall("mailer retries").explanation["results"][0]["ranks"] == {"keywords": 1, "vectors": 1}
