"""`kb.using(name=…)` puts that name on every kind of commit."""

import pytest

from reflect import KnowledgeBase
from reflect.purge.purge import Purge
from reflect.workspace.shared_settings import set_shared
from tests.support.product import git, write

TRANSCRIPT = """\
{"role": "user", "content": "Add httpx"}
{"role": "assistant", "content": "I ran pip install httpx."}
{"role": "user", "content": "No, don't use pip here. This repo uses uv."}
"""
FILES = {
    "memories/ports.md": "---\nid: ports\nproject: example.com/acme/old\nentities: [Redis, Valkey]\n---\nPort 80\n",
    "memories/cache.md": "---\nid: cache\nentities: [Redis]\n---\nThe cache is small\n",
    "patterns/p-tabs.md": "---\nid: p-tabs\n---\n# Use tabs\n",
    "patterns/p-lint.md": "---\nid: p-lint\nby: reflect\n---\n# Run the linter\n",
}


def answer_page(kb, home):
    kb.learn(write(home / "chat.jsonl", TRANSCRIPT))
    kb.answer_page(kb.next_page(all_projects=True).id, {"changes": [], "memories": []}, all_projects=True)


def sync_with_a_merge(kb, home):
    git(home, "clone", "-q", "--bare", kb.root, "remote.git")
    git(home, "clone", "-q", "remote.git", "second")
    git(kb.root, "remote", "add", "origin", home / "remote.git")
    with KnowledgeBase(home / "second").using(name="Ada") as second:
        second.remember("Builds run at night")
        second.team.sync()
    kb.remember("Staging runs Postgres 16")
    assert kb.team.sync().errors == []
    assert git(kb.root, "log", "--merges", "--format=%an").strip() == "Ada"


WRITES = {
    "remember": lambda kb, home: kb.remember("Staging runs Postgres 16"),
    "correct": lambda kb, home: kb.correct("ports", "Ports are 90"),
    "forget": lambda kb, home: kb.forget("ports"),
    "update": lambda kb, home: kb.update("ports", {"tags": ["net"]}),
    "undo": lambda kb, home: (kb.forget("ports"), kb.undo()),
    "ingest": lambda kb, home: kb.ingest(write(home / "runbook.md", "# Restoring\n\nStop the workers first.\n")),
    "import": lambda kb, home: kb.exchange.import_([write(home / "rules.md", "- Money is stored in cents.\n")]),
    "discover": lambda kb, home: kb.team.discover("The tests need TZ=UTC", agent="builder"),
    "send": lambda kb, home: kb.team.send("tester", "The build is green", agent="builder"),
    "tasks": lambda kb, home: kb.tasks.finish(kb.tasks.start("Migrate the ledger").id),
    "upkeep": lambda kb, home: kb.upkeep.run("consolidate"),
    "guards": lambda kb, home: kb.guards.set("p-tabs", "warn", command="expand"),
    "learn": lambda kb, home: kb.learn(write(home / "chat.jsonl", TRANSCRIPT)),
    "learn on a branch": lambda kb, home: kb.learn(write(home / "chat.jsonl", TRANSCRIPT), branch="lessons"),
    "answer_page": answer_page,
    "review": lambda kb, home: kb.review([{"id": "p-lint", "lasting": False}]),
    "accept": lambda kb, home: kb.accept("p-lint"),
    "projects": lambda kb, home: kb.projects.merge("example.com/acme/old", into="example.com/acme/new"),
    "entities": lambda kb, home: kb.entities.merge("Redis", "Valkey"),
    "settings": lambda kb, home: set_shared(kb.workspace, "half_life.event", 60),
    "purge": lambda kb, home: Purge(kb.workspace, "ports", None).from_files(),
    "sync": sync_with_a_merge,
}


def authors(root, *since):
    return set(git(root, "log", "--all", "--format=%an", "--not", *since).splitlines())


@pytest.fixture
def filled(no_vectors, kb):
    """The commit that the knowledge base stands at, once it has some notes."""
    kb.init()
    for path, text in FILES.items():
        write(kb.root / path, text)
    git(kb.root, "add", ".")
    git(kb.root, "commit", "-qm", "Add notes")
    return git(kb.root, "rev-parse", "HEAD").strip()


@pytest.mark.parametrize("kind", WRITES)
def test_every_kind_of_commit_has_the_writers_name(kb, home, filled, kind):
    WRITES[kind](kb.using(name="Ada"), home)
    assert authors(kb.root, filled) == {"Ada"}


def test_a_new_knowledge_base_and_both_sides_of_a_share_have_it_too(kb, home, filled):
    with KnowledgeBase(home / "team").using(name="Ada") as team:
        team.init()
    kb.using(name="Ada").team.share("p-tabs", to=str(home / "team"))
    assert git(home / "team", "log", "--format=%an").split() == ["Ada", "Ada"]
    assert authors(kb.root, filled) == {"Ada"}
