"""Our answers beside Hindsight's, and the rule that says whether retrieval should move there. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reflect.reports.eval.scores import Answered, relevance, summary

WINS_PERCENT = 80
MAX_TOKENS = 1500


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class Comparison:
    k: int
    ours: Sequence[Answered]
    theirs: Sequence[Answered]
    p95_limit_ms: int
    correction: Check
    notices: Sequence[str] = ()

    @property
    def winners(self) -> list[str]:
        return [
            "tie" if ours == theirs else "reflect" if ours > theirs else "hindsight"
            for ours, theirs in zip(map(relevance, self.ours), map(relevance, self.theirs), strict=True)
        ]

    @property
    def checks(self) -> list[Check]:
        """A tie is no win, and with no time or entity question there is no evidence for a move."""
        counted = [winner for winner, each in zip(self.winners, self.ours, strict=True) if each.kind != "other"]
        wins, theirs = counted.count("hindsight"), summary(self.theirs)
        return [
            Check(
                f"wins at least {WINS_PERCENT}% of time and entity questions",
                bool(counted) and wins * 100 >= WINS_PERCENT * len(counted),
                f"won {wins} of {len(counted)}, tied {counted.count('tie')}" if counted else "there were none",
            ),
            Check(
                f"injects under {MAX_TOKENS:,} tokens",
                theirs["tokens_p95"] < MAX_TOKENS,
                f"p95 {theirs['tokens_p95']:,}",
            ),
            Check(
                f"keeps p95 latency within {self.p95_limit_ms:,} ms",
                theirs["ms_p95"] <= self.p95_limit_ms,
                f"p95 {theirs['ms_p95']:,.0f} ms",
            ),
            self.correction,
        ]

    @property
    def move(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def verdict(self) -> str:
        return "Move retrieval to Hindsight." if self.move else "Keep retrieval in reflect."

    def to_json(self) -> dict[str, Any]:
        return {
            "k": self.k,
            "move": self.move,
            "verdict": self.verdict,
            "checks": [vars(check) for check in self.checks],
            "reflect": summary(self.ours),
            "hindsight": summary(self.theirs),
            "questions": [
                {"text": ours.text, "winner": winner, "reflect": ours.to_json(), "hindsight": theirs.to_json()}
                for ours, theirs, winner in zip(self.ours, self.theirs, self.winners, strict=True)
            ],
            "notices": list(self.notices),
        }
