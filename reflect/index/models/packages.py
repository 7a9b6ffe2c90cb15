"""The packages that search by meaning needs. They have no wheel for some systems, where reflect installs without."""

import platform
from importlib.util import find_spec

from reflect.errors import Unavailable

_REMEDY = (
    "LanceDB has no wheel for Intel Macs or Windows on Arm, and onnxruntime none for Python 3.15. "
    "Elsewhere, install reflect again on Python 3.13: `pipx install --force --python python3.13 .`"
)


class NotInstalled(Unavailable):
    """A package that search by meaning needs is absent."""


def require(*packages: str) -> None:
    """Raises `NotInstalled` unless all of them are there. It imports none."""
    if absent := [name for name in packages if find_spec(name) is None]:
        system = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
        verb = "is" if len(absent) == 1 else "are"
        raise NotInstalled(f"{' and '.join(absent)} {verb} not installed for {system}", _REMEDY)
