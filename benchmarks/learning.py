"""Speed and memory of `reflect learn`.

python benchmarks/learning.py [--gigabytes 1] [--turns FILE.jsonl]
"""

import argparse
import json
import os
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import corpus
from measuring import REFLECT, run, scratch_home

OPENINGS = (
    "Why does this happen?",
    "Can you check this?",
    "Fix it.",
    "Hm, that is not right.",
    "Next:",
    "Write a test.",
)


def write_sessions(folder, sessions, turns, output_bytes, texts):
    """Claude Code's format. Invented turns are all different, so that no vector is reused."""
    rng = random.Random(4)
    folder.mkdir(parents=True)
    for session in range(sessions):
        lines, start = [], datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=session)
        for turn in range(turns):
            call = {"type": "tool_use", "id": f"t{turn}", "name": "Bash", "input": {"command": f"make test-{turn}"}}
            result = {
                "type": "tool_result",
                "tool_use_id": f"t{turn}",
                "content": "line of output\n" * (output_bytes // 16),
            }
            typed = next(texts, None) or f"{session}-{turn}. {rng.choice(OPENINGS)} {rng.choice(corpus.sentences())}"
            reply = [{"type": "text", "text": " ".join(rng.sample(corpus.sentences(), 3))}, call]
            for role, content in (("user", typed), ("assistant", reply), ("user", [result])):
                at = (start + timedelta(seconds=len(lines))).isoformat()
                common = {"uuid": f"{session}-{len(lines)}", "sessionId": f"s{session}", "cwd": "/home/dev/app"}
                lines.append({"type": role, **common, "timestamp": at, "message": {"role": role, "content": content}})
        (folder / f"s{session}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=1)
    parser.add_argument("--turns", type=Path, help="real turns, one {text} a line, in place of invented ones")
    options = parser.parse_args()
    real = [json.loads(line)["text"] for line in options.turns.read_bytes().splitlines()] if options.turns else []
    sessions, turns = len(real) // 20 or 250, 20
    with scratch_home() as home:
        folder = home / ".claude" / "projects" / "-home-dev-app"
        write_sessions(folder, sessions, turns, int(options.gigabytes * 1e9 / sessions / turns), iter(real))
        seconds, megabytes = run(REFLECT, "learn", "--all")
        figures = {
            "transcripts, GB": round(sum(file.stat().st_size for file in folder.iterdir()) / 1e9, 2),
            "human turns a second": round(sessions * turns / seconds),
            "peak memory, MB": round(megabytes),
            "a run with nothing new, s": round(sorted(run(REFLECT, "learn", "--all")[0] for _ in range(5))[2], 2),
            "load": round(os.getloadavg()[0], 1),
        }
        print(json.dumps(figures, indent=2))
