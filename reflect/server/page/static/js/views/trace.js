// One search or injection, as it was recorded.
import { get } from "../api.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { empty, heading, list, meta, panel } from "../parts/basics.js";
import { noteLink, sessionLink } from "../parts/notes.js";
import { givenText, leftOut, traceFacts, why } from "../parts/trace.js";

export async function trace({ id }) {
  const found = await get("page/trace", { id });
  const notes = Object.fromEntries(Object.entries(found.titles).map(([name, title]) => [name, { id: name, title }]));
  const row = (result) => [noteLink(notes[result.id] ?? result), Object.assign(why(result), { open: true })];
  const rows = found.results.map(row);
  return h(
    ".stack",
    heading("Trace", meta(moment(found.at)), found.injected && sessionLink(found.injected.session, "Its session")),
    found.query && h("blockquote", found.query),
    givenText(found),
    h(
      ".columns",
      panel("Results", rows.length ? list(rows) : empty(found.injected ? "No note was given" : "It found nothing")),
      panel("How", h(".pad.stack.tight", traceFacts(found), leftOut(found, notes))),
    ),
  );
}
