"""Asks an LLM for a structured answer: through the person's own agent, or over HTTP."""

from reflect.llm.answer import Answer, BadAnswer, CutOff, Llm
from reflect.llm.backends import installed_hosts, open_llm, who_pays

__all__ = ["Answer", "BadAnswer", "CutOff", "Llm", "installed_hosts", "open_llm", "who_pays"]
