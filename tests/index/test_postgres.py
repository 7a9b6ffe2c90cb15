"""What is particular to PostgreSQL: sharing it, losing it, and its vector index."""

import numpy as np
import pytest

from reflect import KnowledgeBase
from reflect.errors import InvalidInput
from reflect.index.backends import job_lock, outage
from reflect.index.postgres import database
from reflect.index.postgres.vectors import PostgresVectors
from reflect.store.locks import Busy
from tests.index.test_engines import NOTES, answers, fill
from tests.support.postgres import free_port, postgres, postgres_url  # noqa: F401
from tests.support.product import git, write

# ruff: noqa: F811
QUERIES = ("proxy reset", "pnpm", "user id")


def clone(folder, url, remote=None):
    kb = KnowledgeBase(folder, settings={"index.postgres_url": url})
    kb.init()
    if remote:
        git(kb.root, "remote", "add", "origin", remote)
    return kb


def test_with_no_database_at_the_address_the_local_index_answers_and_says_so(no_vectors, home, caplog):
    with clone(home / "a", f"postgresql://reflect:hunter2@127.0.0.1:{free_port()}/x") as kb:
        fill(kb)
        assert kb.recall("proxy").results[0].id == "memories/code"
        assert outage(kb.workspace.store)
    assert "the local index answers" in caplog.text
    assert "hunter2" not in caplog.text
    with pytest.raises(InvalidInput, match="no PostgreSQL address") as refusal, clone(home / "b", "hunter2") as kb:
        kb.recall("proxy")
    assert "hunter2" not in refusal.value.explain()


@pytest.mark.services
def test_clones_share_vectors_and_neither_hurts_the_other(home, postgres_url):
    remote = str(home / "team.git")
    with clone(home / "a", postgres_url, remote) as a, clone(home / "b", postgres_url, remote) as b:
        fill(a)
        fill(b)
        assert (a.reindex()["embedded"], b.reindex()["embedded"]) == (len(NOTES), 0)
        expected = answers(a, *QUERIES)
        for name in NOTES:
            (b.root / f"memories/{name}.md").unlink()
        write(b.root / "memories/new.md", "The proxy proxy proxy is new")
        b.reindex(rebuild=True)
        b.workspace.index.vectors.open()[1].clear()
        a.close()
        assert (a.reindex()["embedded"], answers(a, *QUERIES)) == (0, expected)
        assert [hit.id for hit in b.recall("proxy").results] == ["memories/new"]
        with job_lock(a.workspace.store, "upkeep"), pytest.raises(Busy), job_lock(b.workspace.store, "upkeep"):
            pytest.fail("both hold the lock")
        with (
            job_lock(b.workspace.store, "upkeep"),
            clone(home / "c", postgres_url) as other,
            job_lock(other.workspace.store, "upkeep"),
        ):
            assert (
                database.schema_of(other.workspace.store)
                != database.schema_of(a.workspace.store)
                == database.schema_of(b.workspace.store)
            )


@pytest.mark.services
def test_what_is_written_during_an_outage_is_found_in_it_and_after_it(home, postgres, monkeypatch):
    monkeypatch.setattr(database, "RETRY_SECONDS", 0)
    with clone(home / "a", postgres.url) as kb:
        fill(kb)
        expected = answers(kb, *QUERIES)
        postgres.kill()
        assert (answers(kb, *QUERIES), bool(outage(kb.workspace.store))) == (expected, True)
        kb.remember("The mailer retries twice")
        postgres.start()
        assert kb.recall("mailer").explanation["results"][0]["ranks"] == {"keywords": 1, "vectors": 1}
        assert outage(kb.workspace.store) is None


@pytest.mark.services
@pytest.mark.parametrize("step", ["update", "ranked"])
def test_the_database_may_go_down_in_the_middle_of_a_step(no_vectors, home, postgres, monkeypatch, step):
    from reflect.index.postgres.keywords import PostgresKeywords

    original = getattr(PostgresKeywords, step)
    with clone(home / "a", postgres.url) as kb:
        fill(kb)
        kb.reindex()
        monkeypatch.setattr(PostgresKeywords, step, lambda *given: postgres.kill() or original(*given))
        kb.remember("The mailer retries twice")
        assert [hit.text for hit in kb.recall("mailer").results] == ["The mailer retries twice"]
        assert (len(kb.recall("proxy").results), bool(outage(kb.workspace.store))) == (1, True)


@pytest.mark.services
def test_hnsw_is_built_used_and_scanned_past_ef_search(postgres_url):
    matrix = np.random.default_rng(1).normal(size=(2000, 16)).astype(np.float32)
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
    shared = database.Database(postgres_url, "hnsw_test")
    vectors = PostgresVectors(shared, 1, "space", index_from=1000)
    vectors.add(range(2000), matrix)
    vectors.tidy(set(range(2000)))
    ranked = list(vectors.ranked(matrix[7]))
    assert (ranked[0], len(ranked), len(set(ranked))) == (7, 2000, 2000)
    assert len(set(ranked[:300]) & set(np.argsort(-(matrix @ matrix[7]))[:300].tolist())) >= 290
    assert np.array_equal(vectors.fetch([7, 9999])[7], matrix[7])
    with shared.using() as connection:
        connection.execute("SELECT pg_stat_force_next_flush()")
        used = "SELECT pg_get_indexdef(indexrelid), idx_scan FROM pg_stat_user_indexes WHERE schemaname = 'hnsw_test'"
        definition, scans = next(row for row in connection.execute(used) if "USING hnsw" in row[0])
    assert ("m='16', ef_construction='200'" in definition, scans > 0) == (True, True)
