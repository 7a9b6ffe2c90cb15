from concurrent.futures import ThreadPoolExecutor

import pytest

from reflect.errors import InvalidInput
from reflect.state.short_term import ShortTerm, short_term_of
from tests.support.product import everything_stored


def test_a_value_lives_thirty_minutes_in_its_own_session(monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2026-06-08T09:00Z")
    memory = ShortTerm()
    memory.set("one", "cart", ["tea"])
    memory.set("one", "page", 0, seconds=3600)
    memory.get("one", "cart").append("not kept")
    monkeypatch.setenv("REFLECT_NOW", "2026-06-08T09:29:59Z")
    assert (memory.get("one", "cart"), memory.get("two", "cart", "none")) == (["tea"], "none")
    monkeypatch.setenv("REFLECT_NOW", "2026-06-08T09:30Z")
    memory.set("two", "cart", None)
    assert (memory.get("one", "cart"), memory.items("one")) == (None, {"page": 0})
    memory.delete("one")
    assert (memory.items("one"), memory.items("two")) == ({}, {"cart": None})


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), float("inf"), "60"])
def test_a_bad_life_keeps_the_old_value(seconds):
    memory = ShortTerm()
    memory.set("one", "key", "old")
    with pytest.raises(InvalidInput, match="above 0"):
        memory.set("one", "key", "new", seconds=seconds)
    assert memory.get("one", "key") == "old"


def test_threads_share_it_and_nothing_reaches_a_file(no_vectors, kb, home):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: short_term_of(str(kb.root)).set("one", f"key{n}", "fleeting"), range(500)))
    kb.remember("Something that is committed")
    assert len(short_term_of(str(kb.root)).items("one")) == 500
    assert b"fleeting" not in everything_stored(home)
