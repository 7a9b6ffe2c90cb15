"""Where a key may go, for every client in the package."""

import os
import re
from contextlib import closing, suppress
from pathlib import Path

import pytest

import reflect
from reflect.errors import Unavailable
from reflect.hindsight import client as hindsight
from reflect.http import OPENAI, BadEnvironment, Connection, bypasses_proxy, find_address
from reflect.index.models.loading import open_embedder
from reflect.llm import open_llm
from reflect.store.settings.load import load_settings
from reflect.team.mounts import server_client
from tests.support.scripted_model import Reply, ScriptedModel

KEY = "plain-words-of-a-key"


class Listener(ScriptedModel):
    """Gives one reply on every path, and can stand where a proxy would."""

    def answer(self, request):
        self.requests.append(request)
        return self.replies[0], "{}"


def judge(backend):
    def call(url):
        open_llm(backend, base_url=url, api_key_env="MY_KEY", retries=0).ask("Judge.", "No.", {"type": "object"})

    return call


def embed(url, api_key_env="MY_KEY"):
    given = {"embedding.provider": "openai", "embedding.base_url": url}
    given |= {"embedding.api_key_env": api_key_env} if api_key_env else {}
    open_embedder(load_settings(None, given).embedding, download=False).embed(["text"])


def recall(url):
    settings = load_settings(None, {"hindsight.url": url, "hindsight.api_key_env": "MY_KEY"}).hindsight
    with hindsight.Client(settings, "bank") as client:
        client.recall("text", ["tag"])


def team(url):
    with closing(server_client.Client(url, 60, KEY)) as client:
        client.post("/api/recall", {})


clients = pytest.mark.parametrize("call", [judge("openai"), judge("anthropic"), embed, recall, team])


@pytest.fixture(autouse=True)
def environment(home, monkeypatch):
    for name in [name for name in os.environ if name.upper().endswith("_PROXY")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("MY_KEY", KEY)


def keys_seen(server):
    return [KEY in str(request.headers) for request in server.requests]


@clients
@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
@pytest.mark.parametrize("host", ["127.0.0.1", "LOCALHOST", "127.1"])
def test_a_key_goes_through_no_proxy(call, variable, host, monkeypatch):
    with Listener(Reply()) as server, Listener(Reply()) as proxy:
        monkeypatch.setenv(variable, proxy.url)
        with suppress(Unavailable):
            call(server.url.replace("127.0.0.1", host))
    assert (keys_seen(server), proxy.requests) == ([True], [])


@clients
def test_a_key_follows_no_redirect(call):
    with Listener(Reply()) as other, Listener(Reply(status=307, headers={"Location": other.url})) as server:
        with pytest.raises(Unavailable, match="307"):
            call(server.url)
        assert (keys_seen(server), other.requests) == ([True], [])


def test_the_providers_key_goes_to_no_other_embedding_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ScriptedModel() as server:
        embed(server.url, api_key_env="")
        embed(server.url, api_key_env="OPENAI_API_KEY")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        embed("", api_key_env="")
    assert keys_seen(server) == [False, True, True]


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("", KEY),
        ("https://API.openai.com:443/v1/", KEY),
        ("http://api.openai.com/v1", ""),
        ("https://api.openai.com.example.com/v1", ""),
        ("https://api.openai.com@example.com/v1", ""),
    ],
)
def test_the_providers_address_is_known_by_its_scheme_host_and_port(monkeypatch, url, key):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert find_address(OPENAI, url, "", "judge").key == key


@pytest.mark.parametrize(
    ("url", "has_key", "direct"),
    [
        ("https://example.com", True, False),
        ("http://example.com", False, False),
        ("http://example.com", True, True),
        ("http://me:secret@example.com", False, True),
        *(
            (f"https://{host}", False, True)
            for host in ("127.0.0.2", "[::1]", "0.0.0.0", "llm.localhost", "localhost.")
        ),
    ],
)
def test_a_proxy_is_used_only_where_it_can_help_and_can_read_no_key(url, has_key, direct):
    assert bypasses_proxy(url, has_key=has_key) is direct


def test_an_unusable_proxy_is_named_before_anything_is_sent(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "gopher://127.0.0.1:1")
    with pytest.raises(BadEnvironment) as caught:
        Connection("https://model.invalid").request("GET", timeout=1)
    assert "HTTPS_PROXY" in caught.value.remedy


def test_one_module_makes_every_request():
    package = Path(reflect.__file__).parent
    imports = re.compile(r"^\s*(import|from) (httpx|requests|urllib\.request|http\.client)\b", re.MULTILINE)
    assert [file for file in package.rglob("*.py") if imports.search(file.read_text())] == [package / "http.py"]
