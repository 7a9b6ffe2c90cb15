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

    advice = "Try again later, or choose a more capable model."

    def __init__(self, message: str, input_tokens: int = 0, output_tokens: int = 0) -> None:
        super().__init__(message, self.advice)
        self.input_tokens = input_tokens
        self.output_tokens = output_tokens


class CutOff(BadAnswer):
    """The question or its answer did not fit the model, so a smaller question may. A refused one cost no tokens."""

    advice = "Give the model a longer context (for Ollama, OLLAMA_CONTEXT_LENGTH), or name another in judge.model."


class Llm(Protocol):
    """Any back end, as `open_llm` returns it."""

    name: str

    def ask(self, system: str, prompt: str, schema: Schema) -> Answer:
        """An answer that fits the schema. Raises `BadAnswer` for one that does not, and `Unavailable` for none."""


def with_schema(system: str, schema: Schema) -> str:
    """The instructions for a back end that cannot be handed a schema."""
    outline = json.dumps(_outline(schema), separators=(",", ":"), ensure_ascii=False)
    return f"{system}\n\nAnswer with one JSON object and nothing else. Its JSON Schema:\n{outline}"


def _outline(schema: Schema) -> dict[str, Any]:
    """Without the keywords that only a strict server needs."""
    outline = {key: value for key, value in schema.items() if key not in ("required", "additionalProperties")}
    if "properties" in schema:
        outline["properties"] = {name: _outline(part) for name, part in schema["properties"].items()}
    if "items" in schema:
        outline["items"] = _outline(schema["items"])
    return outline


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
    if data and "properties" in schema and not data.keys() & schema["properties"].keys():
        # Filled in, an error or an answer of another shape would pass for "nothing to report".
        raise ValueError(f"answered with none of the properties that were asked for: {text.strip()}")
    data = _tidied(data, schema)
    if error := best_match(Draft202012Validator(dict(schema)).iter_errors(data)):
        raise ValueError(f"gave an answer that does not fit the schema at {error.json_path}: {error.message}")
    return dict(data)


def _tidied(value: Any, schema: Schema) -> Any:
    """As a server that enforces the schema would give it: no unknown property, and empty lists and strings present."""
    if isinstance(value, list) and "items" in schema:
        return [_tidied(item, schema["items"]) for item in value]
    if not isinstance(value, dict) or "properties" not in schema:
        return value
    tidied = {}
    for name, part in schema["properties"].items():
        if value.get(name) is None and part.get("type") in ("array", "string"):
            tidied[name] = [] if part["type"] == "array" else ""
        elif name in value:
            tidied[name] = _tidied(value[name], part)
    return tidied


def object_schema(**properties: object) -> dict[str, Any]:
    """A JSON Schema that requires each of these properties, and allows no other."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
