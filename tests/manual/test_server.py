import pytest

from reflect.server.tokens import Tokens
from tests.server.running import Server
from tests.support.manual import commands
from tests.support.product import git, run


def test_the_commands_do_what_the_page_says(no_vectors, home, tmp_path):
    create, serve, *rest, _ = commands("server")
    token = run(*create).stdout.strip()
    served = {"REFLECT_HOME": str(tmp_path / "server"), "REFLECT_TOKENS": str(Tokens().path)}
    with Server(*serve[1:], env=served) as server, server.client(token) as client:
        assert client.post("/api/remember", json={"text": "Ports start at 8080"}).json()["commit"]
        expected = [
            "for the agent ci-bot in the namespace shop",
            "for the admin prometheus",
            "read-only",
            "Revoked",
            f"Mounted {server.url}",
            "1 memory",
            "The server has it: m-staging",
            server.url,
            "0 left in the outbox",
            "Unmounted",
        ]
        for arguments, words in zip(rest, expected, strict=True):
            arguments = [server.url if "://" in word else word for word in arguments if word not in ("<", "token.txt")]
            assert words in run(*arguments, stdin=token).output, arguments


@pytest.mark.services
def test_the_command_for_several_servers_pushes_each_write(no_vectors, home):
    git(home, "init", "-q", "--bare", "-b", "main", "shop.git")
    here = {"0.0.0.0": "127.0.0.1", "git@example.com:memory/{namespace}.git": "{namespace}.git"}
    token = Tokens().create("alice", namespace="shop")[1]
    with Server(*commands("server", **here)[-1][1:]) as server, server.client(token) as client:
        note = client.post("/api/remember", json={"text": "Ports start at 8080"}).json()["note"]
    assert "Ports start at 8080" in git(home / "shop.git", "show", f"main:{note['path']}")
