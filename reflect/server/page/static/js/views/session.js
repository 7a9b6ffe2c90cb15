// One session: what it was given and why, what the guards did, and what it taught.
import { to } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { count, dotted, moment, shorten } from "../format.js";
import { badge, empty, facts, figures, list, meta, panel } from "../parts/basics.js";
import { badges, guardText, noteLink, noteRow } from "../parts/notes.js";
import { givenText, leftOut, why } from "../parts/trace.js";
import { sessionTitle } from "./sessions.js";

const STEPS = {
  shown: ["injected", "accent"],
  passed: ["no note"],
  recalled: ["asked for", "accent"],
  watched: ["counted"],
  warned: ["warned", "warn"],
  blocked: ["blocked", "bad"],
};
const MOMENTS = {
  start: "at the start",
  "first prompt": "with the first prompt",
  "later prompt": "with a later prompt",
  "tool call": "with a tool call",
};

function given({ id }, { kind, trace }, notes) {
  const [note, result] = [notes[id], trace?.results.find((each) => each.id === id)];
  return h(
    "div",
    h(".row", note ? [noteLink(note), badges(note)] : [h("span.mono", id), badge("no longer here", "bad")]),
    ["watched", "warned", "blocked"].includes(kind) && note?.guard && meta(guardText(note)),
    result && why(result, trace.id),
  );
}

function step(each, notes) {
  const { kind, at, detail, trace } = each;
  const tokens = trace?.injected ? trace.tokens : each.notes.reduce((sum, note) => sum + note.tokens, 0);
  const link = trace && h("a", { href: to("trace", trace.id) }, "trace");
  return h(
    ".stack.tight",
    h(".row", badge(...STEPS[kind]), meta(dotted(MOMENTS[detail] ?? detail, moment(at), count(tokens, "token"), link))),
    trace?.query && h("blockquote", shorten(trace.query, 400)),
    trace && givenText(trace),
    each.notes.map((note) => given(note, each, notes)),
    trace && leftOut(trace, notes),
  );
}

export async function session({ id }) {
  const found = await get("page/session", { id });
  const { steps, notes, taught, shown, warned, blocked, tokens } = found;
  const about = {
    Host: found.host,
    Project: found.project,
    Started: moment(found.started),
    Latest: moment(found.at),
    Id: h("span.mono", id),
  };
  const story = steps.length
    ? list(steps.map((each) => step(each, notes)))
    : empty(
        "Nothing was injected, warned or blocked",
        "Either no lesson applied, or no hook ran: see `reflect doctor`.",
      );
  const lessons = taught.length
    ? list(taught.map((note) => noteRow({ ...note, excerpt: note.kind === "episode" ? "" : note.excerpt })))
    : empty("Nothing learned from it yet");
  return h(
    ".stack",
    h("h1", sessionTitle(found)),
    h(
      ".columns",
      panel("What the agent was given", story, "word for word, with the notes as they are now"),
      h(
        ".stack",
        panel("Session", h(".pad.stack", figures({ injected: shown, warned, blocked, tokens }), facts(about))),
        panel("Learned from it", lessons),
      ),
    ),
  );
}
