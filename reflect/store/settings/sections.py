"""Every setting and its default. docs/settings.md explains each one, and a test keeps the two in step.

Plain classes, not dataclasses: hooks read settings, and cannot afford that import.
"""

from typing import ClassVar


class Section:
    """A table of the TOML files. Each annotated attribute is a setting, and its value the default."""

    shareable: ClassVar[tuple[str, ...]] = ()
    """What a knowledge base's own `reflect.toml` may set. Never a command, a key, an endpoint or a path."""
    choices: ClassVar[dict[str, tuple[str, ...]]] = {}


class Embedding(Section):
    choices: ClassVar = {"provider": ("local", "openai", "bedrock", "none")}
    provider: str = "local"
    model: str = "intfloat/e5-small-v2"
    base_url: str = ""
    api_key_env: str = ""
    region: str = ""


class Indexing(Section):
    choices: ClassVar = {"keywords": ("whoosh", "tantivy")}
    keywords: str = "whoosh"
    vector_index_from: int = 200_000
    postgres_url: str = ""


class Recalling(Section):
    shareable = ("budget", "fusion", "similarity_floor")
    choices: ClassVar = {"fusion": ("standardised", "rank")}
    budget: int = 2000
    fusion: str = "standardised"
    similarity_floor: float = 0.0
    rerank_model: str = "cross-encoder/ms-marco-MiniLM-L6-v2"


class Learning(Section):
    shareable = ("episodes",)
    choices: ClassVar = {"episodes": ("git", "local", "off")}
    episodes: str = "git"


class Judging(Section):
    choices: ClassVar = {
        "backend": ("unset", "none", "auto", "claude", "codex", "gemini", "openai", "anthropic"),
        "turns": ("shortlist", "all"),
    }
    backend: str = "unset"
    model: str = ""
    base_url: str = ""
    api_key_env: str = ""
    turns: str = "all"
    max_tokens: int = 60_000
    daily_tokens: int = 60_000
    payer: str = ""
    timeout: float = 300.0


class HalfLives(Section):
    shareable = ("event", "procedure", "preference", "fact", "relation", "observation", "entity", "episode", "task")
    event: float = 30.0
    procedure: float = 30.0
    preference: float = 90.0
    fact: float = 180.0
    relation: float = 180.0
    observation: float = 180.0
    entity: float = 365.0
    episode: float = 7.0
    task: float = 3.0

    def as_mapping(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in self.shareable}


class Injecting(Section):
    shareable = ("start_chars", "prompt_chars", "tool_chars", "window_tokens")
    start_chars: int = 2200
    prompt_chars: int = 1500
    tool_chars: int = 800
    window_tokens: int = 1500


class Watching(Section):
    idle_minutes: float = 30.0
    upkeep: bool = True
    sync: bool = False


class Team(Section):
    kbs: tuple[str, ...] = ()


class Hindsight(Section):
    choices: ClassVar = {"mode": ("off", "shadow", "hybrid")}
    mode: str = "off"
    url: str = "http://127.0.0.1:8888"
    api_key_env: str = "HINDSIGHT_API_KEY"
    bank: str = "reflect-{kb}"
    kinds: tuple[str, ...] = ("memories", "patterns", "corrections")
    timeout: float = 10.0
    p95_limit_ms: int = 500


class Settings(Section):
    """The settings in force. The top-level ones are attributes here, and the rest are in sections."""

    watch: bool = True
    commit: bool = False
    writer: str = ""
    agent: str = ""

    def __init__(self) -> None:
        self.embedding = Embedding()
        self.index = Indexing()
        self.recall = Recalling()
        self.learn = Learning()
        self.judge = Judging()
        self.half_life = HalfLives()
        self.inject = Injecting()
        self.watcher = Watching()
        self.team = Team()
        self.hindsight = Hindsight()
        self.origins: dict[str, str] = {}
        """Where each setting that is not at its default was set."""
        self.warnings: list[tuple[str, int | None, str]] = []
        """File, line and message for each setting that was ignored."""
        self.format = 1

    def slots(self) -> dict[str, tuple[Section, str]]:
        """Each setting's dotted name, with the object and attribute that hold it."""
        sections = {"": self, **{f"{name}.": part for name, part in vars(self).items() if isinstance(part, Section)}}
        return {
            prefix + name: (section, name)
            for prefix, section in sections.items()
            for name in type(section).__annotations__
            if name != "choices"
        }

    def as_mapping(self) -> dict[str, object]:
        return {key: getattr(section, name) for key, (section, name) in self.slots().items()}
