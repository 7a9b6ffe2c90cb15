"""What `doctor` says about upkeep."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from reflect.store.store import Store
from reflect.upkeep.schedule import EVERY, last_results


class Line(NamedTuple):
    topic: str
    severity: Literal["ok", "info", "warning", "error"]
    message: str
    remedy: str = ""


def health(store: Store) -> Iterator[Line]:
    last = last_results(store)
    for job in (job for job in EVERY if job in last):
        message = f"{job}, {last[job].at[:16].replace('T', ' ')} UTC: {last[job].summary}"
        if last[job].status == "ok":
            yield Line("upkeep", "ok", message)
        else:
            yield Line("upkeep", "warning", message, f"`reflect upkeep {job}` runs it again.")
    if never := [job for job in EVERY if job not in last]:
        yield Line("upkeep", "info", f"not run yet: {', '.join(never)}", "The watcher runs them, or `reflect upkeep`.")
    for found in last["drift"].details.get("drifting", ()) if "drift" in last else ():
        message = (
            f"the {found['recent']} recent notes about {found['entity']} differ from the {found['older']} before them"
            f" (MMD² {found['mmd']}, p = {found['p_value']})"
        )
        yield Line("drift", "warning", message, "See whether the older ones still hold: `reflect entity show`.")
