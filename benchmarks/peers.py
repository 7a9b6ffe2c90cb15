"""reflect beside Hindsight, memsearch and basic-memory, on the same notes and questions. Linux only: it reads /proc.

python benchmarks/peers.py LOCOMO.jsonl [--results FOLDER] [--only PEER]

Each line of the data is a conversation: {"conversation", "notes": [{"id", "text", "occurred_at", …}],
"questions": [{"text", "evidence": [ids]}]}. Run `.ci/install-peers` first. With `--results`, a run that was
interrupted goes on from the last peer and conversation that it finished.
"""

import argparse
import hashlib
import json
import os
import random
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import mean, median

from measuring import milliseconds, scratch_home, timed
from peers_drivers import DRIVERS, TOOLS

REPEATS = 3
CAVEATS = """
Hindsight ran without an LLM, which is not how its published scores were made. It, memsearch and basic-memory embed
with all-MiniLM-L6-v2, which is not the default model of Hindsight or basic-memory; basic-memory's reranker was off.
Hindsight watches no folder: its indexing and saving are calls to a server that is up, and its command is curl.
Only reflect uses a turn's author and session. memsearch and basic-memory get its day in the text."""


def sample(path, questions, seed, most_notes):
    """The shortest conversations that hold enough questions, each with its share of the sample."""
    talks, chosen = [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()], []
    for talk in sorted(talks, key=lambda talk: len(talk["notes"])):
        kept = {note["id"] for note in talk["notes"][:most_notes]}
        asked = [
            each for each in talk["questions"] if each["evidence"] and (not most_notes or kept >= {*each["evidence"]})
        ]
        chosen.append({**talk, "notes": talk["notes"][:most_notes], "questions": asked})
        if len(pool := [each for talk in chosen for each in talk["questions"]]) >= questions:
            drawn = set(map(id, random.Random(seed).sample(pool, questions)))
            return [{**talk, "questions": [each for each in talk["questions"] if id(each) in drawn]} for talk in chosen]
    raise SystemExit(f"{path} has fewer than {questions} questions")


def megabytes(pids):
    """Of these processes and their descendants, with shared pages divided among those that share them."""
    total = 0.0
    for pid in pids:
        with suppress(FileNotFoundError, ProcessLookupError):
            lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
            total += sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024
            total += megabytes(_children(pid))
    return total


def _children(parent):
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(FileNotFoundError, ProcessLookupError):
            if int(file.read_text().rpartition(")")[2].split()[1]) == parent:
                yield int(file.parent.name)


def install_megabytes(name):
    """Its packages, without bytecode, models or Python itself."""
    files = next((TOOLS / name).glob("lib/python*/site-packages")).rglob("*")
    return sum(file.stat().st_size for file in files if file.suffix != ".pyc" and file.is_file()) / 2**20


def until_found(driver, number):
    text = ("The zeppelin hangar code is quartz", "Our walrus sleeps in the observatory", "Marzipan fuels the turbine")
    driver.save({"id": f"saved-{number}", "text": text[number], "occurred_at": "2023-06-01T12:00:00Z"})
    deadline = time.monotonic() + 120
    while f"saved-{number}" not in driver.search(text[number]):
        if time.monotonic() > deadline:
            raise RuntimeError(f"{driver.name} never found a saved note")
        time.sleep(0.01)


def loaded(**figures):
    return {**figures, "load": os.getloadavg()[0]}


def ask_all(driver, questions):
    driver.search("a first question, which loads the models")
    answers, seconds = [], []
    for question in questions:
        start = time.perf_counter()
        answers.append(driver.search(question["text"]))
        seconds.append(time.perf_counter() - start)
    shares = {
        f"recall@{k}": [
            mean(wanted in found[:k] for wanted in question["evidence"])
            for question, found in zip(questions, answers, strict=True)
        ]
        for k in (5, 10)
    }
    return loaded(**shares, seconds=seconds, megabytes=megabytes(driver.pids))


