"""Which user of this machine is at the other end of a loopback connection. Only Linux says."""

import os
from contextlib import suppress
from pathlib import Path


def is_another_user(client_port: int, server_port: int) -> bool:
    """False also where the system lists no sockets."""
    client, server = f":{client_port:04X}", f":{server_port:04X}"
    rows = []
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with suppress(OSError):
            rows += [line.split() for line in Path(table).read_text(encoding="ascii").splitlines() if server in line]
    if not rows:
        return False
    users = {
        int(user)
        for _, local, remote, _, _, _, _, user, _, inode, *_ in rows
        if local.endswith(client) and remote.endswith(server) and inode != "0"  # A closed socket has no owner.
    }
    return users != {os.getuid()}
