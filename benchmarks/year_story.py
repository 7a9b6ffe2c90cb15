"""An invented year of sessions: lessons, changes of mind, and a great deal of noise."""

import json
import random
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

START = datetime(2025, 1, 1, tzinfo=UTC)
PROJECTS = ("shop", "billing", "search", "mobile")
# What it is for, the two tools to choose between, and how someone would ask about it later.
CHOICES = (
    ("installing packages", "uv", "pip", "how do I install a package?"),
    ("running the test matrix", "nox", "tox", "what runs the test matrix?"),
    ("linting", "ruff", "flake8", "which linter do we use?"),
    ("HTTP requests", "httpx", "urllib3", "which library makes HTTP calls?"),
    ("database migrations", "alembic", "yoyo", "how do I write a migration?"),
    ("logging", "structlog", "loguru", "how should this module log?"),
    ("frontend dependencies", "pnpm", "yarn", "add a dependency to the frontend"),
    ("container images", "podman", "docker", "build the container image"),
    ("type checking", "pyright", "mypy", "check the types"),
    ("parsing dates", "pendulum", "arrow", "parse this date string"),
    ("browser tests", "playwright", "cypress", "write a test in the browser"),
    ("documentation", "mkdocs", "sphinx", "what builds the docs?"),
)
_RULES = (
    "No, always use {new} for {purpose}, not {old}.",
    "From now on use {new} instead of {old} for {purpose}.",
    "Never use {old} for {purpose} in this repo. Use {new}.",
    "Remember: we use {new} for {purpose}, not {old}.",
)
_THINGS = """checkout invoice cart login export importer scheduler webhook cache report upload profile inbox pricing
sitemap receipt refund coupon avatar dashboard""".split()  # noqa: SIM905
_PARTS = ("page", "endpoint", "job", "form", "query", "handler", "model", "screen")
_TASKS = (
    "Add pagination to the {thing} {part}.",
    "The {thing} {part} returns a 500 for order {number}. Can you find out why?",
    "Write tests for the {thing} {part}.",
    "Explain how the {thing} {part} talks to the {other} service.",
    "Rename the {thing} {part} and update its callers.",
    "Profile the {thing} {part}; it took {number} ms yesterday.",
)
_FOLLOW_UPS = (
    "Looks good, commit it.",
    "No, show me the diff first.",
    "No worries, carry on.",
    "That broke the {other} {part}. Have another look.",
    "Thanks. What about the case where the {other} is empty?",
    "Run the tests again.",
    "Also handle ticket {number} while you are there.",
)


@dataclass(frozen=True)
class Lesson:
    project: str
    question: str
    tool: str
    words: str
    day: int
    until: int | None = None
    """The day on which the person changed their mind."""

    def holds_on(self, day: int) -> bool:
        return self.day <= day and (self.until is None or day < self.until)


@dataclass
class Session:
    id: str
    project: str
    at: datetime
    turns: list[str] = field(default_factory=list)


def story(seed: int, days: int, sessions: int) -> tuple[list[Lesson], list[list[Session]]]:
    """Each lesson is said once, and half of them again. A third are reversed later. The sessions are by day."""
    chance = random.Random(seed)
    by_day: list[list[Session]] = [[] for _ in range(days)]
    for number in range(sessions):
        day = number * days // sessions
        at = START + timedelta(days=day, hours=8, minutes=30 * len(by_day[day]))
        turns = [_noise(chance, _TASKS), *(_noise(chance, _FOLLOW_UPS) for _ in range(chance.randint(1, 4)))]
        by_day[day].append(Session(f"{chance.getrandbits(64):016x}", chance.choice(PROJECTS), at, turns))
    lessons = []
    for project in PROJECTS:
        own = [(day, each) for day, held in enumerate(by_day) for each in held if each.project == project]
        for purpose, *tools, question in chance.sample(CHOICES, min(len(CHOICES), len(own) // 6)):
            chance.shuffle(tools)
            (day, first), (again, second), (later, third) = (own[n] for n in sorted(chance.sample(range(len(own)), 3)))
            words, reverse = (
                chance.choice(_RULES).format(new=new, old=old, purpose=purpose) for new, old in (tools, tools[::-1])
            )
            first.turns.insert(1, words)
            second.turns += [words] * (chance.random() < 0.5)
            if chance.random() < 1 / 3 and later > again:
                third.turns.insert(1, reverse)
                lessons.append(Lesson(project, question, tools[1], reverse, later))
                lessons.append(Lesson(project, question, tools[0], words, day, later))
            else:
                lessons.append(Lesson(project, question, tools[0], words, day))
    return lessons, by_day


def _noise(chance: random.Random, forms: tuple[str, ...]) -> str:
    thing, other = chance.sample(_THINGS, 2)
    return chance.choice(forms).format(
        thing=thing, other=other, part=chance.choice(_PARTS), number=chance.randint(100, 9999)
    )


def write_transcript(home: Path, folder: Path, session: Session) -> None:
    """Where and how Claude Code would."""
    rows = []
    for number, turn in enumerate(session.turns):
        at = (session.at + timedelta(minutes=2 * number)).isoformat()
        common = {"sessionId": session.id, "cwd": str(folder), "timestamp": at, "gitBranch": "main"}
        reply = [{"type": "text", "text": f"Done, step {number + 1}."}]
        rows.append({"type": "user", "message": {"role": "user", "content": turn}, **common})
        rows.append({"type": "assistant", "message": {"role": "assistant", "content": reply}, **common})
    path = home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(folder)) / f"{session.id}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
