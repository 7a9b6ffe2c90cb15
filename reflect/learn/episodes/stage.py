"""The stage of a run that writes its sessions' episodes."""

from collections.abc import Mapping, Sequence

from reflect.learn.episodes import FILLED_IN
from reflect.learn.episodes.exchanges import exchanges_of
from reflect.learn.episodes.writing import Episodes
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.user_turns import UserTurn


def write_episodes(lessons: Lessons, own_turns: Mapping[tuple[str, str], Sequence[UserTurn]]) -> None:
    """`own_turns` has, by host and session, what the person typed there and in no earlier session."""
    log, report = lessons.log, lessons.report
    episodes = Episodes(lessons.index, lessons.change, report)
    for done, (session, spoken) in enumerate(own_turns.items()):
        lessons.index.progress("Writing episodes", done, len(own_turns))
        if exchanges := exchanges_of(log.parts(*session), spoken):
            ranked = lessons.shortlist.by_id(said.id for said in spoken)
            episodes.write(exchanges, {key: each.score for key, each in ranked.items()})
    if not log.mark(FILLED_IN):
        for note, record in episodes.without_outcomes():
            if session_id := note.source.get("session"):
                episodes.fill_in(note, record, exchanges_of(log.parts(note.source.get("host"), session_id)))
        log.set_mark(FILLED_IN, "yes")
    if any(entry.action == "episode" for entry in lessons.change.entries):
        episodes.keep_out_of_git(lessons.index.store.settings.learn.episodes == "local")
