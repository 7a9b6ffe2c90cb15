"""Reads the labelled turns that the ranking is trained on, and embeds them."""

import csv
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reflect.errors import InvalidInput
from reflect.index.models.checkpoint import find_checkpoint
from reflect.index.models.embedder import Matrix
from reflect.index.models.local import LocalEmbedder
from reflect.learn.ranking import WEIGHTS_MODEL, TurnToRank, embedding_text

INVENTED = Path(__file__).with_name("data")


@dataclass(frozen=True)
class Example:
    """A labelled turn."""

    candidate: TurnToRank
    label: str
    stratum: str
    """`natural` turns are a fair sample. The `enriched`, `ranked` and `invented` ones are richer in rules."""
    split: str
    group: str | None
    """Shared by the turns of one repository that teach the same lesson."""
    vector: Matrix

    @property
    def is_rule(self) -> bool:
        return self.label == "rule"


def read_examples(folder: Path, cache: Path | None) -> list[Example]:
    """The turns in `folder`, and the model-written ones in `benchmarks/data`."""
    try:
        with (folder / "sources.tsv").open(encoding="utf-8-sig") as file:
            splits = {row["github_repository"]: row["split"] for row in csv.DictReader(file, delimiter="\t")}
        rows = []
        paths = [folder / f"{name}.jsonl" for name in ("train", "dev", "more", "invented")]
        for path in (*paths, *sorted(INVENTED.glob("*.jsonl"))):
            with path.open(encoding="utf-8-sig") as file:
                rows += [json.loads(line) for line in file if line.strip()]
    except (OSError, ValueError, KeyError) as error:
        raise InvalidInput(f"{folder} does not hold the labelled turns: {error}") from error
    vectors = embed([embedding_text(row["text"]) for row in rows], cache)
    return [
        Example(
            TurnToRank(
                row["text"],
                row.get("previous", ""),
                row.get("next", ""),
                interrupted=row.get("interrupted", False),
                opening=row.get("turn") == 0 and not row["previous"],
                project=row.get("repo"),
                session=row.get("session", ""),
            ),
            row["label"],
            row.get("stratum", "invented"),
            splits.get(row.get("repo"), "train"),
            row.get("group"),
            vector,
        )
        for row, vector in zip(rows, vectors, strict=True)
    ]


def embed(texts: Sequence[str], cache: Path | None) -> Matrix:
    """One row for each text, zero for an empty one. `cache` keeps them between runs."""
    known = {}
    if cache and cache.exists():
        with np.load(cache) as saved:
            known = dict(zip(saved["texts"].tolist(), saved["vectors"], strict=True))
    if missing := sorted(set(texts) - known.keys() - {""}):
        embedder = LocalEmbedder(find_checkpoint(WEIGHTS_MODEL, download=True))
        known.update(zip(missing, embedder.embed(missing, query=True), strict=True))
        if cache:
            with cache.open("wb") as file:
                np.savez_compressed(file, texts=list(known), vectors=list(known.values()))
    nothing = np.zeros_like(next(iter(known.values())))
    return np.array([known.get(text, nothing) for text in texts])
