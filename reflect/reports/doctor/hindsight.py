"""The state of the Hindsight mirror."""

from collections.abc import Iterator

from reflect.hindsight.hindsight import Hindsight
from reflect.reports.doctor.finding import Finding
from reflect.text.strings import count
from reflect.workspace import Workspace


def findings(workspace: Workspace) -> Iterator[Finding]:
    if workspace.store.settings.hindsight.mode == "off":
        return
    status, retry = Hindsight(workspace).status(), "`reflect hindsight sync` tries again."
    summary = f"{status['mode']} mode, bank {status['bank']}: {status['mirrored']:,} mirrored"
    summary += f", {status['waiting']:,} waiting"
    if "error" in status:
        yield Finding("hindsight", "warning", f"{status['error']} ({summary})", status["remedy"])
    elif status["last_failure"]:
        yield Finding("hindsight", "warning", f"the last attempt failed: {status['last_failure']} ({summary})", retry)
    else:
        yield Finding("hindsight", "ok", summary)
    if refused := status["refused"]:
        name, why = next(iter(refused.items()))
        message = f"{count(len(refused), 'note')} refused, such as {name}: {why}"
        yield Finding("hindsight", "warning", message, "Edit the note, or run `reflect hindsight reconcile`.")
