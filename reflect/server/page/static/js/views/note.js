// One note: its text, why it is believed, what came of it, and its history.
import { caller } from "../access.js";
import { to } from "../address.js";
import { get } from "../api.js";
import { h, put } from "../dom.js";
import { count, day, dotted, moment } from "../format.js";
import { badge, button, empty, facts, figures, later, list, meta, panel } from "../parts/basics.js";
import { chain } from "../parts/chain.js";
import { correct, forget } from "../parts/changing.js";
import { commits } from "../parts/commits.js";
import { edit } from "../parts/editor.js";
import { markdown } from "../parts/markdown.js";
import { badges, noteLink, sessionLink } from "../parts/notes.js";
import { replay } from "../parts/replay.js";

const [COMMITS, UNFOLDED] = [10, 3];

function actions({ note, derived }) {
  const lesson = note.kind === "correction" && derived.find(({ kind, status }) => kind === "pattern" && status === "active");
  const inForce = !["superseded", "expired"].includes(note.status);
  const correctable = inForce && ["memory", "correction", "pattern"].includes(note.kind);
  return h(
    ".row",
    correctable && button("Correct", "c", () => correct(note, lesson || null), { class: "primary" }),
    button("Edit", "e", () => edit(note)),
    inForce && button("Forget", "f", () => forget(note)),
  );
}

function notices({ note, own, in_use, superseded_by }) {
  const review = h("a", { href: to("review", "", { item: note.id }) }, "Review it");
  const proposed = note.status === "pending" || (in_use && !note.accepted && ["pattern", "skill"].includes(note.kind));
  return [
    superseded_by.length > 0 && h("p.notice.warn", "Superseded by ", dotted(...superseded_by.map(noteLink))),
    note.status === "stale" &&
      h("p.notice.warn", `Some of its evidence has changed or gone. It is ${in_use ? "still" : "no longer"} in use.`),
    own && proposed && note.kind !== "discovery" && h("p.notice", "You have not accepted this yet. ", review),
    !own &&
      h(
        "p.notice",
        "This is in a project's or a team's knowledge base. Open that with ",
        h("code", "reflect ui --kb"),
        " to change it.",
      ),
  ];
}

function about({ note, confidence, supersedes }) {
  const links = (names = [], address) => dotted(...names.map((name) => h("a", { href: address(name) }, name)));
  const { total, ...parts } = confidence;
  const shares = Object.entries(parts).map(([name, value]) => `${name.replace("_prior", "")} ${value.toFixed(2)}`);
  const { host, session, file } = note.source ?? {};
  return facts({
    Project: note.project ?? "every project",
    Happened: day(note.occurred_at),
    Learned: day(note.learned_at),
    By: dotted(note.by, note.author, note.accepted ? "accepted" : "not accepted"),
    Context: note.context,
    From: session ? sessionLink(session, `${host ?? "a"} session`) : file && String(file),
    Confidence: [total.toFixed(2), meta(shares.join(", "))],
    Tags: links(note.tags, (tag) => to("notes", "", { tag })),
    Entities: links(note.entities, (name) => to("entities", name)),
    Supersedes: dotted(...supersedes.map(noteLink)),
    Id: h("span.mono", note.id),
    File: h("span.mono", `${note.path}${note.line ? `:${note.line}` : ""}`),
  });
}

function outcomes({ stats, replay: trial, sessions }) {
  const met = (each) => {
    const counts = ["shown", "recalled", "warned", "blocked"].map((kind) => each[kind] && `${kind} ${each[kind]}×`);
    return h(".row.spread.small", sessionLink(each.id, moment(each.at)), meta(dotted(each.host, ...counts)));
  };
  const parts = [
    stats && [
      figures({ "broken since": stats.broken, "said again": stats.repeated }),
      stats.too_few && meta("Too few occasions to tell whether it works."),
    ],
    trial && replay(trial),
    sessions.length > 0 && h(".stack.tight", h("h3", "Latest sessions"), sessions.map(met)),
  ].filter(Boolean);
  return parts.length ? list(parts) : empty("No session has met it yet");
}

function history(id) {
  const show = (found) =>
    found.commits.length || found.uncommitted.diff
      ? commits(found, id, UNFOLDED)
      : empty("No commits");
  const all = h("a", { href: to("history", id) }, "All");
  return panel("History", later(get("page/history", { id, limit: COMMITS }), show), all);
}

/** An episode's file has each exchange's time in UTC. Here it goes by the person's clock. */
function text({ note, body }) {
  const drawn = markdown(body);
  for (const heading of note.kind === "episode" ? drawn.querySelectorAll("h3") : []) {
    const [, date, time, rest] = heading.textContent.match(/^(\d{4}-\d\d-\d\d) (\d\d:\d\d)( · line \d+)$/) ?? [];
    if (date) put(heading, moment(`${date}T${time}:00Z`), rest);
  }
  return body.length > 0 && h("section.panel.pad", { "aria-label": "Text" }, drawn);
}

function deleted(found) {
  const { id, title } = found.note;
  return h(
    ".stack",
    h(".row", h("h1", title || id), badge("deleted", "bad")),
    h("p.notice.warn", "This note has been deleted. This is its last committed text."),
    text(found),
    history(id),
  );
}

export async function note({ id }) {
  const found = await get("page/note", { id });
  if (found.deleted) return deleted(found);
  const { note: shown, use, own } = found;
  const evidence = chain(found);
  const numbers = {
    "proof count": found.proof_count,
    injected: use.shown,
    recalled: use.recalled,
    warned: use.warned,
    blocked: use.blocked,
    "tokens spent": use.tokens,
  };
  return h(
    ".stack",
    h(
      ".row.spread",
      h(".row", h("h1", shown.title || shown.id), badges(shown), shown.important && badge("important", "accent")),
      own && caller.writes && actions(found),
    ),
    notices(found),
    h(
      ".columns",
      h(
        ".stack",
        text(found),
        evidence &&
          panel("Why it is believed", evidence, found.evidence.length ? count(found.proof_count, "proof") : null),
        own && history(shown.id),
      ),
      h(
        ".stack",
        panel("Use", h(".pad", figures(numbers)), use.last && ["last ", moment(use.last)]),
        caller.seesAll && panel("Outcomes", later(get("page/outcomes", { id: shown.id }), outcomes)),
        panel("About", h(".pad", about(found))),
      ),
    ),
  );
}
