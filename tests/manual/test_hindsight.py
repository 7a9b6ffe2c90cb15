import json

from tests.hindsight.fixtures import stand_in, workers
from tests.support.manual import commands
from tests.support.product import run, write

__all__ = ["stand_in", "workers"]


def test_the_commands_run(no_vectors, stand_in, workers, kb, home):
    note = kb.remember("We moved to Postgres 16 in March.")
    write(home / "questions.jsonl", json.dumps({"text": "When did we move to Postgres 16?", "evidence": [note.id]}))
    said = [run(*command).stdout for command in commands("hindsight", **{"http://127.0.0.1:8888": stand_in.url})]
    assert "Sent 1 note, deleted 0.\n" in said
    assert "Keep retrieval in reflect." in (home / "report.html").read_text()
    assert "recall.fusion: standardised → rank" in said[-1]
