"""Five acceptance tests, each in a scratch knowledge base of its own."""

from collections.abc import Callable, Iterator
from datetime import timedelta

from reflect.errors import ReflectError
from reflect.inject.injector import Injector
from reflect.model.dates import format_day
from reflect.model.note import Note
from reflect.pilot.scratch import Scratch, scratch
from reflect.reports.eval.compare import MAX_TOKENS, Check
from reflect.reports.eval.scores import percentile
from reflect.store import clock
from reflect.store.settings import Settings
from reflect.text.strings import estimate_tokens

_WRONG, _RIGHT = "The staging database listens on port 5433.", "The staging database listens on port 6543."
_PORT = "Which port does the staging database listen on?"
_SERVICES = ("billing", "search", "checkout", "mailer", "ledger", "gateway", "catalogue", "reports", "login", "uploads")
_CHORES = ("deploy", "restart", "migrate", "roll back", "monitor", "scale")


class Failed(ReflectError):
    """A test saw something other than it should."""


def _expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


def timeline(pilot: Scratch) -> str:
    facts = {
        10: "The heartbeat timeout was raised to 90 seconds.",
        60: "The heartbeat ran from cron every five minutes.",
        20: "The heartbeat interval was lowered to 30 seconds.",
        40: "The heartbeat cutover to the scheduler was completed.",
        30: "Heartbeat alerts were moved to the on-call channel.",
    }
    saved = pilot.kb.remember_many(
        {"text": text, "type": "event" if days == 40 else "fact", "occurred_at": clock.now() - timedelta(days=days)}
        for days, text in facts.items()
    )
    by_age = dict(zip(facts, saved, strict=True))
    hits = pilot.recall("What changed after the heartbeat cutover?").results
    later, found = [by_age[days] for days in (30, 20, 10)], [hit.id for hit in hits]
    _expect(found == [note.id for note in later], f"it gave {found}, not the three later facts in their order")
    for hit, note in zip(hits, later, strict=True):
        dates = f"happened {format_day(note.occurred_at)}", f"learned {format_day(note.learned_at)}"
        _expect(all(date in hit.heading() for date in dates), f"{hit.id} does not show both dates")
    return "the 3 later facts of 5, in order, each with both dates"


def correction(pilot: Scratch) -> str:
    kb = pilot.kb
    wrong = kb.remember(_WRONG, type="fact")
    derived = kb.using(by="agent").remember("Tunnels to staging must forward 5433.", derived_from=[wrong.id])
    _expect(wrong.id in [hit.id for hit in pilot.recall(_PORT).results], "the fact was not recalled to begin with")
    _expect(kb.get(derived.id).status == "active", "the derived note was not active to begin with")
    right = kb.correct(wrong.id, _RIGHT)
    found, status = {hit.id for hit in pilot.recall(_PORT).results}, kb.get(derived.id).status
    _expect(status == "stale", f"the derived note is {status}, not stale")
    _expect(right.id in found, "the corrected fact is not recalled")
    _expect(not found & {wrong.id, derived.id}, "the wrong fact, or what was derived from it, is still recalled")
    if pilot.mode != "off":
        _expect("5433" not in pilot.hindsight_says(_PORT), "Hindsight still gives the wrong fact")
    return "the derived note is stale, and only the corrected fact is recalled"


def injection(pilot: Scratch) -> str:
    """The notes on one service come to more than the limit, so only a budget can keep within it."""
    pilot.kb.remember_many(
        {
            "text": f"To {chore} the {service} service, tell its owner first. "
            + " ".join(f"Then {chore} {service} shard {n} and wait until its checks are green." for n in range(1, 7)),
            "type": "procedure",
            "important": place < 2,
        }
        for service in _SERVICES
        for place, chore in enumerate(_CHORES)
    )
    pilot.recall("How do we deploy the billing service?")
    injector, sessions = Injector(pilot.kb.workspace), []
    for service in _SERVICES:
        given = [injector.inject("start", "claude-code", service)]
        prompts = (f"Please {chore} the {service} service and its shards" for chore in _CHORES[2:5])
        given += [injector.inject("prompt", "claude-code", service, prompt=prompt) for prompt in prompts]
        sessions.append(sum(estimate_tokens(each["text"]) for each in given))
    _expect(all(sessions), "a session was given nothing")
    _expect((p95 := percentile(sessions, 95)) <= MAX_TOKENS, f"p95 is {p95:,} tokens a session")
    return f"p95 is {p95:,} tokens a session, over {len(sessions)} sessions of a start and three prompts"


