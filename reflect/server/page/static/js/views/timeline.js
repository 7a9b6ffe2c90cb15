// Notes on two clocks: when a thing happened, and when the knowledge base learned it.
import { changed, go } from "../address.js";
import { post } from "../api.js";
import { h } from "../dom.js";
import { count, day, dayText } from "../format.js";
import { button, heading, later, limitOf, more, offsetOf, pager, panel, range } from "../parts/basics.js";
import { filterForm, filtersOf } from "../parts/filters.js";
import { badges, noteLink } from "../parts/notes.js";
import { nothing } from "./notes.js";

const SIZE = 50;
const CLOCKS = { occurred: "Happened", learned: "Learned" };

const timeOn = (note, clock) => Date.parse(note[`${clock}_at`] ?? note.learned_at) || 0;

function chart(notes) {
  const times = notes.flatMap((note) => [timeOn(note, "occurred"), timeOn(note, "learned")]).filter(Boolean);
  const [first, last] = times.length ? [Math.min(...times), Math.max(...times)] : [0, 0];
  const share = (note, clock) => (last > first ? (100 * (timeOn(note, clock) - first)) / (last - first) : 50);
  const dot = (note, clock) =>
    note[`${clock}_at`] && h(`i.dot.${clock}`, { style: { left: `${share(note, clock)}%` } });
  const row = (note) => {
    const [from, until] = [share(note, "occurred"), share(note, "learned")].sort((a, b) => a - b);
    const between = note.learned_at && h("i.between", { style: { left: `${from}%`, width: `${until - from}%` } });
    return h(
      "li.clocks",
      h("span.small", day(note.occurred_at) ?? "–"),
      h("span.small.muted", day(note.learned_at) ?? "–"),
      h(".row", noteLink(note), badges(note)),
      h(".span", { "aria-hidden": "true" }, between, dot(note, "learned"), dot(note, "occurred")),
    );
  };
  const head = h(
    "li.clocks.small.muted",
    Object.entries(CLOCKS).map(([clock, label]) => h("span", h(`i.dot.${clock}`), ` ${label}`)),
    h("span"),
    h(".row.spread", first > 0 && [h("span", dayText(first)), h("span", dayText(last))]),
  );
  return h("ol.list", head, notes.map(row));
}

export async function timeline(address) {
  const { query } = address;
  const [clock, offset, filters] = [
    query.clock === "learned" ? "learned" : "occurred",
    offsetOf(query),
    filtersOf(query),
  ];
  const answer = query.q?.trim()
    ? post("timeline", { ...filters, topic: query.q, limit: limitOf(query, SIZE), counted: !address.again })
    : post("page/browse", { ...filters, clock, limit: SIZE, offset });
  const show = ({ results, notes = results.toSorted((a, b) => timeOn(b, clock) - timeOn(a, clock)), total }) => {
    const extent = results ? `the best ${count(notes.length, "match", "matches")}` : range(offset, notes.length, total);
    const content = notes.length ? panel("Latest first", chart(notes), extent) : panel("Latest first", nothing(query));
    const onwards = results ? more(notes.length, limitOf(query, SIZE)) : pager(offset, SIZE, offset + SIZE < total);
    return h(".stack", content, onwards);
  };
  const order = ([name, label]) =>
    button(label, null, () => go(changed({ clock: name, offset: 0 })), { "aria-pressed": String(name === clock) });
  return h(
    ".stack",
    heading("Timeline", h("span.muted.small", "Order by"), Object.entries(CLOCKS).map(order)),
    await filterForm(address, "A topic, or nothing for every note"),
    later(answer, show),
  );
}
