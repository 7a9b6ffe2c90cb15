"""`KnowledgeBase` itself."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from reflect.api.learning import Learning

if TYPE_CHECKING:
    from reflect.api.agents import Agents
    from reflect.api.entities import Entities
    from reflect.api.exchange import Exchange
    from reflect.api.guards import Guards
    from reflect.api.mounts import Mounts
    from reflect.api.projects import Projects
    from reflect.api.tasks import Tasks
    from reflect.api.team import Team
    from reflect.api.upkeep import Upkeep
    from reflect.reports.doctor.finding import Finding
    from reflect.state.short_term import ShortTerm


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
        from reflect.api.agents import Agents

        return Agents(self)

    @property
    def guards(self) -> "Guards":
        """Guards, their replay and their outcomes."""
        from reflect.api.guards import Guards

        return Guards(self)

    @property
    def tasks(self) -> "Tasks":
        """Resumable tasks."""
        from reflect.api.tasks import Tasks

        return Tasks(self)

    @property
    def entities(self) -> "Entities":
        """Entities, their aliases and their graph."""
        from reflect.api.entities import Entities

        return Entities(self)

    @property
    def projects(self) -> "Projects":
        """The projects that notes are filed under, and their merging."""
        from reflect.api.projects import Projects

        return Projects(self)

    @property
    def upkeep(self) -> "Upkeep":
        """The scheduled jobs, and tiers."""
        from reflect.api.upkeep import Upkeep

        return Upkeep(self)

    @property
    def exchange(self) -> "Exchange":
        """Export, import and token usage."""
        from reflect.api.exchange import Exchange

        return Exchange(self)

    @property
    def team(self) -> "Team":
        """Sharing, syncing, trust and the fleet."""
        from reflect.api.team import Team

        return Team(self)

    @property
    def servers(self) -> "Mounts":
        """The servers that are mounted like team knowledge bases."""
        from reflect.api.mounts import Mounts

        return Mounts(self)

    @property
    def short_term(self) -> "ShortTerm":
        """Values scoped to a session. They live in this process only, and never reach git."""
        from reflect.state.short_term import short_term_of

        return short_term_of(str(self.root))

    def doctor(self) -> list["Finding"]:
        """The health of the installation. One part that is broken does not hide the others."""
        from reflect.api import hindsight, upkeep
        from reflect.errors import ReflectError
        from reflect.reports.doctor import hosts, installation, secrets, vocabulary
        from reflect.reports.doctor.finding import Finding

        parts: dict[str, Callable[[], Iterable[Finding]]] = {
            "files": lambda: installation.files(self.readable()),
            "git": lambda: installation.repository(self.index),
            "secrets": lambda: secrets.findings(self.index.store),
            "search": lambda: installation.search(self.index),
            "transcripts": lambda: installation.learning(self.index),
            "projects": self.projects.findings,
            "hosts": lambda: hosts.findings(str(self.root), self.project),
            "upkeep": lambda: upkeep.findings(self.index),
            "vocabulary": lambda: vocabulary.findings(self.index),
            "hindsight": lambda: hindsight.findings(self),
            "trust": lambda: installation.trust(self.mounts()),
        }
        findings: list[Finding] = []
        for topic, examine in parts.items():
            try:
                findings += examine()
            except (ReflectError, OSError) as error:
                findings.append(Finding(topic, "error", str(error), getattr(error, "remedy", "")))
        return findings
