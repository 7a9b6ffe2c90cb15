import pytest

from reflect.hindsight.client import Client, Refused
from reflect.store.settings.load import load_settings
from tests.hindsight.real_server import KEY


@pytest.fixture
def client(stand_in, monkeypatch):
    monkeypatch.setenv("HINDSIGHT_API_KEY", KEY)
    with Client(load_settings(None, {"hindsight.url": stand_in.url}).hindsight, "bank") as client:
        client.create_bank()
        stand_in.requests.clear()
        yield client


def test_a_query_of_more_tokens_than_the_server_takes_is_shortened(client, stand_in):
    refusal = 400, {"detail": "Query too long: 900 tokens exceeds maximum of 500. Please shorten your query."}
    stand_in.fault = lambda method, path, body: len(body["query"]) > 500 and refusal
    assert client.recall("请先运行测试。" * 300, ["tag"]) == []
    assert [len(body["query"]) for _, _, body in stand_in.requests] == [1500, 1000, 666, 444]


@pytest.mark.parametrize("detail", ["Query too long: 9 tokens exceeds maximum of 0.", "Unknown tag"])
def test_a_refusal_that_no_shorter_query_mends_is_passed_on(client, stand_in, detail):
    stand_in.fault = lambda *_: (400, {"detail": detail})
    with pytest.raises(Refused, match=detail):
        client.recall("word " * 300, ["tag"])
