"""A namespace with something private for every kind of caller. Each secret is a word that occurs nowhere else."""

from contextlib import contextmanager

from fastapi.testclient import TestClient

from reflect import KnowledgeBase
from reflect.mcp import build_server
from reflect.server import page
from reflect.server.app import create_app
from reflect.server.namespaces import Namespaces
from reflect.server.options import Limits
from reflect.server.tokens import Tokens
from tests.support.product import git, write

CALLERS = {
    "alice": {"name": "alice"},
    "bob": {"name": "bob"},
    "reader": {"name": "carol", "read_only": True},
    "bot": {"name": "bot", "role": "agent"},
    "agent alice": {"name": "alice", "role": "agent"},
    "outsider": {"name": "alice", "role": "admin", "namespace": "other"},
    "admin": {"name": "root", "role": "admin"},
}
READERS = {
    "zqalice": {"alice"},
    "zqderived": {"alice"},
    "zqturn": {"alice"},
    "zqquery": {"alice"},
    "zqundone": {"alice"},
    "zqbob": {"bob"},
    "zqbot": {"bot"},
    "zqepisode": set(),
    "zqbroken": set(),
    "zqunowned": set(),
    "zqretracted": set(),
    "zqteam": {"alice", "bob", "reader", "bot", "agent alice"},
}
"""Who may read each, besides the admin."""
FILES = {
    "corrections/c-zqalice.md": "---\nid: c-zqalice\ncontext: personal\nauthor: alice\n"
    "supports: [p-zqderived, p-zqderived-wide, p-zqteam, p-zqalice-gone]\n---\n> Deploy with zqalice only\n",
    "patterns/p-zqderived.md": "---\nid: p-zqderived\ncontext: personal\nby: reflect\n---\n# Deploy zqderived\n",
    "patterns/p-zqderived-wide.md": "---\nid: p-zqderived-wide\nby: reflect\n---\n# Deploy zqderived for all\n",
    "skills/zqderived/SKILL.md": "---\nname: zqderived\ndescription: Deploy zqderived\nmetadata:\n  id: s-zqderived\n"
    "  by: reflect\n  derived_from: p-zqderived-wide\n---\nDeploy zqderived\n",
    "patterns/p-zqteam.md": "---\nid: p-zqteam\nrelations: {see: [c-zqalice]}\n---\n# Deploy on zqteam days\n",
    "memories/mixed.jsonl": '{"id": "m-zqteam-line", "text": "Deploy zqteam line"}\n'
    '{"id": "m-zqbob-line", "context": "personal", "author": "bob", "text": "Deploy zqbob line"}\n',
    "memories/zqunowned.md": "---\ncontext: personal\n---\nDeploy zqunowned\n",
    "memories/zqbroken.md": "---\ntitle: zqbroken: deploy\ncontext: personal\n---\nzqbroken\n",
    "episodes/zqepisode.md": "---\nid: e-zqepisode\n---\n# Deploy zqepisode\n\nDeploy zqepisode\n",
    "memories/zqretracted.md": "---\nlearned_at: 2020-01-01\n---\nDeploy zqretracted\n",
}
TRANSCRIPT = [
    {"role": "user", "content": "Add the export button"},
    {"role": "assistant", "content": "I added it with a class component."},
    {"role": "user", "content": "hmm, I find hooks easier to read than that, like in zqturn"},
    {"role": "assistant", "content": "Done."},
]


class Callers:
    def __init__(self, client, tokens, kb):
        self.client, self.tokens, self.kb = client, tokens, kb
        self.secrets = {who: tokens.create(**given)[1] for who, given in CALLERS.items()}

    def send(self, who, method, path, body=None, **options):
        headers = {"Authorization": f"Bearer {self.secrets[who]}"} if who in self.secrets else {}
        return self.client.request(method, path, json=body, headers=headers | options.pop("headers", {}), **options)

    def get(self, who, path, **params):
        return self.send(who, "GET", path, params=params).raise_for_status().json()

    def post(self, who, path, **body):
        reply = self.send(who, "POST", path, body)
        assert reply.status_code == 200, reply.text
        return reply.json()


@contextmanager
def serving(folder, limits=None, **options):
    tokens = Tokens(folder / "tokens.json")
    with KnowledgeBase(folder / "served", cwd="/") as kb:
        kb.init()
        served = Namespaces(kb, folder=folder / "namespaces")
        app = create_app(
            served,
            tokens=tokens,
            limits=limits or Limits(per_minute=0),
            mcp=build_server,
            extensions=[page.mount],
            **options,
        )
        with TestClient(app, base_url="http://127.0.0.1") as client:
            yield Callers(client, tokens, kb)


def fill(callers):
    root = callers.kb.root
    for path, text in FILES.items():
        write(root / path, text)
        git(root, "add", path)
        git(root, "commit", "-qm", f"Add {path}")
    write(root / "memories/zqretracted.md", "---\ncontext: agent:gone\n---\nDeploy zqretracted\n")
    callers.post("bob", "/api/remember", text="zqbob deploy plan", context="personal", tags=["zqbob"])
    callers.post("bot", "/api/remember", text="zqbot deploy plan", context="agent:bot")
    old = callers.post("alice", "/api/remember", text="zqalice deploy plan", context="personal")["note"]["id"]
    callers.post("alice", "/api/correct", id=old, text="zqalice deploy plan, second")
    callers.post("alice", "/api/remember", text="zqundone deploy plan", context="personal")
    callers.post("alice", "/api/undo")
    callers.post("alice", "/api/remember", text="zqteam deploy plan")
    callers.post("alice", "/api/learn", session="one", messages=TRANSCRIPT)
    callers.post("alice", "/api/recall", query="deploy zqquery")
