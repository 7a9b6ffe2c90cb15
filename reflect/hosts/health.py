"""When each host's hooks last fired, and the faults that they swallowed. Every hook imports this: keep it light."""

import contextlib
import json
import os
import time
from typing import NamedTuple

from reflect.errors import ReflectError
from reflect.store.home import make_private, state_path

_LOG_BYTES = 64_000
_MESSAGE_CHARS = 300


class Fault(NamedTuple):
    """Something that a hook or its worker could not do. `at` is in seconds since the epoch."""

    at: float
    host: str
    event: str
    message: str


def folder() -> str:
    """Where this module keeps its files, in the local state."""
    return state_path("hooks")


def fired(host: str, kind: str) -> None:
    """Notes that an event came now, as the time of an empty file."""
    with open(path := os.path.join(make_private(folder()), f"{host}.{kind}"), "ab"):
        os.utime(path)


def last_fired(host: str) -> dict[str, float]:
    """The time of each kind of event that has ever come from this host."""
    names = os.listdir(folder()) if os.path.isdir(folder()) else []
    own = (name for name in names if name.startswith(f"{host}."))
    return {name.partition(".")[2]: os.path.getmtime(os.path.join(folder(), name)) for name in own}


def describe(error: BaseException) -> str:
    """The cause, in a line. A bug gives its place and not its text, which could quote a prompt or a command."""
    if isinstance(error, ReflectError | OSError | ImportError):
        return str(error)
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = f" at {os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}" if trace else ""
    return f"a bug in reflect: {type(error).__name__}{place}"


def record_fault(host: str, event: str, message: str) -> None:
    """Appends to a log that keeps about its last `_LOG_BYTES`, and as much again in an older file."""
    path = os.path.join(make_private(folder()), "faults.jsonl")
    with contextlib.suppress(FileNotFoundError):
        if os.path.getsize(path) > _LOG_BYTES:
            os.replace(path, f"{path}.old")
    from reflect.text.strings import one_line  # Few hooks get here.

    fault = Fault(time.time(), one_line(host, 40), event[:40], one_line(message, _MESSAGE_CHARS))
    with open(path, "ab") as log:
        log.write(json.dumps(fault._asdict()).encode() + b"\n")


def faults(since: float = 0) -> list[Fault]:
    """Oldest first."""
    found = []
    for name in ("faults.jsonl.old", "faults.jsonl"):
        with contextlib.suppress(OSError), open(os.path.join(folder(), name), "rb") as log:
            for line in log:
                with contextlib.suppress(ValueError, TypeError):  # Torn by a crash.
                    if (fault := Fault(**json.loads(line))).at > since:
                        found.append(fault)
    return found


def notice(unrecorded: str = "") -> str:
    """One line about the faults that the person has not been told of, who counts as told from now on."""
    told, since = os.path.join(folder(), "told"), 0.0
    with contextlib.suppress(OSError, ValueError), open(told, "rb") as file:
        since = float(file.read())
    if new := faults(since):
        with contextlib.suppress(OSError), open(told, "w", encoding="ascii") as mark:
            mark.write(repr(max(fault.at for fault in new)))
    messages = [fault.message for fault in new] + ([unrecorded] if unrecorded else [])
    if not messages:
        return ""
    more = f" (and {len(messages) - 1} more)" if len(messages) > 1 else ""
    return f"reflect: a hook failed: {messages[-1]}{more}. Run `reflect doctor`."
