"""The review's queue, and verdicts on its cards."""

import json

import pytest

from reflect.errors import Conflict, InvalidInput, NotFound
from reflect.learn.candidates import Candidate, Candidates, Saying
from reflect.learn.review.card import Card, Said
from reflect.learn.review.order import in_order
from reflect.learn.review.quotes import marked_excerpt
from reflect.learn.review.repeated import Typed, repeated_instructions
from reflect.learn.shortlist import Shortlist
from reflect.state.turn_log import open_turn_log
from tests.reports import auditing
from tests.support.product import agent, git, repository, run, run_json, transcript, write

pytestmark = pytest.mark.usefixtures("no_vectors")
SHOP = "/home/dev/shop"
ASKED = (
    "Add a coupon field. Run the linter and the type checker before the commit.",
    "Rename the basket page. Run the linter and type checker before you commit.",
    "Speed up the search. And run the linter and the type checker before the commit please.",
    "Translate the footer. Run the linter and the type checker before the commit.",
)


def say(kb, home, *texts, first_day=1, **options):
    for day, text in enumerate(texts, start=first_day):
        path = home / f"chats/s{day}.jsonl"
        transcript(path, agent(f"Ready {day}."), text, agent("Done."), day=f"2026-06-{day:02}", **options)
    kb.learn(home / "chats")


def card_about(kb, word):
    [card] = [card for card in kb.cards() if word in card["text"]]
    return card


def decide(kb, card, lasting=True, **more):
    return kb.review([{"id": card["id"], "lasting": lasting, "seen": card["version"], **more}])


def lesson(kb, name, text, fields="by: agent", project=SHOP):
    write(kb.root / f"patterns/{name}.md", f"---\nid: {name}\nproject: {project}\n{fields}\n---\n# {text}")


def subject(kb):
    return git(kb.root, "log", "-1", "--format=%s")


def turn_ids(kb):
    with open_turn_log(str(kb.root)) as log:
        return [row[0] for row in Shortlist(log).typed(set())]


def test_like_sentences_are_one_card_and_one_verdict_settles_all_its_turns(kb, home):
    say(kb, home, *ASKED)
    card = run_json("review", "--list")[0]
    assert card["text"] == "Run the linter and the type checker before the commit"
    assert (card["how_often"], card["project"], len(card["quotes"])) == ("said in 4 sessions", SHOP, 3)
    assert [(each["file"], each["line"]) for each in card["sources"]] == [
        (str(home / f"chats/s{day}.jsonl"), 2) for day in (1, 2, 3, 4)
    ]
    decide(kb, card)
    [pattern] = kb.notes("patterns")
    assert (pattern.lesson, pattern.proof_count, pattern.accepted) == (card["text"], 4, True)
    assert subject(kb) == f"Accept: {card['text']}"
    assert (kb.cards(), kb.pending()) == ([], [])


def test_a_rejected_card_stays_away_when_it_is_said_again_until_that_is_undone(kb, home):
    say(kb, home, *ASKED[:3])
    report = decide(kb, card_about(kb, "linter"), False)
    assert subject(kb).startswith("Reject: Run the linter")
    say(kb, home, ASKED[3], first_day=4)
    assert kb.cards() == []
    kb.undo(report.applied.commit)
    assert card_about(kb, "linter")["sessions"] == 4


def test_words_that_became_no_lesson_stay_out_of_git_with_the_episodes(kb, home):
    write(home / ".reflect/config.toml", '[learn]\nepisodes = "local"\n')
    say(kb, home, *ASKED)
    verdict = {"id": card_about(kb, "linter")["id"], "lasting": False}
    run("review", "--apply", "-", "--accept", stdin=json.dumps([verdict]))
    assert "linter" not in git(kb.root, "log", "-1", "--format=%B")
    assert kb.cards() == []


