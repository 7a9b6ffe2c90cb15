"""One pass over past sessions for any number of guards, so that each call is parsed once."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from reflect.errors import ReflectError
from reflect.guard.evaluate import Result, Session, evaluate, evaluate_finish
from reflect.guard.facts import Facts, checkouts_changed, names_used, steps_of
from reflect.guard.match import Sieve
from reflect.guard.past_checkouts import PastCheckouts
from reflect.guard.questions import asks_the_person
from reflect.guard.replay.objections import Conversation
from reflect.guard.replay.results import Match, Occasion, Replay
from reflect.guard.replay.timeline import Moment, identity_of, is_sub_agent, timeline
from reflect.guard.shell.arguments import read_arguments, split_command
from reflect.guard.shell.environments import names_an_environment
from reflect.guard.subject import Subject
from reflect.model.call import skills_called
from reflect.model.guard import Guard
from reflect.state.turn_log import Part
from reflect.store.projects.identity import Project
from reflect.store.redaction.redact import redact
from reflect.text.strings import one_line

_SUB_AGENT_TOOLS = ("task", "agent", "spawn_agent", "invoke_agent", "sendmessage", "workflow")
_HEREDOC_OPENING = r"\$\(cat <<['\"]?\w+['\"]?\n"
_READ_ONLY_AGENTS = ("explore", "plan")


def run(replays: Sequence[Replay], sessions: Iterable[Sequence[Part]]) -> None:
    """Fills in each replay's results. `sessions` come from `timeline.logged_sessions` or `timeline.by_session`."""
    trials, seen = list(map(_Trial, replays)), set[object]()
    if not replays:
        return
    for parts in sessions:
        _PastSession(parts).replay(trials, seen)
    for replay in replays:
        replay.matches.sort(key=lambda match: match.at.timestamp() if match.at else 0.0)


def occasions_of(guard: Guard) -> Guard | None:
    """A guard that fires wherever this one has a say. None for one with `unless`, whose own result tells."""
    if guard.unless or guard.finish:
        return None
    branches = ("*",) if guard.branches else ()
    if guard.has_conditions or guard.content:
        return Guard(guard.commands, guard.paths or ("**",) * (not guard.commands), branches=branches)
    if guard.paths:
        return Guard(paths=("**",))
    if names_an_environment(guard.instead):
        return Guard(tuple(way + command for way in ("", "uv run ", "poetry run ") for command in guard.commands))
    advised = [guard.instead.replace("`", "")] if guard.instead else []
    return Guard(tuple(dict.fromkeys(filter(None, map(_head, [*guard.commands, *advised])))))


def _head(command: str) -> str:
    """The program and its subcommand."""
    words = split_command(command)
    return " ".join([words[0], *read_arguments(words).operands[:1]]) if words else ""


class _Trial:
    """A replay, with what is worked out once for all sessions."""

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self.occasions = occasions_of(replay.guard)


