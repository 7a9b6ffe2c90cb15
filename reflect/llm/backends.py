"""Chooses a back end by name."""

import shutil
import time
from collections.abc import Callable
from functools import partial

from reflect.errors import InvalidInput, Unavailable
from reflect.llm.agents import AGENTS, Agent
from reflect.llm.answer import Llm
from reflect.llm.apis import APIS
from reflect.llm.asking import CheckedLlm
from reflect.llm.endpoint import find_endpoint

BACKENDS = ("auto", *AGENTS, *APIS)


def installed_hosts() -> list[str]:
    """The agents on PATH that can be asked, by their back end's name, in the order that `auto` prefers."""
    return [name for name in AGENTS if shutil.which(name)]


def open_llm(
    backend: str,
    *,
    model: str = "",
    base_url: str = "",
    api_key_env: str = "",
    timeout: float = 120,
    retries: int = 2,
    sleep: Callable[[float], object] = time.sleep,
) -> Llm:
    """Calls nothing yet. `base_url` and `api_key_env` are for the HTTP back ends; an agent has its own login."""
    name = backend.strip().lower().removesuffix("-code")
    if name not in BACKENDS:
        raise InvalidInput(f"there is no LLM back end named {backend!r}", f"Use one of {', '.join(BACKENDS)}.")
    if not timeout > 0:
        raise InvalidInput(f"the LLM time-out is {timeout}; it must be above 0 seconds")
    if name in APIS:
        api = APIS[name]
        endpoint = find_endpoint(api.provider, base_url, api_key_env, timeout)
        return CheckedLlm(name, api(endpoint, model).complete, retries, sleep, keys=[endpoint.key])
    if name == "auto":
        if not (found := installed_hosts()):
            remedy = "Install one of them, or use the openai or anthropic back end."
            raise Unavailable(f"none of {', '.join(AGENTS)} is on PATH", remedy)
        name = found[0]
    if not (program := shutil.which(name)):
        raise Unavailable(f"{name} is not on PATH", "Install it, or choose another back end.")
    return CheckedLlm(name, partial(Agent(program, model, timeout).ask, AGENTS[name]), retries, sleep)
