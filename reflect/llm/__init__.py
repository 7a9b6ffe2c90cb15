"""Asks an LLM for a structured answer: through the person's own agent, or over HTTP."""

from reflect.llm.answer import Answer, BadAnswer, Llm
from reflect.llm.backends import installed_hosts, open_llm

__all__ = ["Answer", "BadAnswer", "Llm", "installed_hosts", "open_llm"]
