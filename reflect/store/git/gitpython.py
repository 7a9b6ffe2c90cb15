"""The one module that imports GitPython. That takes about 90 ms, so it is loaded only when git is about to run.

GitPython starts git, and reads objects for us. Its `Repo`, `Commit`, `Tree` and `Diff` are not used: they refuse the
ids of a SHA-256 repository, cannot read a reftable, and follow an inherited `GIT_DIR`.
"""

import subprocess
from collections.abc import Mapping, Sequence

try:
    from git import Git, GitCommandNotFound
except ModuleNotFoundError:
    raise
except ImportError as error:  # Importing it runs `git version`.
    raise FileNotFoundError("git") from error


def start(command: Sequence[str], env: Mapping[str, str]) -> Git.AutoInterrupt:
    """Starts git in a session of its own, which has no terminal. Dropping the result ends the process."""
    try:
        return Git().execute(
            list(command), istream=subprocess.PIPE, as_process=True, env=env, shell=False, start_new_session=True
        )
    except GitCommandNotFound as error:
        raise FileNotFoundError("git") from error


class ObjectReader(Git):
    """Reads objects with `get_object_data`, from a running `git cat-file --batch`."""

    def __init__(self, cat_file: "subprocess.Popen[bytes]") -> None:
        super().__init__()
        self.cat_file_all = cat_file

    def _parse_object_header(self, header_line: str) -> tuple[str, str, int]:
        """As GitPython's own, without its demand that an id has the 40 digits of SHA-1."""
        name, kind, size = header_line.split()
        return name, kind, int(size)
