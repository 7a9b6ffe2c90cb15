"""The line of `reflect doctor` about stored secrets. It says where they are, and never what."""

import shlex
from collections.abc import Iterator, Sequence

from reflect.purge.secrets import SecretWords
from reflect.purge.stored_secrets import Stored, stored_secrets
from reflect.reports.doctor.finding import Finding
from reflect.store.store import Store
from reflect.text.strings import count

_NAMED = 3


def findings(store: Store) -> Iterator[Finding]:
    """An encrypted knowledge base may hold secrets."""
    if not store.exists or store.encrypted:
        return
    stored = stored_secrets(store.root)
    words = SecretWords(stored)
    purge = f"reflect purge --kb {shlex.quote(str(store.root))}"
    if secrets := [each for each in stored if each.secrets]:
        number = count(len(words.secrets), "secret")
        remedy = f"`{purge} --secrets --yes` removes them and rewrites git history. Change any that is still valid."
        yield Finding("secrets", "warning", f"{number} in {_places(secrets, words)}", remedy)
    else:
        yield Finding("secrets", "ok", "none in the files or their history")
    if passages := [each for each in stored if not each.secrets]:
        remedy = f"`git show` has its text. Give that to `{purge} --matching - --yes`."
        yield Finding("secrets", "warning", f"private text was committed in {_places(passages, words)}", remedy)


def _places(stored: Sequence[Stored], words: SecretWords) -> str:
    """A file may be named after the secret in it."""
    files = sum(not each.place.commit for each in stored)
    commits = len({each.place.commit for each in stored if each.place.commit})
    totals = [count(number, what) for number, what in ((files, "file"), (commits, "commit")) if number]
    return f"{' and '.join(totals)}, such as {', '.join(words.scrub(str(each.place)) for each in stored[:_NAMED])}"
