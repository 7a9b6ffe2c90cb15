// Search with each result's trace or, with no words, the notes that pass the filters.
import { post } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { empty, heading, later, list, offsetOf, pager, panel, range, withCode } from "../parts/basics.js";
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
    .replace(/^(#+ .*|> ?)/gm, "")
    .trim()
    .slice(0, 400);

function results({ results: hits, explain, notices }, query) {
  const rows = hits.map((hit, place) => noteRow({ ...hit, excerpt: excerptOf(hit) }, why(explain.results[place])));
  const asOf = query.as_of ? `as believed on ${query.as_of}` : "best first";
  return h(
    ".stack",
    notices.map((notice) => h("p.notice.warn", withCode(notice))),
    h(
      ".columns",
      panel("Results", rows.length ? list(rows) : nothing(query), `${count(rows.length, "note")}, ${asOf}`),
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

export async function notes(address) {
  const [{ query }, filters] = [address, filtersOf(address.query)];
  const content = query.q?.trim()
    ? later(post("recall", { ...filters, query: query.q, limit: RESULTS, explain: true }), (found) =>
        results(found, query),
      )
    : later(post("page/browse", { ...filters, limit: SIZE, offset: offsetOf(query) }), (found) =>
        listing(found, query),
      );
  return h(".stack", heading("Notes"), await filterForm(address, "Search as an agent would"), content);
}
