"""Trains the ranking of human turns, and prints its figures, cross-validated by repository.

DATA holds train.jsonl, dev.jsonl, more.jsonl, invented.jsonl and sources.tsv; docs/ranking.md describes them.
The model-written turns in benchmarks/data are always added.
"""

import argparse
import json
import sys
from itertools import compress
from pathlib import Path

from ranking_data import read_examples
from ranking_figures import Trial, feedback_figures, figures
from ranking_fit import Trainer

from reflect.errors import ReflectError
from reflect.learn.ranking.weights import SHIPPED


def report(title: str, trials: list[Trial]) -> None:
    for name, with_vectors in (("with vectors", True), ("text only", False)):
        print(f"{title}, {name}:", json.dumps(figures(trials, with_vectors=with_vectors)))
        print(f"{title}, {name}, feedback:", json.dumps(feedback_figures(trials, with_vectors=with_vectors)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--out", type=Path, help="where to write the weights (default: the shipped file)")
    parser.add_argument("--holdout", choices=["dev"], help="train without the repositories of this split")
    parser.add_argument("--score-holdout", action="store_true", help="also print the figures on them")
    parser.add_argument("--cache", type=Path, help="a file that keeps the embeddings between runs")
    options = parser.parse_args()
    if options.holdout and not options.out:
        parser.error("--holdout needs --out, so that it does not replace the shipped weights")
    if options.score_holdout and not options.holdout:
        parser.error("--score-holdout needs --holdout")

    examples = read_examples(options.data, options.cache)
    seen = [example for example in examples if example.split != options.holdout]
    weights, folds = Trainer(seen).train()
    weights.save(options.out or SHIPPED)
    report("cross-validated", [(list(compress(seen, fold)), fitted) for fold, fitted in folds])
    if options.score_holdout:
        report("held out", [([example for example in examples if example.split == options.holdout], weights)])


if __name__ == "__main__":
    try:
        main()
    except ReflectError as error:
        sys.exit(error.explain())
