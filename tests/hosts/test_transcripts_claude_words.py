"""Which of the messages that Claude Code sends in the person's name are theirs. These inputs are constructed."""

import pytest

from tests.hosts.test_transcripts_hosts import REFUSED, SAID, call, queue, read, result, typed, user

__all__ = ["read"]


def said(key, parent, text, **fields):
    return user(text, uuid=key, parentUuid=parent, **fields)


def reply(key, parent):
    return {**call(), "uuid": key, "parentUuid": parent}


def note(key, parent, **fields):
    return {"type": "system", "sessionId": "s1", "uuid": key, "parentUuid": parent, **fields}


def using(name, **arguments):
    return {**call(), "message": {"content": [{"type": "tool_use", "id": "t1", "name": name, "input": arguments}]}}


START = [said("u1", None, "Start."), reply("a1", "u1")]


def test_an_edited_prompt_is_taken_back(read):
    assert typed(read(*START, said("u2", "a1", "Use pip."), said("u3", "a1", "Use uv."))) == ["Start.", "Use uv."]


def test_an_edited_first_prompt_is_taken_back(read):
    assert typed(read(*START, said("u2", None, "Use uv."))) == ["Use uv."]


def test_a_rewind_takes_back_all_that_was_said_on_the_branch_but_not_what_was_done(read):
    refusal = result(f"{REFUSED} To tell you how to proceed, the user said:\nNo.", uuid="r", parentUuid="a2")
    branch = [said("u2", "a1", "Use pip."), reply("a2", "u2"), refusal, said("u3", "r", "Pin it."), reply("a3", "u3")]
    [(_, turns)] = sessions = read(*START, *branch, said("u4", "a1", "Use uv."))
    assert typed(sessions) == ["Start.", "Use uv."]
    assert sum(len(turn.calls) for turn in turns) == 3


def test_a_rewind_reaches_further_back_than_a_cursor_remembers(read):
    work = [reply(f"w{step + 1}", f"w{step}") for step in range(80)]
    entries = [*START, said("w0", "a1", "Use pip."), *work, note("n", "a1"), said("u3", "n", "Use uv.")]
    assert typed(read(*entries)) == ["Start.", "Use uv."]


def test_a_prompt_is_taken_back_though_its_parent_is_not_in_the_file(read):
    entries = [*START, said("u2", "gone", "Use pip."), said("u3", "gone", "Use uv."), said("u4", "lost", "Go on.")]
    assert typed(read(*entries)) == ["Start.", "Use uv.", "Go on."]


@pytest.mark.parametrize(
    "between",
    [
        pytest.param([reply("a2", "u2"), result("ok", False, uuid="x", parentUuid="a1")], id="parallel calls"),
        pytest.param([note("a2", None, subtype="compact_boundary")], id="compaction"),
        pytest.param([reply("a2", "u2"), said("u2", "a1", "Use uv.", isMeta=True)], id="written again"),
        pytest.param([reply("a2", "u2"), said("x", "a1", "<task-notification>a</task-notification>")], id="notice"),
        pytest.param([said("a2", None, "<command-name>/clear</command-name>")], id="clear"),
    ],
)
def test_other_forks_take_nothing_back(between, read):
    entries = [*START, said("u2", "a1", "Use uv."), *between, said("u3", "a2", "Go on.")]
    assert typed(read(*entries)) == ["Start.", "Use uv.", "Go on."]


def test_two_terminals_in_one_session_both_count(read):
    entries = [said("u2", "a1", "Left."), reply("a2", "u2"), said("u3", "a1", "Right."), said("u4", "a2", "Use uv.")]
    assert typed(read(*START, *entries)) == ["Start.", "Left.", "Right.", "Use uv."]


def test_entries_without_links_take_nothing_back(read):
    entries = [said("u1", None, "Start."), reply("a1", None), said("u2", None, "Use uv.")]
    assert typed(read(*entries)) == ["Start.", "Use uv."]


def test_an_unmarked_expansion_is_left_out_and_its_arguments_are_kept(read):
    command = (
        "<command-message>fix</command-message><command-name>/fix</command-name><command-args>Use uv.</command-args>"
    )
    now, later = "2026-06-01T10:00:00.123Z", "2026-06-01T10:00:09.456Z"
    first = said("u1", None, command, timestamp=now)
    assert typed(read(first, said("u2", "u1", "Never guess.", timestamp=now))) == ["Use uv."]
    assert typed(read(first, said("u2", "u1", "Never guess.", timestamp=later))) == ["Use uv.", "Never guess."]


