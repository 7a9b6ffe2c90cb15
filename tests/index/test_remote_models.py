"""Embedders behind an API: their limits, their dialects, and what is paid for."""

import json
import time

import numpy as np
import pytest

from reflect import KnowledgeBase
from reflect.errors import Unavailable
from reflect.index.models import remote as remote_models
from reflect.index.models.loading import open_embedder
from reflect.store.settings.load import load_settings
from tests.support.product import git, run, write
from tests.support.scripted_model import Reply, ScriptedModel, word_vector

TEXTS = [f"Shard {number} lives in rack {number * 7}." for number in range(100)]


class Clock:
    """Sleeping only moves it on."""

    def __init__(self):
        self.now = time.monotonic()

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += max(seconds, 1e-6)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setattr(remote_models, "time", clock := Clock())
    return clock


@pytest.fixture
def server(home, monkeypatch):
    """`paid` lists each text that it has embedded."""
    paid = []
    with ScriptedModel(embed=lambda text: paid.append(text) or word_vector(text)) as server:
        server.paid = paid
        monkeypatch.setenv("REFLECT_EMBEDDING_PROVIDER", "openai")
        monkeypatch.setenv("REFLECT_EMBEDDING_BASE_URL", f"{server.url}/v1")
        yield server


@pytest.fixture
def notes(server):
    with KnowledgeBase() as kb:
        kb.init()
        rows = [{"id": f"n{number}", "text": text, "learned_at": "2026-01-05"} for number, text in enumerate(TEXTS)]
        write(kb.root / "memories/shards.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


def embedder(**settings):
    given = {f"embedding.{name}": value for name, value in settings.items()}
    return open_embedder(load_settings(None, given).embedding, download=False)


def reindex(**settings):
    with KnowledgeBase(settings=settings) as kb:
        return kb.reindex()["embedded"]


def expected(texts):
    matrix = np.array([word_vector(text) for text in texts])
    return pytest.approx(matrix / np.linalg.norm(matrix, axis=1, keepdims=True), abs=1e-6)


def doctor():
    return next(line for line in run("doctor").stdout.splitlines() if "vectors" in line)


def test_no_vector_is_paid_for_twice_and_doctor_says_what_is_missing(server, notes):
    server.queue(Reply(), Reply("Daily limit reached", status=429, headers={"Retry-After": "3600"}))
    with pytest.raises(Unavailable, match="429: Daily limit reached"):
        reindex()
    assert len(server.requests) == 2
    assert "68 passages of 100 without a vector" in (line := doctor())
    assert "Daily limit reached" in line
    assert reindex() == 68
    assert len(server.paid) == len(set(server.paid)) == 100
    assert "without a vector" not in doctor()


def test_a_rate_limit_is_waited_out_for_as_long_as_the_server_says(server, notes, clock):
    asked_at = []

    def limited(request):
        asked_at.append(clock.now)
        return Reply() if len(asked_at) % 2 else Reply(status=429, headers={"Retry-After": "45"})

    server.respond = limited
    assert reindex() == len(server.paid) == 100
    assert np.diff(asked_at) == pytest.approx([0, 45] * 3, abs=0.01)


def test_a_recall_does_not_wait_for_a_rate_limit_nor_ask_again_before_it_ends(server, notes, clock):
    server.respond, started = Reply(status=429, headers={"Retry-After": "45"}), clock.now
    with KnowledgeBase() as kb:
        assert all(kb.recall("rack 49").results for _ in range(2))
    assert (clock.now, len(server.requests)) == (started, 1)


def test_doctor_knows_of_a_key_that_stopped_working(server, notes):
    reindex()
    server.queue(Reply(status=401))
    run("recall", "rack")
    assert "it wants a key" in doctor()


def test_paid_vectors_outlive_a_try_of_another_model(server, notes):
    assert [reindex(**{"embedding.model": model}) for model in ("one", "another", "one")] == [100, 100, 0]


def test_a_purge_keeps_the_paid_vectors_of_the_other_notes_and_a_rebuild_does_not(server, notes):
    with KnowledgeBase() as kb:
        note = kb.remember("The vault is behind the painting")
    assert reindex() == 101
    run("purge", note.id, "--yes")
    assert reindex() == 0
    with KnowledgeBase() as kb:
        assert len(kb.workspace.index.vectors.open()[1].stored()) == 100
        assert kb.reindex(rebuild=True)["embedded"] == 100


@pytest.mark.parametrize(("most", "status"), [(32, 413), (10, 400), (1, 422)])
def test_a_server_that_takes_fewer_texts_gets_fewer(server, most, status):
    server.respond = lambda request: Reply("too many", status=200 if len(request.body["input"]) <= most else status)
    assert embedder().embed(TEXTS) == expected(TEXTS)
    assert server.paid == TEXTS


def test_a_text_that_is_too_long_for_the_model_is_shortened_alone(server):
    refusal = Reply("`inputs` must have less than 512 tokens", status=413)
    server.respond = lambda request: refusal if max(map(len, request.body["input"])) > 1000 else Reply()
    assert len(embedder().embed(["Short", "word " * 400, "Also short"])) == 3
    assert [len(text) for text in server.paid] == [5, 888, 10]


def test_an_index_of_zero_may_be_left_out(server):
    data = [{"index": 1, "embedding": word_vector("second")}, {"embedding": word_vector("first")}]
    server.queue(Reply(raw=json.dumps({"data": data})))
    assert embedder().embed(["first", "second"]) == expected(["first", "second"])


@pytest.mark.parametrize(
    "body", [{"error": {"message": "no such"}}, {"error": "no such"}, {"detail": "no such"}, [{"message": "no such"}]]
)
def test_the_servers_explanation_is_passed_on(server, body):
    server.respond = Reply(status=400, raw=json.dumps(body))
    with pytest.raises(Unavailable, match=r"answered 400: no such$") as caught:
        embedder().embed(TEXTS)
    assert "embedding.model" in caught.value.remedy


def test_the_local_models_name_is_sent_only_if_it_was_chosen(server, monkeypatch):
    embedder().embed(["text"])
    embedder(model="intfloat/e5-small-v2").embed(["text"])
    assert [request.body.get("model") for request in server.requests] == [None, "intfloat/e5-small-v2"]
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    assert embedder(base_url="").name == "text-embedding-3-small"
    assert embedder(provider="bedrock", base_url="").name == "amazon.titan-embed-text-v2:0"


def test_cohere_on_bedrock_may_answer_by_type_and_be_throttled(monkeypatch):
    class Bedrock(ScriptedModel):
        def answer(self, request):
            self.requests.append(request)
            if len(self.requests) == 1:
                return Reply(status=429), {"message": "Too many requests"}
            return Reply(), {"embeddings": {"float": [word_vector(text) for text in request.body["texts"]]}}

    for name, value in {"ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test", "EC2_METADATA_DISABLED": "true"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    with Bedrock() as server, Bedrock() as proxy:
        for name, value in {"http_proxy": proxy.url, "no_proxy": "", "NO_PROXY": ""}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", server.url)
        remote = embedder(provider="bedrock", model="cohere.embed-v4:0", region="eu-west-1")
        assert remote.embed(TEXTS) == expected(TEXTS)
    assert proxy.requests == []


def test_aws_credentials_go_to_no_server_that_only_the_settings_name(server, notes, monkeypatch):
    for name, value in {"ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test", "EC2_METADATA_DISABLED": "true"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    with KnowledgeBase(settings={"embedding.provider": "bedrock", "embedding.region": "eu-west-1"}) as kb:
        found = kb.recall("rack 49")
    assert found.results and "no address of Bedrock" in found.notices[0]
    assert server.requests == []


def test_bedrocks_own_addresses_are_told_from_others_at_aws():
    for host in ("bedrock-runtime-fips.us-gov-west-1", "vpce-0a1-b2.bedrock-runtime.eu-west-1.vpce"):
        assert embedder(provider="bedrock", base_url=f"https://{host}.amazonaws.com").name.startswith("amazon.titan")
    for host in ("bedrock-runtime.s3", "bedrock-runtime.s3-us-west-2", "abc.execute-api.eu-west-1"):
        with pytest.raises(Unavailable, match="no address of Bedrock"):
            embedder(provider="bedrock", base_url=f"https://{host}.amazonaws.com")


@pytest.mark.parametrize("indexed_then", [True, False])
def test_a_recall_of_the_past_pays_for_nothing_twice_but_its_query(server, home, monkeypatch, indexed_then):
    root = home / ".reflect/kb"
    run("init")
    for version in range(1, 9):
        rows = [json.dumps({"id": f"n{n}", "text": f"Shard {n} is in rack v{version}."}) for n in range(6)]
        write(root / "memories/shards.jsonl", "\n".join(rows) + "\n")
        git(root, "add", "-A")
        with monkeypatch.context() as patch:
            patch.setenv("GIT_COMMITTER_DATE", f"2026-0{version}-01T00:00:00Z")
            git(root, "commit", "-qm", "Move", f"--date=2026-0{version}-01T00:00:00Z")
        if indexed_then:
            reindex()
    for query in ("shard 3", "shard 4"):
        with KnowledgeBase() as kb:
            assert kb.recall(query, as_of="2026-01-15").results[0].text == f"{query.title()} is in rack v1."
        reindex()
    assert len(server.paid) == len(set(server.paid))
    assert sum("rack v1" in text for text in server.paid) == 6
