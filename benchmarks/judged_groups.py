"""With a judge that answers from the labels, does every recurring lesson end as exactly one pattern?

python benchmarks/judged_groups.py DEV.jsonl
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

from measuring import scratch_home

from reflect import KnowledgeBase

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.support.scripted_model import ScriptedModel

rows = [json.loads(line) for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()]
with scratch_home() as home:
    labels, sessions = {}, defaultdict(list)
    for row in rows:
        sessions[row["repo"], row["session"]].append(row)
    (home / "chats").mkdir()
    for number, turns in enumerate(sessions.values()):
        lines = []
        for row in turns:
            for role, key in (("assistant", "previous"), ("user", "text"), ("assistant", "next")):
                lines.append(
                    {"role": role, "content": row[key], "cwd": f"/home/dev/{row['repo']}", "timestamp": row["at"]}
                )
            labels[f"s{number}", len(lines) - 1] = row
        (home / f"chats/s{number}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    with KnowledgeBase() as kb:
        kb.learn(home / "chats")
        waiting = {turn["id"]: labels[turn["source"]["session"], turn["source"]["line"]] for turn in kb.pending(None)}
    worded = defaultdict(set)

    def judge(request):
        """Each turn gets its own label's wording, and `same_as` only what the prompt shows."""
        asked, verdicts, first = json.loads(request.body["messages"][-1]["content"]), [], {}
        for turn in asked["turns"]:
            row = waiting[turn["id"]]
            verdict = {
                "id": turn["id"],
                "lasting": row["label"] == "rule",
                "lesson": row.get("lesson"),
                "same_as": None,
            }
            if verdict["lasting"]:
                group = row["repo"], row["group"]
                known = (pattern["id"] for pattern in asked["patterns"] if pattern["lesson"] in worded[group])
                verdict["same_as"] = next(known, first.get(group))
                first.setdefault(group, turn["id"])
                worded[group].add(row["lesson"].removesuffix("."))
            verdicts.append(
                {
                    **verdict,
                    "quote": turn["text"].split("[…]")[0][:40] or turn["text"][-20:],
                    "replaces": None,
                    "guard": None,
                }
            )
        return {"verdicts": verdicts, "memories": []}

    with ScriptedModel(respond=judge) as model:
        settings = {"judge.backend": "openai", "judge.base_url": f"{model.url}/v1", "judge.max_tokens": 10**7}
        with KnowledgeBase(settings=settings) as kb:
            report, groups = kb.learn(home / "chats"), defaultdict(list)
            for note in map(kb.get, report.written["corrections"]):
                row = labels[note.source["session"], note.source["line"]]
                groups[row["repo"], row["group"]].append(note.supports)
    recurring = [set(patterns) for patterns in groups.values() if len(patterns) > 1]
    figures = {"judged": report.judged, "left pending": report.pending, "recurring groups": len(recurring)}
    print(json.dumps({**figures, "as exactly one pattern": sum(len(patterns) == 1 for patterns in recurring)}))
