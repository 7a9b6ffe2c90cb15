"""SHA-256 for a hook's few short texts. `hashlib` would load OpenSSL, which takes a twentieth of the hook's time."""

import sys

if sys.version_info >= (3, 12):
    from _sha2 import sha256  # type: ignore[import-not-found,unused-ignore]
else:
    from _sha256 import sha256  # type: ignore[import-not-found,unused-ignore]


def hex_digest(data: bytes) -> str:
    return str(sha256(data).hexdigest())
