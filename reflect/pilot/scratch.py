"""A throwaway knowledge base with the person's settings and, if Hindsight is on, a throwaway bank."""

import json
import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reflect.api.knowledge_base import KnowledgeBase
from reflect.errors import ReflectError, Unavailable
from reflect.hindsight.hindsight import Hindsight
from reflect.hindsight.shadow import ShadowLog
from reflect.recall.request import Recall
from reflect.store import clock
from reflect.store.settings import Settings

log = logging.getLogger("reflect")


class Scratch:
    def __init__(self, kb: KnowledgeBase, folder: Path) -> None:
        self.kb, self._folder = kb, folder
        self.mode = kb.workspace.store.settings.hindsight.mode
        self._hindsight = Hindsight(kb.workspace)

    def recall(self, query: str) -> Recall:
        """Fails unless Hindsight has played the part that the mode gives it."""
        if self.mode == "off":
            return self.kb.recall(query)
        self.mirror()
        (shadowed := ShadowLog(str(self.kb.root))).claim()  # So that the recall starts no worker that outlives us.
        found = self.kb.recall(query)
        self._hindsight.catch_up()
        if self.mode == "hybrid":
            took_part = found.explanation["hindsight"].get("suggested")
        else:
            took_part = any(e["trace"] == found.trace and e["hindsight"].get("results") for e in shadowed.entries(1))
        if not took_part:
            raise Unavailable("; ".join([f"Hindsight gave nothing for {query!r}", *found.notices]))
        return found

    def mirror(self) -> None:
        if self.mode != "off" and (refused := self._hindsight.sync().refused):
            raise Unavailable(next(iter(refused.values())))

    def hindsight_says(self, query: str) -> str:
        """Its own answer, before we have filtered it."""
        self.mirror()
        return "\n".join(each.text for each in self._hindsight.mirror().search(query, None, deep=True)[0])

    def teach(self, session: str, command: str, said: str) -> None:
        """Learns from a release in which the agent ran `command`, the person said `said`, and the agent went on."""
        messages: list[dict[str, Any]] = [
            {"role": "user", "content": f"Release the {session} package"},
            _shell(command),
            {"role": "user", "content": said},
            *map(_shell, ("uv build", "uv publish")),
        ]
        common = {"cwd": self.kb.workspace.cwd, "timestamp": clock.now().isoformat()}
        file = self._folder / f"{session}.jsonl"
        file.write_text("".join(json.dumps({**common, **each}) + "\n" for each in messages), encoding="utf-8")
        self.kb.learn(file)


def _shell(command: str) -> dict[str, Any]:
    return {"role": "assistant", "content": "", "tool_calls": [{"name": "shell", "input": {"command": command}}]}


@contextmanager
def scratch(settings: Settings, mode: str) -> Iterator[Scratch]:
    """It changes `REFLECT_HOME` for the whole process meanwhile, so it is not for a server's threads."""
    overrides = {name: value for name, value in settings.as_mapping().items() if name in settings.origins}
    overrides |= {"team.kbs": (), "judge.backend": "none", "index.postgres_url": "", "watch": False}
    overrides |= {"hindsight.mode": mode, "hindsight.bank": f"reflect-scratch-{os.urandom(6).hex()}"}
    overrides["hindsight.kinds"] = ("memories", "patterns", "corrections")
    with tempfile.TemporaryDirectory(prefix="reflect-pilot-") as name, _home(folder := Path(name).resolve()):
        (project := folder / "shop").mkdir()
        with KnowledgeBase(folder / "kb", cwd=project, settings=overrides) as kb:
            kb.init()
            try:
                yield Scratch(kb, folder)
            finally:
                if mode != "off":
                    _delete_bank(kb)


@contextmanager
def _home(folder: Path) -> Iterator[None]:
    before = os.environ.get("REFLECT_HOME")
    os.environ["REFLECT_HOME"] = str(folder / "home")
    try:
        yield
    finally:
        if before is None:
            del os.environ["REFLECT_HOME"]
        else:
            os.environ["REFLECT_HOME"] = before


def _delete_bank(kb: KnowledgeBase) -> None:
    mirror = Hindsight(kb.workspace).mirror()
    try:
        with mirror.client() as client:
            client.delete_bank()
    except ReflectError as error:
        if mirror.queue.held():
            log.warning("the scratch bank %s could not be deleted: %s", mirror.bank, error)
