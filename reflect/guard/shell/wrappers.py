"""Programs that run another command or a script, and how to find it among their words."""

import re
from itertools import pairwise

from reflect.guard.shell.arguments import family

Words = tuple[str, ...]

SHELLS = frozenset({"bash", "sh", "zsh", "dash", "ksh", "ash", "fish"})

# Each wrapper's flags that take a value.
_WRAPPERS = {
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "time": "-f -o --format --output",
    "timeout": "-k -s --kill-after --signal",
    "xargs": "-I -n -P -L -d -E -s -a --max-args --max-procs --delimiter --arg-file",
    "nice": "-n --adjustment",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "watch": "-n --interval",
    "exec": "-a",
    "flock": "-w -E --timeout",
    "gtimeout": "-k -s --kill-after --signal",
    "dotenv": "-e -f -v",
    "xvfb-run": "-n -s --server-args",
    **dict.fromkeys(("nohup", "command", "builtin", "setsid", "caffeinate", "corepack", "!", "{"), ""),
    **dict.fromkeys(("rtk", "chronic", "unbuffer", "arch", "cross-env", "noglob", "proxychains", "winpty"), ""),
}
# Tools that set up an environment or filter output, with the subcommands that take a command. If the words have one
# of `_COMMAND_FOLLOWS`, the command starts after that.
_PREFIXES = {
    "rtk": ("proxy", "err", "test", "summary"),
    "mise": ("exec", "x"),
    "nix": ("develop", "shell"),
    **dict.fromkeys(("direnv", "asdf", "fnm", "nvm", "rbenv", "pyenv", "nodenv", "aws-vault", "opam"), ("exec",)),
    **dict.fromkeys(("dotenv", "dotenvx", "op", "doppler", "infisical", "devbox", "volta", "railway"), ("run",)),
    "devenv": ("shell",),
    "flox": ("activate",),
}
_COMMAND_FOLLOWS = {"nix": ("-c", "--command")}
# With these flags the command is only looked up.
_LOOKUPS = {"command": ("-v", "-V"), "sudo": ("-l", "--list")}
_SCRIPT_FLAGS = {"su": "-c", "env": "-S", "nix-shell": "--run", "mise": "-c"}

_UV_FLAGS = "-p -w --python --with --from --project --directory --group --extra --package --env-file --index"
# Each runner's subcommands that run another command, and its flags that take a value.
_RUNNERS = {
    "uv": (("run", "tool run"), _UV_FLAGS),
    "uvx": (("",), _UV_FLAGS),
    "pipx": (("run",), "--spec --python"),
    "poetry": (("run",), "-C -P --directory --project"),
    "conda": (("run",), "-n -p --name --prefix"),
    "npx": (("",), "-p --package"),
    "bunx": (("",), "-p --package"),
    "npm": (("exec",), "-w --prefix --workspace --package"),
    "pnpm": (("exec", "dlx"), "-C -F --dir --filter"),
    "yarn": (("exec", "dlx"), "--cwd"),
    "bundle": (("exec",), ""),
    **dict.fromkeys(("pipenv", "pdm", "hatch", "rye", "pixi"), (("run",), "")),
}
# pnpm and yarn run any other word as a program of the project's.
_PACKAGE_COMMANDS = r"add|install|i|remove|rm|unlink|ln|link|run|test|update|up|why|list|ls|env|patch|publish|info"
RUNNERS = frozenset(_RUNNERS)
"""They run a command inside a project's environment, which is often just what a lesson asks for."""


def inner_commands(words: Words) -> list[Words]:
    """The commands that this one runs, one level down."""
    program, rest = family(words[0]), words[1:]
    if rest and rest[0] in _PREFIXES.get(program, ()):
        return [_after_prefix(program, rest[1:])]
    if program in _WRAPPERS:
        inner = _after_flags(rest, _WRAPPERS[program])
        if set(rest[: len(rest) - len(inner)]).intersection(_LOOKUPS.get(program, ())):
            return []
        inner = inner[1:] if program in ("timeout", "gtimeout", "flock") else inner
        while inner and re.match(r"[A-Za-z_]\w*=", inner[0]):
            inner = inner[1:]
        return [inner]
    if program in _RUNNERS:
        return [_run_by(program, rest)]
    if program in ("python", "py", "pypy"):
        return [_module(rest)]
    if program in SHELLS:
        flags, operands = _shell_arguments(rest)
        return [] if set(flags) & set("cns") else [operands]
    if program == "docker-compose":
        return [("docker", "compose", *rest)]
    return _run_by_find(rest) if program == "find" else []


