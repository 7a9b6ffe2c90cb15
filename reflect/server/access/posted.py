"""The transcripts that callers post. Their lessons are the team's; their other turns stay the caller's."""

import json
import ntpath
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from reflect.errors import InvalidInput
from reflect.learn.pipeline import Run, learn
from reflect.learn.report import Report
from reflect.model.note import digest
from reflect.server.access.caller import Caller
from reflect.store.locks import locked
from reflect.text.strings import slug
from reflect.workspace import Workspace


def learn_posted(
    workspace: Workspace,
    caller: Caller,
    session: str,
    messages: Sequence[Mapping[str, Any]],
    project: str | None,
    *,
    dry_run: bool,
) -> Report:
    """Learns from a plain transcript, which is on disk only meanwhile."""
    if project and (os.path.isabs(project) or ntpath.isabs(project)):
        raise InvalidInput(f"{project!r} is a folder", "Give the project's name, such as github.com/acme/api.")
    # A relative `cwd` is taken as a name, so nothing on this machine is looked at.
    lines = [json.dumps({**message, "cwd": project}) + "\n" for message in messages]
    name = f"{_session_prefix(caller)}{slug(session, 40)}-{digest(session, length=4)}"
    folder = workspace.store.state_folder
    file = folder / "posted" / f"{name}.jsonl"
    with locked(folder / "posting", "learning"):
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            file.write_text("".join(lines), encoding="utf-8")
            episodes = caller.name is None and workspace.keeps_episodes
            report = learn(workspace, Run(paths=[file], episodes=episodes, dry_run=dry_run))
        finally:
            file.unlink(missing_ok=True)  # It is not redacted.
    report.problems = [replace(problem, path=session) for problem in report.problems]
    return report


def own_turns(caller: Caller, turns: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Those of these pending turns that the caller has posted, without what they say of the server or of others."""
    own = [turn for turn in turns if is_own_session(caller, turn["source"]["session"])]
    ids = {turn["id"] for turn in own}
    for turn in own:
        del turn["source"]["file"]
        if turn["repeat_of"] not in ids:
            turn["repeat_of"] = None
    return own


def is_own_session(caller: Caller, session: str) -> bool:
    return session.startswith(_session_prefix(caller))


def _session_prefix(caller: Caller) -> str:
    """No name holds a dot, so this is the start of no other caller's sessions."""
    return f"{caller.signature.replace(':', '.')}.." if caller.signature else ""
