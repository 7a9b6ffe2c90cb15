"""The hook's front door: one event on stdin, at most one answer on stdout, and exit 0 in time whatever happens."""

import gc
import json
import os
import sys
from typing import Any

from reflect.errors import InvalidInput
from reflect.hook.run import Run
from reflect.hosts.dialects import HookEvent, parse_event, sends_back
from reflect.store import git, home
from reflect.store.projects.identity import marked_folder

_OPTIONS = ("--event", "--kb", "--home")


def main(arguments: list[str]) -> None:
    """Answers `HOST [--event NAME] [--kb PATH] [--home PATH]`, and ends the process."""
    if os.environ.get("REFLECT_INNER"):
        return
    run, answer = Run(), None
    try:
        if sys.getfilesystemencoding() != "utf-8":  # Hosts send paths in UTF-8, whatever the locale.
            command = [sys.executable, "-X", "utf8", "-P", "-m", "reflect", "hook", *arguments]
            os.execve(sys.executable, command, {**os.environ, "PYTHONUTF8": "1"})
        gc.disable()  # It would only cost time in a process this short.
        git.in_hook = True
        run.start_clock()
        answer = _answer(run, arguments)
    except BaseException as error:  # noqa: BLE001 - a front door: `doctor` and the next session start show it.
        run.swallow(error)
    run.finish(answer)


def _answer(run: Run, arguments: list[str]) -> dict[str, Any] | None:
    words, options = _split(arguments)
    if options.get("--home"):
        os.environ["REFLECT_HOME"] = options["--home"]
    if len(words) != 1:
        raise InvalidInput(f"the hook takes one host, and was given: {' '.join(words) or 'none'}")
    run.host = words[0]
    if (event := parse_event(run.host, _read_payload(), options.get("--event"))) is None:
        return None
    event = event._replace(cwd=event.cwd or os.getcwd())
    if marked := marked_folder(event.cwd or ""):
        from reflect.state.opt_outs import record_opt_out

        record_opt_out(marked, event.cwd or "", event.session)
        return None
    run.begin(event)
    root, named = home.locate_for_learning(options.get("--kb"))
    if event.kind in ("before_tool", "after_tool"):
        from reflect.hook.tool import answer_tool

        return answer_tool(event, root, named, run.failed, git_seconds=run.seconds_left / 2)
    if event.kind == "turn_end":
        return _answer_turn_end(run, event, root, named)
    from reflect.hook.session import answer_session

    return answer_session(run, event, root, named)


def _answer_turn_end(run: Run, event: HookEvent, root: str, named: bool) -> dict[str, Any] | None:
    from reflect.hook.finish import answer_finish

    answer = None
    try:
        answer = answer_finish(event, root, named, run.failed)
    except Exception as error:  # noqa: BLE001 - a front door: the turn ends, and is learned from all the same.
        run.swallow(error)
    if not sends_back(answer):
        from reflect.hook.session import answer_session

        answer_session(run, event, root, named)
    return answer


def _split(arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    words, options, rest = [], {}, iter(arguments)
    for argument in rest:
        name, equals, value = argument.partition("=")
        if name in _OPTIONS:
            options[name] = value if equals else next(rest, "")
        else:
            words.append(argument)
    return words, options


def _read_payload() -> Any:
    """As bytes, whatever the console's encoding. A whole object is enough: some hosts never close the pipe."""
    data = bytearray()
    while chunk := os.read(sys.stdin.fileno(), 1 << 20):
        data += chunk
        if chunk.rstrip(b"\0 \t\r\n").endswith(b"}"):
            try:
                return _decode(data)
            except InvalidInput:
                continue
    return _decode(data)


def _decode(data: bytearray) -> Any:
    try:
        return json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"stdin was not JSON: {error}" if data else "stdin was empty, not JSON") from error