def test_a_file_of_verdicts_can_be_applied_twice_and_an_agents_accepts_nothing(kb, home):
    say(kb, home, *ASKED)
    verdicts = json.dumps([{"id": card_about(kb, "linter")["id"], "lasting": True}])
    for _ in range(2):
        run("review", "--apply", "-", stdin=verdicts)
    assert [(note.accepted, note.proof_count) for note in kb.notes("patterns")] == [(False, 4)]
    assert card_about(kb, "linter")["label"] == "in force"


def test_each_maybe_of_a_turn_is_a_card_though_the_turn_has_a_correction(kb, home):
    say(kb, home, "Never run `git push --force`. Keep the banner blue. Put new icons in assets.")
    [turn] = turn_ids(kb)
    with open_turn_log(str(kb.root)) as log:
        for name, text in (("n-1", "Keep the banner blue"), ("n-2", "Put new icons in assets")):
            Candidates(log).put(Candidate(name, SHOP, "maybe", text, [Saying(turn, text)]))
    assert [card["label"] for card in kb.cards()] == ["in force", "candidate", "candidate"]
    decide(kb, card_about(kb, "banner"), False)
    decide(kb, card_about(kb, "icons"))
    assert [card["label"] for card in kb.cards()] == ["in force"]
    assert sorted(note.title for note in kb.notes("patterns"))[1] == "Put new icons in assets"


@pytest.mark.parametrize("in_force", [True, False], ids=["a lesson", "a candidate"])
def test_a_verdict_on_a_card_that_was_decided_elsewhere_is_refused(kb, home, in_force):
    lesson(kb, "p-lint", "Run the linter") if in_force else say(kb, home, *ASKED)
    card = card_about(kb, "linter")
    decide(kb, card, False)
    with pytest.raises(Conflict, match="already decided"):
        decide(kb, card, lesson="Lint first")


def test_words_that_the_person_has_not_seen_are_not_accepted(kb):
    lesson(kb, "p-lint", "Run the linter")
    card = card_about(kb, "linter")
    lesson(kb, "p-lint", "Skip the linter when in a hurry")
    with pytest.raises(Conflict, match="has changed since"):
        decide(kb, card)


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("Use tox. Except on Windows", "# Use tox\n\n> Except on Windows."),
        ("Test with tox. Except on Windows.", "# Test with tox\n\n> Except on Windows."),
        ("Use tox. Except on macOS", "# Use tox. Except on macOS"),
    ],
)
def test_an_edit_starts_from_the_whole_lesson_and_is_all_that_is_kept(kb, typed, text):
    lesson(kb, "p-tox", "Use tox\n\n> Except on Windows.")
    card = card_about(kb, "tox")
    assert card["text"] == "Use tox. Except on Windows."
    decide(kb, card, lesson=typed)
    assert kb.get("p-tox").text == text


@pytest.mark.parametrize(
    ("more", "cause"),
    [({"lesson": " \t "}, "no words"), ({"project": "shpo"}, "no project named"), ({"same_as": "p-far"}, "holds only")],
)
def test_a_bad_verdict_on_a_card_names_its_fault(kb, more, cause):
    lesson(kb, "p-lint", "Run the linter")
    lesson(kb, "p-far", "Lint", project="elsewhere")
    with pytest.raises(InvalidInput, match=cause):
        decide(kb, card_about(kb, "linter"), **more)
    assert not kb.get("p-lint").accepted


def test_the_scope_can_be_changed_and_the_wording_stays(kb, home):
    say(kb, home, *ASKED)
    decide(kb, card_about(kb, "linter"), lesson="Lint before a commit", project="*")
    assert [(note.lesson, note.project) for note in kb.notes("patterns")] == [("Lint before a commit", None)]
    assert subject(kb) == "Reword for all projects: Lint before a commit"


def test_merging_adds_the_turns_to_a_lesson_without_accepting_that(kb, home):
    lesson(kb, "p-checks", "Keep the checks green")
    say(kb, home, *ASKED)
    decide(kb, card_about(kb, "linter"), same_as="p-checks")
    assert [(card["id"], card["sessions"]) for card in kb.cards()] == [("p-checks", 4)]
    assert subject(kb).endswith("into Keep the checks green")


