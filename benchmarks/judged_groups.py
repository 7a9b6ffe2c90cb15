"""With a judge that answers from the labels, does every recurring lesson end as exactly one pattern?"""

import argparse
import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from measuring import scratch_home

from reflect import KnowledgeBase

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.support.scripted_model import ScriptedModel

Row = dict[str, Any]


class LabelJudge:
    """Gives each turn its own label's wording, and as `same_as` only what the prompt shows."""

    def __init__(self, rows_by_turn: dict[str, Row]) -> None:
        self._rows = rows_by_turn
        self._wordings: dict[tuple[str, str], set[str]] = defaultdict(set)

    def respond(self, request: Any) -> Row:
        asked = json.loads(request.body["messages"][-1]["content"])
        verdicts = []
        first_in_batch: dict[tuple[str, str], str] = {}
        for turn in asked["turns"]:
            row, same_as = self._rows[turn["id"]], None
            if row["label"] == "rule":
                group = row["repo"], row["group"]
                known = (pattern["id"] for pattern in asked["patterns"] if pattern["lesson"] in self._wordings[group])
                same_as = next(known, first_in_batch.get(group))
                first_in_batch.setdefault(group, turn["id"])
                self._wordings[group].add(row["lesson"].removesuffix("."))
            verdicts.append(
                {
                    "id": turn["id"],
                    "lasting": row["label"] == "rule",
                    "lesson": row.get("lesson"),
                    "same_as": same_as,
                    "quote": turn["text"].split("[…]")[0][:40] or turn["text"][-20:],
                    "replaces": None,
                    "guard": None,
                }
            )
        return {"verdicts": verdicts, "memories": []}


def write_transcripts(rows: list[Row], folder: Path) -> dict[tuple[str, int], Row]:
    """One transcript for each session. Returns the rows by their session and line."""
    sessions, places = defaultdict(list), {}
    for row in rows:
        sessions[row["repo"], row["session"]].append(row)
    folder.mkdir()
    for number, turns in enumerate(sessions.values()):
        lines = []
        for row in turns:
            context = {"cwd": f"/home/dev/{row['repo']}", "timestamp": row["at"]}
            for role, key in (("assistant", "previous"), ("user", "text"), ("assistant", "next")):
                lines.append(json.dumps({"role": role, "content": row[key], **context}) + "\n")
            places[f"s{number}", len(lines) - 1] = row
        (folder / f"s{number}.jsonl").write_text("".join(lines), encoding="utf-8")
    return places


def measure(rows: list[Row], chats: Path) -> dict[str, int]:
    places = write_transcripts(rows, chats)
    with KnowledgeBase() as kb:
        kb.learn(chats)
        waiting = {turn["id"]: places[turn["source"]["session"], turn["source"]["line"]] for turn in kb.pending(None)}
    groups = defaultdict(list)
    with ScriptedModel(respond=LabelJudge(waiting).respond) as model:
        settings = {"judge.backend": "openai", "judge.base_url": f"{model.url}/v1", "judge.max_tokens": 10**7}
        with KnowledgeBase(settings=settings) as kb:
            report = kb.learn(chats)
            for note in map(kb.get, report.written["corrections"]):
                row = places[note.source["session"], note.source["line"]]
                groups[row["repo"], row["group"]].append(note.supports)
    recurring = [set(patterns) for patterns in groups.values() if len(patterns) > 1]
    return {
        "judged": report.judged,
        "left pending": report.pending,
        "recurring groups": len(recurring),
        "as exactly one pattern": sum(len(patterns) == 1 for patterns in recurring),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("turns", type=Path, metavar="DEV.jsonl", help="labelled turns, as in docs/ranking.md")
    with parser.parse_args().turns.open(encoding="utf-8-sig") as file:
        rows = [json.loads(line) for line in file if line.strip()]
    with scratch_home() as home:
        print(json.dumps(measure(rows, home / "chats")))


if __name__ == "__main__":
    main()
