"""What the person typed, out of a message that the host sent in their name.

The rules apply to every format, because exports and plain transcripts carry the text of the host that they came from.
"""

import re
from collections import defaultdict, deque

from reflect.hosts.transcripts.canned import without_canned

_HOST_TAGS = (
    "reflect-memory",
    # Claude Code
    "system-reminder|task-notification|teammate-message|agent-notification|bash-notification|local-command-[a-z]+",
    "command-name|command-message|command-contents|bash-input|bash-stdout|bash-stderr|ide_[a-z_]+",
    "user-prompt-submit-hook|session-start-hook|post-tool-use-hook",
    "scheduled-task|cross-session-message|agent-message|ci-monitor-event|create-pr-command|system[-_]instructions?",
    # Codex
    "environment_context|user_instructions|turn_aborted|user_shell_command|subagent_notification|hook_prompt",
    "codex_delegation|codex_internal_context|goal_context|recommended_plugins",
    # Gemini CLI
    "hook_context|session_context|state_snapshot",
    # Cursor, Cline, Copilot, Hermes
    "system_reminder|attached_files|additional_data|user_info|environment_details|system_notification|memory-context",
    "manually_attached_skills|cursor_commands|explicit_instructions",
)
_LESS = r"(?:<|&(?:amp;)*(?:lt|#0*60|#x0*3c);)"
_GREATER = r"(?:>|&(?:amp;)*(?:gt|#0*62|#x0*3e);)"
_OPENING = re.compile(rf"(?<!`){_LESS}({'|'.join(_HOST_TAGS)})(?:\s[^<>]{{0,1000}}?)?{_GREATER}", re.IGNORECASE)
_CLOSING = re.compile(rf"{_LESS}/({'|'.join(_HOST_TAGS)})\s*{_GREATER}", re.IGNORECASE)
_TYPED_INSIDE = re.compile(r"</?(?:command-args|user-memory-input)>")
_INTERRUPTION = re.compile(r"\s*\[Request (?:interrupted|cancelled) by user[^\]\n]*\]")
# The host adds a paragraph of its own straight after these blocks.
_NOTIFICATION_TAIL = re.compile(r"(</(?:task|agent|bash)-notification>)(?:\n(?!<)[^\n]+)+")
_IDE_REQUEST = re.compile(r"^## My request for Codex:", re.MULTILINE)
_IDE_CONTEXT = ("# Context from my IDE setup", "# Files mentioned by the user")
_ATTACHED_FILES = "--- Content from referenced files ---"
_REFUSAL = re.compile(
    r"The user doesn't want to (?:proceed with this tool use|take this action right now)\."
    r"|Permission for this tool use was denied\. The tool use was rejected"
)
_REFUSAL_WORDS = re.compile(r"To tell you how to proceed, the user said:|The user provided the following reason[^:]*:")


def typed_text(message: str) -> str:
    """Empty when the whole message is the host's."""
    text = _without_host_blocks(_NOTIFICATION_TAIL.sub(r"\1", message.replace("\r\n", "\n")))
    if marker := _INTERRUPTION.match(text):
        text = text[marker.end() :]
    text = _TYPED_INSIDE.sub("", text).partition(_ATTACHED_FILES)[0].strip()
    if text.startswith(_IDE_CONTEXT) and (request := _IDE_REQUEST.search(text)):
        text = text[request.end() :].strip()
    return without_canned(text)


def marks_interruption(message: str) -> bool:
    """Whether this is the host's notice that the person stopped the agent."""
    return bool(_INTERRUPTION.match(message)) or message.startswith("<turn_aborted>")


def split_refusal(output: str) -> tuple[str, str] | None:
    """Claude Code's notice that the person refused a call, and what they typed with it."""
    if not _REFUSAL.match(output):
        return None
    notice, *words = _REFUSAL_WORDS.split(output, maxsplit=1)
    return notice, "".join(words).partition("\n\nNote: The user's next message")[0]


def _without_host_blocks(text: str) -> str:
    closings: defaultdict[str, deque[re.Match[str]]] = defaultdict(deque)
    for closing in _CLOSING.finditer(text):
        closings[closing[1].lower()].append(closing)
    kept, start = [], 0
    for opening in _OPENING.finditer(text):
        if opening.start() < start:
            continue
        ahead = closings[opening[1].lower()]
        while ahead and ahead[0].start() < opening.end():
            ahead.popleft()
        if ahead:
            kept.append(text[start : opening.start()])
            start = ahead[0].end()
        elif opening.start() == start or text[opening.start() - 1] == "\n":
            # The host cut the block short. In the middle of a line, the person is talking about the tag.
            return "".join(kept) + text[start : opening.start()]
    return "".join(kept) + text[start:]
