import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reflect import KnowledgeBase
from reflect.errors import InvalidInput
from tests.support.product import git, repository, run, run_json, shell, transcript, write
from tests.support.scripted_model import ScriptedModel


def store(kb, **notes):
    rows = [{"id": name, **({"text": note} if isinstance(note, str) else note)} for name, note in notes.items()]
    write(kb.root / "memories/notes.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


def ids(found):
    return [hit.id for hit in found.results]


def event(text, day, learned="2026-06-20"):
    return {"text": text, "type": "event", "occurred_at": day, "learned_at": learned}


FACTS = {
    "db": "Staging runs Postgres 16",
    "uv": "Use uv, not pip",
    "utc": "Store times in UTC",
    "vault": "Secrets live in Vault",
    "ci": "CI runs on GitHub Actions",
}


def test_the_example_of_the_contract(home):
    with KnowledgeBase(home / "new/kb") as kb:
        note = kb.remember("Staging runs Postgres 16", type="fact")
        [hit] = kb.recall("which database does staging use?", limit=10).results
    assert (hit.id, hit.text, hit.score > 0) == (note.id, "Staging runs Postgres 16", True)


def test_nothing_relevant_gives_nothing(kb):
    store(kb, **FACTS)
    assert [ids(kb.recall(query)) for query in ("banana bread recipe", "who won the world cup", "ERR_NOPE")] == [[]] * 3
    assert ids(kb.recall("where are credentials kept?"))[0] == "vault"


@pytest.mark.parametrize(
    ("query", "plan"),
    [
        ("ERR_CONN_RESET", "exact"),
        ('"runs Postgres"', "exact"),
        ("how do we install things?", "semantic"),
        ("who maintains the billing service?", "entity"),
        ("what changed in March?", "timeline"),
        ("last Tuesday", "timeline"),
    ],
)
def test_the_plan_follows_the_question(no_vectors, kb, query, plan):
    store(kb, billing={"type": "entity", "title": "Billing service", "text": "Takes payments"}, **FACTS)
    assert kb.recall(query).explanation["plan"] == plan


def test_aliases_links_and_relations_lead_to_notes_that_share_no_word(no_vectors, kb):
    store(
        kb,
        entity={"type": "entity", "title": "Billing", "aliases": ["moneybox"], "relations": {"depends_on": ["Ledger"]}},
        ledger={"type": "entity", "title": "Ledger", "text": "Double-entry bookkeeping"},
        tagged={"text": "Refunds take a day", "entities": ["billing"]},
        worded="Billing is frozen in December",
        linking="The runbook for outages is [[Paging rules]]",
        **FACTS,
    )
    write(kb.root / "memories/paging.md", "# Paging rules\n\nWake someone only after ten minutes.")
    found = kb.recall("moneybox")
    assert set(ids(found)) == {"entity", "ledger", "tagged", "worded"}
    assert found.explanation["parsed"]["rewrites"] == {"moneybox": ["billing"]}
    assert ids(kb.recall("outage runbook")) == ["linking", "memories/paging"]


def test_the_turn_after_a_question_is_found_with_it(no_vectors, kb):
    turns = ["Good morning", "How many retries can we afford?", "Seven. Eight trips it.", "Fine", "Lunch?", "Later"]
    store(kb, **{f"t{n}": {"text": text, "source": {"session": "s", "line": n + 1}} for n, text in enumerate(turns)})
    assert set(ids(kb.recall("retries", limit=2))) == {"t1", "t2"}


def test_a_negated_word_lowers_or_rules_out(no_vectors, kb):
    store(kb, a="Run tests in Docker, tests first", b="Run tests on the host", c="Run tests without Docker by make")
    assert ids(kb.recall("tests except docker")) == ["b"]
    assert ids(kb.recall("run tests without docker"))[0] == "c"


def test_only_so_many_negated_words_count(no_vectors, kb):
    query = "tests " + " ".join(f"without tool{number}" for number in range(500))
    assert len(kb.recall(query).explanation["parsed"]["negated"]) == 64


def test_an_old_exact_answer_beats_a_fresh_vague_one(kb):
    old = {**event("The gateway timeout is 30 seconds", "2019-01-01", "2019-01-01"), "by": "agent"}
    store(kb, old=old, fresh="The gateway was discussed today", **FACTS)
    assert ids(kb.recall("gateway timeout"))[0] == "old"


def test_of_two_equal_answers_the_fresher_comes_first(no_vectors, kb):
    store(kb, a=event("Release alpha failed", "2020-01-01"), b=event("Release omega failed", "2999-01-01"))
    assert ids(kb.recall("release failed")) == ["b", "a"]


CUTOVER = {
    "later": event("After the heartbeat cutover, alerts halved", "2026-03-20", "2026-03-21"),
    "before": event("Polling was raised to 30 seconds", "2026-02-01"),
    "cutover": event("The heartbeat cutover went live", "2026-03-10"),
    "first": event("The cron poller was removed", "2026-03-12", "2026-06-01"),
}


def test_what_changed_after_an_event_gives_the_facts_in_order_with_both_dates(kb):
    store(kb, **CUTOVER)
    assert run("recall", "What changed after the heartbeat cutover?").stdout == (
        "[first] event · happened 2026-03-12 · learned 2026-06-01\n  The cron poller was removed\n\n"
        "[later] event · happened 2026-03-20 · learned 2026-03-21\n  After the heartbeat cutover, alerts halved\n\n"
    )
    assert "no note says when" in run("recall", "what changed after the moon landing?").stderr


def test_the_two_clocks_filter_apart(no_vectors, kb):
    store(kb, **CUTOVER)
    assert [hit["id"] for hit in run_json("timeline")["results"]] == ["before", "cutover", "first", "later"]
    assert ids(kb.timeline("heartbeat")) == ["cutover", "later"]
    assert ids(kb.timeline(since="2026-03-11", until="2026-03-12")) == ["first"]
    assert ids(kb.timeline(learned_until="2026-03-31")) == ["later"]


def test_as_of_gives_superseded_edited_and_deleted_notes_as_they_were(kb, monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2097-03-01")
    texts = ("Staging runs Postgres 15", "Staging listens on 8080", "Staging sleeps at night", "Staging has no backups")
    corrected, edited, deleted, forgotten = (kb.remember(text) for text in texts)
    monkeypatch.setenv("REFLECT_NOW", "2097-06-01")
    kb.correct(corrected.id, "Staging runs Postgres 16")
    kb.forget(forgotten.id)
    write(kb.root / edited.path, (kb.root / edited.path).read_text().replace("on 8080", "on 9090"))
    (kb.root / deleted.path).unlink()

    def believed(day):
        return sorted(hit["text"] for hit in run_json("recall", "staging", *["--as-of", day] * bool(day))["results"])

    assert believed("2097-02-01") == []
    assert believed("2097-04-01") == sorted(texts)
    assert believed("") == ["Staging listens on 9090", "Staging runs Postgres 16"]


def test_a_lesson_stays_in_its_project(no_vectors, kb, home, monkeypatch):
    ours, theirs = repository(home / "a/api"), repository(home / "b/api")
    (ours / "src").mkdir()
    git(ours, "worktree", "add", "-q", home / "tree")
    monkeypatch.chdir(ours)
    run("remember", "Migrations run first")
    for folder, expected in ((ours / "src", 1), (home / "tree", 1), (theirs, 0), (home, 1)):
        monkeypatch.chdir(folder)
        assert len(run_json("recall", "migrations")["results"]) == expected
    monkeypatch.chdir(theirs)
    assert "--all-projects" in run("recall", "migrations").stderr
    assert "Migrations run first" in run("recall", "migrations", "--all-projects").stdout


@settings(derandomize=True, deadline=None, max_examples=25, database=None, suppress_health_check=list(HealthCheck))
@given(budget=st.integers(0, 900), tokens=st.integers(0, 200))
def test_a_budget_holds_and_gives_whole_items_by_rank(no_vectors, kb, budget, tokens):
    texts = {f"n{n}": f"Deploy rule {n}: " + "word " * (n * 7 % 30) + "end" for n in range(12)}
    if not kb.notes():  # Every example shares the knowledge base.
        store(kb, **texts)
    everything, found = ids(kb.recall("deploy", 50)), kb.recall("deploy", 50, budget=budget, max_tokens=tokens)
    assert sum(len(hit.text) for hit in found.results) <= budget and found.tokens <= tokens
    assert all(hit.text == texts[hit.id] for hit in found.results)
    assert ids(found) == [name for name in everything if name not in found.explanation["dropped"]]
    assert len(run("recall", "deploy", "--budget", budget).stdout) <= budget


def test_the_command_line_has_a_default_budget_and_json_has_none(no_vectors, kb):
    store(kb, **{f"n{n}": f"Deploy rule {n}: " + "word " * 80 for n in range(10)})
    assert 1400 < len(run("recall", "deploy").stdout) <= 2000
    assert len(run_json("recall", "deploy")["results"]) == 10


def test_near_copies_collapse_and_opposites_do_not(no_vectors, kb):
    store(kb, a="Use tox, not nox.", b="use tox not nox", c="Use nox, not tox.")
    found = kb.recall("tox")
    assert (sorted(ids(found)), found.explanation["dropped"]) == (["a", "c"], {"b": "a near copy of a"})


def test_a_long_note_gives_its_best_passage(no_vectors, kb):
    parts = [f"## Part {n}\n\n" + f"Filler number {n}. " * 30 for n in range(9)]
    write(
        kb.root / "memories/long.md",
        "\n\n".join(["# Handbook", *parts[:5], "## Paging\n\nEscalate at night.", *parts[5:]]),
    )
    assert kb.recall("escalate").results[0].text == "# Handbook\n\n## Paging\nEscalate at night."


@pytest.mark.parametrize("options", [{"recall.fusion": "rank"}, {}])
def test_every_recall_leaves_a_trace(kb, options):
    store(kb, **FACTS)
    with KnowledgeBase(settings=options) as tuned:
        found = tuned.recall("which Postgres does staging run? \ud800", rerank=not options)
    trace = run_json("trace", found.trace)
    best = trace["results"][0]
    assert (best["id"], best["ranks"]) == ("db", {"keywords": 1, "vectors": 1})
    if options:
        assert best["parts"]["keywords"] == pytest.approx(1 / 61, abs=1e-4)
    else:
        assert best["boosts"]["rerank"] > 1.8
    assert trace["settings"]["fusion"] == options.get("recall.fusion", "standardised")
    assert found.trace in run("trace").stdout
    assert kb.why("db")["use"]["traces"] == [found.trace]


def test_a_query_past_the_limit_or_empty_is_refused(no_vectors, kb):
    for query, cause in (("x" * 10_001, "the limit is 10,000"), ("  ", "empty")):
        with pytest.raises(InvalidInput, match=cause):
            kb.recall(query)


def test_ask_quotes_without_an_llm_and_puts_patterns_first(no_vectors, kb):
    store(kb, fact="Installing packages with pip broke staging")
    write(kb.root / "patterns/uv.md", "# Install packages with uv")
    assert run("ask", "how do I install packages?").stdout == (
        "“Install packages with uv” [patterns/uv]\n“Installing packages with pip broke staging” [fact]\n"
    )
    assert run("ask", "what is for lunch?").stdout == "The notes do not say.\n"


def test_ask_quotes_from_an_episode_what_the_person_raised_and_settled(no_vectors, kb, home):
    said = ["The carrier rejects our polling.", shell("grep carrier attempts.log"), "Hm. Seven attempts fit. Thanks."]
    kb.learn(transcript(home / "chat.jsonl", *said))
    [(quote, _)] = kb.ask("how many attempts does the carrier allow?", project="*").sentences
    assert quote == "“The carrier rejects our polling. … Seven attempts fit.”"


def test_ask_quotes_a_leading_sign_that_is_no_markup(no_vectors, kb):
    store(kb, a=">5 retries trip the breaker", b="#ops hears when the breaker trips")
    assert {text for text, _ in kb.ask("breaker trips").sentences} == {
        "“>5 retries trip the breaker”",
        "“#ops hears when the breaker trips”",
    }


def test_a_notes_text_and_id_cannot_steer_the_terminal(no_vectors, kb):
    store(kb, **{"a\x1b[2J": "Port \x1b]0;title\x07 8080 \0 100% \\ \ud800"})
    for command in (["recall", "port", "--explain"], ["timeline"], ["ask", "port"], ["trace"]):
        shown = run(*command).stdout
        assert "port" in shown.lower()
        assert not set(shown) & set("\x1b\x07\0\ud800")


def test_the_first_and_last_dates_can_anchor_a_question(no_vectors, kb):
    store(kb, old=event("The moon landing", "1969-07-20"), last=event("The final freeze", "9999-12-31T23:59:59Z"))
    assert ids(kb.recall("what changed after the moon landing?")) == ["last"]
    assert "old" not in ids(kb.recall("what changed after the final freeze?"))


def test_ask_searches_again_and_drops_what_the_notes_do_not_support(no_vectors, kb, monkeypatch):
    store(kb, **FACTS)
    claims = [
        ("Staging runs Postgres 16.", "db", "runs Postgres 16"),
        ("Staging runs Postgres 17.", "db", "runs Postgres"),
        ("Staging does not run Postgres.", "db", "runs Postgres"),
        ("It is replicated across three regions.", "db", "Staging"),
        ("Staging runs Postgres 16.", "db", "made up"),
        ("Staging runs Postgres 16.", "nowhere", "runs Postgres 16"),
    ]
    sentences = [dict(zip(("text", "note", "quote"), claim, strict=True)) for claim in claims]
    with ScriptedModel({"sentences": [], "search": "postgres"}, {"sentences": sentences, "search": None}) as model:
        monkeypatch.setenv("REFLECT_JUDGE_BACKEND", "openai")
        monkeypatch.setenv("REFLECT_JUDGE_BASE_URL", f"{model.url}/v1")
        answer = run_json("ask", "which database?")
    assert (answer["answer"], len(answer["dropped"])) == ("Staging runs Postgres 16. [db]", 5)
    assert answer["usage"]["searches"] == 2 and answer["usage"]["input_tokens"] > 0
