"""Reads from a back end's words which limit was met, since a smaller question, time or another model mends each."""

import re

_TOO_LARGE = re.compile(
    r"context[ _-]?(length|window|size|limit)|maximum (prompt|model) length|max_model_len"
    r"|(prompt|input|request|message)s? (is |was )?too (long|large)|input token count.{0,40}exceeds"
    r"|exceeds? the (maximum|max) (number of tokens|length)|output token (maximum|limit)"
    r"|reduce the length of|`inputs` (tokens|must have less)",
    re.IGNORECASE,
)
_USAGE_LIMIT = re.compile(
    r"\b429\b|(rate|usage|spend(ing)?|session|hourly|daily|weekly|monthly|\d-hour)[ _-]?limit|too many requests"
    r"|(hit|reached|exceeded) your .{0,30}limit|quota|resource.exhausted|overloaded|credit balance"
    r"|out of (extra usage|credits)|limit reached.{0,20}resets",
    re.IGNORECASE,
)
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|model_decommissioned|ModelNotFound|not_found_error|(unknown|invalid|no such|unsupported) model"
    r"|not a valid model|issue with the selected model|model.{0,3} (parameter )?is required|provide a model"
    r"|\bmodels?\b[^\n]{0,80}?(not found|(not|n't) exist|deprecated|retired|decommissioned|shut ?down"
    r"|no longer (available|supported)|is not supported when using)",
    re.IGNORECASE,
)
_LONGEST_NOTICE = 400
_SMALLEST_CONTEXT = 500
_MOST_CHARACTERS_A_TOKEN = 6.5


def is_usage_limit(error: str) -> bool:
    """Whether an error is about a rate limit, a quota or the credit."""
    return bool(_USAGE_LIMIT.search(error))


def is_too_large(error: str) -> bool:
    """Whether an error says that the question or its answer did not fit."""
    return bool(_TOO_LARGE.search(error)) and not is_usage_limit(error)


def is_unknown_model(error: str) -> bool:
    """Whether an error says that the model is retired, or never existed."""
    return bool(_UNKNOWN_MODEL.search(error))


def ends_early(answer: str) -> bool:
    """Whether a JSON object or the thinking before it is begun and not ended. Not every back end says so itself."""
    text = answer.rpartition("</think>")[2].strip().removeprefix("```json").strip("` \r\n")
    return text.startswith("<think>") or (text.startswith("{") and text.count("{") > text.count("}"))


def is_limit_notice(answer: str) -> bool:
    """Whether this stands in place of an answer, as agents and gateways say that the allowance is used up."""
    return len(answer) <= _LONGEST_NOTICE and not answer.lstrip().startswith(("{", "`")) and is_usage_limit(answer)


def was_truncated(sent: str, counted: int) -> bool:
    """Whether a server that counted so many tokens dropped some of the text without a word, as Ollama does.

    It then counts fewer than any tokenizer would, or the size of its context, give or take a few special tokens.
    """
    if counted < _SMALLEST_CONTEXT:
        return False  # No context is so small: the server counts something else.
    characters = len(re.sub(r"(.)\1+", r"\1", sent, flags=re.DOTALL))  # A run of one character can be one token.
    if counted < characters / _MOST_CHARACTERS_A_TOKEN:
        return True
    context_size = counted % 1000 == 0 or any((counted + spare).bit_count() == 1 for spare in range(-3, 2))
    return context_size and counted < len(sent.encode()) / 3
