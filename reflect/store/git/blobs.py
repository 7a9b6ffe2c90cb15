"""Reads the contents of files as git stores them, so still encrypted where they are."""

import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from reflect.store.git import runner
from reflect.store.git.runner import GitError

PLAIN = "100644"
SUBMODULE = "160000"
_PER_BATCH = 200


class Blob(NamedTuple):
    """A file as a commit holds it."""

    mode: str
    id: str

    @property
    def is_regular(self) -> bool:
        """Whether it is neither a link nor a submodule."""
        return self.mode.startswith("100")


def read_blobs(root: Path, ids: Sequence[str]) -> Iterator[bytes]:
    """The content of each. One batch is in memory at a time, and no git runs while the caller works on it."""
    for start in range(0, len(ids), _PER_BATCH):
        yield from _read_batch(root, ids[start : start + _PER_BATCH])


def _read_batch(root: Path, ids: Sequence[str]) -> list[bytes]:
    with runner.running(root, "cat-file", "--batch") as process:
        from reflect.store.git.gitpython import ObjectReader

        reader, contents = ObjectReader(process), []
        deadline = threading.Timer(runner.TIMEOUT, runner.stop, [process])  # A partial clone fetches what it lacks.
        deadline.start()
        try:
            for name in ids:
                _, _, size, data = reader.get_object_data(name)
                if len(data) != size:
                    raise ValueError("the object was cut short")
                contents.append(data)
        except (ValueError, BrokenPipeError) as error:
            runner.stop(process)
            cause = process.communicate()[1].decode("utf-8", "replace").strip()
            raise GitError(f"git cannot read the object {ids[len(contents)]}", cause) from error
        finally:
            deadline.cancel()
    return contents