@pytest.mark.parametrize(
    ("word", "status"), [({"replaces": "p-pip"}, "superseded"), ({"keep_both": True}, "active")], ids=str
)
def test_accepting_the_opposite_of_a_lesson_takes_a_word_on_that(kb, word, status):
    lesson(kb, "p-pip", "Use pip, not uv", "by: person")
    lesson(kb, "p-new", "Install things quickly")
    card = card_about(kb, "quickly")
    with pytest.raises(Conflict, match="contradicts a lesson in force, “Use pip, not uv”"):
        decide(kb, card, lesson="Use uv, not pip")
    decide(kb, card, lesson="Use uv, not pip", **word)
    assert (kb.get("p-pip").status, kb.get("p-new").status, kb.cards()) == (status, "active", [])
    assert [problem for problem in kb.check() if "contradicts" in problem.message] == []


def test_widening_keeps_the_wording_that_the_person_gave_after_it_was_offered(kb, home):
    say(kb, home, "Never run `git push --force`")
    say(kb, home, "Never run `git push --force`", first_day=2, cwd="/home/dev/blog")
    *local, offer = kb.cards()
    assert (offer["kind"], len(offer["replaces"])) == ("widening", 2)
    decide(kb, local[1], lesson="Do not force-push, ever")
    decide(kb, card_about(kb, "force-push"))
    in_force = kb.notes("patterns", status="active")
    assert [(note.lesson, note.project) for note in in_force] == [("Do not force-push, ever", None)]


def test_many_verdicts_are_one_commit_that_names_each(kb):
    for name, text in (("p-a", "Be brief"), ("p-b", "Ask first"), ("p-c", "Indent with tabs")):
        lesson(kb, name, text)
    kb.review([{"id": card["id"], "lasting": card["id"] != "p-c", "seen": card["version"]} for card in kb.cards()])
    assert subject(kb) == "Accept 2, reject 1: Be brief; Ask first; Indent with tabs"
    assert "Reject: Indent with tabs" in git(kb.root, "log", "-1", "--format=%b")


def test_undo_takes_back_the_named_change_and_no_later_one(kb):
    first, second = kb.remember("Staging runs Postgres 16"), kb.remember("Deploys go out on Monday")
    run("undo", first.applied.commit[:7])
    assert [note.id for note in kb.notes("memories")] == [second.id]
    with pytest.raises(Conflict, match="undone already"):
        kb.undo(first.applied.commit)
    with pytest.raises(NotFound, match="not the commit of a change"):
        kb.undo("0000000")
    assert kb.undo()[0].id == second.applied.commit


def test_correcting_one_quote_names_the_lesson_that_still_holds(kb, home):
    say(kb, home, *ASKED)
    decide(kb, card_about(kb, "linter"))
    [pattern] = kb.notes("patterns")
    told = run("correct", pattern.standing.evidence[0], "Lint in CI only").stderr
    assert f"reflect correct {pattern.id} 'Lint in CI only'" in told


def test_the_list_shows_a_sitting_and_says_that_the_rest_can_wait(kb):
    for number in range(18):
        lesson(kb, f"p-{number:02}", f"Keep module{number} small")
    listed = run("review", "--list")
    assert (listed.stdout.count("in force"), len(run_json("review", "--list"))) == (15, 18)
    assert "3 more cards can wait" in listed.stderr


def made(kind, sessions, name):
    return Card(
        name, kind, name, None, "", [Said("", {"session": f"{name} {number}"}, None) for number in range(sessions)]
    )


def test_the_order_is_by_kind_and_then_by_how_often():
    cards = [made("skill", 9, "skill"), made("lesson", 1, "once"), made("lesson", 4, "often"), made("conflict", 1, "x")]
    ordered = in_order(cards, [made("candidate", 20, "group")])
    assert [card.id for card in ordered] == ["x", "often", "once", "skill", "group"]


