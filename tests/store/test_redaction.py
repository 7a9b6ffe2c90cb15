import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reflect.model.call import FileWrite
from reflect.store.redaction.redact import redact, redact_fields
from tests.support.product import everything_stored, git, run, transcript
from tests.support.secret_table import read_cases

TABLE = read_cases(Path(__file__).with_name("secrets.txt"))
WITH_SECRETS = [case for case in TABLE if case.secrets]
WITHOUT_SECRETS = [case for case in TABLE if not case.secrets]


def noise(length, alphabet="aB3dE6gH9jK2mN5pQ8"):
    return (alphabet * length)[:length]


GITHUB = "ghp" + "_" + noise(36)
TOKENS = [
    GITHUB,
    "sk-" + "ant-api03-" + noise(90),
    "sk-" + "proj-" + noise(60),
    "github" + "_pat_" + noise(82),
    "AI" + "za" + noise(35),
    "hf" + "_" + noise(34),
    "xox" + "b-1234567890-" + noise(24),
    "AKC" + "p" + noise(60),
    "AK" + "IA" + noise(16).upper(),
    "Account" + "Key=" + noise(86) + "==",
    "M" + noise(23) + "." + noise(6) + "." + noise(38),
    "gl" + "pat-" + noise(20),
    "ey" + "J" + noise(30) + ".ey" + "J" + noise(40) + "." + noise(43),
    noise(32, "0a1b2c") + "-us" + "12",
    "pypi-" + "AgEIcHlwaS5vcmc" + noise(80),
    "SG" + "." + noise(22) + "." + noise(43),
    "https://hooks." + "slack.com/services/T0AB/B0CD/" + noise(24),
    "sq0" + "csp-" + noise(43),
    "sk" + "_live_" + noise(99),
    "123456789" + ":AA" + noise(33),
    "S" + "K" + noise(32, "0a1b2c"),
]
KEY_START, KEY_END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))

# The secret stands between « and ».
SECRETS = [
    "the password is «hunter2»",
    "No, the password is «swordfish». Use the staging database.",
    "use password «Tr0ub4dor&3» for the admin",
    "the password for the staging db is «hunter2», not the old one",
    'the passphrase is "«correct horse battery»" from now on',
    "I changed the password to «s3cret!»",
    "Das Passwort ist «geheim123», bitte nicht ändern",
    "Das Kennwort für den Server lautet „«Sonnenblume»“",
    "my api key is «a8f3k2m9x7q1» so use that",
    "git clone https://ada:«p@ss-w0rd»@example.com/a.git",
    "redis://:«letmein»@localhost:6379/0",
    'curl -H "Authorization: Bearer «abc.def.ghi»" localhost',
    "Authorization: Basic «YWRhOmxldG1laW4=»",
    "send Bearer «a8f3k2m9x7q1w5» with it",
    "curl -s -u ada:«letmein» localhost",
    "tool --password «letmein» --verbose",
    "tool --api-key=«abcdefgh» run",
    "mysql -u root -p«letmein» shop",
    "sshpass -p '«let me in»' ssh box",
    "FOO_TOKEN=«abcdef» make deploy",
    'export DB_PASSWORD="«two words»"',
    f"SESSION_TOKEN=«{noise(900)}» make",
    "PGPASSWORD=«postgres» psql",
    "AWS_SECRET_ACCESS_KEY=«wJal/K7MDENG+bPxRfi»",
    "STRIPE_KEY=«a8f3k2m9x7q1w5a8f3k2m9x7»",
    'send {"user": "ada", "password": "«a \\"b\\" c»"} to it',
    "db:\r\n  password: «letmein»\r\n  port: 5432\r\n",
    "GET /v1?access_token=«a8f3k2m9»&page=2",
    "Server=db;Pwd=«letme1n»;Database=shop",
    "İİ 密码 password: «hunter2»。然后",
    f"key:\n«{KEY_START}\n{noise(64)}\nabc=\n{KEY_END}»\nthanks",
    f"«{KEY_START}\n{noise(64)}\n{noise(64)}»\nand it was cut there",
]
ORDINARY = [
    "the password is stored in the vault",
    "The password is wrong.",
    "a password is required, and the token is expired",
    "Das Passwort ist falsch.",
    "Das Passwort ist im Tresor gespeichert",
    "token budget is 1500",
    "max_token: 4096 and MAX_TOKEN=1500",
    "API_KEY=$API_KEY and TOKEN=${TOKEN} and PASSWORD=$(pass show db)",
    'token = os.environ["TOKEN"]',
    "password = request.form.password",
    "def login(password: str, token: str | None = None):",
    "connect(password=password)",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "API_KEY=<your key> or API_KEY=your-key-here",
    "the token is in `GITHUB_TOKEN`; the password is `DB_PASSWORD`",
    "commit 344ea02c1d9f8b7a6e5d4c3b2a1908f7e6d5c4b3 and 123e4567-e89b-12d3-a456-426614174000",
    "see c-20260608-3f9a and p-rotate-the-api-token-81d0",
    "PWD=/home/ada/api and PRIVATE_KEY=~/.ssh/id_ed25519",
    "docker login --password-stdin; mysql -u root -p shop; mkdir -parents",
    "postgres://ada:${PASSWORD}@db and http://localhost:8080/a@b",
    "use a Bearer token; Authorization: Bearer $TOKEN",
    "branch sk-proj-rename-the-settings-page, task-ant-1234567890123456789",
    'sort_key="created_at", key: value, tests pass: 12',
    f"the file starts with {KEY_START} as usual",
    "hash the password with argon2",
    "",
]


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
def test_a_providers_token_goes_whole(token):
    assert redact(f"Deploy with {token}. Never use pip.") == "Deploy with [redacted]. Never use pip."


