import pytest

from reflect import KnowledgeBase
from reflect.model.dates import parse_time
from reflect.model.note import Note
from reflect.upkeep.consolidate.drafts import DRAFTERS
from reflect.upkeep.consolidate.recurrence import recurrences
from tests.support.product import git, run, run_json
from tests.support.scripted_model import Reply, ScriptedModel

pytestmark = pytest.mark.usefixtures("no_vectors")
DNS = (
    "The deploy failed on a DNS timeout",
    "The deploy failed again on slow DNS",
    "Fixed by raising the timeout to 30 s",
)


@pytest.fixture(autouse=True)
def june(monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2026-06-20T12:00:00Z")


def events(kb, *texts, day=1):
    days = enumerate(texts, day)
    return kb.remember_many({"text": text, "type": "event", "occurred_at": f"2026-06-{n:02}"} for n, text in days)


def consolidate(kb):
    (result,) = kb.upkeep.run("consolidate")
    assert result.status != "failed", result.summary
    return {note.type: note for note in kb.notes("memories") if note.derived_from and note.status != "expired"}


def headlines(*texts, **last):
    notes = [
        Note(
            f"m{n}",
            "memory",
            "",
            text,
            type="event",
            occurred_at=parse_time(f"2026-06-{n:02}"),
            **(last if n > 1 else {}),
        )
        for n, text in enumerate(texts, 1)
    ]
    return [draft.headline for group in recurrences(notes) for make in DRAFTERS.values() if (draft := make(group))]


def test_three_events_give_an_observation_a_procedure_and_a_relation(kb):
    first, second, fix = events(kb, *DNS)
    assert "+# Deploy has failed repeatedly" in run("upkeep", "consolidate", "--dry-run").stdout
    assert len(kb.notes()) == 3

    made = consolidate(kb)

    assert made["observation"].text == (
        "# Deploy has failed repeatedly on DNS\n\nSeen 2 times, from 2026-06-01 to 2026-06-02.\n\n"
        "> 2026-06-01: The deploy failed on a DNS timeout\n>\n> 2026-06-02: The deploy failed again on slow DNS"
    )
    assert (made["observation"].derived_from, made["observation"].proof_count) == ((first.id, second.id), 2)
    assert made["procedure"].title == "When deploy fails on DNS: Fixed by raising the timeout to 30 s"
    assert fix.id in made["procedure"].derived_from
    assert run("graph", "deploy", "--depth", "1").stdout.count("deploy --affected_by--> DNS timeout (1 note)") == 1
    assert (git(kb.root, "status", "--porcelain"), kb.check()) == ("", [])
    assert kb.log()[0].origin == "background"
    head = git(kb.root, "rev-parse", "HEAD")
    assert [each["status"] for each in run_json("upkeep")] == ["ok"] * 7
    assert git(kb.root, "rev-parse", "HEAD") == head


@pytest.mark.parametrize(
    ("texts", "relation"),
    [
        (("a deploy failed on a DNS timeout", "failed again on slow DNS", DNS[2]), "Deploy is affected by DNS timeout"),
        (
            (
                "The nightly backup crashed because the disk was full",
                "A full disk broke the nightly backup",
                "Resolved the backup by rotating the logs off the disk",
            ),
            "Backup is affected by disk",
        ),
        (
            ("CI timed out waiting for Redis", "CI hung on Redis again", "Workaround: start Redis before the suite"),
            "CI is affected by Redis",
        ),
    ],
)
def test_other_wordings_and_subjects(texts, relation):
    observed, procedure, related = headlines(*texts)
    assert ("failed repeatedly" in observed, texts[2] in procedure, related) == (True, True, relation)


@pytest.mark.parametrize(
    "texts",
    [
        (DNS[0], "The deploy failed on a missing secret", "Fixed by adding the secret"),
        (DNS[0], "The mail import failed on a DNS timeout"),
        ("The build failed on a missing header", "The build failed on a missing licence"),
        ("Met Ada for lunch", "Met Ben for lunch", "Met Cy for lunch", "Postgres was upgraded to 16"),
        ("The deploy did not fail on DNS", "The deploy never failed on DNS", DNS[0]),
    ],
)
def test_unrelated_events_give_nothing(texts):
    assert headlines(*texts) == []


def test_a_fix_may_answer_what_only_a_later_failure_said():
    assert headlines(DNS[1], DNS[0], DNS[2]) == headlines(*DNS)


def test_events_of_two_projects_are_no_recurrence():
    assert headlines(*DNS, project="other") == []


@pytest.mark.parametrize(
    "rest", [("Fixed the login page by raising the timeout",), ("Not fixed by raising the timeout",), ("Fixed a typo",)]
)
def test_a_fix_of_something_else_is_no_procedure(rest):
    assert not [headline for headline in headlines(*DNS[:2], *rest) if headline.startswith("When")]


def test_evidence_refines_contradicts_and_retires(kb):
    first, second = events(kb, *DNS[:2])
    before = consolidate(kb)["observation"]
    (third,) = events(kb, "Deploy failed on DNS once more", day=3)
    refined = consolidate(kb)["observation"]
    assert (refined.id, refined.proof_count, refined.confidence > before.confidence) == (before.id, 3, True)

    events(kb, "The deploy succeeded despite slow DNS", day=4)
    doubted = consolidate(kb)["observation"]
    assert doubted.confidence < refined.confidence
    assert doubted.text.endswith("Against it:\n\n> 2026-06-04: The deploy succeeded despite slow DNS")

    (kb.root / first.path).unlink()
    assert kb.get(before.id).status == "stale"
    shrunk = consolidate(kb)["observation"]
    assert (shrunk.id, shrunk.status, shrunk.derived_from) == (before.id, "active", (second.id, third.id))
    assert "timeout" not in shrunk.text

    kb.forget(third.id)
    assert consolidate(kb) == {}
    events(kb, "The deploy failed on DNS yet again", day=9)
    assert consolidate(kb)["observation"].id == before.id


def test_an_observation_that_learning_retired_comes_back_with_its_evidence(kb):
    files = [kb.root / note.path for note in events(kb, *DNS[:2])]
    observation = consolidate(kb)["observation"]
    for file in files:
        file.unlink()
    assert observation.id in kb.learn().retired
    git(kb.root, "checkout", "--", *files)
    kb.learn()
    assert consolidate(kb)["observation"].status == "active"


def test_a_relapse_counts_against_the_procedure(kb):
    events(kb, *DNS)
    before = consolidate(kb)["procedure"]
    events(kb, "The deploy failed on DNS", day=10)
    assert consolidate(kb)["procedure"].confidence < before.confidence


def test_the_persons_edits_and_deletions_hold(kb):
    events(kb, *DNS)
    made = consolidate(kb)
    file = kb.root / made["observation"].path
    file.write_text(file.read_text().replace("Seen 2 times", "It is the office resolver. Seen 2 times"))
    (kb.root / made["procedure"].path).unlink()
    kb.forget(made["relation"].id)
    events(kb, "Deploy failed on DNS once more", day=5)

    after = consolidate(kb)

    assert list(after) == ["observation"]
    assert "It is the office resolver. Seen 2 times" in after["observation"].text
    assert after["observation"].proof_count == 3


def test_an_agents_events_stay_an_agents(kb):
    events(kb.using(by="agent"), *DNS[:2])
    assert {note.by for note in consolidate(kb).values()} == {"agent"}


def test_two_clones_that_consolidate_the_same_events_merge(kb, tmp_path, monkeypatch):
    events(kb, *DNS)
    git(tmp_path, "clone", "-q", kb.root, "clone")
    consolidate(kb)
    monkeypatch.setenv("REFLECT_NOW", "2026-06-21")
    with KnowledgeBase(tmp_path / "clone") as clone:
        consolidate(clone)
        git(clone.root, "pull", "-q", "--no-rebase", "--no-edit")
        assert consolidate(clone)["observation"].proof_count == 2


def test_an_llm_words_the_headlines_once_and_may_not_invent(kb):
    events(kb, *DNS)
    consolidate(kb)
    answers = ({"sentence": "Deploys keep failing when DNS is slow."}, {"sentence": "Raise the timeout to 90 s."})
    with ScriptedModel(*answers, Reply("I cannot help with that.")) as model:
        judge = {"judge.backend": "openai", "judge.base_url": f"{model.url}/v1", "judge.model": "any"}
        with KnowledgeBase(settings=judge) as worded:
            worded.upkeep.run("re-extract", dry_run=True)
            assert model.requests == []
            assert worded.upkeep.run("re-extract")[0].status == "warning"
            worded.upkeep.run(["consolidate", "re-extract"])
    made = consolidate(kb)
    assert len(model.requests) == 3
    assert made["observation"].title == "Deploys keep failing when DNS is slow."
    assert DNS[0] in made["observation"].text
    assert "30 s" in made["procedure"].title


def test_preferences_gain_and_lose_confidence(kb):
    def prefer(text, day):
        kb.remember(text, type="preference", occurred_at=f"2026-06-{day}")
        consolidate(kb)
        return kb.get(first.id).confidence

    first = kb.remember("The user prefers tabs over spaces", type="preference", occurred_at="2026-06-10")
    assert prefer("Ben prefers spaces over tabs", 11) == first.confidence
    assert prefer("The user prefers short commit messages", 12) == first.confidence
    supported = prefer("I prefer tabs to spaces", 13)
    assert supported > first.confidence
    assert prefer("Prefers spaces over tabs", 14) < first.confidence

    (against,) = [note for note in kb.notes() if note.relations]
    kb.update(against.id, {"relations": None})
    consolidate(kb)
    assert kb.get(first.id).confidence == supported
