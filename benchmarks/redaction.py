"""Both error rates of redaction, and its speed.

python -m benchmarks.redaction [--show] [--histories FOLDER]

FOLDER holds transcripts at any depth. They have no labels, so `--show` prints what was redacted, and what was kept
though it may be a secret, for a reader to judge. Run it in a checkout of another release to compare.
"""

import argparse
import difflib
import re
import time
from collections import Counter
from pathlib import Path

from reflect.hosts.transcripts import UnknownFormat, read_transcript
from reflect.store.redaction.redact import redact
from tests.support.secret_table import read_cases

ROOT = Path(__file__).parent.parent
TABLES = (ROOT / "tests/store/secrets.txt", ROOT / "benchmarks/data/secrets_held_out.txt")
SEEDS = 20
# Far wider than the rules: a cue with anything that has digits soon after it, or any long word of mixed letters.
SUSPECT = re.compile(
    r"(?i:passw|secret|api.?key|token\b|bearer|cookie|credential)\S*[\s:=\"']{1,6}(?:is )?(?=\S*\d)[\w+/!@#-]{8,}"
    r"|(?<![\w+-])(?=[\w+-]*\d[A-Z])(?=[\w+-]*[a-z]\d)[\w+-]{24,}"
)


def measure_table(path, show):
    """A secret is missed if any six characters of it are left, and a text without one is harmed by any change."""
    cases = [case for seed in range(SEEDS) for case in read_cases(path, seed)]
    secret, harmless = [case for case in cases if case.secrets], [case for case in cases if not case.secrets]
    missed = [case for case in secret if leaks(case)]
    harmed = [case for case in harmless if redact(case.text) != case.text]
    print(f"{path.name}: missed {share(missed, secret)}; harmed {share(harmed, harmless)}")
    if show:
        for case in {case.clean: case for case in missed + harmed}.values():
            print(f"  {case.kind}: {redact(case.text)!r}")


def leaks(case):
    left = redact(case.text)
    pieces = (secret[start : start + 6] for secret in case.secrets for start in range(max(1, len(secret) - 5)))
    return any(left.count(piece) > case.clean.count(piece) for piece in pieces)


def share(some, cases):
    return f"{len(some) / SEEDS:.1f} of {len(cases) // SEEDS} ({len(some) / len(cases):.1%})"


def logged_texts(folder):
    """What the turn log redacts: typed turns, and the agent's replies, commands and edits."""
    for path in sorted(folder.rglob("*.jsonl")):
        try:
            sessions = read_transcript(path).sessions
        except UnknownFormat:
            continue
        for turn in (turn for _, turns in sessions for turn in turns if turn.role != "tool"):
            yield ("typed" if turn.role == "user" else "agent"), turn.text
            for call in turn.calls:
                yield "agent", call.command
                yield from (("agent", text) for write in call.writes for text in (write.added, write.removed))


def measure_histories(folder, show):
    texts = [(who, text) for who, text in logged_texts(folder) if text]
    start = time.process_time()
    cleaned = [redact(text) for _, text in texts]
    seconds = time.process_time() - start
    totals = Counter(who for who, _ in texts)
    print(f"{sum(len(text) for _, text in texts) / 1e6:.1f} MB in {seconds:.1f} s of CPU")
    print(f"{seconds / totals['typed'] * 1000:.2f} ms for each typed turn, with all that the agent did after it")
    changed, hits, suspects = Counter(), {}, {}
    for (who, text), clean in zip(texts, cleaned, strict=True):
        if clean != text:
            changed[who] += 1
            hits |= dict.fromkeys((who, change) for change in changes(text, clean))
        suspects |= {(who, found[0]): None for found in SUSPECT.finditer(clean)}
    for who, total in totals.items():
        print(f"{who}: {changed[who]} of {total} texts changed")
    print(f"{len(hits)} different changes, {len(suspects)} different suspects kept")
    if show:
        for label, rows in (("redacted", hits), ("kept", suspects)):
            for who, excerpt in rows:
                print(f"  {label} {who} {excerpt!r}")


def changes(text, clean):
    old, new = text.split(), clean.split()
    for operation, start, end, _, _ in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if operation != "equal":
            yield f"{' '.join(old[max(0, start - 4) : start])[-50:]} «{' '.join(old[start:end])[:100]}»"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=Path)
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    for table in TABLES:
        measure_table(table, options.show)
    if options.histories:
        measure_histories(options.histories, options.show)
