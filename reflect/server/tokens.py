"""The tokens that a server accepts. Only their hashes are kept."""

import json
import os
import secrets
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from reflect.errors import InvalidInput, NotFound, Unavailable
from reflect.model.dates import format_time
from reflect.server.access import ROLES, Caller, require_name
from reflect.store import clock, home
from reflect.store.atomic import replace_atomically
from reflect.store.locks import locked
from reflect.store.sha import text_hash
from reflect.text.decoding import decode

PREFIX = "rfl_"


@dataclass(frozen=True)
class Token:
    """What is kept of one token."""

    id: str
    hash: str
    name: str
    role: str
    namespace: str
    read_only: bool
    created_at: str
    revoked_at: str | None = None

    def __post_init__(self) -> None:
        require_name(self.namespace, "namespace")
        if require_name(self.name, "caller") == "reflect":
            raise InvalidInput("the name reflect is the one on the server's own commits", "Choose another.")
        if self.role not in ROLES:
            raise InvalidInput(f"{self.role!r} is not a role", f"The roles are {', '.join(ROLES)}.")

    def to_json(self) -> dict[str, object]:
        return {name: value for name, value in asdict(self).items() if name != "hash"}


def _hash(secret: str) -> str:
    """A token is 256 random bits, so a slow hash would add nothing."""
    return text_hash(secret)


class Tokens:
    """Reads its file again when that changes, so a revocation needs no restart."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = Path(path or os.path.join(home.reflect_home(), "tokens.json"))
        self._loaded: tuple[object, dict[str, Token]] = (None, {})
        self._ever = False

    @property
    def in_use(self) -> bool:
        """Revoking the last token, or losing the file, does not open a running server to everybody."""
        self._ever = self._ever or self.path.exists()
        return self._ever

    def all(self) -> list[Token]:
        """The revoked ones too."""
        return list(self._by_hash().values())

    def caller(self, secret: str) -> Caller | None:
        """Whom a secret stands for. None if it is unknown or revoked."""
        token = self._by_hash().get(_hash(secret))
        if token is None or token.revoked_at:
            return None
        return Caller(token.name, token.role, token.namespace, token.read_only)

    def create(
        self,
        name: str,
        role: str = "person",
        namespace: str = "default",
        *,
        read_only: bool = False,
        dry_run: bool = False,
    ) -> tuple[Token, str]:
        """Returns the record and the secret, which cannot be had again."""
        secret = PREFIX + secrets.token_hex(32)
        token = Token(secrets.token_hex(4), _hash(secret), name, role, namespace, read_only, format_time(clock.now()))
        if not dry_run:
            with locked(self.path.with_suffix(".lock"), "changing the tokens"):
                self._save([*self.all(), token])
        return token, secret

    def revoke(self, name: str, *, dry_run: bool = False) -> list[Token]:
        """The token with this id, or all those with this name."""
        with locked(self.path.with_suffix(".lock"), "changing the tokens"):
            now, tokens = format_time(clock.now()), self.all()
            ended = {t.id: replace(t, revoked_at=now) for t in tokens if name in (t.id, t.name) and not t.revoked_at}
            if not ended:
                raise NotFound(f"no token in use has the id or name {name!r}", "`reflect token list` shows them.")
            if not dry_run:
                self._save([ended.get(token.id, token) for token in tokens])
        return list(ended.values())

    def _save(self, tokens: list[Token]) -> None:
        replace_atomically(self.path, json.dumps([asdict(token) for token in tokens], indent=2).encode() + b"\n")

    def _by_hash(self) -> dict[str, Token]:
        try:
            status = self.path.stat()
            if (stamp := (status.st_ino, status.st_mtime_ns, status.st_size)) != self._loaded[0]:
                tokens = [Token(**record) for record in json.loads(decode(self.path.read_bytes())[0])]
                self._loaded = stamp, {token.hash: token for token in tokens}
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError, InvalidInput) as error:
            remedy = "Mend it, or delete it and make new tokens. Until then nobody is let in."
            raise Unavailable(f"{self.path} cannot be read: {error}", remedy) from error
        return self._loaded[1]
