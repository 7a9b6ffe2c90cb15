"""`KnowledgeBase` itself."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from reflect.kb.learning import Learning

if TYPE_CHECKING:
    from reflect.evaluate.finding import Finding
    from reflect.kb.agents import Agents
    from reflect.kb.entities import Entities
    from reflect.kb.exchange import Exchange
    from reflect.kb.guards import Guards
    from reflect.kb.mounts import Mounts
    from reflect.kb.projects import Projects
    from reflect.kb.tasks import Tasks
    from reflect.kb.team import Team
    from reflect.kb.upkeep import Upkeep
    from reflect.store.short_term import ShortTerm


class KnowledgeBase(Learning):
    """A folder of notes with its indexes. Safe to share between threads, and with other processes.

    ```python
    with KnowledgeBase("path/to/kb") as kb:
        kb.remember("Staging runs Postgres 16", type="fact")
        for hit in kb.recall("which database does staging use?").results:
            print(hit.id, hit.score, hit.text)
    ```
    """

    @property
    def agents(self) -> "Agents":
        """Injection into agents' sessions."""
        from reflect.kb.agents import Agents

        return Agents(self)

    @property
    def guards(self) -> "Guards":
        """Guards, their replay and their outcomes."""
        from reflect.kb.guards import Guards

        return Guards(self)

    @property
    def tasks(self) -> "Tasks":
        """Resumable tasks."""
        from reflect.kb.tasks import Tasks

        return Tasks(self)

    @property
    def entities(self) -> "Entities":
        """Entities, their aliases and their graph."""
        from reflect.kb.entities import Entities

        return Entities(self)

    @property
    def projects(self) -> "Projects":
        """The projects that notes are filed under, and their merging."""
        from reflect.kb.projects import Projects

        return Projects(self)

    @property
    def upkeep(self) -> "Upkeep":
        """The scheduled jobs, and tiers."""
        from reflect.kb.upkeep import Upkeep

        return Upkeep(self)

    @property
    def exchange(self) -> "Exchange":
        """Export, import and token usage."""
        from reflect.kb.exchange import Exchange

        return Exchange(self)

    @property
    def team(self) -> "Team":
        """Sharing, syncing, trust and the fleet."""
        from reflect.kb.team import Team

        return Team(self)

    @property
    def servers(self) -> "Mounts":
        """The servers that are mounted like team knowledge bases."""
        from reflect.kb.mounts import Mounts

        return Mounts(self)

    @property
    def short_term(self) -> "ShortTerm":
        """Values scoped to a session. They live in this process only, and never reach git."""
        from reflect.store.short_term import short_term_of

        return short_term_of(str(self.root))

    def doctor(self) -> list["Finding"]:
        """The health of the installation. One part that is broken does not hide the others."""
        from reflect.errors import ReflectError
        from reflect.evaluate import doctor, hosts, vocabulary
        from reflect.evaluate.finding import Finding
        from reflect.kb import hindsight, secret_check, upkeep

        parts: dict[str, Callable[[], Iterable[Finding]]] = {
            "files": lambda: doctor.files(self.readable()),
            "git": lambda: doctor.repository(self.index),
            "secrets": lambda: secret_check.findings(self.index.store),
            "search": lambda: doctor.search(self.index),
            "transcripts": lambda: doctor.learning(self.index),
            "projects": self.projects.findings,
            "hosts": lambda: hosts.findings(str(self.root), self.project),
            "upkeep": lambda: upkeep.findings(self.index),
            "vocabulary": lambda: vocabulary.findings(self.index),
            "hindsight": lambda: hindsight.findings(self),
            "trust": lambda: doctor.trust(self.mounts()),
        }
        findings: list[Finding] = []
        for topic, examine in parts.items():
            try:
                findings += examine()
            except (ReflectError, OSError) as error:
                findings.append(Finding(topic, "error", str(error), getattr(error, "remedy", "")))
        return findings