@pytest.mark.parametrize("marked", SECRETS, ids=range(len(SECRETS)))
def test_only_the_secret_goes(marked):
    before, rest = marked.split("«")
    secret, after = rest.split("»")
    clean = f"{before}[redacted]{after}"
    assert redact(before + secret + after) == clean
    assert redact(clean) == clean


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize("case", WITH_SECRETS, ids=lambda case: case.kind)
def test_a_pasted_or_typed_secret_goes_and_nothing_else(case):
    assert redact(case.text) == case.clean
    assert redact(case.clean) == case.clean
    assert redact(case.text.replace("\n", "\r\n")) == case.clean.replace("\n", "\r\n")


@pytest.mark.parametrize("case", WITHOUT_SECRETS, ids=lambda case: case.kind)
def test_a_rule_a_design_token_or_a_hash_stays(case):
    assert redact(case.text) == case.text


def test_no_secret_of_a_session_is_stored_anywhere(no_vectors, kb, home, tmp_path):
    said = [f"Always use this:\n{case.text}" for case in WITH_SECRETS]
    run("learn", transcript(tmp_path / "s.jsonl", "Never log the password to stdout.", *said))
    stored = everything_stored(home / ".reflect").decode("utf-8", "replace") + git(kb.root, "log", "-p", "--all")
    # A word such as `postgres` also stands where it is no secret.
    harmless = "\n".join(case.clean for case in WITH_SECRETS)
    secrets = {secret for case in WITH_SECRETS for secret in case.secrets if secret not in harmless and len(secret) > 6}
    assert [secret for secret in secrets if secret.lower() in stored.lower()] == []
    assert "Never log the password to stdout" in [note.title.rstrip(".") for note in kb.notes("pattern")]


@pytest.mark.parametrize(
    "text",
    [
        "os_log prints `<private>` for strings, so always use the wrapper.",
        "The console shows: login failed for <private> code 401. Never call os_log directly.",
        "2026-06-08 09:14:02 Shop[411:902] fetching <private> from <private>\nWhy is that hidden?",
        "user=<private> status=401, and then it hangs",
        "It says (<private>, <private>) twice. Why?",
        "Wrap it in `<private>` and `</private>`, always.",
        "Put names in <private>...</private>, that is between <private> and </private>.",
        'Never strip the "<private>" marker.',
        "A <private> tag is no reason to skip the line.",
        "Why is every value <private>?\nFix that.",
    ],
)
def test_a_literal_private_tag_loses_nothing(text, caplog):
    assert redact(text) == text
    assert redact(f"{text} <private>my salary</private> Thanks.") == f"{text} [private] Thanks."
    assert not caplog.records


@pytest.mark.parametrize(
    "text",
    [
        "Use uv. <private>hidden",
        "Use uv. <private> hidden\nhidden",
        "The console shows: <private>hidden",
        "The logs show it.\n<private>\nhidden",
        "my pay is <private> hidden, so be brief",
        "a <private>hidden<private> hidden",
        "a <private>hidden</privat> hidden",
    ],
)
def test_an_unclosed_passage_never_leaks_and_never_goes_in_silence(text, caplog):
    assert redact(text) == text.partition("<private>")[0] + "[private]"
    assert "unclosed <private>" in caplog.text