def _taught(pilot: Scratch) -> Note:
    pilot.teach("httpx", "pip install httpx", "No, don't use pip here. This repo uses uv.")
    pilot.teach("rich", "pip install rich", "Don't use pip in this repo, always use uv.")
    pilot.teach("click", "pip install click", "Never use pip here. We use uv.")
    patterns = pilot.kb.notes("patterns", status="active")
    _expect(len(patterns) == 1, f"three corrections of one thing gave {len(patterns)} patterns")
    return patterns[0]


def promotion(pilot: Scratch) -> str:
    pattern = _taught(pilot)
    skills = [skill for skill in pilot.kb.notes("skills") if pattern.id in skill.derived_from]
    _expect(skills, "a job that was asked for and corrected in three sessions became no skill")
    _expect(pattern.title in skills[0].text, "the skill does not hold the lesson")
    _expect(pattern.id in [hit.id for hit in pilot.recall("Use pip or uv?").results], "the pattern is not recalled")
    return f"{pattern.proof_count} corrections, the pattern {pattern.id}, the skill {skills[0].id}"


def provenance(pilot: Scratch) -> str:
    pattern = _taught(pilot)
    trace = pilot.recall("Use pip or uv?").trace
    why = pilot.kb.why(pattern.id)
    sources = {(each.get("source", {}).get("session"), each.get("source", {}).get("line")) for each in why["evidence"]}
    parts = {
        "source": sources == {("httpx", 3), ("rich", 3), ("click", 3)},
        "derivation": any(each["kind"] == "skill" for each in why["derived"]),
        "proof count": why["proof_count"] == 3,
        "trace": trace in why["use"]["traces"],
        "usage": why["use"]["recalled"] == 1 and why["use"]["tokens"] > 0,
    }
    _expect(all(parts.values()), f"`why` has the wrong {', '.join(name for name in parts if not parts[name])}")
    return f"`why` gives {', '.join(parts)}"


TESTS: dict[str, Callable[[Scratch], str]] = {
    "timeline": timeline,
    "correction": correction,
    "injection": injection,
    "promotion": promotion,
    "provenance": provenance,
}


def pilot(settings: Settings, mode: str | None = None) -> Iterator[Check]:
    """Runs the five under these settings, in their Hindsight mode or the one given."""
    for name, test in TESTS.items():
        yield run(name, test, settings, mode or settings.hindsight.mode)


def correction_test(settings: Settings) -> Check:
    """Whether Hindsight alone, with no filter of ours, gives up a fact once that is corrected."""

    def test(pilot: Scratch) -> str:
        wrong = pilot.kb.remember(_WRONG, type="fact")
        _expect("5433" in pilot.hindsight_says(_PORT), "it did not give the fact to begin with")
        pilot.kb.correct(wrong.id, _RIGHT)
        _expect("5433" not in (said := pilot.hindsight_says(_PORT)), "it still gives the wrong fact")
        _expect("6543" in said, "it does not give the corrected fact")
        return "it gives the corrected fact, and not the wrong one"

    return run("passes the correction test", test, settings, "shadow")


def run(name: str, test: Callable[[Scratch], str], settings: Settings, mode: str) -> Check:
    try:
        with scratch(settings, mode) as opened:
            return Check(name, True, test(opened))
    except ReflectError as error:
        return Check(name, False, str(error))