def inner_script(words: Words, stdin: str | None) -> str | None:
    """The text that this command hands to a shell."""
    program, rest = family(words[0]), words[1:]
    if program == "eval":
        return " ".join(rest)
    if program == "trap" and rest:
        return rest[0]
    if program == "git" and rest[:2] == ("submodule", "foreach"):
        return " ".join(_after_flags(rest[2:], ""))
    if (flag := _SCRIPT_FLAGS.get(program)) and flag in rest[:-1][:3]:
        return rest[rest.index(flag) + 1]
    if program not in SHELLS:
        return None
    flags, operands = _shell_arguments(rest)
    if "n" in flags:
        return None
    if "c" in flags:
        return operands[0] if operands else None
    return stdin if "s" in flags or not operands else None


def inner_folder(words: Words) -> str | None:
    """The folder that a wrapper changes to before it runs its command."""
    flags = {"env": ("-C", "--chdir"), "sudo": ("-D", "--chdir")}.get(family(words[0]), ())
    if not flags:
        return None
    for flag, value in pairwise(words[1:5]):
        if flag in flags:
            return value
        if flag.startswith("--chdir="):
            return flag.partition("=")[2]
    return None


def _after_prefix(program: str, words: Words) -> Words:
    if program == "direnv":
        return words[1:]
    for mark in _COMMAND_FOLLOWS.get(program, () if program == "rtk" else ("--",)):
        if mark in words:
            return words[words.index(mark) + 1 :]
    return _after_flags(words, "")


def _after_flags(words: Words, value_flags: str) -> Words:
    takes_value, position = value_flags.split(), 0
    while position < len(words) and (word := words[position]).startswith("-"):
        if word == "--":
            return words[position + 1 :]
        # In a bundle such as -Hu, the first flag that takes a value takes the rest of the word, or else the next word.
        letters = word[1:] if word[1:].isalpha() else ""
        with_value = [place for place, letter in enumerate(letters) if f"-{letter}" in takes_value]
        position += 2 if word in takes_value or with_value == [len(letters) - 1] else 1
    return words[position:]


def _run_by(runner: str, words: Words) -> Words:
    subcommands, value_flags = _RUNNERS[runner]
    words = _after_flags(words, value_flags)
    for subcommand in map(str.split, subcommands):
        if list(words[: len(subcommand)]) == subcommand:
            inner = _after_flags(words[len(subcommand) :], value_flags)
            if inner and (unpinned := re.match(r"[\w.-]+(?=@|==)", inner[0])):
                return (unpinned[0], *inner[1:])
            return inner
    return words if runner in ("pnpm", "yarn") and words and not re.fullmatch(_PACKAGE_COMMANDS, words[0]) else ()


def _module(words: Words) -> Words:
    for position, word in enumerate(words):
        if flag := re.fullmatch(r"-[BEIOPSbdqsuv]*m(.*)", word):
            return (flag[1], *words[position + 1 :]) if flag[1] else words[position + 1 :]
        if word == "-c" or not (word.startswith("-") or (position and words[position - 1] in ("-W", "-X"))):
            break
    return ()


def _shell_arguments(words: Words) -> tuple[str, Words]:
    """A shell's one-letter flags, and the words after them."""
    letters, position = "", 0
    while position < len(words) and (word := words[position]).startswith(("-", "+")):
        short = not word.startswith("--")
        letters += word[1:] if short else ""
        position += 2 if (short and word.endswith(("o", "O"))) or word in ("--rcfile", "--init-file") else 1
    return letters, words[position:]


def _run_by_find(words: Words) -> list[Words]:
    commands, start = [], None
    for position, word in enumerate(words):
        if start is None and word in ("-exec", "-execdir", "-ok"):
            start = position + 1
        elif start is not None and word in (";", "+"):
            commands.append(words[start:position])
            start = None
    return commands
