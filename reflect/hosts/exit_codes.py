"""Whether a command failed, for a host whose hooks do not say: Codex has it only in its transcript."""

import json
import os

_TAIL_BYTES = 8 << 20


def has_failed(transcript: str, call_id: str) -> bool:
    """False too if the transcript is missing, or has not come that far."""
    try:
        with open(transcript, "rb") as file:
            file.seek(max(0, os.path.getsize(transcript) - _TAIL_BYTES))
            data = file.read()
        place = data.rindex(b'"CommandExecution","id":' + json.dumps(call_id).encode())
        line = data[data.rfind(b"\n", 0, place) + 1 : data.index(b"\n", place)]
        item = json.loads(line)["payload"]["item"]
    except (OSError, ValueError, KeyError):
        return False
    return item.get("status") in ("failed", "declined") or bool(item.get("exit_code"))
