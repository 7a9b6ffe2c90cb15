"""What the person wrote in answer to an agent's multiple-choice questions. A picked option is the agent's words."""

import re
from collections.abc import Iterator

from reflect.hosts.transcripts.values import Record, record, records, string, texts

_NOTE = "user_note: "
_NO_OPTION = "None of the above"
_CLOSING = re.compile(r"\. You can now continue with [^\n]{0,40} in mind\.\s*\Z")
_ANSWER = re.compile(r'(.*?)"(?: selected (?:preview|markdown):\n.*?)?(?: user notes: (.*))?', re.DOTALL)
_ANSWER_SO_FAR = re.compile(r"\s*Answer: (.*)", re.DOTALL)


def written(question: Record, answer: str) -> str:
    """The answer, or nothing if it only names options of the question."""
    left, offered = answer, question.get("options")
    listed = offered if isinstance(offered, list) else []
    options = [string(option) or string(record(option).get("label")) for option in listed]
    for option in sorted(options, key=len, reverse=True):
        left = left.replace(option, "")
    return answer if left.strip(", ") else ""


def from_lists(questions: list[Record], answers: object) -> list[str]:
    """Out of a list of answers for each question, in order. Codex marks what was written as a note."""
    if not isinstance(answers, list):
        return []
    found = []
    for question, given in zip(questions, answers, strict=False):
        for answer in texts(given):
            if answer.startswith(_NOTE):
                found.append(answer.removeprefix(_NOTE))
            elif answer != _NO_OPTION:
                found.append(written(question, answer))
    return _distinct(found)


def from_record(result: Record) -> list[str]:
    """Out of the record that Claude Code keeps beside a result."""
    answers, annotations = record(result.get("answers")), record(result.get("annotations"))
    found = []
    for question in records(result.get("questions")):
        asked = string(question.get("question"))
        found += [written(question, string(answers.get(asked))), string(record(annotations.get(asked)).get("notes"))]
    return _distinct(found)


def from_output(questions: list[Record], output: str) -> list[str]:
    """Out of the result that the model was shown: `"question"="answer" user notes: …`, for each question."""
    closing = _CLOSING.search(output) if questions else None
    if not closing:
        return []
    found = []
    for question, rest in _after_each(questions, output[: closing.start()], '"{}"="'):
        if answer := _ANSWER.fullmatch(rest.removesuffix(", ")):
            found += [written(question, answer[1]), answer[2] or ""]
    return _distinct(found)


def from_clarification(questions: list[Record], notice: str) -> list[str]:
    """Out of the notice that the person left the questions to talk about them, which lists the answers so far."""
    found = []
    for question, rest in _after_each(questions, notice, '- "{}"\n'):
        if answer := _ANSWER_SO_FAR.fullmatch(rest):
            picked, _, notes = answer[1].strip().partition("\n  User notes: ")
            found += [written(question, picked), notes]
    return _distinct(found)


def _after_each(questions: list[Record], text: str, form: str) -> Iterator[tuple[Record, str]]:
    """Each question that the text quotes in this form, with what follows it up to the next one."""
    by_quote = {form.format(string(question.get("question"))): question for question in questions}
    if by_quote:
        _, *pieces = re.split(f"({'|'.join(map(re.escape, by_quote))})", text)
        for quote, rest in zip(pieces[::2], pieces[1::2], strict=True):
            yield by_quote[quote], rest


def _distinct(found: list[str]) -> list[str]:
    """Some versions record a written answer as its own note too."""
    return list(dict.fromkeys(filter(None, map(str.strip, found))))
