"""Which user of this machine is at the other end of a loopback connection. Windows does not say."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


def is_another_user(client_port: int, server_port: int) -> bool:
    """False also where the system lists no sockets."""
    if sys.platform == "darwin":
        return not lsof_lists_as_own(client_port, server_port)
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


def lsof_lists_as_own(client_port: int, server_port: int) -> bool:
    """Whether a process of this user holds the client's end of the connection."""
    lsof = shutil.which("lsof") or "/usr/sbin/lsof"
    command = [lsof, "-nPw", "-Fn", "-a", f"-u{os.getuid()}", f"-iTCP:{client_port}"]
    listing = subprocess.run(command, capture_output=True, timeout=10).stdout
    return bool(re.search(rb"(?m)^n.*:%d->.*:%d$" % (client_port, server_port), listing))
