"""Reads a shell script, without running it, into the commands that it runs and the files that it writes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import takewhile
from typing import NamedTuple

from tree_sitter import Node, Parser

from reflect.guard.paths import is_computed, resolve
from reflect.guard.shell.arguments import family, read_arguments
from reflect.guard.shell.exit_status import Chain, deciding
from reflect.guard.shell.grammar import bash
from reflect.guard.shell.programs import FOLDER_FLAGS
from reflect.guard.shell.words import assign, source, unescape, word_value, word_values
from reflect.guard.shell.wrappers import Words, inner_commands, inner_folder, inner_script
from reflect.guard.shell.writes import Write, files_written

_LONGEST_SCRIPT = 1_000_000
_DEEPEST = 12
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_OWN_PROCESS = ("subshell", "command_substitution", "process_substitution", "function_definition")


class Command(NamedTuple):
    """One program with its arguments. `sudo pip list` is two of these."""

    words: Words
    text: str
    """The simple command as it was written, wrappers and all."""
    outer: tuple[Words, ...] = ()
    """The commands that run this one, outermost first. Each is a `Command` too."""
    cwd: str | None = None
    stdin: str | None = None
    """From a heredoc or a pipe, where the text is known."""
    needs: tuple[int, ...] = ()
    """The numbers of the script's earlier commands that must pass for this one to run, as in an `&&` chain."""
    decides: bool = False
    """If the script fails, this command has not passed."""

    @property
    def folder(self) -> str | None:
        """Where it acts: `git -C app status` does so in `app`."""
        folder, flags = self.cwd, FOLDER_FLAGS.get(family(self.words[0]))
        if flags and any(word.startswith(flags) for word in self.words):
            arguments = read_arguments(self.words)
            if arguments.program == "git" and arguments.operands:  # After the subcommand, -C is another flag.
                arguments = read_arguments(self.words[: self.words.index(arguments.operands[0])])
            for named in arguments.values_of(*flags):
                folder = resolve(named, folder)
        return folder

    @property
    def repository(self) -> str | None:
        """The one that `gh` is told to act on, in place of the checkout's."""
        named = read_arguments(self.words).values_of("-R", "--repo") if self.words[0] == "gh" else []
        return next((name for name in named if not is_computed(name)), None)


class Script(NamedTuple):
    """What a script would do, as far as its text tells."""

    commands: list[Command]
    writes: list[Write]
    """With resolved paths."""
    complete: bool
    """False if a part could not be read. Then only the lines before that part are here."""


class _Misread(Exception):
    """The grammar and a real shell disagree from here on."""


class _Scope:
    """What one shell process knows as it goes."""

    def __init__(self, cwd: str | None, variables: dict[str, str], outer: tuple[Words, ...]) -> None:
        self.cwd, self.variables, self.outer = cwd, variables, outer
        self.earlier: list[str | None] = []

    def child(self, outer: tuple[Words, ...] | None = None) -> "_Scope":
        return _Scope(self.cwd, dict(self.variables), outer or self.outer)

    def change_folder(self, words: Words) -> None:
        target = next((word for word in words[1:] if word == "-" or not word.startswith("-")), "~")
        if words[0] == "popd" or target == "-":
            self.cwd = self.earlier.pop() if self.earlier else "$OLDPWD"
        else:
            self.earlier.append(self.cwd)
            self.cwd = resolve(target, self.cwd)
        self.variables["PWD"] = self.cwd or "."


_KEPT: ContextVar[dict[tuple[str, str | None], Script] | None] = ContextVar("scripts", default=None)


@contextmanager
def scripts_kept() -> Iterator[None]:
    """Within the block each script is read once, for work that goes through a history several times."""
    token = _KEPT.set({})
    try:
        yield
    finally:
        _KEPT.reset(token)


def read_script(script: str, cwd: str | None = None) -> Script:
    """Never raises: what cannot be read is left out. Relative paths start at `cwd`."""
    if (kept := _KEPT.get()) is None:
        return _read_script(script, cwd)
    if (script, cwd) not in kept:
        kept[script, cwd] = _read_script(script, cwd)
    return kept[script, cwd]


def _read_script(script: str, cwd: str | None) -> Script:
    reader = _Reader()
    try:
        reader.read(script.removeprefix("\ufeff").replace("\r\n", "\n"), _Scope(cwd, {"PWD": cwd or "."}, ()))
    except (RecursionError, _Misread):
        reader.complete = False
    commands = reader.commands
    for number in deciding([command.words for command in commands], reader.chain):
        commands[number] = commands[number]._replace(decides=True)
    return Script(commands, reader.writes, reader.complete)


