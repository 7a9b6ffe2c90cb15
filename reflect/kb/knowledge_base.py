"""`KnowledgeBase` itself."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from reflect.kb.learning import Learning

if TYPE_CHECKING:
    from reflect.evaluate.finding import Finding


class KnowledgeBase(Learning):
    """A folder of notes with its indexes. Safe to share between threads, and with other processes.

    ```python
    with KnowledgeBase("path/to/kb") as kb:
        kb.remember("Staging runs Postgres 16", type="fact")
        for hit in kb.recall("which database does staging use?").results:
            print(hit.id, hit.score, hit.text)
    ```
    """

    def answer(self, operation: str, arguments: dict[str, Any]) -> dict[str, Any] | None:
        """What the watcher replies to a client, or None for an operation that it does not offer."""
        if operation == "recall":
            return self.recall_for_display(**arguments)
        if operation == "inject":
            from reflect.kb.agents import Agents

            return Agents(self).inject(**arguments)
        return None

    def warm_up(self) -> None:
        """Loads the model and the indexes now, so that the first real recall is as quick as any other."""
        from reflect.recall.request import Request
        from reflect.recall.retrievers import any_question
        from reflect.recall.search import search

        if embedder := self.index.vectors.embedder():
            self.index.mending(self.index.vectors.missing)
            if self.store.settings.embedding.provider == "local":
                any_question(embedder)
        search(self.sources(), Request("warm", vectors=False))

    def chores(self) -> dict[str, Callable[[], object]]:
        """What the watcher runs every five minutes."""
        return {}

    def doctor(self) -> list["Finding"]:
        """The health of the installation. One part that is broken does not hide the others."""
        from reflect.errors import ReflectError
        from reflect.evaluate import doctor
        from reflect.evaluate.finding import Finding

        parts = {
            "files": lambda: doctor.files(self.readable()),
            "git": lambda: doctor.repository(self.index),
            "search": lambda: doctor.search(self.index),
            "transcripts": lambda: doctor.learning(self.index),
            "trust": lambda: doctor.trust(self.mounts()),
        }
        findings: list[Finding] = []
        for topic, examine in parts.items():
            try:
                findings += examine()
            except (ReflectError, OSError) as error:
                findings.append(Finding(topic, "error", str(error), getattr(error, "remedy", "")))
        return findings
