"""The commands of docs/learning.md, in order, on the example transcripts."""

import json
import re
import shutil

from tests.support.manual import ROOT, commands, text_of
from tests.support.product import run, write


def test_the_daily_loop(no_vectors, kb, home):
    shutil.copytree(ROOT / "examples/transcripts", home / "transcripts")
    dry_run, learn, bare, log, *_ = commands("learning")
    assert "+# Don't use pip here" in run(*dry_run).stdout
    assert kb.notes() == []
    assert "de-duplicate: nothing" in run(*learn).stdout
    assert run(*bare).stdout.startswith("No new sessions")
    assert "Pattern: Don't use pip here" in run(*log).stdout

    [pip] = [note for note in kb.notes("patterns") if "pip" in note.title]
    why, pending, review, accept, undo = commands("learning", ID=pip.id)[4:]
    assert "~/transcripts/monday-claude-code.jsonl:" in run(*why).stdout
    turn = kb.pending()[0]["id"]
    assert turn in run(*pending).stdout

    [shown] = json.loads(re.search(r"(?s)```json\n(.*?)```", text_of("review"))[1])
    write(home / "verdicts.json", json.dumps([{**shown, "id": turn, "same_as": pip.id}]))
    run(*review)
    assert kb.get(pip.id).proof_count == pip.proof_count + 1
    run(*accept)
    assert kb.get(pip.id).accepted
    run(*undo)
    assert not kb.get(pip.id).accepted
