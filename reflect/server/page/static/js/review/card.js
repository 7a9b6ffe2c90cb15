// One card: the lesson, the person's words behind it, its guard's replay or its steps, and the verdicts.
import { caller } from "../access.js";
import { to } from "../address.js";
import { post } from "../api.js";
import { h, put } from "../dom.js";
import { day, dotted } from "../format.js";
import { badge, button, later, meta, problem, withCode } from "../parts/basics.js";
import { attempt } from "../parts/dialog.js";
import { diff } from "../parts/diff.js";
import { markdown } from "../parts/markdown.js";
import { guardText, sessionLink } from "../parts/notes.js";
import { replay as replayed } from "../parts/replay.js";
import { accept, merge, opposite, reword } from "./dialogs.js";
import { decide, sitting, verdictOn } from "./sitting.js";

const TONES = { conflict: "bad", lesson: "good", rule: "warn", suggestion: "warn" };
const LADDER = [
  ["watch", "Only count", "c"],
  ["warn", "Warn", "w"],
  ["block", "Block", "b"],
];
const EVERYWHERE = "*";

export const kindBadge = (card) => badge(card.label, TONES[card.kind]);

function quote({ pieces, at, session }) {
  const words = pieces.map((piece, place) => (place % 2 ? h("mark", piece) : piece));
  const when = day(at) ?? "session";
  return h("blockquote", words, " ", h("span.muted.small", caller.seesAll && session ? sessionLink(session, when) : when));
}

function guard({ card, replay, draft }) {
  const shown = replay ?? (card.guard && card);
  if (!shown) return null;
  const rung = ([action, label, key]) => {
    const press = () => ((draft.action = action), sitting.onchange());
    return button(label, key, press, { "aria-pressed": String((draft.action ?? shown.guard.action) === action) });
  };
  const calls = replay?.matches.length > 0 && replayed({ ...replay, summary: "" });
  return h(
    "section.guard.stack.tight",
    { "aria-label": "Its guard" },
    h("p", h("strong", "Guard: "), guardText(shown)),
    replay === undefined ? meta("Replaying it on your past sessions…") : replay && h("p.muted", replay.summary),
    calls && h("details.why", { "data-name": `calls ${card.id}` }, h("summary", "The calls that it matched"), calls),
    caller.writes && card.actions.includes("guard") && h(".row", meta("Once accepted it will"), LADDER.map(rung)),
  );
}

function scope({ card, draft }, projects) {
  const own = card.project ?? EVERYWHERE;
  const label = (name) => (name === EVERYWHERE ? "every project" : name);
  if (!caller.writes || !card.actions.includes("scope")) return meta(label(own));
  const option = (name) => h("option", { value: name, selected: name === (draft.project ?? own) }, label(name));
  const onchange = ({ target }) => {
    draft.project = target.value === own ? undefined : target.value;
    sitting.onchange();
  };
  const choice = h("select", { name: "project", onchange }, [...new Set([own, EVERYWHERE, ...projects])].map(option));
  return h("label.check", "Holds in", choice);
}

/** Fetched only when it is unfolded. */
function change(entry) {
  const planned = h("div");
  const ontoggle = ({ target }) => {
    if (!target.open) return;
    const verdict = verdictOn(entry, true, { replaces: entry.card.opposes[0]?.id });
    put(planned, later(post("review", { verdicts: [verdict], dry_run: true }), diff));
  };
  return h("details.why", { ontoggle }, h("summary", "What accepting changes in the files"), planned);
}

function verdicts(entry) {
  const { actions, accept_label: label } = entry.card;
  return [
    button(label, "a", attempt(() => accept(entry)), { class: "primary" }),
    actions.includes("edit") && button("Edit", "e", () => reword(entry)),
    actions.includes("merge") && button("Merge", "m", () => merge(entry)),
    button("Reject", "r", () => decide("Rejected", [verdictOn(entry, false)])),
  ];
}

export function cardOf(entry, projects) {
  const { card, decided, failure, draft } = entry;
  const file = card.note && h("a.small", { href: to("note", card.note) }, "Its note");
  const open = caller.writes && !decided;
  return h(
    "section.panel.card",
    { "aria-label": "Card" },
    h(
      ".pad.stack",
      h(".row.spread", h(".row", kindBadge(card), meta(dotted(card.how_often, file))), scope(entry, projects)),
      h("h2.lesson", withCode(card.text)),
      failure && problem(failure),
      failure && draft.lesson && h("p.notice", "You had typed: ", draft.lesson),
      card.opposes.map(opposite),
      card.replaces.map(({ text, project }) => h("p.notice", `It takes the place of “${text}” (${project}).`)),
      card.quotes.length > 0 && h(".stack.tight", card.quotes.map(quote)),
      card.body.length > 0 && markdown(card.body),
      guard(entry),
      h("p.muted", withCode(card.why)),
      open && change(entry),
    ),
    (open || decided) && h("footer.row", open ? verdicts(entry) : badge(decided)),
  );
}
