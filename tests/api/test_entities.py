import pytest

from tests.support.product import git, run, run_json, write

pytestmark = pytest.mark.usefixtures("no_vectors")


def filed(kb):
    return {entity.name: entity.names[1:] for entity in kb.entities.list() if entity.note}


def test_recurring_names_become_files_once(kb):
    kb.remember_many(
        [
            {"text": "Invoices are made nightly", "entities": ["Billing API", "Once"]},
            {"text": "[[billing-api]] retries three times"},
            {"text": "Owned by payments", "entities": ["BillingAPI"]},
            *({"text": f"{verb} run on Kubernetes on Monday"} for verb in ("Jobs", "Tests")),
            {"text": "Kubernetes, also known as k8s, is upgraded yearly"},
            *({"text": text, "entities": ["Hidden"], "context": "agent:ops"} for text in "ab"),
        ]
    )
    kb.upkeep.run("consolidate")
    assert filed(kb) == {"Billing API": ("BillingAPI",)}
    kb.upkeep.run("re-extract")
    assert filed(kb) == {"Billing API": ("BillingAPI",), "Kubernetes": ("k8s",)}
    assert len(run_json("entity", "show", "BILLING_API")["notes"]) == 3

    kb.update(kb.entities.show("k8s")["id"], {"aliases": None})
    (kb.root / kb.entities.show("billing api")["path"]).unlink()
    kb.upkeep.run(["consolidate", "re-extract"])
    assert filed(kb) == {"Kubernetes": ()}


def test_merge_joins_names_for_recall_and_split_takes_it_back(kb):
    write(kb.root / "memories/pg.md", "---\ntype: entity\n---\n# Postgres\n")
    write(kb.root / "memories/sql.md", "---\ntype: entity\naliases: psql\n---\n# PostgreSQL\n\nAda runs it.\n")
    note = kb.remember("Vacuum runs on Sundays", entities=["elephant"])
    assert run_json("entity", "show", "postgres")["similar"] == ["PostgreSQL"]
    assert note.id not in [hit.id for hit in kb.recall("postgres").results]
    assert "+aliases: [PostgreSQL, psql]" in run("entity", "merge", "postgres", "psql", "--dry-run").stdout

    run("entity", "merge", "postgres", "psql", "elephant")
    assert filed(kb) == {"Postgres": ("PostgreSQL", "psql", "elephant")}
    assert "Ada runs it." in kb.entities.show("psql")["text"]
    assert note.id in [hit.id for hit in kb.recall("postgres").results]

    assert run_json("entity", "split", "postgres", "postgresql")["path"] == "memories/sql.md"
    run("entity", "split", "postgres", "Elephant")
    kb.upkeep.run("re-extract")
    assert filed(kb) == {"Postgres": (), "PostgreSQL": ("psql",), "elephant": ()}
    assert kb.check() == []


def test_bad_merges_and_splits_change_nothing(kb):
    kb.remember("Redis", type="entity", aliases=["cache"])
    head = git(kb.root, "rev-parse", "HEAD")
    assert "already" in run("entity", "merge", "redis", "cache", code=1).stderr
    assert "Did you mean 'Redis'" in run("entity", "merge", "reddis", "cache", code=1).stderr
    assert "Its aliases are cache" in run("entity", "split", "redis", "queue", code=1).stderr
    assert (git(kb.root, "rev-parse", "HEAD"), git(kb.root, "status", "--porcelain")) == (head, "")


def test_the_graph_as_text_and_mermaid(kb):
    kb.remember_many(
        [
            {"text": "Shop", "type": "entity", "relations": {"depends_on": ["pg"]}},
            {"text": "Postgres", "type": "entity", "aliases": ["pg"]},
            {"text": "Backups", "entities": ["PG", 'S3 "cold"]<b>']},
        ]
    )
    assert run("graph", "shop", "--depth", "1").stdout == "Shop --depends_on--> Postgres (1 note)\n"
    assert run("graph", "--format", "mermaid").stdout.splitlines() == [
        "graph LR",
        '  n0["Postgres"]',
        '  n1["S3 #34;cold#34;#93;#60;b#62;"]',
        '  n2["Shop"]',
        "  n0 -.- n1",
        '  n2 -->|"depends on"| n0',
    ]
