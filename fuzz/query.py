"""Fuzzes questions: `python fuzz/query.py SECONDS`. Needs `pip install atheris`.

Each input is searched for in a small real index, by keywords alone, in a scratch home. Any exception but our own
refusal is a finding, and so is a search that takes more than a few seconds. The input that caused it is left in the
temporary folder that is named at the start.
"""

import json
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["reflect.recall", "reflect.model", "reflect.index"]):
    from reflect import KnowledgeBase
    from reflect.errors import InvalidInput
    from reflect.recall.request import Request
    from reflect.recall.search import search
    from reflect.recall.trace import storable

NOTES = [
    {"type": "event", "text": "The heartbeat cutover went live", "occurred_at": "2026-03-10"},
    {"type": "event", "text": "The first light", "occurred_at": "0001-01-01"},
    {"type": "event", "text": "The final freeze", "occurred_at": "9999-12-31T23:59:59Z"},
    {"type": "entity", "title": "Billing", "aliases": ["moneybox"], "relations": {"depends_on": ["C++"]}},
    {"type": "procedure", "text": "Run tests without Docker, see [[Billing]]", "tags": ["ci"]},
    {"text": "ERR_CONN_RESET in getUserById. 安装依赖一律用 pnpm"},
    {"text": "How many retries?", "author": "Ada O'Neil", "source": {"session": "s", "line": 1}},
    {"text": "Seven, since last week", "author": "Bo", "source": {"session": "s", "line": 2}},
]
SEEDS = [
    "what changed after the heartbeat cutover?",
    "history of billing before the first light",
    "since the final freeze",
    "when did Ada's retries fail between 29 February 2024 and March?",
    'how do we run "tests" except docker, not `ci`',
    "moneybox in winter 1900, 999 years ago, the past few weeks, last Tuesday, until 2026-06-08",
    "ERR_CONN_RESET c++ foo:bar AND ( 依赖",
]
WORDS = "since after before until between from and to in last this past ago except without timeline q4 may year"


def try_question(sources: list, data: bytes) -> None:
    """The first byte chooses the options, and may repeat the text to near the limit of its length."""
    options, question = data[0] if data else 0, data[1:].decode(errors="surrogateescape")
    if options >= 250:
        question = (question * 10_000)[:10_000]
    try:
        request = Request(question, budget=200 if options & 1 else None, timeline=bool(options & 2), vectors=False)
    except InvalidInput:
        return
    found = search(sources, request)
    json.dumps([found.to_json(), storable(found.explanation)])
    assert request.budget is None or sum(len(hit.text) for hit in found.results) <= request.budget


def main(seconds: str) -> None:
    folder = Path(tempfile.mkdtemp(prefix="fuzz-query-"))
    print(f"Working in {folder}")
    os.environ.update(HOME=str(folder), REFLECT_HOME=str(folder / ".reflect"), REFLECT_WATCH="off")
    kb = KnowledgeBase(folder / "kb", cwd=folder, settings={"embedding.provider": "none"})
    kb.init()
    (kb.root / "memories").mkdir(exist_ok=True)
    (kb.root / "memories/notes.jsonl").write_text("".join(json.dumps(note) + "\n" for note in NOTES))
    assert kb.reindex()["notes"] == len(NOTES)
    (corpus := folder / "corpus").mkdir()
    for number, seed in enumerate(SEEDS):
        (corpus / f"short{number}").write_bytes(b"\x00" + seed.encode())
        (corpus / f"long{number}").write_bytes(b"\xfc" + seed.encode())
    (words := folder / "words").write_text("".join(f'" {word} "\n' for word in WORDS.split()))
    limits = [f"-max_total_time={seconds}", "-timeout=5", "-max_len=300"]
    arguments = [sys.argv[0], str(corpus), f"-dict={words}", f"-artifact_prefix={folder}/", *limits]
    atheris.Setup(arguments, partial(try_question, kb.workspace.sources()))
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
