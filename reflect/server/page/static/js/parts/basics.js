// The small pieces that every view is made of.
import { changed, refresh, replace } from "../address.js";
import { Failure } from "../api.js";
import { h, put } from "../dom.js";
import { number } from "../format.js";

export const badge = (text, tone) => h("span.badge", { class: tone }, text);
export const field = (label, control) => h("label", label, control);
export const meta = (...children) => h(".muted.small", children);
export const list = (items) =>
  h(
    "ul.list",
    items.map((item) => h("li", item)),
  );
export const heading = (title, ...beside) => h(".row.spread", h("h1", title), h(".row", beside));

/** The server's messages put commands in backticks. */
export const withCode = (text) => text.split("`").map((part, place) => (place % 2 ? h("code", part) : part));
export const empty = (title, advice = "") => h("p.empty", h("strong", title), withCode(advice));

export function panel(title, content, aside) {
  const beside = typeof aside === "string" || Array.isArray(aside) ? h("span", aside) : aside;
  return h("section.panel", { "aria-label": title }, h("header", h("h2", title), beside), content);
}

export function problem({ message, remedy }) {
  const sentence = `${message.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1))}.`;
  return h("p.notice.bad", { role: "alert" }, withCode(`${sentence.replace(/\.\.$/, ".")} ${remedy ?? ""}`));
}

/** A button that `key` presses too. */
export function button(label, key, onclick, attributes = {}) {
  const hint = key && h("kbd", { "aria-hidden": "true" }, key);
  return h(
    "button",
    { type: "button", "data-key": key, "aria-keyshortcuts": key, onclick, ...attributes },
    label,
    hint,
  );
}

/** Names and values. One without a value is left out. */
export function facts(values) {
  const given = Object.entries(values).filter(([, value]) => (Array.isArray(value) ? value.length : value));
  return h(
    "dl.facts",
    given.map(([name, value]) => [h("dt", name), h("dd", value)]),
  );
}

export function figures(values) {
  const shown = (value) => (typeof value === "number" ? number(value) : (value ?? "–"));
  const cells = Object.entries(values).map(([name, value]) => h("div", h("b", shown(value)), h("span", name)));
  return h(".figures", { style: { gridTemplateColumns: `repeat(${cells.length === 4 ? 4 : 3}, 1fr)` } }, cells);
}

/** Each column is a heading, what to show of a row, and perhaps its classes. */
export function table(columns, rows) {
  const head = columns.map(([name, , classes]) => h("th", { scope: "col", class: classes }, name));
  const cells = (row) => columns.map(([, show, classes]) => h("td", { class: classes }, show(row)));
  return h(
    ".scroll",
    h(
      "table",
      h("thead", h("tr", head)),
      h(
        "tbody",
        rows.map((row) => h("tr", cells(row))),
      ),
    ),
  );
}

export const tally = (value, tone) => (!value ? h("span.muted", "–") : tone ? badge(value, tone) : number(value));
export const offsetOf = (query) => Math.max(0, Number.parseInt(query.offset, 10) || 0);

export function pager(offset, size, hasOlder) {
  const link = (label, start) => h("a.button", { href: changed({ offset: Math.max(start, 0), commit: "" }) }, label);
  return (
    (offset > 0 || hasOlder) &&
    h(".row", offset > 0 && link("Newer", offset - size), hasOlder && link("Older", offset + size))
  );
}

const MOST_RESULTS = 200;

/** How many results of a search the address asks for. */
export const limitOf = (query, first) => Math.min(Math.max(Number.parseInt(query.limit, 10) || 0, first), MOST_RESULTS);

/** Below the results of a search, if there may be more. They are added in place. */
export function more(shown, limit) {
  if (shown < limit) return null;
  if (limit === MOST_RESULTS) return meta(`These are the best ${limit}. Add words or filters to reach others.`);
  const widen = () => (replace(changed({ limit: Math.min(limit * 3, MOST_RESULTS) })), refresh());
  return h(".row", button("More results", null, widen));
}

export const range = (offset, shown, total) =>
  shown && `${number(offset + 1)}–${number(offset + shown)} of ${number(total)}`;

const loading = new WeakMap();

/** Stands in for what `show` will make of an answer, so that a slow part holds up no other. */
export function later(answer, show) {
  const slot = h("div", { "aria-busy": "true" }, h("p.empty", "Loading…"));
  const failed = (error) => {
    if (!(error instanceof Failure)) reportError(error);
    return h(".pad", problem(error));
  };
  const filled = answer.then(show).catch(failed);
  loading.set(
    slot,
    filled.then((content) => (put(slot, content), slot.removeAttribute("aria-busy"))),
  );
  return slot;
}

/** Resolves when every `later` inside this element has its content. */
export async function settled(element) {
  const next = () => [...element.querySelectorAll("[aria-busy]")].find((slot) => loading.has(slot));
  for (let slot; (slot = next());) await loading.get(slot);
}
