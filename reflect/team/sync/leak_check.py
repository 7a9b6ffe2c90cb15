"""Stops a push that would send a secret or a private passage, and says where it stands without printing it."""

import shlex
from pathlib import Path

from reflect.errors import Conflict
from reflect.purge.secrets import SecretWords
from reflect.purge.stored_secrets import stored_in_history
from reflect.store.git import history
from reflect.text.strings import count

_NAMED = 5


def require_no_leak(root: Path, remote: str, commit: str) -> None:
    """Refuses if a commit that the remote lacks adds a secret or a private passage, even one that is deleted by now."""
    found = list(stored_in_history(root, *history.unpushed(commit, remote)))
    if not found:
        return
    words = SecretWords(found)  # A file may be named after its secret.
    places = ", ".join(words.scrub(str(each.place)) for each in found[:_NAMED])
    if len(found) > _NAMED:
        places += f" and {count(len(found) - _NAMED, 'more place')}"
    git_here = shlex.join(["git", "-C", str(root)])
    purge = f"reflect purge --kb {shlex.quote(str(root))}"
    remedy = (
        f"`{git_here} show COMMIT` shows it. `{purge} --secrets --yes` removes every secret, and "
        f"`{purge} --matching - --yes` the text that you give it. Then sync again.\n"
        f"If it is no secret, push it yourself: `{git_here} push {shlex.quote(remote)} HEAD`."
    )
    raise Conflict(f"nothing was pushed, because a secret or a private passage stands in {places}", remedy)
