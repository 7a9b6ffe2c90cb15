"""Times embedding, ranking and finding repeats on the natural turns in DATA (see train_ranking.py)."""

import argparse
import time
from pathlib import Path

from ranking_data import embed, read_examples

from reflect.learn.likeness import Statement, find_repeats
from reflect.learn.ranking import embedding_text, rank
from reflect.learn.ranking.wording import salience


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--cache", type=Path, help="the embeddings of train_ranking.py; never used while timing")
    options = parser.parse_args()
    turns = [each.candidate for each in read_examples(options.data, options.cache) if each.stratum == "natural"]
    salience.cache_clear()

    marks = [(time.perf_counter(), time.process_time())]

    def lap(step: str) -> None:
        marks.append((time.perf_counter(), time.process_time()))
        wall, cpu = (now - before for before, now in zip(*marks[-2:], strict=True))
        print(f"{step}: {len(turns) / wall:.0f} turns a second; {1000 * cpu / len(turns):.2f} ms of CPU a turn")

    vectors = embed([embedding_text(turn.text) for turn in turns], None)
    lap("embed")
    ratings = rank(turns, vectors)
    lap("rank")
    statements = [
        Statement(turn.text, vector, turn.session, rating.score, rating.corrective)
        for turn, vector, rating in zip(turns, vectors, ratings, strict=True)
    ]
    find_repeats(statements, statements)
    lap(f"find repeats among {len(turns)}")


if __name__ == "__main__":
    main()
