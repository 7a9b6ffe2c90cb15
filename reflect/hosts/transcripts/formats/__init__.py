"""One module per host. A module is found by being here and defining `FORMAT`."""

import functools
import importlib
import pkgutil

from reflect.hosts.transcripts.format import Format


@functools.cache
def formats() -> tuple[Format, ...]:
    """The plain format comes last, because it takes any messages that have a role."""
    names = sorted((module.name for module in pkgutil.iter_modules(__path__)), key=lambda name: (name == "plain", name))
    return tuple(importlib.import_module(f"{__name__}.{name}").FORMAT for name in names)