class _PastSession(Session):
    """Goes through one session, and keeps its facts as the hooks would have."""

    def __init__(self, parts: Sequence[Part]) -> None:
        main = next((part for part in parts if not is_sub_agent(part)), parts[0])
        self._project = main.project
        self._moments = timeline(parts)
        folder = main.session.cwd or next((turn.cwd for turn in main.turns if turn.cwd), "")
        self._checkouts = PastCheckouts(main.project or Project("", folder, ()))
        self._sees_sub_agents = any(map(is_sub_agent, parts))
        self.facts = Facts(from_the_start=not is_sub_agent(main))

    def replay(self, trials: Sequence[_Trial], seen: set[object]) -> None:
        """`seen` has the moments that earlier sessions had too. They are facts here, and are not counted again."""
        identities = list(map(identity_of, self._moments))
        fresh = [identity not in seen for identity in identities]
        seen.update(identities)
        trials = self._count(trials, [moment for moment, new in zip(self._moments, fresh, strict=True) if new])
        self._sieve = Sieve((trial.replay.guard, trial) for trial in trials)
        self._wider = Sieve((trial.occasions, trial) for trial in trials if trial.occasions)
        self._at_finish = [trial for trial in trials if trial.replay.guard.finish]
        self._needs_facts = any(trial.replay.guard.has_conditions for trial in trials)
        if not trials:
            return
        for place, moment in enumerate(self._moments):
            if moment.kind == "prompt":
                self.facts.turn_began = self.facts.position
                self.facts.add_used(skills_called(moment.turn.text))
            elif moment.kind == "call":
                self._call(place, moment, counts=fresh[place])
            else:
                if fresh[place]:
                    self._finish(place, moment)
                self.facts.turn_began = self.facts.position

    def _count(self, trials: Sequence[_Trial], moments: Sequence[Moment]) -> list[_Trial]:
        """Adds this session to the totals, and returns the trials that it is for."""
        calls = [moment for moment in moments if moment.call and (moment.call.command or moment.call.writes)]
        wanted = []
        for trial in trials:
            replay = trial.replay
            if replay.project and self._project and replay.project not in self._project.names:
                replay.other_projects += len(calls)
            elif tried := sum(_is_since(moment, replay) for moment in calls) if replay.since else len(calls):
                replay.calls += tried
                replay.sessions += 1
                wanted.append(trial)
        return wanted

    def _call(self, place: int, moment: Moment, *, counts: bool) -> None:
        call, turn = moment.call, moment.turn
        assert call
        subject = Subject(call, turn.cwd or moment.part.session.cwd, checkouts=self._checkouts)
        if self._needs_facts:
            if not is_sub_agent(moment.part):
                self._checkouts.note_branch(turn.cwd, turn.branch)
            self._checkouts.note_named_files(subject)
        if counts and (call.command or call.writes):
            self._try_call(place, moment, subject)
        if self._needs_facts and moment.outcome not in ("refused", "blocked"):
            self._add_facts(subject, failed=moment.outcome == "failed")

    def _try_call(self, place: int, moment: Moment, subject: Subject) -> None:
        occasion, fired = _occasion(moment), set()
        for trial in self._sieve.possible(subject):
            replay = trial.replay
            if replay.problems or not _is_since(moment, replay):
                continue
            try:
                result = evaluate(replay.guard, subject, self, self._scope(replay))
            except ReflectError as error:
                replay.problems.append(f"stopped at {moment.part.file}:{moment.turn.line}: {error}")
                continue
            if self._record(replay, result, place, occasion):
                fired.add(trial)
        applies: dict[tuple[Guard | None, str | None], bool] = {}
        for trial in self._wider.possible(subject):
            if (key := (trial.occasions, self._scope(trial.replay))) not in applies:
                applies[key] = bool(key[0] and evaluate(key[0], subject, self, key[1]))
            if applies[key] and trial not in fired and _is_since(moment, trial.replay):
                trial.replay.kept.append(occasion)

    def _finish(self, place: int, moment: Moment) -> None:
        if not self._at_finish or asks_the_person(moment.turn.text):
            return
        occasion = _occasion(moment)
        for checkout in checkouts_changed(self.facts, self._checkouts):
            for replay in (trial.replay for trial in self._at_finish if _is_since(moment, trial.replay)):
                name = str(id(replay))  # Several drafts of one lesson may be on trial.
                result = evaluate_finish(replay.guard, name, checkout, self._checkouts, self, self._scope(replay))
                if lapsed := result and result.state == "lapsed":
                    replay.lapses.append(occasion)
                if lapsed or self._record(replay, result, place, occasion):
                    self.facts.fired[name] = self.facts.position

    def _add_facts(self, subject: Subject, *, failed: bool) -> None:
        call = subject.call
        self.facts.add_used(names_used(subject))
        if call.command or (call.writes and not failed):
            self.facts.add(steps_of(subject), failed=failed)
            self._checkouts.note_call(subject, failed=failed)
        works = call.name.lower() in _SUB_AGENT_TOOLS and (call.starts or "").lower() not in _READ_ONLY_AGENTS
        if works and not self._sees_sub_agents:
            self.facts.add_unseen_work()

    def _record(self, replay: Replay, result: Result | None, place: int, occasion: Occasion) -> bool:
        """Returns whether the guard fired."""
        if result and result.state == "kept":
            replay.kept.append(occasion)
        if not result or result.state != "fired":
            return False
        matched = one_line(re.sub(_HEREDOC_OPENING, "", redact(result.matched)), 200)
        matched += f" ({redact(result.because)})" if result.because else ""
        objection = self._conversation.objection(place, replay)
        replay.matches.append(
            Match(
                **vars(occasion),
                matched=matched,
                objection=objection and one_line(redact(objection), 200),
                asked_for=self._conversation.was_asked_for(place, replay.guard),
            )
        )
        return True

    def _scope(self, replay: Replay) -> str | None:
        """A session that names no project is tried with every guard."""
        return replay.project if self._project else None

    @cached_property
    def _conversation(self) -> Conversation:
        return Conversation(self._moments)


def _occasion(moment: Moment) -> Occasion:
    session = moment.part.session
    source = {"host": session.host, "session": session.id, "line": moment.turn.line, "file": moment.part.file}
    return Occasion(source, moment.turn.at, moment.outcome)


def _is_since(moment: Moment, replay: Replay) -> bool:
    return replay.since is None or (moment.turn.at is not None and moment.turn.at >= replay.since)
