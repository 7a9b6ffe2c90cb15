// Why a search or an injection gave a note: its ranks, the parts of its score, and what was left out.
import { to } from "../address.js";
import { h } from "../dom.js";
import { count, dotted } from "../format.js";
import { facts, meta } from "./basics.js";

const REASONS = {
  important: "marked as important",
  new: "just learned in another session",
  lesson: "a lesson",
  project: "of this project",
  branch: "taught on this branch",
  accepted: "accepted by you",
  proof: "said more than once",
  hot: "often used",
  recent: "recent",
  broken: "broken lately",
  relevance: "on the prompt's subject",
  decision: "decided in an earlier session on this subject",
};

const pairs = (values) =>
  Object.entries(values ?? {})
    .filter(([, value]) => value !== null)
    .map(([name, value]) => `${name.replaceAll("_", " ")}: ${plain(value)}`)
    .join(" · ");
const plain = (value) =>
  Array.isArray(value) ? value.join(", ") : typeof value === "object" ? `(${pairs(value)})` : value;

function inWords({ ranks, parts }) {
  const ranked = Object.entries(ranks).map(([name, rank]) => `#${rank} by ${name === "vectors" ? "meaning" : name}`);
  const strongest = Object.keys(parts)
    .filter((name) => parts[name] > 0)
    .sort((a, b) => parts[b] - parts[a]);
  return (ranked.length ? ranked : strongest.map((name) => REASONS[name] ?? name).slice(0, 4)).join(", ");
}

/** One line, which unfolds into the numbers. */
export function why(result, key = "") {
  const most = Math.max(...Object.values(result.parts).map(Math.abs)) || 1;
  const bar = ([name, value]) => [
    h("span", name),
    h("i", { class: value < 0 ? "series-1" : "series-0", style: { width: `${(100 * Math.abs(value)) / most}%` } }),
    h("span.mono", `${value < 0 ? "" : "+"}${value.toFixed(2)}`),
  ];
  const boosts = Object.entries(result.boosts).map(([name, value]) => `${name} ×${value.toFixed(2)}`);
  const rest = dotted(result.similarity && `similarity ${result.similarity}`, ...boosts);
  return h(
    "details.why",
    { "data-name": `why ${key} ${result.id}` },
    h("summary", "Why: ", dotted(inWords(result), `score ${result.score.toFixed(2)}`, count(result.tokens, "token"))),
    h(".parts", Object.entries(result.parts).map(bar)),
    rest.length > 0 && meta(rest),
  );
}

/** What a hook printed for the agent, exactly. */
export const givenText = ({ injected }) => Boolean(injected?.text) && h("pre.source", injected.text);

export function leftOut(trace, notes = {}) {
  const row = ([id, reason]) => h("li.small", h("a", { href: to("note", id) }, notes[id]?.title ?? id), `: ${reason}`);
  const rows = Object.entries(trace.dropped).map(row);
  const summary = h("summary", `${count(rows.length, "note")} left out`);
  return rows.length > 0 && h("details.why", { "data-name": `left ${trace.id}` }, summary, h("ul", rows));
}

export function traceFacts(trace) {
  return facts({
    Trace: h("a.mono", { href: to("trace", trace.id) }, trace.id),
    Plan: trace.plan,
    Parsed: pairs(trace.parsed),
    Scope: pairs(trace.scope),
    Candidates: pairs(trace.candidates),
    Milliseconds: pairs(trace.milliseconds),
    Settings: pairs(trace.settings),
    Tokens: String(trace.tokens),
  });
}
