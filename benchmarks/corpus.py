"""Invented notes for the benchmarks: seeded, with a vocabulary as lopsided as real writing's."""

import itertools
import json
import random
import re
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np

SYSTEMS = "billing checkout search gateway scheduler ledger mailer importer dashboard catalogue uploader sandbox"
THINGS = (
    "cache queue index timeout certificate migration webhook token replica bucket pipeline schema cookie socket "
    "backup alert quota snapshot secret template thumbnail invoice locale cursor checksum heartbeat firewall shard"
)
VERBS = "retries rotates drops validates compresses streams caches rejects signs batches throttles archives rebuilds"
WHEN = (
    "on every deploy|after a restart|during the nightly job|under heavy load|in staging|before each release|"
    "when the disk is full|for large customers|on weekends|behind a feature flag|if the network is slow|in the tests"
)
TYPES = ("fact", "fact", "event", "preference", "procedure")
SENTENCES = 1500


@cache
def sentences() -> list[str]:
    """What every note is made of. Each has common words and two invented names, some of which are rare."""
    rng = random.Random(1)
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    names = ["".join(rng.choices(syllables, k=3)) for _ in range(3000)]
    rarity = list(itertools.accumulate(1 / (rank + 5) for rank in range(len(names))))

    def sentence() -> str:
        system, thing, verb = (rng.choice(words.split()) for words in (SYSTEMS, THINGS, VERBS))
        first, second = rng.choices(names, cum_weights=rarity, k=2)
        return f"The {system} service {verb} the {first} {thing} for {second} {rng.choice(WHEN.split('|'))}."

    return [sentence() for _ in range(SENTENCES)]


def notes(count: int, seed: int = 2) -> list[dict]:
    """Each is two or three sentences, about 30 words."""
    rng, start = random.Random(seed), datetime(2025, 1, 1, tzinfo=UTC)
    return [
        {
            "id": f"m-{seed}-{number}",
            "type": rng.choice(TYPES),
            "occurred_at": (start + timedelta(hours=rng.randrange(15_000))).isoformat(),
            "text": " ".join(rng.sample(sentences(), rng.choice((2, 2, 3)))),
        }
        for number in range(count)
    ]


def write_notes(root: Path, count: int) -> None:
    """One Markdown file a note up to 20,000, which is the harder case for a scan, and JSONL beyond."""
    made = notes(count)
    for start in range(0, count, 1000):
        part, folder = made[start : start + 1000], Path(root) / "memories" / f"{start // 1000:03}"
        folder.mkdir(parents=True, exist_ok=True)
        if count > 20_000:
            (folder / "notes.jsonl").write_text("".join(json.dumps(note) + "\n" for note in part))
            continue
        for note in part:
            header = "".join(f"{name}: {note[name]}\n" for name in ("id", "type", "occurred_at"))
            (folder / f"{note['id']}.md").write_text(f"---\n{header}---\n{note['text']}\n")


def queries(count: int) -> list[str]:
    """Questions about sentences that the notes hold, each with common words and one rare one."""
    picked = [sentence.split() for sentence in random.Random(3).sample(sentences(), count)]
    return [f"when does {words[1]} use the {words[5]} {words[6]}?" for words in picked]


def seed_vectors(index) -> None:
    """Fills the vector store in seconds: a note gets the mean of its sentences' real vectors.

    That keeps the clustering of real embeddings, which is what a vector index's speed and accuracy depend on.
    """
    index.reconcile()
    embedder, vectors = index.vectors.open()
    known = dict(zip(sentences(), embedder.embed(sentences()), strict=True))
    stored = vectors.stored()
    rows = [row for row in index.catalogue.rows("SELECT key, searched FROM texts") if row[0] not in stored]
    rows = [
        (key, parts) for key, text in rows if (parts := [s for s in re.findall(r"The [^.]+\.", text) if s in known])
    ]
    for start in range(0, len(rows), 20_000):
        batch = rows[start : start + 20_000]
        matrix = np.array([sum(known[part] for part in parts) for _, parts in batch], np.float32)
        vectors.add([key for key, _ in batch], matrix / np.linalg.norm(matrix, axis=1, keepdims=True))
    vectors.tidy(set(index.catalogue.column("SELECT key FROM texts")))