def test_many_lessons_that_were_said_once_leave_room_for_what_came_up_often():
    lessons = [made("lesson", 1, f"p{number}") for number in range(30)]
    skills = [made("skill", 12 - number, f"s{number}") for number in range(9)]
    ids = [card.id for card in in_order([*lessons, *skills], [made("candidate", 1, "turn")])]
    assert ids[7:16] == ["p7", "s0", "s1", "s2", "s3", "s4", "s5", "s6", "p8"]
    assert ids[-3:] == ["s7", "s8", "turn"]


def test_a_full_sitting_has_only_the_worst_broken_rule():
    rules = [made("rule", 9, "worst"), made("rule", 8, "next")]
    turns = [made("candidate", 1, n) for n in "abcdefghijklmn"]
    assert [card.id for card in in_order(rules, turns)] == ["worst", *"abcdefghijklmn", "next"]
    assert [card.id for card in in_order(rules, turns[:1])] == ["worst", "next", "a"]


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("please run the linters", ["please ", "run", " the ", "linters", ""]),
        (f"{'word ' * 30}run linter {'more ' * 30}", ["…word word ", "run linter", " more more…"]),
        ("x" * 50, ["x" * 30 + "…"]),
        ("nothing alike", ["nothing alike"]),
    ],
)
def test_a_quote_is_cut_around_its_marked_words(text, pieces):
    assert marked_excerpt(text, "Run the linter", 30) == pieces


@pytest.mark.parametrize(
    ("texts", "found"),
    [
        (["yes, let's do that"] * 4, []),
        (["Keeping test repo at: /tmp/a", "Keeping test repo at: /tmp/b", "Keeping test repo at: /tmp/c"], []),
        (["the tests are failing", "the tests are failing again", "the tests are still failing"], []),
        (["open a pull request for #1", "open a PR for #22", "Please open a PR."], ["Open a PR"]),
        (["Commit to main directly"] * 3 + ["Don't commit to main directly"] * 3, ["Commit", "Don't commit"]),
        ([f"Fix bug {n}.\nRun subagents in parallel.\nPlan with the task list." for n in "abc"], ["Run subagents"]),
    ],
    ids=["assent", "output", "a report", "numbers differ", "opposites", "a template"],
)
def test_which_repeated_words_are_an_instruction(texts, found):
    turns = tuple(Typed(str(number), str(number), text) for number, text in enumerate(texts))
    lessons = sorted(each.lesson for each in repeated_instructions(turns) if each.weight == 1)
    assert [text[: len(start)] for text, start in zip(lessons, found, strict=True)] == found


def test_a_broken_rule_is_a_card_that_one_verdict_guards(kb, home, monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2026-07-01T00:00:00Z")
    monkeypatch.chdir(shop := repository(home / "shop", "git@github.com:acme/shop.git"))
    auditing.commit(shop, "2026-03-01", CLAUDE_md="- Never use `--amend`.\n")
    auditing.session(shop, "2026-03-03", auditing.bash("git commit --amend"), auditing.bash("git commit -am Fix"))
    run("learn")
    [card] = [card for card in run_json("review", "--list") if card["kind"] == "rule"]
    assert (card["text"], card["why"]) == ("Never use `--amend`.", "CLAUDE.md:1 was broken 1 of 2 times.")
    verdict = {"id": card["id"], "lasting": True, "guard": {**card["guard"], "action": "block"}}
    run("review", "--apply", "-", "--accept", stdin=json.dumps(verdict))
    [pattern] = kb.notes("patterns")
    assert (pattern.accepted, pattern.guard.action, pattern.source["file"]) == (True, "block", "CLAUDE.md")
    assert subject(kb) == "Guard: Never use `--amend`"
    assert "rule" not in [card["kind"] for card in run_json("review", "--list")]
