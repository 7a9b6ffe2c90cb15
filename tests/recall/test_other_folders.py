"""Recall reads what is not ours to change: other tools' notes, and a home that cannot be written."""

import json
import os
import subprocess

import pytest

from reflect import KnowledgeBase
from tests.support.product import REFLECT, run, write


def test_other_tools_notes_are_searchable_as_they_are(no_vectors, home):
    vault = home / "vault"
    write(vault / "Bread.md", '---\nauthor: ["[[Ann]]"]\nstatus: published\nproject: "[[Kitchen]]"\n---\nUse rye.')
    write(vault / "Trips/Lisbon.md", '---\ntype: trip\ncountry: "[[Portugal]]"\n---\nBy night train.')
    write(vault / "Typo.md", "---\nstatus: expierd\n---\nOld rye.")
    write(vault / "Diary.md", "---\ncontext: private\n---\nSecret rye.")
    run("init", vault)
    with KnowledgeBase(vault) as kb:
        found = [[hit.id for hit in kb.recall(word, project="shop").results] for word in ("rye", "lisbon", "portugal")]
        assert found == [["Bread"], ["Trips/Lisbon"], ["Trips/Lisbon"]]
        assert kb.get("Bread").extra["status"] == "published"
        assert sorted(problem.path for problem in kb.check() if problem.severity == "error") == ["Diary.md", "Typo.md"]


def read_only(home, *arguments):
    """Root has to give up its right to write anywhere."""
    confined = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    try:
        assert subprocess.run([*confined, "touch", home / "probe"], capture_output=True).returncode
        done = subprocess.run([*confined, REFLECT, *arguments, "--json"], capture_output=True, encoding="utf-8")
    finally:
        subprocess.run(["chmod", "-R", "u+w", home], check=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.mark.parametrize("cache", ["current", "behind", "gone"])
def test_reading_needs_no_write(no_vectors, home, cache):
    run("remember", "Staging runs Postgres 16")
    if cache == "behind":
        write(home / ".reflect/kb/memories/new.md", "Production runs Postgres 15")
    if cache == "gone":
        subprocess.run(["rm", "-r", home / ".reflect/cache"], check=True)
    assert len(read_only(home, "recall", "postgres")["results"]) == 1 + (cache == "behind")


def test_vectors_are_read_without_a_write_while_another_process_has_the_cache_open(kb, home):
    kb.remember("Staging runs Postgres 16")
    kb.reindex()
    assert [hit["text"] for hit in read_only(home, "recall", "which database?")["results"]] == [
        "Staging runs Postgres 16"
    ]
