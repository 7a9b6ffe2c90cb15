"""What every back end shares: redact the question, retry a transient failure, and check the answer."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reflect.errors import Unavailable
from reflect.llm.answer import Answer, BadAnswer, CutOff, Schema, parse_answer
from reflect.llm.limits import ends_early, is_limit_notice
from reflect.text.strings import estimate_tokens, valid_utf8

FIRST_WAIT = 2.0
LONGEST_WAIT = 60.0
LONGEST_MESSAGE = 400
_CHOOSE_A_MODEL = "Run `reflect config set judge.model NAME` with a model that your provider offers."


class Completion(NamedTuple):
    """What a back end said, not yet checked."""

    text: str
    input_tokens: int = 0
    """0 when the back end does not say."""
    output_tokens: int = 0
    cut_off: str = ""
    """How the back end showed that the question or the answer did not fit, if it did."""


class Failure(Exception):
    """A call that gave no answer. The message follows the back end's name, and may still hold a secret."""

    def __init__(self, message: str, remedy: str = "", *, transient: bool = False, wait: float | None = None) -> None:
        super().__init__(message)
        self.remedy = remedy
        self.transient = transient
        self.wait = wait


class TooLarge(Failure):
    """The back end refused the question, or gave up on the answer, for its length."""

    def __init__(self, message: str, input_tokens: int = 0, output_tokens: int = 0) -> None:
        super().__init__(message)
        self.spent = input_tokens, output_tokens


class UnknownModel(Failure):
    """The model is retired, misspelt, or not open to this account."""

    def __init__(self, message: str) -> None:
        super().__init__(f"cannot use its model, so name another in judge.model ({message})", _CHOOSE_A_MODEL)


def dig(value: object, *path: str | int) -> Any:
    """The value at a path in JSON that may have any shape, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def token_count(usage: object, *names: str) -> int:
    """The sum of these fields of a back end's usage report."""
    return sum(number for name in names if isinstance(number := dig(usage, name), int) and number > 0)


@dataclass
class CheckedLlm:
    """An `Llm` around one back end's `complete`. `keys` are API keys, to keep out of questions and messages."""

    name: str
    complete: Callable[[str, str, Schema], Completion]
    retries: int
    sleep: Callable[[float], object]
    keys: Sequence[str] = field(default=(), repr=False)

    def ask(self, system: str, prompt: str, schema: Schema) -> Answer:
        system, prompt = self._without_secrets(system), self._without_secrets(prompt)
        completion = self._complete(system, prompt, schema)
        spent = (
            completion.input_tokens or estimate_tokens(system + prompt + json.dumps(dict(schema))),
            completion.output_tokens or estimate_tokens(completion.text),
        )
        if completion.cut_off:
            raise CutOff(self._message(completion.cut_off), *spent)
        if is_limit_notice(completion.text):
            raise Unavailable(self._message(f"is at its limit: {completion.text}"), "Try again later.")
        try:
            return Answer(parse_answer(completion.text, schema), *spent)
        except ValueError as error:
            raise (CutOff if ends_early(completion.text) else BadAnswer)(self._message(error), *spent) from None

    def _complete(self, system: str, prompt: str, schema: Schema) -> Completion:
        tries = 0
        while True:
            tries += 1
            try:
                return self.complete(system, prompt, schema)
            except TooLarge as failure:
                raise CutOff(self._message(failure), *failure.spent) from None
            except Failure as failure:
                if not failure.transient or tries > self.retries:
                    again = f" (tried {tries} times)" if tries > 1 else ""
                    # Not chained: a traceback would print the failure as it was before redaction.
                    raise Unavailable(self._message(failure) + again, failure.remedy or "Try again later.") from None
                wait = FIRST_WAIT * 2 ** (tries - 1) if failure.wait is None else failure.wait
            self.sleep(min(wait, LONGEST_WAIT))

    def _message(self, error: Exception | str) -> str:
        line = " ".join(self._without_secrets(f"{self.name} {error}").split())
        return line if len(line) <= LONGEST_MESSAGE else f"{line[:LONGEST_MESSAGE]}…"

    def _without_secrets(self, text: str) -> str:
        from reflect.store.redaction.redact import redact

        # A local server's key is often a plain word such as "ollama", which must stay in the person's text.
        for key in self.keys:
            if len(key) >= 12:
                text = text.replace(key, "[key]")
        # Transcripts can hold half of a surrogate pair, which cannot be sent.
        return redact(valid_utf8(text))