@pytest.mark.parametrize("delivery", [[queue("remove")], [queue("dequeue"), user("Always check CI.")]])
@pytest.mark.parametrize("tool", ["CronCreate", "ScheduleWakeup"])
def test_a_prompt_that_the_agent_scheduled_is_not_the_persons(tool, delivery, read):
    entries = [user("Use uv."), using(tool, prompt="Always check CI."), queue("enqueue", "Always check CI."), *delivery]
    assert typed(read(*entries)) == ["Use uv."]


QUESTIONS = [{"question": name, "options": [{"label": "pip"}, {"label": "conda"}]} for name in ("Here?", "In CI?")]
ANSWERED = "User has answered your questions: {}. You can now continue with the user's answers in mind."


@pytest.mark.parametrize(
    "answers",
    [
        '"Here?"="pip, conda", "In CI?"="Use uv."',
        '"Here?"="Use uv." user notes: Use uv., "In CI?"="pip"',
        '"Here?"="pip" selected preview:\npip install "x" user notes: Use uv.',
    ],
)
def test_written_answers_are_found_in_the_result_alone(answers, read):
    output = result(ANSWERED.format(answers), False)
    assert typed(read(using("AskUserQuestion", questions=QUESTIONS), output)) == ["Use uv."]
    assert typed(read(using("Bash", questions=QUESTIONS), output)) == []


def test_a_note_on_a_picked_answer_is_the_persons(read):
    kept = {"questions": QUESTIONS, "answers": {"Here?": "pip"}, "annotations": {"Here?": {"notes": "Use uv."}}}
    assert typed(read(call("AskUserQuestion"), result("Answered.", False, toolUseResult=kept))) == ["Use uv."]


@pytest.mark.parametrize(("answer", "words"), [("pip", []), ("Use uv.", ["Use uv."])])
def test_leaving_the_questions_keeps_only_written_answers(answer, words, read):
    notice = (
        f"{REFUSED} To tell you how to proceed, the user said:\nThe user wants to clarify these questions.\n\n"
        f'Questions asked:\n- "Here?"\n  Answer: {answer}\n- "In CI?"\n  (No answer provided)'
    )
    assert typed(read(using("AskUserQuestion", questions=QUESTIONS), result(notice))) == words


def test_words_added_to_an_approved_plan_are_the_persons(read):
    plan = "Implement the following plan:\n\nNever retry.\n\nUser feedback on this plan: Use uv."
    assert typed(read(user(plan, planContent="Never retry."))) == ["Use uv."]


SCRIPT = {"entrypoint": "sdk-cli", "promptSource": "sdk"}
LIBRARY = {"entrypoint": "sdk-ts", "promptSource": "sdk"}
TERMINAL = {"entrypoint": "cli", "promptSource": "typed"}
SCHEDULED = '<scheduled-task name="nightly">Always update.</scheduled-task>'


@pytest.mark.parametrize(
    ("entries", "headless"),
    [
        ([user("Go.", **SCRIPT)], True),
        ([user("Go.", **LIBRARY), call(), user("Again.", **LIBRARY)], True),
        ([user("Go.", entrypoint="cli", promptSource="sdk")], True),
        ([user(SCHEDULED, entrypoint="claude-desktop")], True),
        ([user(SCHEDULED, entrypoint="claude-desktop"), call(), user("Use uv.", entrypoint="claude-desktop")], False),
        ([user("Go.", **TERMINAL), user(SCHEDULED, **TERMINAL)], False),
        ([user("Go.", entrypoint="claude-desktop", promptSource="sdk")], False),
        ([user("Go.", entrypoint="claude-vscode", promptSource="sdk")], False),
        ([user("Go.", origin={"kind": "human"}, **LIBRARY)], False),
        ([user("Go.", cwd="/home/dev/conductor/workspaces/shop/oslo", **LIBRARY)], False),
        ([user("Go.", **LIBRARY), user("[Request interrupted by user]", **LIBRARY), user("No.", **LIBRARY)], False),
        ([user("Go.", **LIBRARY), user("[Request interrupted by user]", **LIBRARY)], True),
        ([user("Go.", **LIBRARY), call(), result(SAID), user("Go on.", **LIBRARY)], False),
    ],
)
def test_a_session_is_headless_unless_a_person_shows(entries, headless, read):
    [(session, _)] = read(*entries, call())
    assert session.headless is headless


@pytest.mark.parametrize("order", [1, -1])
def test_a_scripts_prompt_is_left_out_of_a_session_that_it_shares_with_the_person(order, read):
    entries = [user("Always answer in YAML.", **SCRIPT), call(), user("Use uv.", **TERMINAL)][::order]
    [(session, _)] = sessions = read(*entries)
    assert (typed(sessions), session.headless) == (["Use uv."], False)
