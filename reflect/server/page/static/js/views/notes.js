// Search with each result's trace or, with no words, the notes that pass the filters.
import { post } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { empty, heading, later, limitOf, list, more, offsetOf, pager, panel, range, withCode } from "../parts/basics.js";
import { filterForm, filtersOf, isFiltered } from "../parts/filters.js";
import { noteRow } from "../parts/notes.js";
import { leftOut, traceFacts, why } from "../parts/trace.js";

const [SIZE, RESULTS] = [50, 20];

export function nothing(query) {
  return isFiltered(query)
    ? empty(
        "Nothing found",
        "Try other words or fewer filters. “Also out of use” adds what is pending, superseded or expired.",
      )
    : empty("No notes yet", "Run `reflect` in a project to learn from its sessions, or `reflect remember TEXT`.");
}

const excerptOf = (hit) =>
  hit.text
    .replace(`# ${hit.title}`, "")
    .replace(/(^|\n\n)> /g, hit.kind === "episode" ? "$1You: " : "$1")
    .replace(/^(#+ .*|> ?)/gm, "")
    .trim()
    .slice(0, 600);

function results({ results: hits, explain, notices }, query) {
  const card = (hit) => ({ ...hit, excerpt: excerptOf(hit), occurred_at: hit.occurred_at && hit.at });
  const rows = hits.map((hit, place) => noteRow(card(hit), why(explain.results[place])));
  const asOf = query.as_of ? `as believed on ${query.as_of}` : "best first";
  return h(
    ".stack",
    notices.map((notice) => h("p.notice.warn", withCode(notice))),
    h(
      ".columns",
      h(
        ".stack",
        panel("Results", rows.length ? list(rows) : nothing(query), `${count(rows.length, "note")}, ${asOf}`),
        more(rows.length, limitOf(query, RESULTS)),
      ),
      panel("Trace", h(".pad.stack.tight", traceFacts(explain), leftOut(explain))),
    ),
  );
}

function listing({ notes: found, total }, query) {
  const offset = offsetOf(query);
  const rows = found.length ? list(found.map((note) => noteRow(note))) : nothing(query);
  const title = query.as_of ? `Believed on ${query.as_of}, in today's wording` : "Latest learned";
  return h(
    ".stack",
    panel(title, rows, range(offset, found.length, total) || null),
    pager(offset, SIZE, offset + SIZE < total),
  );
}

let keptTrace;

/** A search that is only drawn `again` is no new use of its results, and keeps the trace of the first time. */
async function search(filters, { query, again }) {
  const limit = limitOf(query, RESULTS);
  const found = await post("recall", { ...filters, query: query.q, limit, explain: true, counted: !again });
  if (!again) keptTrace = found.trace;
  return { ...found, explain: { ...found.explain, id: keptTrace ?? found.trace } };
}

export async function notes(address) {
  const [{ query }, filters] = [address, filtersOf(address.query)];
  const content = query.q?.trim()
    ? later(search(filters, address), (found) => results(found, query))
    : later(post("page/browse", { ...filters, limit: SIZE, offset: offsetOf(query) }), (found) =>
        listing(found, query),
      );
  return h(".stack", heading("Notes"), await filterForm(address, "Search as an agent would"), content);
}
