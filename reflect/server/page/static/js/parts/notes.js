// A note as a link, as badges and as a row of a list.
import { to } from "../address.js";
import { h } from "../dom.js";
import { day, dotted } from "../format.js";
import { badge, meta, withCode } from "./basics.js";

const STATUS_TONES = { pending: "warn", stale: "warn", superseded: "bad", expired: "bad" };
const ACTIONS = { watch: ["counts"], warn: ["warns", "warn"], block: ["blocks", "bad"] };

export const noteLink = (note) => h("a.title", { href: to("note", note.id) }, note.title || note.id);
export const sessionLink = (id, text = id) => h("a", { href: to("session", String(id)) }, text);
export const statusBadge = ({ status }) => status && status !== "active" && badge(status, STATUS_TONES[status]);

/** A guard that the person has not accepted only counts, whatever its file says. */
export const guardBadge = (note) => note.guard && badge(...ACTIONS[note.accepted ? note.guard.action : "watch"]);

export function badges(note) {
  const proved = note.proof_count > 1 && badge(`proved ${note.proof_count}×`, "good");
  return [badge(note.type ?? note.kind), statusBadge(note), proved, guardBadge(note)];
}

export function noteRow(note, ...below) {
  const excerpt = note.excerpt?.replace(/\.$/, "") !== note.title.replace(/\.$/, "") && note.excerpt;
  const dates = [
    note.occurred_at && ["happened ", day(note.occurred_at)],
    note.learned_at && ["learned ", day(note.learned_at)],
  ];
  return h(
    "div",
    h(".row", noteLink(note), badges(note)),
    excerpt && h("p.clamp", withCode(excerpt)),
    meta(dotted(...dates, note.project, ["project", "team"].includes(note.origin) && `${note.origin} knowledge base`)),
    below,
  );
}

/** For a note or a replay, each of which has its guard in words as `catches`. */
export function guardText({ guard: { instead }, catches }) {
  const what = withCode(catches[0].toUpperCase() + catches.slice(1));
  return h("span", what, instead && ["; instead ", h("code", instead)]);
}
