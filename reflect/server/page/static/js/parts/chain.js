// The chain from the person's words through corrections, patterns and skills to a guard.
import { to } from "../address.js";
import { h } from "../dom.js";
import { day, dotted } from "../format.js";
import { badge, meta } from "./basics.js";
import { guardBadge, guardText, noteLink, sessionLink, statusBadge } from "./notes.js";

const STAGES = { correction: "Corrections", other: "Notes", pattern: "Pattern", skill: "Skill" };

const flat = (pieces, key) => pieces.flatMap((piece) => [...flat(piece[key] ?? [], key), piece]);
const stageOf = (piece) => (piece.kind in STAGES ? piece.kind : piece.kind ? "other" : "correction");

/** One correction as its quote, with where it was said and what became of it. */
export function quoted(piece, here = false) {
  if (!piece.kind) return h(".row", h("span.mono", piece.id), badge(piece.fate, "bad"));
  const { host, session, line } = piece.source ?? {};
  const where = session && sessionLink(session, `${host ?? "session"}${line ? `, line ${line}` : ""}`);
  const name = here ? "this note" : h("a.mono", { href: to("note", piece.id) }, piece.id);
  const about = dotted(day(piece.occurred_at ?? piece.learned_at), where, name, piece.fate && badge(piece.fate, "bad"));
  return h("blockquote", piece.quote ?? piece.title, meta(about));
}

function link(piece, here) {
  if (stageOf(piece) === "correction") return quoted(piece, here);
  const state = piece.fate ? badge(piece.fate, "bad") : statusBadge(piece);
  return h(".row", here ? h("span.title", piece.title) : noteLink(piece), state);
}

/** Null for a note that rests on nothing, and on which nothing rests. */
export function chain({ note, quote, evidence, derived, guarded }) {
  const pieces = [...flat(evidence, "evidence"), { ...note, quote }, ...flat(derived, "derived")];
  const unique = [...new Map(pieces.map((piece) => [piece.id, piece])).values()];
  if (unique.length === 1 && !guarded.length) return null;
  const stage = (label, items, here) =>
    items.length > 0 && h("li", { class: here && "here" }, h("h3", label), h(".stack.tight", items));
  return h(
    "ol.chain.pad",
    Object.entries(STAGES).map(([name, label]) => {
      const items = unique.filter((piece) => stageOf(piece) === name);
      return stage(
        label,
        items.map((piece) => link(piece, piece.id === note.id)),
        stageOf(note) === name,
      );
    }),
    stage(
      "Guard",
      guarded.map((pattern) => h(".row", guardBadge(pattern), guardText(pattern))),
    ),
  );
}
