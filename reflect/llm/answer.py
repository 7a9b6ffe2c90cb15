"""What an LLM gives back, and the check that it is what was asked for."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from reflect.errors import Unavailable

Schema = Mapping[str, Any]

# Open models think aloud before they answer, and any model without a schema mode likes a code fence.
_WRAPPED = re.compile(r"\s*(?:<think>.*?</think>\s*)?(?:```(?:json)?(.*)```\s*|(.*))", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    """An object that fits the schema, and the tokens that it cost."""

    data: dict[str, Any]
    input_tokens: int
    output_tokens: int


class BadAnswer(Unavailable):
    """The model answered, and was paid, but not in the shape that was asked for."""

    def __init__(self, message: str, input_tokens: int = 0, output_tokens: int = 0) -> None:
        super().__init__(message, "Try again later, or choose a more capable model.")
        self.input_tokens = input_tokens
        self.output_tokens = output_tokens


class Llm(Protocol):
    """Any back end, as `open_llm` returns it."""

    name: str

    def ask(self, system: str, prompt: str, schema: Schema) -> Answer:
        """An answer that fits the schema. Raises `BadAnswer` for one that does not, and `Unavailable` for none."""


def with_schema(system: str, schema: Schema) -> str:
    """The instructions for a back end that cannot be handed a schema."""
    return f"{system}\n\nAnswer with one JSON object and nothing else. Its JSON Schema:\n{json.dumps(dict(schema))}"


def parse_answer(text: str, schema: Schema) -> dict[str, Any]:
    """Raises `ValueError` with the reason when the text is anything but one object that fits the schema."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    found = _WRAPPED.fullmatch(text)
    try:
        data = json.loads((found[1] or found[2] or "") if found else text, parse_constant=str)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise ValueError(f"did not answer with a JSON object: {text.strip() or '(nothing)'}")
    if error := best_match(Draft202012Validator(dict(schema)).iter_errors(data)):
        raise ValueError(f"gave an answer that does not fit the schema at {error.json_path}: {error.message}")
    return data
