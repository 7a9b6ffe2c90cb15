"""The prompt hook names the accepted skill for the job that is asked for."""

import pytest

from reflect.inject.injector import Injector
from tests.support.product import repository
from tests.support.routines import release

pytestmark = pytest.mark.usefixtures("no_vectors")
LINE = "[s-release] The person has a skill for this job: use `release`, or read it with `reflect show s-release`."


def test_only_an_accepted_skill_is_named_once_and_only_for_a_request(kb, home):
    def is_named(prompt, session=None, cwd="shop"):
        injector = Injector(kb.using(cwd=str(home / cwd)).workspace)
        return LINE in injector.inject("prompt", "codex", session or prompt, prompt=prompt)["text"].split("\n")

    shop = repository(home / "shop", "git@github.com:acme/shop.git")
    repository(home / "api", "git@github.com:acme/api.git")
    for number in range(3):
        release(number, cwd=shop)
    kb.learn(home / "chats")
    assert not is_named("cut a release", "before")
    kb.accept("s-release")
    asking = ["Tests are green. Cut a release please", "release 2.1.0", "ok, publish it"]
    others = [
        "What broke in the last release?",
        "don't cut a release yet",
        "/release minor",
        "Fix the release notes page",
    ]
    assert [prompt for prompt in (*asking, *others) if is_named(prompt)] == asking
    assert [is_named("cut a release", "twice") for _ in range(2)] == [True, False]
    assert not is_named("cut a release", "elsewhere", cwd="api")
