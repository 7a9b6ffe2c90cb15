"""Chooses a back end by name."""

import shutil
import time
from collections.abc import Callable

from reflect.errors import InvalidInput, Unavailable
from reflect.llm.accounts import payer
from reflect.llm.agents import AGENTS, Agent
from reflect.llm.answer import Llm
from reflect.llm.apis import APIS
from reflect.llm.asking import CheckedLlm
from reflect.llm.endpoint import find_endpoint

BACKENDS = ("auto", *AGENTS, *APIS)


def installed_hosts() -> list[str]:
    """The agents on PATH that can be asked, by their back end's name, in the order that `auto` prefers."""
    return [name for name in AGENTS if shutil.which(name)]


def who_pays(backend: str, *, base_url: str = "", api_key_env: str = "") -> str:
    """Ends "About 59,000 tokens, …". Calls no model. A missing agent or key raises, as in `open_llm`."""
    name = _resolve(backend)
    if name in APIS:
        return find_endpoint(APIS[name].provider, base_url, api_key_env, timeout=1).payer
    return payer(name, _program(name))


def open_llm(
    backend: str,
    *,
    model: str = "",
    base_url: str = "",
    api_key_env: str = "",
    promised: str = "",
    timeout: float = 120,
    retries: int = 2,
    sleep: Callable[[float], object] = time.sleep,
) -> Llm:
    """Calls no model yet. `base_url` and `api_key_env` are for the HTTP back ends; an agent has its own login.

    `promised` is what `who_pays` said when the person agreed. If somebody else would pay now, nothing is opened.
    """
    name = _resolve(backend)
    if not timeout > 0:
        raise InvalidInput(f"the LLM time-out is {timeout}; it must be above 0 seconds")
    if promised and (now := who_pays(name, base_url=base_url, api_key_env=api_key_env)) != promised:
        remedy = "Run `reflect` in a terminal, where it says who pays."
        raise Unavailable(f"you agreed to tokens {promised}, but here they would be {now}", remedy)
    if name in APIS:
        api = APIS[name]
        endpoint = find_endpoint(api.provider, base_url, api_key_env, timeout)
        return CheckedLlm(name, api(endpoint, model).complete, retries, sleep, keys=[endpoint.address.key])
    return CheckedLlm(name, Agent(name, _program(name), model, timeout).ask, retries, sleep)


def _resolve(backend: str) -> str:
    name = backend.strip().lower().removesuffix("-code")
    if name not in BACKENDS:
        raise InvalidInput(f"there is no LLM back end named {backend!r}", f"Use one of {', '.join(BACKENDS)}.")
    if name != "auto":
        return name
    if not (found := installed_hosts()):
        remedy = "Install one of them, or use the openai or anthropic back end."
        raise Unavailable(f"none of {', '.join(AGENTS)} is on PATH", remedy)
    return found[0]


def _program(agent: str) -> str:
    if not (program := shutil.which(agent)):
        raise Unavailable(f"{agent} is not on PATH", "Install it, or choose another back end.")
    return program
