"""What ten times the lessons cost `reflect learn`, in CPU, with no judge and with one that answers at once.

python -m benchmarks.lessons_growth [--lessons 200]
"""

import argparse
import json
import os
import random
import re
import resource
import subprocess

from benchmarks.measuring import REFLECT, scratch_home
from tests.support.product import agent, transcript
from tests.support.scripted_model import ScriptedModel


def invented_words(rng, number):
    return " ".join("".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(3)) for _ in range(number))


def every_turn_is_a_lesson(request):
    turns = re.findall(r"(?m)^(\d+) (Always .*)", request.text)
    changes = [
        {"do": "new", "kind": "sure", "text": text, "said": [{"turn": int(n), "quote": text}]} for n, text in turns
    ]
    return {"changes": changes, "memories": []}


def cpu_seconds(lessons, judge):
    rng = random.Random(1)
    with scratch_home() as home, ScriptedModel(respond=every_turn_is_a_lesson) as model:
        for session in range(lessons // 10):
            rules = (f"Always test {invented_words(rng, 2)} before {invented_words(rng, 2)}" for _ in range(10))
            transcript(home / f"chats/{session}.jsonl", *(each for rule in rules for each in (agent("Done."), rule)))
        environment = {**os.environ, "REFLECT_JUDGE_BASE_URL": f"{model.url}/v1", "REFLECT_JUDGE_MAX_TOKENS": "9999999"}
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [REFLECT, "learn", home / "chats", "--judge", judge, "--json"]
        report = json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)
        assert len(report["patterns"]) > 0.95 * lessons
        return round(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lessons", type=int, default=200)
    few = parser.parse_args().lessons
    figures = {judge: {n: cpu_seconds(n, judge) for n in (few, 10 * few)} for judge in ("none", "openai")}
    print(json.dumps(figures, indent=2))