def measure(driver, talk, variants, *, commands):
    """`commands` adds the figures that one conversation is enough for."""
    queries, found = [each["text"] for each in talk["questions"][:REPEATS]], {"variants": {}}
    with driver.running():
        driver.write(talk["notes"])
        found["index"] = loaded(seconds=[timed(driver.index, len(talk["notes"]))])
        if commands and driver.cold:
            found["cold"] = loaded(seconds=[timed(driver.cold, query) for query in queries])
        for variant in reversed(variants):  # The quickest last, so that no question meets the saved notes.
            with driver.warm(variant):
                found["variants"][variant] = ask_all(driver, talk["questions"])
                print(f"{driver.name}, {talk['conversation']}, {variant}: done", file=sys.stderr)
                if commands and variant == driver.variants[0]:
                    if driver.with_server:
                        found["served"] = loaded(seconds=[timed(driver.with_server, query) for query in queries])
                    found["saved"] = loaded(seconds=[timed(until_found, driver, n) for n in range(REPEATS)])
    return found


def table(results):
    heading = ["", "recall@5", "recall@10", "Warm p50 / p95, ms", "Index, s", "Cold command, s"]
    heading += ["Command, server up, s", "Save to searchable, s", "Memory, MB", "Install, MB"]
    rows = [heading, ["---"] * len(heading)]
    for name, runs in results.items():
        for place, variant in enumerate(DRIVERS[name].variants):
            if not all(variant in run["variants"] for run in runs):
                rows.append([f"{name}, {variant}", "not run", *[""] * (len(heading) - 2)])
                continue
            asked = [run["variants"][variant] for run in runs]
            cuts = milliseconds([each for part in asked for each in part["seconds"]])
            row = [name if variant == "default" else f"{name}, {variant}"]
            row += [f"{mean(share for part in asked for share in part[f'recall@{k}']):.3f}" for k in (5, 10)]
            row.append(f"{cuts['p50']:,.0f} / {cuts['p95']:,.0f} {_load(asked)}")
            for figure, combine in (("index", sum), ("cold", median), ("served", median), ("saved", median)):
                parts = [run[figure] for run in runs if figure in run and not place]
                seconds = [each for part in parts for each in part["seconds"]]
                row.append(f"{combine(seconds):.2f} {_load(parts)}" if parts else "" if place else "none")
            row.append(f"{max(part['megabytes'] for part in asked):,.0f}")
            rows.append([*row, "" if place else f"{install_megabytes(name):,.0f}"])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _load(parts):
    return f"({max(part['load'] for part in parts):.1f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--notes", type=int, help="only the first N of each conversation, for a quick trial")
    parser.add_argument("--only", choices=DRIVERS, action="append")
    later = [f"{name}:{variant}" for name, driver in DRIVERS.items() for variant in driver.variants[1:]]
    parser.add_argument("--skip", choices=later, action="append", default=[], help="leave a slow setting for later")
    parser.add_argument("--results", type=Path, help="keep each result in this folder, and reuse what is there")
    options = parser.parse_args()
    talks, results = sample(options.data, options.questions, options.seed, options.notes), {}
    stamp, kept = (
        hashlib.sha256(json.dumps(talks).encode()).hexdigest()[:8],
        options.results and options.results.resolve(),
    )
    with scratch_home() as home:
        (kept := kept or home).mkdir(parents=True, exist_ok=True)
        for name in options.only or DRIVERS:
            for place, talk in enumerate(talks):
                file = kept / f"{stamp}-{name}-{talk['conversation']}.json"
                found = json.loads(file.read_text()) if file.exists() else {"variants": {}}
                wanted = [each for each in DRIVERS[name].variants if f"{name}:{each}" not in options.skip]
                if missing := [each for each in wanted if each not in found["variants"]]:
                    driver = DRIVERS[name](Path(tempfile.mkdtemp(dir=home)))
                    new = measure(driver, talk, missing, commands=not place and not file.exists())
                    found = {**new, **found, "variants": found["variants"] | new["variants"]}
                    file.write_text(json.dumps(found))
                results.setdefault(name, []).append(found)
    names, notes = ", ".join(str(talk["conversation"]) for talk in talks), sum(len(talk["notes"]) for talk in talks)
    print(f"Conversations {names}: {notes} notes, {options.questions} questions, seed {options.seed}.")
    print(f"In brackets, the load average at the end of that measurement, on {os.cpu_count()} cores.\n")
    print(table(results), CAVEATS, sep="\n")


if __name__ == "__main__":
    main()
