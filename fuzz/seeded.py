"""Runs a fuzzer that starts from seeds of text, for the seconds that the command line gives."""

import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import atheris


def fuzz(try_input: Callable[[bytes], None], seeds: Iterable[str], *options: str) -> None:
    name = Path(sys.argv[0]).stem
    if len(sys.argv) != 2 or not sys.argv[1].isdigit():
        sys.exit(f"usage: python fuzz/{name}.py SECONDS")
    folder = Path(tempfile.mkdtemp(prefix=f"fuzz-{name.replace('_', '-')}-"))
    print(f"The corpus and any finding go to {folder}", file=sys.stderr)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed.encode())
    common = [f"-max_total_time={int(sys.argv[1])}", "-timeout=10", f"-artifact_prefix={folder}/"]
    atheris.Setup([sys.argv[0], *common, *options, str(folder)], try_input)
    atheris.Fuzz()