def is_simple_command(script: str) -> bool:
    """One program and its words: no list, pipe, redirect, assignment or substitution."""
    root = _parse(script)
    if root.has_error or root.child_count != 1 or root.children[0].type != "command":
        return False
    parts = root.children[0].children
    return parts[0].type == "command_name" and not any(part.type in _REDIRECTS or _may_run(part) for part in parts)


def _parse(script: str) -> Node:
    return Parser(bash()).parse(script.encode(errors="replace") + b"\n").root_node


def _may_run(node: Node) -> bool:
    """Whether it holds a command substitution or a process substitution."""
    text = node.text or b""
    return node.type != "raw_string" and (b"$(" in text or b"`" in text or b"<(" in text or b">(" in text)


class _Reader:
    """Walks the syntax tree in the order in which a shell would run it."""

    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.writes: list[Write] = []
        self.complete = True
        self.chain = Chain()
        self._left = _LONGEST_SCRIPT

    def read(self, script: str, scope: _Scope) -> None:
        self._left -= len(script)
        if self._left < 0 or "\0" in script:
            self.complete = False
            return
        root = _parse(script)
        statements = root.children
        if root.has_error:
            # A shell runs the lines before a syntax error. Past it, the parser may take quoted text for commands.
            self.complete = False
            sound = [] if root.is_error else list(takewhile(lambda node: not node.has_error, statements))
            line = statements[len(sound)].start_point[0] if len(sound) < len(statements) else 0
            statements = [node for node in sound if node.end_point[0] < line]
        for statement in statements:
            self._visit(statement, scope)

    def _visit(self, node: Node, scope: _Scope, stdin: str | None = None, redirects: Sequence[Node] = ()) -> str | None:
        """Returns what the node prints, where that is known."""
        if node.type == "redirected_statement":
            body = node.child_by_field_name("body")
            own = [child for child in node.children if child.type in _REDIRECTS]
            if body is not None and body.type in ("list", "pipeline", "negated_command"):
                return self._visit(body, scope, stdin, [*own, *redirects])
            return self._redirected(body, scope, stdin, [*own, *redirects])
        if node.type in ("list", "pipeline", "negated_command"):
            return self._sequence(node, scope, stdin, redirects)
        if node.type == "command" or redirects:
            return self._redirected(node, scope, stdin, redirects)
        if node.type == "if_statement":
            self._conditional(node, scope)
            return None
        scope = scope.child() if node.type in _OWN_PROCESS else scope
        printed = [self._visit(child, scope, stdin) for child in node.named_children]
        if node.type == "variable_assignment":
            assign(node, scope.variables)
        return "".join(filter(None, printed)) or None

    def _sequence(self, node: Node, scope: _Scope, stdin: str | None, redirects: Sequence[Node]) -> str | None:
        """The grammar hangs a redirect on a whole list or pipeline; it belongs to the last command."""
        parts = node.children
        while node.type == "list" and parts[0].type == "list":
            parts[:1] = parts[0].children
        printed, inherited, first = "", self.chain.needs, len(self.commands)
        for part in parts:
            own = redirects if part is parts[-1] else ()
            if part.type == "&&":
                self.chain.needs = (*inherited, *range(first, len(self.commands)))
            elif part.type == "||":
                self.chain.either(range(first, len(self.commands)))
                self.chain.needs, first = inherited, len(self.commands)
            elif part.is_named and node.type == "pipeline":
                stdin = printed = self._visit(part, scope.child(), stdin, own) or ""
            elif part.is_named:
                printed += self._visit(part, scope, stdin, own) or ""
        self.chain.needs = inherited
        return printed or None

    def _conditional(self, node: Node, scope: _Scope) -> None:
        inherited, first = self.chain.needs, len(self.commands)
        for part in node.children:
            if part.type == "then":
                self.chain.needs = (*inherited, *range(first, len(self.commands)))
            elif part.type in ("else_clause", "elif_clause"):
                self.chain.needs = inherited
            if part.is_named:
                self._visit(part, scope)
        self.chain.needs = inherited

    def _redirected(self, body: Node | None, scope: _Scope, stdin: str | None, redirects: Sequence[Node]) -> str | None:
        """Runs a command, or visits a compound one, and records what its redirects write."""
        simple = body is not None and body.type == "command"
        parts = [*(body.named_children if body is not None and simple else ()), *redirects]
        words: list[str] = []
        targets: list[tuple[Write, bool]] = []
        following: list[Node] = []
        for part in parts:
            if part.type == "heredoc_redirect":
                stdin = self._heredoc(part, scope)
                # The rest of the line that opens a heredoc is parsed as part of it.
                parts += part.children_by_field_name("redirect") + part.children_by_field_name("argument")
                following += [child for child in part.children if child.type == "pipeline"]
                following += part.children_by_field_name("right")
                continue
            if part.type == "subshell" or _may_run(part):
                self._visit(part, scope.child())
            if part.type == "herestring_redirect":
                stdin = word_value(part.named_children[-1], scope.variables) + "\n"
            elif part.type == "file_redirect":
                values = [word_value(word, scope.variables) for word in part.children_by_field_name("destination")]
                words += values[1:]
                targets += _redirect_target(part, values)
            elif words and source(part).startswith("\n"):
                # The grammar joins a line that starts with a backslash to the command before it.
                self._run(Command(tuple(words), " ".join(words), scope.outer, scope.cwd), scope, stdin)
                words = [word_value(part, scope.variables).strip()]
            elif part.type not in ("variable_assignment", "comment", "subshell"):
                words += word_values(part, scope.variables)
        cwd, printed, inherited, first = scope.cwd, None, self.chain.needs, len(self.commands)
        if body is not None and not simple:
            printed = self._visit(body, scope, stdin)
        elif body is not None and words:
            printed = self._run(Command(tuple(words), source(body), scope.outer, scope.cwd), scope, stdin)
        for target, is_stdout in targets:
            self._write(target._replace(added=(printed or "") if is_stdout else ""), cwd)
        printed = None if any(is_stdout for _, is_stdout in targets) else printed
        for node in following:
            piped = node.type == "pipeline" and not node.children[0].is_named
            if not piped and node.prev_sibling and node.prev_sibling.type == "&&":
                self.chain.needs = (*inherited, *range(first, len(self.commands)))
            printed = self._visit(node.named_children[0] if piped else node, scope, printed if piped else None)
        self.chain.needs = inherited
        return printed

    def _heredoc(self, node: Node, scope: _Scope) -> str:
        parts = {child.type: child for child in node.children}
        # The grammar also ends a heredoc at an indented delimiter, which to a shell is more text.
        if "heredoc_end" in parts and parts["heredoc_end"].start_point[1] and "<<-" not in parts:
            raise _Misread
        body = parts.get("heredoc_body")
        if body is None:
            return ""
        # Only a heredoc with an unquoted delimiter has children: its substitutions, which do run.
        self._visit(body, scope.child())
        return source(body)

    def _run(self, command: Command, scope: _Scope, stdin: str | None) -> str | None:
        """Records a command, and all that it runs or writes in its turn."""
        if len(command.outer) > _DEEPEST:
            self.complete = False
            return None
        needs = self.chain.start(command.words, len(self.commands), wrapped=bool(command.outer))
        self.commands.append(command._replace(stdin=stdin or None, needs=needs))
        words, outer = command.words, (*command.outer, command.words)
        if words[0] in ("cd", "pushd", "popd"):
            scope.change_folder(words)
        for write in files_written(words, stdin):
            self._write(write, scope.cwd)
        if script := inner_script(words, stdin):
            self.read(script, scope.child(outer))
        printed = _printed(words, stdin)
        for inner in filter(None, inner_commands(words)):
            if folder := inner_folder(words):
                scope = scope.child()
                scope.change_folder(("cd", folder))
            printed = self._run(Command(inner, command.text, outer, scope.cwd), scope, stdin)
        return printed

    def _write(self, write: Write, cwd: str | None) -> None:
        if write.path and not write.path.startswith(("/dev/", ">(")):
            self.writes.append(write._replace(path=resolve(write.path, cwd), after=len(self.commands)))


def _redirect_target(redirect: Node, values: list[str]) -> list[tuple[Write, bool]]:
    """The file that a redirect writes, if any, and whether standard output goes there."""
    operator = next((child.type for child in redirect.children if not child.is_named), "")
    if not values or ">" not in operator or (operator.startswith(">&") and (values[0].isdigit() or "-" in operator)):
        return []
    descriptor = redirect.child_by_field_name("descriptor")
    return [(Write(values[0], replaces=">>" not in operator), descriptor is None or source(descriptor) == "1")]


def _printed(words: Words, stdin: str | None) -> str | None:
    """The output of the few programs whose output is known from their input."""
    program, rest = family(words[0]), words[1:]
    if program == "echo":
        flags = list(takewhile(lambda word: word in ("-n", "-e", "-ne", "-en", "-E"), rest))
        text = " ".join(rest[len(flags) :]) + "\n"
        return unescape(text) if "e" in "".join(flags) else text
    if program == "printf" and rest:
        template = unescape(rest[0])
        return "".join(template.replace("%s", word, 1) for word in rest[1:100]) or template
    return stdin if program == "tee" or (program == "cat" and rest in ((), ("-",))) else None
