"""`reflect doctor`: every part's findings. One part that is broken does not hide the others."""

from collections.abc import Callable, Iterable

from reflect.errors import ReflectError
from reflect.reports.doctor import hindsight, hosts, installation, projects, secrets, upkeep, vocabulary
from reflect.reports.doctor.finding import Finding
from reflect.workspace import Workspace


def doctor(workspace: Workspace) -> list[Finding]:
    index = workspace.index
    parts: dict[str, Callable[[], Iterable[Finding]]] = {
        "files": lambda: installation.files(workspace.readable()),
        "git": lambda: installation.repository(index),
        "secrets": lambda: secrets.findings(index.store),
        "search": lambda: installation.search(index),
        "transcripts": lambda: installation.learning(index),
        "projects": lambda: projects.findings(workspace),
        "hosts": lambda: hosts.findings(str(workspace.root), workspace.project),
        "upkeep": lambda: upkeep.findings(index),
        "vocabulary": lambda: vocabulary.findings(index),
        "hindsight": lambda: hindsight.findings(workspace),
        "trust": lambda: installation.trust(workspace.mounts()),
    }
    findings: list[Finding] = []
    for topic, examine in parts.items():
        try:
            findings += examine()
        except (ReflectError, OSError) as error:
            findings.append(Finding(topic, "error", str(error), getattr(error, "remedy", "")))
    return findings
