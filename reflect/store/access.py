"""Whether this process may write somewhere. An agent's sandbox often lets it read the home folder, and no more."""

import errno
import os


def is_read_only(folder: str | os.PathLike[str]) -> bool:
    """Found out by trying, since a sandbox refuses what the permissions allow. A full disk is another matter."""
    try:
        os.close(os.open(os.path.join(folder, ".writable"), os.O_WRONLY | os.O_CREAT, 0o600))
    except OSError as error:
        return is_refusal(error)
    return False


def is_refusal(error: OSError) -> bool:
    return error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)