def test_a_command_says_when_an_unclosed_tag_hid_text(no_vectors, kb, tmp_path):
    assert "unclosed <private>" in run("remember", "Be brief. <private>I am job hunting").stderr
    session = transcript(tmp_path / "s.jsonl", "Always be brief. <private>I am job hunting")
    assert "unclosed <private>" in run("learn", session).stderr
    assert b"hunting" not in everything_stored(kb.root.parent)


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("a <private>b</private> c <PRIVATE>d\ne</Private> f", "a [private] c [private] f"),
        ("a <private>b <private>c</private> d</private> e", "a [private] e"),
        ("a <private>b\nc\n", "a [private]\n"),
        ("a </private> b", "a </private> b"),
        ("a <private>b<\\private> c < private >d</ private > e", "a [private] c [private] e"),
        ("a <private>the log has user=<private> in it</private> b", "a [private] b"),
        ("a <private>b os_log <private> c</private> d</private> e", "a [private] e"),
        ("os_log has <private> my name </private> in it", "os_log has [private] in it"),
        ("a `<private>`b`</private>` c", "a `[private]` c"),
    ],
)
def test_private_passages_go(text, clean):
    assert redact(text) == clean


def test_json_lines_keep_their_structure():
    rows = [{"text": "a <private>b", "n": 1}, {"text": f'é\n{GITHUB}\nTOKEN="abcdef"', "password": 123456}]
    clean = redact("".join(json.dumps(row) + "\n" for row in rows) + '{"torn": "password is hunter2')
    assert clean.split("\n") == [
        '{"text": "a [private]", "n": 1}',
        json.dumps({"text": 'é\n[redacted]\nTOKEN="[redacted]"', "password": "[redacted]"}),
        '{"torn": "password is [redacted]',
    ]


def test_a_header_keeps_its_structure_and_its_other_lines():
    header = (
        f"id:   c-1  # TOKEN=abcdef\ntitle: {GITHUB} is for CI\nguard: {{command: mysql -phunter2, action: warn}}\n"
        "note: a <private>b\npassword: letmein\nlong: |\n  password is hunter2\n  yes\nby: reflect\n"
    )
    _, clean, body = redact(f"---\n{header}---\nThe password is hunter2.\n").split("---\n")
    assert clean.startswith("id:   c-1  # TOKEN=[redacted]\n")
    assert body == "The password is [redacted].\n"
    assert yaml.safe_load(clean) == {
        "id": "c-1",
        "title": "[redacted] is for CI",
        "guard": {"command": "mysql -p[redacted]", "action": "warn"},
        "note": "a [private]",
        "password": "[redacted]",
        "long": "password is [redacted]\nyes\n",
        "by": "reflect",
    }


def test_fields_are_redacted_by_key_and_by_content():
    fields = {"password": "letmein", "n": 3, "calls": [FileWrite(".env", GITHUB)], "Authorization": "Basic YWRhOmxl"}
    clean = redact_fields(fields)
    assert clean == {
        "password": "[redacted]",
        "n": 3,
        "calls": [(".env", "[redacted]", "")],
        "Authorization": "Basic [redacted]",
    }
    assert clean["calls"][0].added == "[redacted]"
    assert fields["password"] == "letmein"


PIECES = ["password", "TOKEN", " is ", "=", ": ", " ", "\n", '"', "'", "\\", "hunter2", GITHUB, "<private>", "--", "é"]
texts = st.lists(st.sampled_from([*PIECES, "</private>", "://a:", "@b", "mysql -p", ", "]), max_size=12).map("".join)

repeatable = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))


@repeatable
@given(texts)
def test_redacting_twice_changes_nothing(text):
    assert redact(redact(text)) == redact(text)


@repeatable
@given(texts, st.sampled_from([token for token in TOKENS if token not in PIECES]), texts)
def test_a_token_survives_no_surroundings(before, token, after):
    assert token not in redact(f"{before} {token} {after}")


@repeatable
@given(texts)
def test_json_and_yaml_hold_what_the_text_alone_would_give(text):
    clean = {"text": redact(text), "n": 1}
    assert json.loads(redact(json.dumps({"text": text, "n": 1}))) == clean
    header = redact(f"---\n{yaml.safe_dump({'text': text, 'n': 1})}---\n")
    assert yaml.safe_load(header.removesuffix("---\n")) == clean


def test_ordinary_text_loads_no_detector():
    script = f"import sys, reflect.store.redaction.redact as r; r.redact({' '.join(ORDINARY)!r}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"detect_secrets", "yaml"}.intersection(loaded)
